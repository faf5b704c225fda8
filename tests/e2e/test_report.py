"""`report` and `annotate` on real builds and real runs."""

import os
import pty
import re
import shutil
import subprocess

import pytest
from support import HOTLOOP, codes, hotloop, line_of, report, run

INPUTS = ("hotloop.data", "feedback")


@pytest.fixture
def heat(sampled):
    return sampled("examples/heat.f90", "gfortran", "text", "-fno-inline")


def sampled_at(document, line):
    return [loop for loop in document["loops"] if loop["line"] == line and loop["samples"]]


@pytest.mark.parametrize("form", ["text", "record"])
def test_fortran(sampled, form):
    root = sampled("examples/heat.f90", "gfortran", form, "-fno-inline")
    document = report(*INPUTS, cwd=root)
    [sweep] = sampled_at(document, line_of(root / "src/heat.f90", "! sweep"))
    [smooth] = sampled_at(document, line_of(root / "src/heat.f90", "! smooth"))
    assert document["loops"][0] == sweep
    assert (sweep["file"], sweep["function"]) == ("src/heat.f90", "sweep")
    assert sweep["end_line"] == sweep["line"] + 2
    assert (sweep["compiler_says"], smooth["compiler_says"]) == ("not-vectorized", "vectorized")
    assert (smooth["cause"], smooth["vector_bits"]) == ("none", 128)
    assert sweep["share"] > 0.5
    assert not document["problems"]


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize("form", ["text", "record"])
def test_template_instances(sampled, compiler, form):
    root = sampled("examples/sum.cpp", compiler, form)
    loops = sampled_at(report(*INPUTS, cwd=root), line_of(root / "src/sum.cpp", "// total"))
    assert [loop["function"] for loop in loops] == ["stats::total<double>", "stats::total<int>"]
    assert loops[1]["compiler_says"] != "not-vectorized"
    if form == "record":
        assert loops[1]["compiler_says"] == "vectorized"


def test_totals_add_up(heat):
    document = report(*INPUTS, cwd=heat)
    for table in ("functions", "lines"):
        assert sum(row["samples"] for row in document[table]) == document["profile"]["samples"]
        assert sum(row["share"] for row in document[table]) == pytest.approx(1)
    assert sum(loop["self_samples"] for loop in document["loops"]) <= document["profile"]["samples"]


def test_text_leads_with_the_answer(heat):
    lines = hotloop("report", *INPUTS, cwd=heat).stdout.splitlines()
    assert re.fullmatch(r"app: [\d,]+ samples, [\d.]+ s of [\w-]+, GCC [\d.]+ -O3", lines[0])
    assert re.match(r"\d+% of the time is in loops", lines[1])
    first = lines.index("") + 1
    assert first <= 5
    assert re.match(r"1\. \d+\.\d%  src/heat.f90:19  sweep +not vectorized", lines[first])
    assert lines[first + 2].endswith("20 |   t(i) = 0.5 * (t(i) + t(i - 1))")
    assert any(line.startswith("Elsewhere: ") for line in lines[-2:])


def test_feedback_alone_lists_missed_loops(heat):
    document = report("feedback", cwd=heat)
    assert document["profile"] is None and document["lines"] == []
    assert {loop["samples"] for loop in document["loops"]} == {None}
    text = hotloop("report", "feedback", cwd=heat).stdout
    assert "src/heat.f90:19  sweep" in text and "src/heat.f90:10 " not in text


def test_profile_alone_names_the_flags(heat):
    done = hotloop("report", cwd=heat)
    assert "src/heat.f90:19" in done.stdout
    assert "-fopt-info" in done.stderr and "[no-feedback]" in done.stderr
    hotloop("report", "--strict", cwd=heat, status=1)
    hotloop("report", "--strict", *INPUTS, cwd=heat)


def test_order_and_directory_do_not_matter(heat):
    inputs = [heat / "feedback", heat / "hotloop.data", heat / "feedback/build.log"]
    assert report(*INPUTS, cwd=heat) == report("--source-root", heat, *inputs, cwd="/")


def test_one_bad_input_costs_only_itself(heat, tmp_path):
    (tmp_path / "junk").write_bytes(bytes(range(256)))
    document = report(*INPUTS, tmp_path / "junk", cwd=heat)
    assert codes(document) == {"unreadable-input"}
    assert document["loops"] == report(*INPUTS, cwd=heat)["loops"]


