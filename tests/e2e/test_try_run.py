"""What `hotloop try --run` compares, and that its runs leave the user's files alone."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from support import HOTLOOP, hotloop, need, run, x86_64_only

pytestmark = x86_64_only

# The program's status says which build it is, so a command can make each produce anything.
# The fix of the first loop is safe, and that of the second changes rounding.
SOURCE = """#include <math.h>
#include <stdio.h>
float a[4096], b[4096];
void roots(int n)
{
    for (int i = 0; i < n; i++)
        b[i] = sqrtf(a[i]);
}
float total(int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * a[i];
    return sum;
}
"""
SAFE, ROUNDS = "a.c:6", "a.c:12"
MAIN = 'int is_new(void);\nint main(void) { return !is_new(); }\n'
IS_NEW = """int is_new(void)
{
#if defined __NO_MATH_ERRNO__ || defined __ASSOCIATIVE_MATH__
    return 1;
#endif
    return 0;
}
"""


def build(root, *link, launcher=(HOTLOOP,)):
    need("gcc")
    (root / "a.c").write_text(SOURCE + IS_NEW)
    (root / "main.c").write_text(MAIN)
    # A pragma is refused, which leaves one fix for each loop.
    flags = "-O3", "-fPIC", "-Werror=unknown-pragmas"
    run(*launcher, "cc", "gcc", *flags, "-c", "a.c", "main.c", cwd=root)
    run(*launcher, "cc", "gcc", "a.o", "main.o", "-lm", *link, "-o", "app", cwd=root)
    return root


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return build(tmp_path_factory.mktemp("run"))


def arguments(old, new, loop=SAFE, speedup=2):
    """The times are made up too, so that no test depends on the machine's speed."""
    command = f"if {{}}; then {new}; echo took 1 >&2; else {old}; echo took {speedup} >&2; fi"
    return ["--loop", loop, "--run", command, "--rounds", "2", "--metric", r"took (\S+)"]


def proof_of(root, words, program=("app",), launcher=(HOTLOOP,)):
    text = run(*launcher, "try", *program, *words, "--format", "json", cwd=root)
    [loop] = [loop for loop in json.loads(text.stdout)["loops"] if "trials" in loop]
    assert not loop["untried"]
    return next(trial["proof"] for trial in loop["trials"] if not trial["proof"]["patch"])


def snapshot(root):
    def state(path):
        status = path.lstat()
        return path.is_file() and path.read_bytes(), status.st_mode, status.st_mtime_ns

    return {path: state(path) for path in root.rglob("*")}


RANDOM = "$(od -An -N4 -tu4 /dev/urandom)"
STEADY = f"1.$(echo {RANDOM})"  # varies, and keeps its size
WORK = "i=0; while [ $i -lt 120000 ]; do i=$((i + 1)); done"  # over a second on fast clocks


