"""A report on build logs of 1 GB, which repeat what compilers and CMake say about stb."""

from pathlib import Path

from compare import FIXTURES, HOTLOOP, Bench
from inputs import STB, call, megabytes, report

SIZE = 10**9
TARGET = 200  # MB/s
VENDORS = {"NVIDIA": "minfo/smooth.log", "Cray": "cray/wave.log", "Intel": "intel/loops.optrpt",
           "MSVC": "msvc/report.txt"}


def chatter(units: int) -> bytes:
    """What a verbose CMake build prints between remarks."""
    flags = "-DNDEBUG -I/src/app/include -isystem /opt/deps/include -O3 -g -Wall -fPIC -MD"
    return "".join(
        f"[{unit % 100:3}%] Building C object lib/CMakeFiles/app.dir/u{unit}.c.o\n"
        f"cd /build/lib && /usr/bin/cc {flags} -o CMakeFiles/app.dir/u{unit}.c.o -c u{unit}.c\n"
        f"u{unit}.c: In function 'step':\n"
        f"u{unit}.c:12:9: warning: unused variable 'n' [-Wunused-variable]\n"
        "   12 |     int n;\n"
        "      |         ^\n"
        for unit in range(units)
    ).encode()


def repeat(text: bytes, path: Path, size: int = SIZE) -> None:
    with open(path, "wb") as log:
        while log.tell() < size:
            log.write(text)


def run(bench: Bench) -> None:
    here = bench.scratch
    gcc = call(["gcc", "-O3", "-c", STB, "-fopt-info-vec-inline-optimized-missed-internals"], here)
    passes = [f"-Rpass{kind}=.*" for kind in ("", "-missed", "-analysis")]
    clang = call(["clang-19", "-O3", "-c", STB, *passes], here)
    stamped = b"".join(b"2026-01-01T10:00:00.1234567Z " + line for line in gcc.splitlines(True))
    logs = {
        "Clang's remarks": clang,
        "commands and warnings, and 5% remarks": chatter(150_000) + gcc,
        "GCC's remarks, with a CI service's time stamps": stamped,
        "GCC's remarks": gcc,
    }
    log = here / "build.log"
    # Into a pipe, since grep stops at the first match if its output is /dev/null.
    grep = ["sh", "-c", 'grep -c vector "$0" | cat', str(log)]
    for name, text in logs.items():
        repeat(text, log)
        cost = bench.race(f"{name}, against grep", report(log), grep)
        speed = megabytes(log) / cost.elapsed
        bench.figure("speed", speed, "MB/s", f"{TARGET} or more", speed >= TARGET)
    piped = ["sh", "-c", 'cat "$@" | "$0" report -', str(HOTLOOP)]
    bench.race("ten times the log, against once", piped + [log.name] * 10, piped + [log.name],
               time_limit=10, memory_limit=1.1)
    for vendor, name in VENDORS.items():
        repeat((FIXTURES / name).read_bytes(), log, SIZE // 10)
        cost = bench.race(f"100 MB of {vendor}'s remarks, against grep", report(log), grep)
        print(f"  {'speed':<20} {megabytes(log) / cost.elapsed:6.0f} MB/s")
