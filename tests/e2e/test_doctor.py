"""Each problem that `doctor` names, brought about for real."""

import json
import shutil

import pytest
from support import HOTLOOP, codes, hotloop, need_perf, report, run

PROGRAM = """#include <time.h>
float a[4000];
int main(int argc, char **argv)
{
    while (clock() < (argc > 1 ? 20000 : 700000))
        for (int round = 0; round < 1000; round++)
            for (int i = 1; i < 4000; i++)
                a[i] = a[i - 1] * 0.5f + 1;
}
"""


def build(root, *flags, launcher=True):
    (root / "src").mkdir(exist_ok=True)
    (root / "src/spin.c").write_text(PROGRAM)
    prefix = [HOTLOOP, "cc"] if launcher else []
    run(*prefix, "gcc", *(flags or ["-O2"]), "src/spin.c", "-o", "app", cwd=root)


def record(root, *arguments):
    hotloop("record", "--", "./app", *arguments, cwd=root)


def diagnose(root, code, *inputs):
    """The failed check with this code, after seeing that all three outputs agree."""
    assert f"[{code}]" in hotloop("doctor", *inputs, cwd=root, status=1).stdout
    assert code in codes(report(*inputs, cwd=root))
    document = json.loads(hotloop("doctor", "--format", "json", *inputs, cwd=root, status=1).stdout)
    assert code in codes(document)
    return next((check for check in document["checks"] if check["code"] == code), None)


@pytest.fixture
def root(tmp_path):
    build(tmp_path)
    record(tmp_path)
    return tmp_path


def test_all_is_well(root):
    text = hotloop("doctor", cwd=root).stdout
    for link in "sampling", "samples", "binary", "build ID", "debug info", "optimization", "source":
        assert f"  ok    {link} " in text
    assert text.endswith("No problems.\n")


def test_machine_alone(tmp_path):
    assert "  ok    sampling " in hotloop("doctor", cwd=tmp_path).stdout
    assert "built-in sampler" in hotloop("doctor", cwd=tmp_path, env={"PATH": "/none"}).stdout
    assert not list(tmp_path.iterdir())


def test_cannot_sample(tmp_path):
    shutil.copy(HOTLOOP, tmp_path)
    done = run(tmp_path / "hotloop", "doctor", cwd=tmp_path, env={"PATH": "/none"}, status=1)
    assert "[cannot-sample]" in done.stdout and "hotloop-sampler.so" in done.stdout


def test_binary(root):
    (root / "app").unlink()
    assert any(str(root / "app") in place for place in diagnose(root, "binary-missing")["tried"])
    build(root, "-O1")
    assert "hotloop record" in diagnose(root, "build-id-mismatch")["fix"]


def test_no_debug_info(root):
    run("strip", "app", cwd=root)
    assert any(".build-id" in place for place in diagnose(root, "no-debug-info")["tried"])


def test_no_feedback(tmp_path):
    build(tmp_path, "-O2", "-g", launcher=False)
    record(tmp_path)
    assert "hotloop cc gcc" in diagnose(tmp_path, "no-feedback")["fix"]
    (tmp_path / "other.log").write_text("b.c:3:5: missed: couldn't vectorize loop\n")
    assert diagnose(tmp_path, "no-feedback", "hotloop.data", "other.log")["module"] == "app"


def test_not_optimized(tmp_path):
    build(tmp_path, "-O0")
    record(tmp_path)
    assert "spin.c" in diagnose(tmp_path, "not-optimized")["finding"]


def test_source(root):
    (root / "src/spin.c").write_text("\n" + PROGRAM)
    assert "src/spin.c" in diagnose(root, "source-changed")["finding"]
    shutil.rmtree(root / "src")
    assert "--map" in diagnose(root, "source-missing")["fix"]
    for copy in "one", "two":
        (root / copy / "src").mkdir(parents=True)
        (root / copy / "src/spin.c").write_text(PROGRAM)
    check = diagnose(root, "ambiguous-path")
    assert check["tried"] == ["one/src/spin.c", "two/src/spin.c"]
    hotloop("doctor", *check["fix"].split()[-2:], cwd=root)


def test_few_samples(tmp_path):
    build(tmp_path)
    record(tmp_path, "briefly")
    diagnose(tmp_path, "few-samples")


def test_bad_inputs(root):
    (root / "junk").write_bytes(bytes(200))
    diagnose(root, "unreadable-input", "hotloop.data", "junk")
    assert "[unreadable-input]" in hotloop("doctor", "junk", cwd=root, status=1).stdout
    [profile] = (root / "hotloop.data").glob("run-*/*.data")
    profile.write_bytes(profile.read_bytes()[: profile.stat().st_size // 16 * 8 + 3])
    diagnose(root, "truncated-input")


def test_lost_samples(tmp_path):
    """perf is stopped while the program runs, so its one-page buffer overflows."""
    need_perf()
    build(tmp_path)
    script = "kill -STOP $PPID; ./app; kill -CONT $PPID; ./app briefly"
    options = ("-N", "-m", "1", "-e", "cpu-clock", "-o", "perf.data")
    run("perf", "record", *options, "sh", "-c", script, cwd=tmp_path)
    diagnose(tmp_path, "lost-samples")
