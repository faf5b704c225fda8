"""The whole report on a perf recording, with embedded feedback, against `perf report`."""

import struct
from pathlib import Path

from compare import HOTLOOP, Bench, Command
from inputs import EIGEN, STB, call, megabytes, report

DEBUG_COPIES = 120


def record(here: Path, program: str, samples: int, frequency: int) -> Path:
    """Runs a driver for as many rounds as give a little over that many samples."""
    data = here / f"{program}.data"
    rounds, got = 10, 0
    while not samples <= got <= samples * 1.1:
        rounds = round(rounds * samples * 1.04 / got) + 1 if got else rounds
        perf = ["perf", "record", "-e", "cpu-clock", "-F", str(frequency), "-o", str(data)]
        said = call([*perf, f"./{program}", str(rounds)], here)
        got = int(said.rpartition(b"(")[2].split()[0])
    print(f"{program}: {got:,} samples")
    return data


def multiplied(data: Path, times: int) -> Path:
    """A copy whose records all come that many times."""
    old = data.read_bytes()
    start, size = struct.unpack_from("<QQ", old, 40)
    features = int.from_bytes(old[72:104], "little").bit_count()
    head, tail = bytearray(old[:start]), bytearray(old[start + size:])
    struct.pack_into("<Q", head, 48, size * times)
    for at in range(0, 16 * features, 16):
        struct.pack_into("<Q", tail, at, struct.unpack_from("<Q", tail, at)[0] + size * (times - 1))
    copy = data.with_suffix(f".{times}.data")
    copy.write_bytes(head + old[start:start + size] * times + tail)
    return copy


def perf_report(data: Path, key: str) -> Command:
    return ["perf", "report", "--stdio", "--input", data, "--sort", key]


def link_padded(here: Path, copies: int) -> str:
    """The Eigen driver with the debug info and feedback of that many units, of which one runs."""
    others = [f"unit{number}.o" for number in range(1, copies)]
    for other in others:
        call(["objcopy", "--localize-symbol=main", "eigen.o", other], here)
    call(["g++", "eigen.o", *others, "-o", f"eigen{copies}"], here)
    return f"eigen{copies}"


def run(bench: Bench) -> None:
    here = bench.scratch
    call([HOTLOOP, "cc", "gcc", "-O3", "-g", STB, "-lm", "-o", "stb"], here)
    stb = record(here, "stb", 500_000, 40_000)
    bench.race("stb, against --sort sym", report(stb), perf_report(stb, "sym"), time_limit=1)
    page = len(call(report("--format", "html", stb), here)) / 1000
    bench.figure("HTML report", page, "kB", "under 2,000", page < 2000)
    bench.scale("the samples", report(multiplied(stb, 10)), report(stb))

    call([HOTLOOP, "cc", "g++", "-O3", "-g", "-c", EIGEN], here)
    eigen = record(here, link_padded(here, 1), 16_000, 4000)
    peer = perf_report(eigen, "srcline")
    bench.race("Eigen, against --sort srcline", report(eigen), peer, time_limit=1 / 50)
    bench.scale("the samples", report(multiplied(eigen, 10)), report(eigen))

    small, large = (link_padded(here, copies) for copies in (DEBUG_COPIES // 10, DEBUG_COPIES))
    small_data, large_data = (record(here, name, 16_000, 4000) for name in (small, large))
    what = f"the debug info (a binary of {megabytes(here / large):.0f} MB)"
    bench.scale(what, report(large_data), report(small_data))