@pytest.mark.parametrize("old, new, output", [
    ("echo 1 >/dev/stderr", "echo 2 >/dev/stderr", "different"),
    ("echo 1 >out", "echo 2 >out", "different"),
    ("echo 1", "echo 1; : >out", "different"),
    ("echo 1; rm main.c", "echo 1", "different"),
    ("echo 1", "echo 1; exit 3", "different"),
    ("echo 10000000", "echo 10000001", "different"),
    ("echo 1000 x=1.5e+03", "echo 1000.01 x=1.50001D+03", "rounded"),
    ("echo 1.0", "echo 1.001", "different"),
    ("echo 1.0", "echo nan", "different"),
    ("echo Residual = 2.6e-13", "echo Residual = 1.9e-13", "rounded"),
    ("echo step error; echo 1 2.6e-13", "echo step error; echo 1 0.0", "rounded"),
    ("echo Residual = 2.6e-13", "echo Residual = 2.6e-07", "different"),
    ("seq -1.5 0.01 1.5; echo 2.5e-17", "seq -1.5 0.01 1.5; echo -1.1e-16", "rounded"),
    ("seq -1.5 0.01 1.5; echo 2.5e-17", "seq -1.5 0.01 1.5; echo 2.5e-05", "different"),
    ("seq 0.0 0.01 3.0; echo 2.5e-17", "seq 0.0 0.01 3.0; echo 1.1e-16", "different"),
    ("seq -1.5 0.1 1.5; echo 2.5e-17", "seq -1.5 0.1 1.5; echo 1.1e-16", "different"),
    ("seq -1.5 0.01 1.5; echo 0.5 2.5e-17", "seq -1.5 0.01 1.5; echo 0.5 1.1e-16", "different"),
    ("seq 0.0 0.01 3.0; echo 0.000012", "seq 0.0 0.01 3.0; echo 0.000013", "rounded"),
    ("seq 0.0 0.01 3.0; echo 0.000012", "seq 0.0 0.01 3.0; echo 0.000014", "different"),
    ("seq 0.0 0.01 3.0; echo 0.12", "seq 0.0 0.01 3.0; echo 0.13", "different"),
    ("echo error 0; echo charge 1.6e-19", "echo error 0; echo charge 3.2e-19", "different"),
    ("echo v1.2.300000 1000000e1", "echo v1.2.300000 1000001e1", "different"),
    (r"printf '\0\1' >out", r"printf '\0\2' >out", "different"),
    (f"echo 1 {RANDOM}", f"echo 2 {RANDOM}", "different"),
    (f"echo 1 {RANDOM}; date +%N >log.$$", f"echo 1 {RANDOM}; date +%N >log.$$", "same"),
    ("yes . | head -$(($$ % 997)); echo 1", "echo 2", "different"),
    (f"s=$(date +%s); {WORK}; echo 7 in $(($(date +%s) - s + 1)) s", "echo 7 in 0 s", "same"),
    (f"echo 7 {STEADY}", "echo 7 1024.0$$", "different"),
    (f"echo Monte Carlo; echo {STEADY}", f"echo Monte Carlo; echo {STEADY}", "varies"),
    (f"echo seed {RANDOM}", f"echo seed {RANDOM}", "varies"),
])
def test_what_is_compared(root, old, new, output):
    proof = proof_of(root, arguments(old, new, ROUNDS))
    assert proof["output"] == output, proof
    assert proof["recommended"] == (output in ("same", "rounded"))
    assert (proof["verdict"] == "refuted") == (output == "different")


def test_only_a_fix_that_says_so_may_change_rounding(root):
    assert proof_of(root, arguments("echo 1.00000", "echo 1.00001"))["verdict"] == "refuted"
    proof = proof_of(root, [*arguments("echo 1.0", "echo 0.99", ROUNDS), "--tolerance", "0.1"])
    assert proof["verdict"] == "proven" and proof["largest_difference"] == pytest.approx(0.01)


def test_a_check_judges_decimals_beyond_the_tolerance(root):
    def verdict(new, *more):
        words = [*arguments("echo 9 1.7e-13", f"echo {new}", *more), "--check", "grep -q e-13"]
        return proof_of(root, words)["verdict"]

    assert verdict("9 1.6e-13", ROUNDS) == "proven"
    assert verdict("9 1.6e-13") == verdict("8 1.6e-13", ROUNDS) == "refuted"
    assert verdict("9 1.6e-03", ROUNDS) == "refuted"


def test_with_nothing_to_compare_a_fix_is_safe_or_checked(root):
    assert proof_of(root, arguments(":", ":"))["recommended"]
    binary = arguments(r"printf '\0a' >out", r"printf '\0b' >out", ROUNDS)
    assert proof_of(root, [*binary, "--check", "test -s out"])["verdict"] == "proven"
    assert "--check" in proof_of(root, [*binary, "--check", "grep -q a out"])["difference"]


def test_a_fix_without_gain_is_refuted_in_every_format(root, tmp_path):
    words = arguments("echo 1", "echo 1", speedup=1)
    hotloop("try", "app", *words, "--format", "json", "-o", tmp_path / "saved", cwd=root)
    for form in "text", "json", "html", "sarif", "github", "gitlab", "rdjson", "markdown", "gnu":
        for inputs in ["app", tmp_path / "saved"], [tmp_path / "saved"]:
            shown = hotloop("report", *inputs, "--format", form, cwd=root).stdout
            shown = " ".join(shown.lower().split())
            assert "refuted" in shown and "gains nothing" in shown, form
            assert "fix: add -fno-math-errno" not in shown


def test_a_benchmark_that_runs_for_a_set_time(root):
    paced = "perl -MTime::HiRes=clock_gettime -e 'until (clock_gettime(2) > .2) {$x++ for 1..1e4}'"
    need("perl")
    if run("perl", "-MTime::HiRes", "-e1", status=None).returncode:
        pytest.skip("Perl has no Time::HiRes")
    words = ["--loop", SAFE, "--rounds", "2", "--run"]
    proof = proof_of(root, [*words, "{}; " + paced])
    assert proof["speed"] is None and "--metric" in proof["note"] and proof["recommended"]
    table = "; {} && echo BM_a 1 us 1 us 9 || echo BM_a 4000 ns 4000 ns 9"
    assert proof_of(root, [*words, paced + table])["speedup"] == pytest.approx(4)


