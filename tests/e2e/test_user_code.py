"""An entry is about the user's own code, and about the loop that its time is in."""

import functools
import re

import pytest
from support import FIXTURES, hotloop, line_of, need, report, x86_64_only

pytestmark = x86_64_only
SOURCES = FIXTURES / "entries"
C = pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
CXX = pytest.mark.parametrize("compiler", ["g++", "clang++-19"])


class Program:
    """One of fixtures/entries, whose loops carry a comment `LOOP name`."""

    def __init__(self, root, name, compiler):
        need(compiler)
        self.root, self.name = root, name
        (root / name).write_text((SOURCES / name).read_text())
        hotloop("cc", compiler, "-O3", name, "-lm", "-o", "app", cwd=root)
        hotloop("record", "./app", cwd=root)
        hotloop("report", "--format", "json", "-o", "saved.json", cwd=root)
        self.loops = report("saved.json", cwd=root)["loops"]
        self.text = hotloop("report", "--top", "0", cwd=root).stdout

    def line(self, text):
        return line_of(self.root / self.name, text)

    def rows(self, name):
        line = self.line(f"LOOP {name}")
        return [loop for loop in self.loops
                if (loop["file"], loop["line"]) == (self.name, line) and loop["self_samples"]]

    def entries(self, name):
        title = rf"\d+\. +[\d.]+%  {self.name}:{self.line(f'LOOP {name}')} "
        return [entry for entry in self.text.split("\n\n") if re.match(title, entry)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return functools.cache(
        lambda name, compiler: Program(tmp_path_factory.mktemp("entries"), name, compiler))


def share_of(entry):
    return float(re.match(r"\d+\. +([\d.]+)%", entry)[1]) / 100


def above_caret(entry):
    """The source text from the caret's column on."""
    lines = entry.splitlines()
    at = next(number for number, line in enumerate(lines) if re.match(r" +\| +\^", line))
    return lines[at - 1][lines[at].index("^"):]


@C
def test_inlined_copies_are_summed_in_text_alone(built, compiler):
    program = built("nests.c", compiler)
    rows, (entry,) = program.rows("norm"), program.entries("norm")
    assert len(rows) == 3
    assert share_of(entry) == pytest.approx(sum(row["share"] for row in rows), abs=0.005)
    assert len({str(row["hints"][0]["gain"]) for row in rows if row["hints"][0]["gain"]}) <= 1
    assert "3 summed" in entry and f"nests.c:{program.line('norm(second')}" in entry


@C
def test_copies_that_differ_stay_apart(built, compiler):
    program = built("nests.c", compiler)
    assert {row["ran"] for row in program.rows("blend")} == {"scalar", "vector"}
    (scalar,) = [entry for entry in program.entries("blend") if "128 bits" not in entry]
    assert f"the one from nests.c:{program.line('blend(cells + 1')}" in scalar


def test_each_unrolled_copy_is_judged_by_itself(built):
    rows = built("nests.c", "clang-19").rows("echo")
    assert {(row["ran"], row["cause"]) for row in rows} == {
        ("scalar", "recurrence"), ("vector", "none")}


@C
def test_a_nest_is_diagnosed_where_its_time_is(built, compiler):
    program = built("nests.c", compiler)
    (walk,), (wrap,) = program.rows("walk"), program.rows("wrap")
    assert walk["cause"] == "pointer-chase"
    assert wrap["cause"] == "inner-loop" and wrap["hints"][0]["id"] == "split-rare-case"
    assert f"the loop at line {program.line('LOOP idle')} hardly ran" in wrap["evidence"][0]
    assert sum(row["self_samples"] for row in program.rows("idle")) * 5 < wrap["self_samples"]
    (rows,) = [loop for loop in program.loops if loop["line"] == program.line("LOOP rows")]
    assert rows["cause"] == "outer-loop"


@C
def test_the_hot_line_of_an_inlined_function_is_shown(built, compiler):
    (entry,) = built("nests.c", compiler).entries("lengths")
    assert "in length, nests.c:" in entry
    assert "return sqrtf(" in entry
    if compiler == "gcc":  # Clang sees that the square is not negative, and vectorizes
        assert above_caret(entry).startswith("sqrtf(")


@C
def test_the_paths_of_one_body_are_one_loop(built, compiler):
    program = built("nests.c", compiler)
    (row,) = [loop for loop in program.loops if loop["function"] == "digest"]
    assert row["line"] == program.line("LOOP digest")
    assert {"early-exit", "recurrence"} <= {blocker["cause"] for blocker in row["blockers"]}


def test_unrolling_a_short_inner_loop_vectorizes_the_one_around_it(built, tmp_path):
    program = built("nests.c", "gcc")
    (terms,) = program.rows("terms")
    (hint,) = [hint for hint in terms["hints"] if hint["id"] == "unroll-inner"]
    assert terms["cause"] == "recurrence"
    lines = (program.root / "nests.c").read_text().splitlines()
    lines.insert(terms["line"] - 1, hint["text"].split("'")[1])
    (tmp_path / "nests.c").write_text("\n".join(lines))
    hotloop("cc", "gcc", "-O3", "-c", "nests.c", cwd=tmp_path)
    loops = report("nests.o", cwd=tmp_path)["loops"]
    assert [loop["ran"] for loop in loops if loop["line"] == program.line("LOOP curve")] == [
        "vector"]


def test_an_inner_loop_that_gcc_unrolls_too_late_is_blamed(built):
    program = built("nests.c", "gcc")
    assert program.rows("offsets")[0]["cause"] == "inner-loop"
    text = hotloop("try", "--loop", f"nests.c:{program.line('LOOP offsets')}",
                   cwd=program.root).stdout
    assert "A fix vectorizes 1 of 1" in text and "+ #pragma GCC unroll 20" in text


@C
def test_a_loop_that_was_unrolled_away_counts_for_the_calling_one(built, compiler):
    program = built("nests.c", compiler)
    (entry,) = program.entries("windows")
    assert "of it in ratio" in entry and "the call to ratio stays" in entry
    assert all(share_of(own) * 4 < share_of(entry) for own in program.entries("ratio"))


def test_a_skipped_inner_loop_makes_no_outer_loop_of_it(built):
    (row,) = built("ledger.f90", "gfortran").rows("interest")
    assert row["cause"] == "recurrence"


@CXX
def test_a_library_loop_is_headed_by_the_users_call(built, compiler):
    program = built("lambdas.cpp", compiler)
    (entry,) = program.entries("transform")
    assert "__first" not in entry and re.search(r"loop  /\S+/stl_algo.h:\d+  std::transform", entry)
    assert re.match(r"(std::)?exp\(", above_caret(entry))


@CXX
def test_the_loops_of_one_library_call_are_summed(built, compiler):
    (entry,) = [entry for entry in built("lambdas.cpp", compiler).entries("sort")
                if "of the library's loops summed" in entry]
    assert share_of(entry) > 0.08


@CXX
def test_a_template_has_an_entry_for_each_lambda(built, compiler):
    entries = built("lambdas.cpp", compiler).entries("each")
    assert sorted(("low +=" in entry, "high +=" in entry) for entry in entries) == [
        (False, True), (True, False)]


@CXX
@pytest.mark.parametrize("name", ["around", "beside"])
def test_a_lambda_is_no_part_of_the_loop_that_it_is_written_in(built, compiler, name):
    program = built("lambdas.cpp", compiler)
    line = program.line(f"LOOP {name}")
    assert program.rows("convert")
    assert not [loop for loop in program.loops
                if loop["line"] == line and "operator()" in (loop["function"] or "")]


@pytest.mark.parametrize("name, compiler", [("nests.c", "clang-19"), ("lambdas.cpp", "g++")])
def test_a_saved_report_shows_the_same(built, name, compiler):
    program = built(name, compiler)
    assert hotloop("report", "--top", "0", "saved.json", cwd=program.root).stdout == program.text


@C
def test_leaving_minor_loops_undiagnosed_changes_no_entry(built, compiler):
    root = built("nests.c", compiler).root
    brief, thorough = (hotloop("report", *options, cwd=root).stdout.partition("Elsewhere")[0]
                       for options in ([], ["--min-percent", "0.999"]))
    assert brief == thorough and "\n5. " in brief