@pytest.fixture
def movable(tmp_path):
    """A sampled program in a directory that a test may take apart."""
    root = tmp_path / "old"
    (root / "src").mkdir(parents=True)
    (root / "src/spin.c").write_text(
        "int main(void)\n{\n    for (volatile int i = 0; i < 100000000; i++)\n        ;\n}\n"
    )
    run("gcc", "-O2", "-g", "-fopt-info-vec-missed=app.log", "src/spin.c", "-o", "app", cwd=root)
    hotloop("record", "--", "./app", cwd=root)
    return root


def test_moved_tree(movable):
    new = movable.rename(movable.parent / "new")
    assert "binary-missing" in codes(report(cwd=new))
    document = report("hotloop.data", "app", "app.log", cwd=new)
    assert (document["loops"][0]["file"], document["loops"][0]["line"]) == ("src/spin.c", 3)

    (new / "src/spin.c").rename(new / "other.c")
    assert "source-missing" in codes(report("hotloop.data", "app", cwd=new))
    mapped = report("hotloop.data", "app", "--map", f"{movable}/src/spin.c=other.c", cwd=new)
    assert mapped["loops"][0]["file"] == "other.c"


def test_another_build_is_never_used(movable):
    shutil.copy(movable / "app", movable / "kept")
    run("gcc", "-O1", "-g", "src/spin.c", "-o", "app", cwd=movable)
    document = report(cwd=movable)
    assert "build-id-mismatch" in codes(document)
    assert document["lines"][0]["file"] == "[app]" and not document["loops"]
    assert report("hotloop.data", "kept", cwd=movable)["lines"][0]["file"] == "src/spin.c"


def test_annotate(heat):
    text = hotloop("annotate", "--function", "sweep", *INPUTS, cwd=heat).stdout
    assert re.search(r"\d\.\d%  20 \|       t\(i\) = ", text)
    assert "end subroutine" in text and "gcc: " in text and "smooth" not in text
    whole = hotloop("annotate", "--file", "heat.f90", *INPUTS, cwd=heat).stdout
    assert "One loop that vectorizes" in whole and "end program" in whole
    assert "loop vectorized" in whole
    other = hotloop("annotate", "--file", "heat.f90", "--topic", "inline", *INPUTS, cwd=heat).stdout
    assert "loop vectorized" not in other


def test_annotate_shows_missed_inlining_of_hot_calls_only(sampled):
    root = sampled("examples/sum.cpp", "clang++-19", "record")
    text = hotloop("annotate", "--function", "main", *INPUTS, cwd=root).stdout
    assert re.search(r"total<double>.* not inlined", text)
    assert not re.search(r"printf.* not be inlined", text)


def test_system_headers_are_shown(sampled):
    root = sampled("drivers/stb.c", "clang-19", "record", arguments=("8",))
    text = hotloop("report", *INPUTS, cwd=root).stdout
    assert "/usr/include/stb/stb_image_write.h:" in text and "if (a[i] != b[i]) break;" in text
    assert len(text.splitlines()) < 80


def on_terminal(*arguments, cwd, **env):
    leader, follower = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
    subprocess.run([HOTLOOP, *arguments], cwd=cwd, stdout=follower, env=environment, check=True)
    return os.read(leader, 1 << 16).decode()


def test_colour(heat):
    assert "\033[" in on_terminal("report", *INPUTS, cwd=heat)
    assert "\033[" not in on_terminal("report", *INPUTS, cwd=heat, NO_COLOR="1")
    assert "\033[" not in hotloop("report", *INPUTS, cwd=heat).stdout
    assert "\033[" in hotloop("report", "--color", "always", *INPUTS, cwd=heat).stdout


def test_source_cannot_drive_the_terminal(tmp_path):
    (tmp_path / "a.c").write_bytes(
        b"void f(float *a, int n)\n{\n    for (int i = 1; i < n; i++) /* \x1b]0;x\x07 \xff */\n"
        b"        a[i] += a[i - 1];\n}\n"
    )
    run("gcc", "-O3", "-c", "a.c", "-fopt-info-vec-missed=a.log", cwd=tmp_path)
    for command in ("report", "annotate"):
        text = hotloop(command, "a.log", cwd=tmp_path).stdout
        assert "/* \ufffd]0;x\ufffd \ufffd */" in text


def test_margin_of_error(heat):
    document = report(*INPUTS, cwd=heat)
    count, loop = document["profile"]["samples"], document["loops"][0]
    normal = 1.96 * (loop["share"] * (1 - loop["share"]) / count) ** 0.5
    assert loop["share_margin"] == pytest.approx(normal, rel=0.3)
    assert "Shares are good to \u00b1" in hotloop("report", *INPUTS, cwd=heat).stdout