CHANGES = """set -e
echo more >>data/in; echo new >$PWD/absolute; echo linked >>link; mv data/in data/moved
chmod 600 main.c; touch a.o; ln a.c hard; echo >>hard; truncate -s0 main.o; rm -r tree
mkdir -p made/deep; cd made/deep; /bin/pwd; echo 1 >../../data/one; cd ../..; mv data renamed
mv absolute ..; mv ../absolute empty; mv empty/absolute .
rmdir empty; mkfifo fifo; exec 3<kept; echo again >/dev/fd/3; sed -i s/a/b/ kept
cat renamed/* kept; ls -R made renamed; ls; wc -c <a.c
"""


@pytest.mark.parametrize("user", [None, 65534])
def test_no_write_reaches_the_files_and_a_run_sees_its_own(user):
    if user and (os.geteuid() or not shutil.which("setpriv")):
        pytest.skip("only root can become another user, with setpriv")
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        work = top / "work"
        for name in "data", "tree/branch", "empty":
            (work / name).mkdir(parents=True)
        for name in "data/in", "tree/branch/leaf", "kept":
            (work / name).write_text("a\n")
        (work / "link").symlink_to("data/in")
        launcher = [HOTLOOP]
        if user:
            launcher = ["setpriv", f"--reuid={user}", "env", f"HOME={top}", "PATH=/usr/bin:/bin",
                        shutil.copy(HOTLOOP, top)]
            run("chown", "-R", user, top)
        build(work, launcher=launcher)
        # The oracle is a real run, on a copy at the same path.
        shutil.copytree(work, top / "fresh", symlinks=True)
        (top / "expected").write_text(run("sh", "-c", CHANGES, cwd=work).stdout)
        shutil.rmtree(work)
        (top / "fresh").rename(work)
        (top / "changes").write_text(CHANGES)
        if user:
            run("chown", "-R", user, top)
        before = snapshot(top)
        words = [*arguments(*["sh ../changes"] * 2), "--check", f"cmp - {top}/expected"]
        proof = proof_of(work, words, launcher=launcher)
        assert snapshot(top) == before
        assert proof["checked"] and "renamed/moved" in proof["compared"], proof


def test_a_static_program_sees_its_own_path(tmp_path):
    build(tmp_path, "-static")
    shutil.copy("/bin/readlink", tmp_path / "tool")
    script = "touch tool; ./tool /proc/self/exe"
    check = f"grep -qx {tmp_path.resolve()}/tool"
    assert proof_of(tmp_path, [*arguments(script, script), "--check", check])["checked"]


def test_a_shared_library_is_timed(tmp_path):
    build(tmp_path)
    hotloop("cc", "gcc", "-shared", "a.o", "-lm", "-o", "liba.so", cwd=tmp_path)
    run("gcc", "main.o", "-L.", "-la", "-Wl,-rpath,$ORIGIN", "-o", "app", cwd=tmp_path)
    proof = proof_of(tmp_path, arguments("echo 1", "echo 1"), program=("app", "liba.so"))
    assert (proof["verdict"], proof["speedup"]) == ("proven", pytest.approx(2))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_does_not_outlive_hotloop(root, tmp_path, number):
    os.mkfifo(tmp_path / "fifo")
    before = snapshot(root)
    command = f"{{}}; setsid sh -c 'while :; do echo >>out; echo; sleep .1; done' >{tmp_path}/fifo"
    with subprocess.Popen([HOTLOOP, "try", "app", "--loop", SAFE, "--run", command], cwd=root,
                          env={**os.environ, "TMPDIR": str(tmp_path)},
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as tried:
        with open(tmp_path / "fifo") as fifo:
            fifo.readline()
            tried.send_signal(number)
            start = time.monotonic()
            while fifo.readline():
                assert time.monotonic() - start < 60
    assert tried.returncode == -number and snapshot(root) == before


def test_nothing_runs_where_it_cannot_be_isolated(root):
    need("strace")
    tracer = ["env", "ASAN_OPTIONS=detect_leaks=0", "strace", "-f", "-o/dev/null", "-etrace=none"]
    if run(*tracer, "true", status=None).returncode:
        pytest.skip("strace may not trace here")
    proof = proof_of(root, arguments(": >out", ": >out"), launcher=[*tracer, HOTLOOP])
    assert "ptrace" in proof["note"] and not (root / "out").exists()
