"""What every end-to-end test needs: the program, the fixtures and real tools."""

import ctypes
import functools
import json
import os
import platform
import re
import shutil
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
BUILD = ROOT / os.environ.get("HOTLOOP_BUILD", "build")
HOTLOOP = BUILD / "hotloop"
SAMPLES = ROOT.parent / "shared/samples"

# The flags for remarks as text, on vectorizing and inlining.
TEXT_REMARKS = {
    "gcc": ["-fopt-info-vec-inline-optimized-missed"],
    "clang-19": [f"-Rpass{kind}=loop-vectorize|inline" for kind in ("", "-missed", "-analysis")],
}

x86_64_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 is decoded")


# The test modules that have sampled or timed a program in this process; see resampling.py.
SAMPLING_MODULES = set()
CRASHES = {-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGFPE, -signal.SIGILL}


class Fault(AssertionError):
    """A crash, or a finding of a sanitizer or of GLib."""


def run(*command, cwd=None, status=0, env=None, stdin=None):
    """Runs a command and checks its exit status, unless that is None."""
    words = [str(word) for word in command]
    if re.search(r"\b(record|tune|demo)\b| --run\b", " ".join(words)):
        SAMPLING_MODULES.add(Path(os.environ.get("PYTEST_CURRENT_TEST", "").split("::")[0]).name)
    done = subprocess.run(
        words,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin or "",
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=600,
    )
    crashed = done.returncode in CRASHES and status not in (None, done.returncode)
    if crashed or re.search("runtime error:|Sanitizer|GLib-CRITICAL", done.stderr):
        raise Fault(command, done.returncode, done.stderr)
    assert status is None or done.returncode == status, (command, done.stdout, done.stderr)
    return done


def hotloop(*arguments, **options):
    return run(HOTLOOP, *arguments, **options)


def report(*arguments, **options):
    """The parsed JSON of `hotloop report`."""
    return json.loads(hotloop("report", "--format", "json", *arguments, **options).stdout)


def codes(document):
    return {problem["code"] for problem in document["problems"]}


def unpacked(path):
    """A file's bytes; for a profile, then those of its compressed records."""
    data, at, packed = path.read_bytes(), 16, b""
    while data.startswith(b"PERFILE2\x10") and at + 8 <= len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        packed += data[at:][8:size] * (kind == 81)
        at += size
    room = ctypes.create_string_buffer(100 * len(packed))
    sizes = ctypes.c_size_t(len(room)), ctypes.c_size_t(len(packed))
    size = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(room, sizes[0], packed, sizes[1])
    assert size >= 0
    return data + room[:size]


def line_of(path, text):
    """The number of the first line of a file that holds `text`."""
    lines = Path(path).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def published(pattern):
    """The path of another project's published output, which is kept outside this one."""
    if not SAMPLES.is_dir():
        pytest.skip("the published samples are not beside the project")
    return next(SAMPLES.glob(pattern))


@functools.cache
def perf_works():
    if not shutil.which("perf"):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        probe = ("perf", "record", "-N", "-e", "cpu-clock", "-o", f"{scratch}/probe", "true")
        return run(*probe, status=None).returncode == 0


def need_perf():
    if not perf_works():
        pytest.skip("perf is not installed, or may not record here")


def commands():
    return re.findall(r"^  ([a-z]+) {2,}[A-Za-z]", hotloop("--help").stdout, re.M)
