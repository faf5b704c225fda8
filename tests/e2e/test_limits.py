"""Past a limit of docs/troubleshooting.md, an input is refused by name, in little memory and
time."""

import gzip
import json
import os
import resource
import shutil
import struct
import subprocess
import zlib

import pytest
from support import FIXTURES, HOTLOOP, hotloop, need, run

MIB = 1 << 20
SANITIZED = b"__asan_init" in HOTLOOP.read_bytes()
MOST_MIB, MOST_SECONDS = (2048, 120) if SANITIZED else (512, 20)

REMARK = b"k.c:5:3: missed: couldn't vectorize loop\n"
GCC = b'[{"format": "1", "generator": {}}, [], ['
YAML = b"--- !Missed\nPass: loop-vectorize\nName: MissedDetails\n"
CALLGRIND = b"# callgrind format\nevents: Ir\nfl=k.c\nfn=f\n5 1\n"
SCRIPT = b"app 1 5.000000: 1 cycles: \n"
FRAME = b"\t1000 f+0x1 (/absent/app)\n"
VTUNE = b"Function Stack,CPU Time:Self\n"
SAVED = b'{"schema": 1, "loops": '


def capped(*arguments, cwd, status=None):
    """Runs hotloop under a cap on CPU time and memory; a signal or a wait fails the test. ASan
    reserves terabytes of addresses, so there its own cap on resident memory is used."""

    def set_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MIB * MIB, MOST_MIB * MIB))

    options = f"{os.environ.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb={MOST_MIB}"
    done = subprocess.run(
        [HOTLOOP, *arguments], cwd=cwd, preexec_fn=set_caps, timeout=4 * MOST_SECONDS,
        env={**os.environ, "ASAN_OPTIONS": options, "HOTLOOP_THREADS": "2"},
        stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")
    assert "Sanitizer" not in done.stderr and "GLib-" not in done.stderr, done.stderr[-2000:]
    assert done.returncode in ([0, 1, 2] if status is None else [status]), done.stderr[-2000:]
    return done


def gzip_bomb(head, filler):
    """4 GiB, as one member repeated."""
    return gzip.compress(head) + gzip.compress(filler * (16 * MIB // len(filler))) * 256


def zstd_bomb(blocks):
    """A frame with its size, and for each 128 KiB a block that repeats the byte 8."""
    block = struct.pack("<I", 128 << 13 | 2)[:3] + b"\x08"
    last = bytes([block[0] | 1]) + block[1:]
    header = b"\x28\xb5\x2f\xfd\xc0\x38" + struct.pack("<Q", blocks << 17)
    return header + block * (blocks - 1) + last


def perf_bomb():
    """A piped perf.data whose compressed records unpack to 64 GiB of empty ones."""
    need("zstd")
    empty = struct.pack("<IHH", 68, 0, 8) * 8 * MIB
    frame = subprocess.run(["zstd", "-c"], input=empty, capture_output=True, check=True).stdout
    event = struct.pack("<IHHII", 64, 0, 8 + 128, 1, 128).ljust(8 + 128, b"\0")
    packed = struct.pack("<IHH", 81, 0, 8 + len(frame)) + frame
    return b"PERFILE2" + struct.pack("<Q", 16) + event + packed * 1024


def coff_object(frame):
    """An object whose .ccff section holds one block, a hundred times."""
    header = b"\x5c\x2a\x4d\x18" + struct.pack("<I4sII", 16, b"CCFF", 1, len(frame))
    section = (header + struct.pack("<I", zlib.crc32(header)) + frame) * 100
    return (struct.pack("<HH16x", 0x8664, 1) + struct.pack("<8s8xII16x", b".ccff", len(section), 60)
            + section)


PAST_A_LIMIT = {
    "log line": (lambda: REMARK + b"x" * 17 * MIB, "16 MiB"),
    "yaml line": (lambda: YAML + b"x" * 17 * MIB, "16 MiB"),
    "callgrind line": (lambda: CALLGRIND + b"1" * 17 * MIB, "16 MiB"),
    "script line": (lambda: SCRIPT + FRAME + b"x" * 17 * MIB, "16 MiB"),
    "vtune line": (lambda: VTUNE + b"x" * 17 * MIB, "16 MiB"),
    "gcc value": (lambda: GCC + b'"' + b"x" * 17 * MIB, "16 MiB"),
    "yaml record": (lambda: YAML + b"Args:\n" + b"  - String: word\n" * 1100000 + b"...\n",
                    "16 MiB"),
    "xml text": (lambda: b"<ccff><m><mt>" + b"x" * 17 * MIB, "16 MiB"),
    "gcc nesting": (lambda: GCC + b"[" * MIB, "1024 levels"),
    "yaml nesting": (lambda: YAML + b"Args: " + b"[" * MIB + b"\n...\n", "1024 levels"),
    "xml nesting": (lambda: b"<ccff>" + b"<a>" * MIB, "1024 levels"),
    "saved nesting": (lambda: SAVED + b"[" * MIB + b"]" * MIB + b"}", "127 levels"),
    "saved values": (lambda: SAVED + b"[" + b"0," * 30000000 + b"0]}", "30000000 values"),
    "callgrind events": (lambda: CALLGRIND + b"events:" + b" e" * 4 * MIB + b"\n", "1024 events"),
    "vtune columns": (lambda: VTUNE[:-1] + b",CPU Time" * MIB + b"\n", "1024 columns"),
    "script stack": (lambda: SCRIPT + FRAME * 100000, "8192 stack frames"),
    "vtune stack": (lambda: VTUNE + b"".join(b" " * n + b"f,0\n" for n in range(8200)),
                    "8192 stack frames"),
    "gzip log": (lambda: gzip_bomb(REMARK, b"\n"), "500 times"),
    "gzip gcc": (lambda: gzip_bomb(GCC, b"[],"), "500 times"),
    "gzip xml": (lambda: gzip_bomb(b"<ccff>", b" "), "500 times"),
    "gzip saved": (lambda: gzip_bomb(SAVED, b" "), "500 times"),
    "gzip perf.data": (lambda: gzip_bomb(b"PERFILE2", b"\0"), "500 times"),
    "zstd perf.data": (perf_bomb, "8192 times"),
    "zstd block": (lambda: coff_object(zstd_bomb(8000)), "8192 times"),
    "block size": (lambda: coff_object(zstd_bomb(9000)), "1024 MiB"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_an_input_past_a_limit_is_named(tmp_path, name):
    make, limit = PAST_A_LIMIT[name]
    (tmp_path / "big").write_bytes(make())
    (tmp_path / "good.log").write_bytes(REMARK.replace(b"k.c", b"good.c"))
    done = capped("report", "--format", "json", "big", "good.log", cwd=tmp_path, status=0)
    (tmp_path / "big").unlink()
    document = json.loads(done.stdout)
    assert "good.c" in {remark["file"] for remark in document["remarks"]}
    said = [row["message"] for row in document["problems"] if row["message"].startswith("big")]
    assert any(f"past the limit of {limit}" in message for message in said), said


@pytest.mark.parametrize("view", ["loops", "functions", "tree"])
@pytest.mark.parametrize("form", ["text", "json", "html"])
def test_the_deepest_stack_is_shown(tmp_path, view, form):
    frames = b"".join(b"\t%x f%d+0x1 (/absent/app)\n" % (4096 + n, n) for n in range(8192))
    (tmp_path / "deep").write_bytes(SCRIPT + frames)
    done = capped("report", "--view", view, "--format", form, "deep", cwd=tmp_path, status=0)
    assert "limit" not in done.stderr
    assert form != "json" or json.loads(done.stdout)["profile"]["samples"] == 1


def test_a_repetitive_log_is_no_bomb(tmp_path):
    count = 48 * MIB // len(REMARK)
    (tmp_path / "log.gz").write_bytes(gzip.compress(REMARK * count))
    done = capped("report", "--format", "json", "log.gz", cwd=tmp_path, status=0)
    assert [remark["count"] for remark in json.loads(done.stdout)["remarks"]] == [count]


@pytest.mark.parametrize("make, words", [
    (lambda path: path.write_bytes(b"") or os.truncate(path, 1 << 36), "limit of 64 MiB"),
    (lambda path: path.write_bytes(gzip_bomb(b"", b"\n")), "limit of 500 times"),
    (lambda path: path.write_bytes(b"\n" * 5 + b"{" * MIB), "limit of 1024 levels"),
], ids=["size", "gzip", "nesting"])
def test_a_source_file_past_a_limit_is_named(tmp_path, make, words):
    make(tmp_path / "k.c")
    (tmp_path / "log").write_bytes(REMARK)
    assert words in capped("report", "log", cwd=tmp_path, status=0).stderr


def test_a_database_past_a_limit_is_named(tmp_path):
    (tmp_path / "log").write_bytes(REMARK)
    (tmp_path / "compile_commands.json").write_bytes(b"[" * MIB + b"]" * MIB)
    assert "limit of 127 levels" in capped("try", "log", "compile_commands.json",
                                           cwd=tmp_path).stderr


def test_diffs_past_a_limit_are_named(tmp_path):
    (tmp_path / "log").write_bytes(REMARK)
    (tmp_path / "diff").write_bytes(b"--- a/k.c\n+++ b/k.c\n@@ -0,0 +1 @@\n+x\n" * 100000)
    done = capped("report", "--changed", "diff", "log", cwd=tmp_path, status=2)
    assert "limit of 50000000 moved lines" in done.stderr


@pytest.mark.parametrize("text", [
    b"e\xcc\x81" * MIB + REMARK,
    b"a/" * MIB + REMARK,
    b"../" * MIB + REMARK,
    b"k.c:5:3: missed: not vectorized: " + b"a (" * MIB + b"\n",
    b"".join(b"%d>k.c(5) : info C5001: loop vectorized\n" % n for n in range(1, 30000)),
], ids=["accents", "deep path", "far path", "message", "projects"])
def test_work_stays_linear(tmp_path, text):
    (tmp_path / "log").write_bytes(text)
    done = capped("report", "--format", "json", "log", cwd=tmp_path, status=0)
    assert json.loads(done.stdout)["remarks"]


def test_a_loop_far_into_a_generated_function_is_still_reported(tmp_path):
    steps = "".join(f"x[{n}] = x[{n} + 1] * 2;\n" for n in range(100000))
    loops = "for (int i = 1; i < n; i++) x[i] = x[i - 1];\n" * 300
    (tmp_path / "k.c").write_text(f"void f(float *x, int n) {{\n{steps}{loops}}}\n")
    (tmp_path / "log").write_text("".join(f"k.c:{100002 + n}:1: missed: couldn't vectorize loop\n"
                                          for n in range(300)))
    done = capped("report", "--format", "json", "log", cwd=tmp_path, status=0)
    assert len(json.loads(done.stdout)["loops"]) == 300


@pytest.mark.parametrize("entity", ['SYSTEM "secret"', '"secret"'])
def test_no_entity_is_expanded(tmp_path, entity):
    os.mkfifo(tmp_path / "secret")
    (tmp_path / "x.xml").write_text(f"<!DOCTYPE ccff [<!ENTITY e {entity}>]>"
                                    "<ccff><m><ml>1</ml><mt>&e;</mt></m></ccff>")
    done = capped("report", "--format", "json", "x.xml", cwd=tmp_path, status=2)
    assert "no DTD" in done.stderr and not done.stdout


# Paths that data names.


@pytest.fixture(params=["fifo", "/dev/zero", "/proc/self/pagemap", "directory"])
def spoil(request):
    """spoil(path) puts something there that blocks, never ends or is no file."""

    def put(path):
        path.unlink(missing_ok=True)
        if request.param == "fifo":
            os.mkfifo(path)
        elif request.param == "directory":
            path.mkdir()
        else:
            path.symlink_to(request.param)

    return put


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """program(flag...): a directory with k.c, `app` built from it, and its recording."""

    def build(*flags):
        home = tmp_path_factory.mktemp("special")
        shutil.copy(FIXTURES / "fuzz/spin.c", home / "k.c")
        hotloop("cc", "gcc", "-O2", "-g", *flags, "-c", "k.c", cwd=home)
        run("gcc", "k.o", "-o", "app", cwd=home)
        hotloop("record", "--sampler", "builtin", "--", "./app", 10000, cwd=home)
        sample = SCRIPT.replace(b"cycles", b"cpu-clock") + b"\t1000 step+0x1 (%s/app)\n"
        (home / "script").write_bytes(sample % bytes(home))
        return home

    return build


def run_all_commands(home, *inputs):
    """Returns what `report` printed on standard error."""
    for command in (["annotate", "--asm"], ["report", "--format", "html"], ["doctor"], ["try"],
                    ["report", "--format", "sarif"]):
        capped(*command, *inputs, cwd=home)
    capped("diff", inputs[0], inputs[0], cwd=home)
    return capped("report", *inputs, cwd=home).stderr


def test_special_source(program, spoil):
    home = program()
    (home / "log").write_bytes(REMARK.replace(b"k.c", bytes(home / "k.c")))
    spoil(home / "k.c")
    assert "source-" in run_all_commands(home, "hotloop.data", "log")


def test_special_binary(program, spoil):
    home = program()
    run("ar", "rcT", "thin.a", "k.o", cwd=home)
    spoil(home / "app")
    spoil(home / "k.o")
    assert "binary-missing" in run_all_commands(home, "hotloop.data", "script", "thin.a")


def test_special_debug_link(program, spoil):
    home = program()
    run("objcopy", "--only-keep-debug", "app", "app.debug", cwd=home)
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app", cwd=home)
    spoil(home / "app.debug")
    assert "no-debug-info" in run_all_commands(home, "hotloop.data", "script")


def test_special_split_debug_file(program, spoil):
    home = program("-gsplit-dwarf")
    spoil(home / "k.dwo")
    assert "k.dwo" in run_all_commands(home, "hotloop.data", "script", "k.o")


def test_special_shared_debug_file(program, spoil):
    need("dwz")
    home = program()
    shutil.copy(home / "app", home / "twin")
    run("dwz", "-m", home / "common", "app", "twin", cwd=home)
    spoil(home / "common")
    assert "common" in run_all_commands(home, "hotloop.data", "script")


def test_special_member_of_a_recording(program, spoil):
    home = program()
    spoil(next(home.glob("hotloop.data/*/*.data")).with_name("extra.data"))
    assert "extra.data" in run_all_commands(home, "hotloop.data")


def test_special_response_file(spoil, tmp_path):
    spoil(tmp_path / "flags")
    (tmp_path / "gcc").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "gcc").chmod(0o755)
    done = capped("cc", "./gcc", "-E", "k.c", f"@{tmp_path}/flags", cwd=tmp_path, status=0)
    assert done.stdout == f"-E k.c @{tmp_path}/flags\n"
