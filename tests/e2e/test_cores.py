"""Large inputs are read on several cores, which changes no result; slow ones show progress."""

import gzip
import os
import pty
import select
import subprocess

import pytest
from support import FIXTURES, HOTLOOP, TEXT_REMARKS, hotloop, need, report, run

SOURCES = [FIXTURES / name for name in ("gcc/loops.c", "clang/loops.c", "machine_facts/kernels.c")]
REMARK = b"k.c:5:3: missed: couldn't vectorize loop\n"


def on_any_cores(*inputs, cwd):
    one, *more = (report(*inputs, cwd=cwd, env={"HOTLOOP_THREADS": count}) for count in "128")
    assert one["loops"] and all(other == one for other in more)
    return one


def counts(document):
    return [remark["count"] for remark in document["remarks"]]


@pytest.mark.parametrize("compiler", TEXT_REMARKS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_long_log(tmp_path, compiler, pack):
    need(compiler)
    flags = ["-O3", "-w", "-c", *TEXT_REMARKS[compiler]]
    text = run(compiler, *flags, SOURCES[0], cwd=tmp_path).stderr.encode()
    times = (4 << 20) // len(text)
    (tmp_path / "once").write_bytes(text)
    (tmp_path / "long").write_bytes(pack(text * times))
    once = counts(report("once", cwd=tmp_path))
    assert counts(on_any_cores("long", cwd=tmp_path)) == [count * times for count in once]


def test_a_long_record(tmp_path):
    need("clang-19")
    run("clang-19", "-O3", "-w", "-c", "-foptimization-record-file=once", SOURCES[0], cwd=tmp_path)
    (tmp_path / "long").write_bytes((tmp_path / "once").read_bytes() * 40)
    once = counts(report("once", cwd=tmp_path))
    assert counts(on_any_cores("long", cwd=tmp_path)) == [count * 40 for count in once]


def test_repeated_nvidia_messages_are_counted(tmp_path):
    text = (FIXTURES / "minfo/smooth.log").read_bytes()
    (tmp_path / "once").write_bytes(text)
    (tmp_path / "long").write_bytes(text * 3000)
    once = counts(report("once", cwd=tmp_path))
    assert counts(on_any_cores("long", cwd=tmp_path)) == [count * 3000 for count in once]


@pytest.mark.parametrize("compiler", TEXT_REMARKS)
def test_many_records_and_objects(tmp_path, compiler):
    need(compiler)
    (tmp_path / "records").mkdir()
    for number, source in enumerate(SOURCES):
        flags = ["-O3", "-g", "-w", "-fPIC", "-c", source, "-o", f"{number}.o"]
        run(compiler, "-fsave-optimization-record", *flags, cwd=tmp_path / "records")
        hotloop("cc", compiler, *flags, cwd=tmp_path)
    run("gcc", "-shared", "-Wl,-z,muldefs", *tmp_path.glob("*.o"), "-o", "all.so", cwd=tmp_path)
    on_any_cores("records", cwd=tmp_path)
    on_any_cores("all.so", cwd=tmp_path)


def test_namesakes_in_a_large_tree(tmp_path):
    names = [f"part{number // 50}/module{number}/k.c" for number in range(2000)]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("")
    (tmp_path / "log").write_bytes(b"".join(f"/ci/{name[:-3]}".encode() + REMARK for name in names))
    document = on_any_cores("log", "--source-root", ".", cwd=tmp_path)
    assert sorted(loop["file"] for loop in document["loops"]) == sorted(names)


def on_a_terminal(cwd, awaited=None, term="xterm", seconds=60):
    """What `report -` writes there, while its input is held open until `awaited` shows."""
    ours, theirs = pty.openpty()
    child = subprocess.Popen([HOTLOOP, "report", "-"], cwd=cwd, env={**os.environ, "TERM": term},
                             stdin=subprocess.PIPE, stdout=theirs, stderr=theirs)
    os.close(theirs)
    child.stdin.write(REMARK)
    child.stdin.flush()
    seen = b""
    while awaited and awaited not in seen and select.select([ours], [], [], seconds)[0]:
        seen += os.read(ours, 4096)
    child.stdin.close()
    with pytest.raises(OSError):  # how a terminal ends
        while True:
            seen += os.read(ours, 4096)
    os.close(ours)
    assert child.wait() == 0
    return seen


def test_progress_is_erased_before_the_report(tmp_path):
    *drawn, last = on_a_terminal(tmp_path, b" s)").split(b"\r\033[K")
    assert drawn[0] == b"" and drawn[1].startswith(b"hotloop: reading")
    assert not any(b"\n" in line for line in drawn)
    assert b"couldn't vectorize loop" in last and b" s)" not in last


def test_a_dumb_terminal_gets_no_progress(tmp_path):
    assert b"\033" not in on_a_terminal(tmp_path, b" s)", term="dumb", seconds=1.5)
