"""Reports from feedback that is inside the sampled binary."""

import os
import re
import shutil

import pytest
from support import HOTLOOP, codes, hotloop, need, report, run

HOT = """float hot(float *a, int n)
{
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1] * 0.5f + 1;
    return a[n - 1];
}
int main(int argc, char **argv)
{
    static float a[4000];
    for (int round = 0; round < 50000; round++)
        hot(a, 3999 + argc);
    return a[1] > 9;
}
"""
COLD = "void cold(int *a, int n)\n{\n    for (int i = 0; i < n; i++)\n        a[i] *= 3;\n}\n"


@pytest.fixture(scope="module", params=["gcc", "clang-19"])
def built(request, tmp_path_factory):
    need(request.param)
    root = tmp_path_factory.mktemp("embedded")
    (root / "hot.c").write_text(HOT)
    (root / "cold.c").write_text(COLD)
    compiler = (HOTLOOP, "cc", request.param, "-O3", "-fno-inline")
    run(*compiler, "-c", "cold.c", cwd=root)
    run(*compiler, "hot.c", "cold.o", "-o", "app", cwd=root)
    hotloop("record", "--", "./app", cwd=root)
    return root


def test_nothing_else_is_needed(built):
    document = report(cwd=built)
    first = document["loops"][0]
    assert (first["line"], first["compiler_says"]) == (3, "not-vectorized")
    assert {remark["file"] for remark in document["remarks"]} == {"hot.c", "cold.c"}
    assert codes(document) <= {"few-samples"}
    assert " -O3" in hotloop("report", cwd=built).stdout.splitlines()[0]


def test_changed_source_is_not_shown(built, tmp_path):
    (tmp_path / "hot.c").write_text("/* a new first line */\n" + HOT)
    mapped = ("--map", f"{built}/hot.c={tmp_path}/hot.c")
    for command in ("report", "annotate"):
        done = hotloop(command, *mapped, cwd=built)
        assert "[source-changed]" in done.stderr and "a[i" not in done.stdout
    first = report(*mapped, cwd=built)["loops"][0]
    assert (first["line"], first["cause"]) == (3, "recurrence")


def test_source_written_after_a_plain_build_is_not_used(tmp_path):
    need("gcc")
    source = tmp_path / "hot.c"
    source.write_text(HOT)
    run("gcc", "-O3", "-g", "-shared", "-fopt-info-vec-all=log", "hot.c", "-o", "lib", cwd=tmp_path)
    assert "source-changed" not in codes(report("lib", "log", cwd=tmp_path))
    later = (tmp_path / "lib").stat().st_mtime + 1
    os.utime(source, (later, later))
    done = hotloop("report", "lib", "log", cwd=tmp_path)
    assert "[source-changed]" in done.stderr and "a[i" not in done.stdout
    # A binary from before the checkout, as CI may hand on, says nothing of edits.
    os.utime(tmp_path / "lib", (later - 3600, later - 3600))
    if run("stat", "-c", "%W", tmp_path).stdout.strip() != "0":
        assert "source-changed" not in codes(report("lib", "log", cwd=tmp_path))


def test_line_endings_are_no_change(built, tmp_path):
    (tmp_path / "hot.c").write_bytes(b"\xef\xbb\xbf" + HOT.replace("\n", "\r\n").encode())
    document = report("--map", f"{built}/hot.c={tmp_path}/hot.c", cwd=built)
    assert "source-changed" not in codes(document)


def test_units_without_samples_stay_packed(built, tmp_path):
    data = bytearray((built / "app").read_bytes())
    header = re.search(rb"CCFF.{12,200}?/cold\.c.{0,8}?\x28\xb5\x2f\xfd", data, re.S)
    data[header.end() + 40] ^= 0xFF
    (tmp_path / "app").write_bytes(data)
    inputs = ("hotloop.data", tmp_path / "app")
    assert "cold.c" not in hotloop("report", *inputs, cwd=built).stderr
    whole = report(*inputs, cwd=built)
    assert any("cold.c" in problem["message"] for problem in whole["problems"])
    assert {remark["file"] for remark in whole["remarks"]} == {"hot.c"}


def test_feedback_of_another_build_is_not_used(built, tmp_path):
    shutil.copy(built / "cold.c", tmp_path / "other.c")
    run(HOTLOOP, "cc", "gcc", "-O3", "-shared", "other.c", "-o", "other.so", cwd=tmp_path)
    document = report("hotloop.data", tmp_path / "other.so", cwd=built)
    assert {remark["file"] for remark in document["remarks"]} == {"hot.c", "cold.c"}


def test_a_run_too_short_to_sample_is_not_told_to_rebuild(tmp_path):
    (tmp_path / "k.c").write_text("int main(void) {}\n")
    hotloop("cc", "gcc", "-O2", "k.c", cwd=tmp_path)
    hotloop("record", "--sampler", "builtin", "./a.out", cwd=tmp_path)
    assert codes(report(cwd=tmp_path)) == {"few-samples"}
