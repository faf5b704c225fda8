"""A full disk, a file size limit, a closed pipe or a signal leaves each output as it was or whole,
and no temporary file; the status says so."""

import collections
import os
import platform
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import HOTLOOP, codes, hotloop, need, need_perf, report, run

SOURCE = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
__attribute__((noinline)) float total(const float *x, long n)
{
    float sum = 0;
    for (long i = 0; i < n; i++)
        sum += x[i] * x[i];
    return sum;
}
int main(int argc, char **argv)
{
    static float x[40000];
    volatile float sum;
    /* On a busy machine, a program that keeps reading its CPU clock runs between timer ticks. */
    for (int i = 1; argc > 1 && (i % 512 || clock() < atof(argv[1]) * CLOCKS_PER_SEC); i++)
        x[0] = sum = total(x, 39998 + argc) / 9;
    puts("done");
}
"""
WRITERS = [
    "report app",
    "report app --format html",
    "annotate app --file a.c",
    "diff app app --format json",
    "extract app",
    "explain",
    "doctor",
    "try app --dry-run",
]
TRY = "try app --loop a.c:7 --time-limit 300"
ENDING = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
CHANGES = r"O_CREAT|^(mkdir|rmdir|unlink|rename|symlink|fchmod|fsync|clone|vfork|write\([3-9])"
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 is decoded")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    need("gcc")
    root = tmp_path_factory.mktemp("project")
    (root / "a.c").write_text(SOURCE)
    hotloop("cc", "gcc", "-O3", "a.c", "-o", "app", cwd=root)
    run("gcc", "-O3", "-g", "a.c", "-o", "bare", cwd=root)
    (root / "out").write_text("old\n")
    (root / "tmp").mkdir()
    return root


@pytest.fixture(autouse=True)
def here(project, tmp_path, monkeypatch):
    shutil.copytree(project, tmp_path / "here")
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("TMPDIR", f"{tmp_path}/here/tmp")
    monkeypatch.setenv("PATH", f"{HOTLOOP.parent}:{os.environ['PATH']}")


@pytest.fixture(params=["builtin", "perf"])
def sampler(request):
    if request.param == "perf":
        need_perf()
    return f"--sampler={request.param}"


def contents(top="."):
    return {str(path): path.is_file() and path.read_bytes() for path in Path(top).rglob("*")}


def shell(script, **options):
    return run("bash", "-c", script, **options)


def limited(size, script, **options):
    return run("prlimit", f"--fsize={size}", "--core=0", "bash", "-c", script, **options)


def on_small_disk(directory, room, script, **options):
    """Runs a script with `directory` on a file system of its own that has `room` bytes free."""
    private = ["unshare", "--mount"] + ["--map-root-user"] * (os.getuid() != 0)
    if run(*private, "mount", "-t", "tmpfs", "none", "tmp", status=None).returncode:
        pytest.skip("no file system may be mounted here")
    steps = f"""set -e; cp -a {directory} ../kept; mount -t tmpfs -o size=8m none {directory}
        cp -aT ../kept {directory}; rm -r ../kept
        free=$(df -B1 --output=avail {directory} | tail -1)
        head -c $((free - {room})) /dev/zero >{directory}/filler
        status=0; ({script}) || status=$?
        rm {directory}/filler; cp -a {directory} ../kept; umount {directory}
        rm -r {directory}; mv ../kept {directory}; exit $status"""
    return run(*private, "bash", "-c", steps, **options)


def is_one_line(done, words):
    return done.stderr.count("\n") == 1 and words in done.stderr


# ---- Output files and standard output ----


@pytest.mark.parametrize("command", WRITERS)
def test_no_room_for_the_output(command):
    before = contents()
    for place in "-o /dev/full", ">/dev/full":
        assert is_one_line(shell(f"hotloop {command} {place}", status=2), "No space left")
    for place in "-o out", "-o new", ">>out":
        assert is_one_line(limited(40, f"hotloop {command} {place}", status=2), "File too large")
    assert contents() == before


def test_a_full_disk():
    Path("disk").mkdir()
    for name in "out", "bare":
        shutil.copy(name, "disk")
    before = contents()
    page = "report app --format html"
    for command in f"{page} -o disk/out", f"{page} >>disk/out", "embed disk/bare app":
        done = on_small_disk("disk", 4096, f"hotloop {command}", status=2)
        assert is_one_line(done, "No space left") and contents() == before


@pytest.mark.parametrize("command", ["report app", "extract app", "--help"])
def test_a_closed_pipe(command):
    closed = f"exec > >(:); wait $!; exec hotloop {command}"
    assert shell(closed, status=-signal.SIGPIPE).stderr == ""
    assert is_one_line(shell(f"trap '' PIPE; {closed}", status=2), "Broken pipe")
    assert is_one_line(shell(f"hotloop {command} >&-", status=2), "standard output")


def test_what_an_output_file_keeps():
    Path("out").chmod(0o664)
    Path("link").symlink_to("out")
    shell(f"umask 077; hotloop explain -o link; umask 027; hotloop explain -o {'n' * 255}")
    assert Path("link").is_symlink() and "aliasing" in Path("out").read_text()
    assert [Path(name).stat().st_mode & 0o777 for name in ("out", "n" * 255)] == [0o664, 0o640]
    shell("{ echo first >&2; hotloop explain -o /dev/stderr; echo last >&2; } 2>>log")
    assert Path("log").read_text() == f"first\n{Path('out').read_text()}last\n"


def test_no_room_for_the_doctors_probe():
    finding = on_small_disk("tmp", 0, "hotloop doctor", status=1).stdout
    assert "No space left" in finding and "TMPDIR" in finding and not os.listdir("tmp")


# ---- cc ----


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_no_room_for_the_feedback(compiler):
    """Behind a script, the remarks go to a file, which the limit also holds for."""
    need(compiler)
    Path("script").write_text(f'#!/bin/sh\nexec {compiler} "$@"\n')
    Path("script").chmod(0o755)
    loop = "void f{0}(int *x) {{ for (; *x; x++) *x = {0}; }}\n"
    Path("b.c").write_text(f'#line 1 "{"long" * 200}.c"\n' + "".join(map(loop.format, range(20))))
    flags = "-O3 -g0 -pipe -c b.c"
    run(compiler, *flags.split())
    before = contents()
    for command in compiler, "./script":
        done = limited(len(before["b.o"]) + 8, f"hotloop cc {command} {flags}")
        assert is_one_line(done, "no feedback was stored") and "File too large" in done.stderr
        assert contents() == before


# ---- record ----


@pytest.mark.parametrize("ending, status", [("true", 2), ("exit 7", 7)])
def test_a_profile_that_fills_the_disk(sampler, ending, status):
    Path("disk").mkdir()
    room = 8192 if "builtin" in sampler else 16384
    command = f"hotloop record {sampler} -g -o disk/r --repeat 2 sh -c './app 0.7; {ending}'"
    done = on_small_disk("disk", room, command, status=status)
    assert done.stdout == "done\n" and "No space left" in done.stderr
    assert set(os.listdir("disk/r/run-1")) == {"hotloop-run-1", "profile.partial.data"}
    document = report("disk/r")
    assert "truncated-input" in codes(document) and "unreadable-input" not in codes(document)
    assert document["profile"]["samples"] > 0


def test_no_room_to_start_a_profile(sampler):
    Path("disk").mkdir()
    done = on_small_disk("disk", 0, f"hotloop record {sampler} -o disk/r ./app", status=2)
    assert done.stdout == "" and is_one_line(done, "No space left")
    assert os.listdir("disk/r") == ["hotloop-recording-1"]


def test_a_profile_at_the_size_limit(sampler):
    size = 70000 if "builtin" in sampler else 20000
    done = limited(size, f"hotloop record {sampler} -g ./app 0.7", status=2)
    assert done.stdout == "done\n" and is_one_line(done, "profile.partial.data")
    assert "truncated-input" in codes(report())


def test_a_size_limit_that_allows_no_samples():
    done = limited(1000, "hotloop record --sampler=builtin ./app 0.05", status=2)
    assert is_one_line(done, "File too large")
    assert os.listdir("hotloop.data") == ["hotloop-recording-1"]


def test_the_commands_own_limit_is_its_business(sampler):
    script = "ulimit -c 0; ulimit -f 0; exec head -c 9 /dev/zero >out"
    hotloop("record", sampler, "sh", "-c", script, status=128 + signal.SIGXFSZ)
    hotloop("record", sampler, "sh", "-c", "(ulimit -f 0; ./app 0.05)")


def test_a_series_that_a_signal_ends_early(sampler):
    polite = "trap 'exit 0' TERM; (kill $PPID) & while :; do sleep 0.01; done"
    done = hotloop("record", sampler, "--repeat=2", "sh", "-c", polite, status=128 + signal.SIGTERM)
    assert "stopped after run 1 of 2" in done.stderr
    hotloop("record", sampler, "sh", "-c", polite)


def test_nobody_reads_what_record_says():
    script = "exec 2> >(:); wait $!; PATH=; exec {} record ./app".format(shlex.quote(str(HOTLOOP)))
    assert shell(script, status=-signal.SIGPIPE).stdout == ""
    assert os.listdir("hotloop.data") == ["hotloop-recording-1"]


# ---- try ----


@needs_x86
@pytest.mark.parametrize(
    "room, more", [(0, ""), (4096, ""), (4 << 20, "--run '{}; head -c 5M /dev/zero; true'")]
)
def test_no_room_for_the_trials(room, more):
    before = contents()
    command = f"hotloop {TRY} --patch out {more}"
    for done in on_small_disk("tmp", room, command, status=2), limited(room, command, status=2):
        assert done.stdout == "" and is_one_line(done, "TMPDIR")
    assert contents() == before


@needs_x86
def test_no_room_for_the_patch(project):
    before = contents()
    done = shell(f"hotloop {TRY} --source-root {project} --patch /dev/full -o out", status=2)
    assert "No space left" in done.stderr and contents() == before


@needs_x86
def test_an_ignored_signal_does_not_stop_the_trials():
    hang_up = "--rounds 2 --run 'kill -HUP $PPID; {}' --metric none"
    done = shell(f"trap '' HUP; hotloop {TRY} {hang_up}")
    assert "output is the same" in done.stdout and done.stderr == ""


# ---- A signal at each step ----


def traced(command, *options):
    def default_signals():
        for number in ENDING:
            signal.signal(number, signal.SIG_DFL)

    words = ["strace", "-o", "../trace", *options, HOTLOOP, *shlex.split(command)]
    env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # which cannot work under a tracer
    return subprocess.run(words, env=env, capture_output=True, preexec_fn=default_signals)


def signalled(command, most):
    """Runs a command for each of its system calls that changes a file or starts a process, or for
    `most` of them, and sends it a signal there. Yields the signal and the status of each run."""
    need("strace")
    shutil.copytree(".", "../fresh", symlinks=True)
    if traced("--version").returncode:
        pytest.skip("strace may not trace here")
    assert traced(command).returncode == 0
    seen, moments = collections.Counter(), []
    for line in Path("../trace").read_text().splitlines():
        call = line.partition("(")[0]
        seen[call] += 1
        moments += [(call, seen[call])] * bool(re.search(CHANGES, line))
    assert moments
    for index, (call, count) in enumerate(moments[:: -(-len(moments) // most)]):
        run("find", ".", "-mindepth", "1", "-delete")
        shutil.copytree("../fresh", ".", symlinks=True, dirs_exist_ok=True)
        number = ENDING[index % len(ENDING)]
        done = traced(command, f"--inject={call}:signal={number.name}:when={count}")
        if number.name in Path("../trace").read_text():  # a run may take fewer calls
            yield number, done.returncode


@pytest.mark.parametrize("command", ["report app -o out", "extract app -o new", "embed bare app"])
def test_a_signal_while_a_file_is_replaced(command):
    before, ends = contents(), []
    for number, status in signalled(command, 10):
        assert status == -number
        ends.append(contents())
    shutil.copytree("../fresh", ".", dirs_exist_ok=True)
    hotloop(*command.split())
    assert ends and contents() != before and all(end in (before, contents()) for end in ends)


@pytest.mark.parametrize(
    "command",
    [
        "doctor",
        "cc gcc -O3 -c a.c -o bare",
        "cc clang-19 -O3 -flto -fuse-ld=lld a.c -o bare",
        pytest.param(f"{TRY} --patch out", marks=needs_x86),
    ],
)
def test_a_signal_leaves_no_scratch_files(command):
    need(*re.findall(r"clang-19", command))
    names, runs = set(contents()), 0
    for runs, (number, status) in enumerate(signalled(command, 8), 1):
        assert status == -number
        assert {name for name in set(contents()) - names if "hotloop" in name} == set()
    assert runs


def test_a_signal_at_each_step_of_a_recording(sampler):
    """Before the command starts, the run is taken back. After its end, all is finished."""
    whole, statuses = {"run-1", "run-1/hotloop-run-1", "run-1/profile.data"}, set()
    for number, status in signalled(f"record {sampler} ./app", 20):
        names = {name.removeprefix("hotloop.data/") for name in contents("hotloop.data")}
        assert (status, names - {"hotloop-recording-1"}) in [(-number, set()), (0, whole)]
        statuses.add(status)
    assert statuses >= {-number for number in ENDING}
