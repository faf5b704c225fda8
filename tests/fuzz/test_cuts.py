"""An input that is cut short gives a partial result that says so, or an error that names it."""

import gzip
import json
import random
import struct

import pytest
from support import FIXTURES, codes, hotloop

CUTS = 12
# Nothing shows that these were cut, if it was at the end of a line.
BY_LINE = ["log", "llvm_yaml", "perf_script", "callgrind", "vtune"]
WHOLE = ["gcc_json", "ccff_xml", "saved", "perf_data"]
# A log's last line needs no ending if it closes as a message does.
CLOSINGS = (b"]", b".", b"^", b"~", b"'", b"==", b"vectors", b" loop", b"aliasing", b"LOOP END")
WARNINGS = {"truncated-input", "unreadable-input"}


def cuts(data):
    """Spread over the file, with some in its first and its last bytes."""
    chance = random.Random(len(data))
    near = min(len(data), 64)
    sizes = {chance.randrange(1, len(data)) for _ in range(CUTS)}
    sizes |= {chance.randrange(1, near), len(data) - chance.randrange(1, near), len(data) - 1}
    return [data[:size] for size in sorted(sizes)]


def is_between_records(data):
    """Whether it is a perf.data in pipe form, which states no size, and ends with a record."""
    at = 16
    if not data.startswith(b"PERFILE2" + struct.pack("=Q", at)):
        return False
    while at + 8 <= len(data):
        at += struct.unpack_from("=H", data, at + 6)[0]
    return at == len(data)


def read(path, data):
    """The report on these bytes, or None after an error that names the file."""
    path.write_bytes(data)
    done = hotloop("report", "--format", "json", path.name, cwd=path.parent, status=None)
    if done.returncode == 0:
        return json.loads(done.stdout)
    assert done.returncode == 2 and path.name in done.stderr and not done.stdout, done.stderr
    return None


def check(path, whole, data, may_be_silent=False):
    part = read(path, data)
    if part is None or part == whole:
        return
    said = [row["message"] for row in part["problems"] if row["code"] in WARNINGS]
    assert may_be_silent or any(path.name in message for message in said), (len(data), data[-80:])
    if part["profile"]:
        assert part["profile"]["samples"] <= whole["profile"]["samples"]


@pytest.mark.parametrize("target", BY_LINE + WHOLE)
def test_feedback_and_profiles(seeds, tmp_path, target):
    path = tmp_path / "input"
    for seed in seeds(target):
        data = seed.read_bytes()
        whole = read(path, data)
        assert whole, seed
        for part in cuts(data):
            is_between_lines = target in BY_LINE and not part.rpartition(b"\n")[2].strip()
            ends_well = target == "log" and part.rstrip().endswith(CLOSINGS)
            check(path, whole, part, is_between_lines or ends_well or is_between_records(part))
        for part in cuts(gzip.compress(data, mtime=0))[::3]:
            check(path, whole, part)


def test_binaries(tmp_path):
    hotloop("cc", "gcc", "-O3", "-g", "-c", FIXTURES / "fuzz/spin.c", cwd=tmp_path)
    hotloop("cc", "gcc", "spin.o", "-o", "spin", cwd=tmp_path)
    path = tmp_path / "input"
    for name in "spin.o", "spin":
        data = (tmp_path / name).read_bytes()
        whole = read(path, data)
        assert whole["loops"]
        for part in cuts(data):
            check(path, whole, part)


@pytest.mark.parametrize("name", ["fuzz/spin.c", "cray/wave.f90"])
def test_sources(tmp_path, name):
    source = tmp_path / name.partition("/")[2]
    data = (FIXTURES / name).read_bytes()
    lines = range(1, data.count(b"\n") + 1)
    log = "".join(f"{source.name}:{line}:5: missed: couldn't vectorize loop\n" for line in lines)
    for part in cuts(data):
        source.write_bytes(part)
        assert len(read(tmp_path / "log", log.encode())["remarks"]) == len(lines)


@pytest.mark.parametrize("last, is_cut", [
    ("k.c:9:3: optimized: loop vectorized using 32 byte vectors", False),
    ("k.c:9:3: optimized: loop vectorized using 3", True),
    ("k.c:9:3: missed: not vectorized: control flow in loop.", False),
    ("k.c:9:3: remark: loop not vectorized [-Rpass-missed=loop-vectorize]", False),
    ("k.c:9:3: remark: loop not vectorized [-Rpass-mi", True),
    ("k.", True),
])
def test_a_log_without_a_last_line_ending(tmp_path, last, is_cut):
    document = read(tmp_path / "log", f"k.c:5:3: missed: couldn't vectorize loop\n{last}".encode())
    assert ("truncated-input" in codes(document)) == is_cut
