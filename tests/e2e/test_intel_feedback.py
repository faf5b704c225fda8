"""Intel's optimization reports, classic and LLVM-based."""

import re
import shutil

import pytest
from support import FIXTURES, codes, hotloop, line_of, report
from vendor_remarks import count, pick, remarks_in, remarks_of, sample, verdicts

HERE = FIXTURES / "intel"


@pytest.fixture(scope="module")
def icx():
    return remarks_of(HERE / "loops.optrpt")


@pytest.fixture(scope="module")
def classic():
    return remarks_of(HERE / "classic.optrpt")


@pytest.mark.parametrize("mark, function, role, cause", [
    ("versioned", "axpy", "vectorized", None),
    ("recurrence", "smooth", "not-vectorized", "recurrence"),
    ("early exit", "find", "not-vectorized", "early-exit"),
    ("outer", "rows", "not-vectorized", "outer-loop"),
    ("inner", "rows", "vectorized", None),
    ("pragma", "forbidden", "not-vectorized", "not-enabled"),
])
def test_each_icx_loop_has_one_verdict(icx, mark, function, role, cause):
    [verdict] = verdicts(icx, line_of(HERE / "loops.c", f"/* {mark} */"))
    assert (verdict["function"], verdict["role"], verdict["compiler"]) == (function, role, "intel")
    assert cause in verdict["suggests"] if cause else not verdict["suggests"]


def test_the_main_block_gives_the_verdict(icx):
    [verdict] = verdicts(icx, 9)
    assert verdict["flags"] == ["versioned"]
    assert count(icx, "#15439", role="note") == 1


@pytest.mark.parametrize("name, lanes", [("loops.optrpt", ["16", "8"]), ("classic.optrpt", ["8"])])
def test_the_vector_length_is_the_main_blocks(tmp_path, name, lanes):
    binary = shutil.copy(shutil.which("true"), tmp_path)
    hotloop("embed", binary, HERE / name)
    xml = hotloop("extract", binary).stdout
    assert re.findall(r'role="vectorized"[^>]*lanes="(\d+)"', xml) == lanes


def test_a_dependence_stands_at_its_statement(icx):
    [reason] = pick(icx, role="reason")
    assert (reason["line"], reason["loop_line"]) == (16, 15)
    assert reason["file"] == verdicts(icx, 15)[0]["file"]
    assert reason["message"].endswith("between y (16:34) and y (16:16)")


def test_icx_inlining(icx):
    assert count(icx, callee="twice", function="rows", kind="passed", line=55) == 1
    assert count(icx, callee="weight", function="weigh", kind="missed", line=27) == 1
    assert not pick(icx, "llvm.")


def test_cxx_names_in_an_inlining_report(tmp_path):
    [call] = remarks_in(tmp_path, "COMPILE FUNC: f(float*, int)\n"
                        "   -> float n::A<int, 2>::sum<float>(void (*)(int), int) const "
                        "my dir/a.cpp(4,45) (900>225 [EE:5>4])\n")
    assert (call["function"], call["callee"]) == ("f", "n::A<int, 2>::sum<float>")
    assert (call["file"], call["line"]) == ("my dir/a.cpp", 4)
    assert "too costly (900>225" in call["message"]


def test_classic_side_loops_are_no_verdicts(classic):
    [verdict] = verdicts(classic, 3)
    assert verdict["role"] == "vectorized"
    assert verdict["file"].endswith("Program Files (x86)/sim/util.h")
    assert verdict["function"] == "Grid::step"
    assert count(classic, "#15344", role="note", suggests=[]) == 1


def test_classic_causes(classic):
    assert verdicts(classic, 7)[0]["suggests"] == ["outer-loop"]
    assert count(classic, line=14, suggests=["library-call"]) == 2 and not verdicts(classic, 14)
    assert verdicts(classic, 20)[0]["callee"] == "emit"
    assert count(classic, "#15999", role="not-vectorized", suggests=[]) == 1


def test_classic_inlining(classic):
    calls = {(r["callee"], r["kind"], r["file"].split("/")[-1], r["line"])
             for r in pick(classic, topic="inline", function="Grid::step")}
    assert calls == {("scale", "passed", "grid.cpp", 8), ("expf", "missed", "util.h", 4),
                     ("emit", "missed", "grid.cpp", 21)}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_saved_on_windows(classic, tmp_path, encoding):
    text = (HERE / "classic.optrpt").read_text().replace("\n", "\r\n")
    assert remarks_in(tmp_path, text, encoding) == classic


def test_a_cut_report_keeps_its_start(tmp_path):
    (tmp_path / "cut").write_text((HERE / "loops.optrpt").read_text().split("LOOP END")[0])
    document = report("cut", cwd=tmp_path)
    assert "truncated-input" in codes(document)
    assert count(document["remarks"], role="vectorized") == 1


def test_a_failed_directive_on_standard_error(tmp_path):
    text = 'f.h(893): warning #15552: loop was not vectorized with "simd"\n'
    assert count(remarks_in(tmp_path, text), line=893, role="not-vectorized", flags=["forced"]) == 1


def test_sample_icc_2021():
    remarks = sample("intel-optrpt/icc-2021-ipo-level5.optrpt")
    assert (count(remarks, "#15300"), count(remarks, "#15301")) == (0, 6)
    assert count(remarks, "FUSED", role="vectorized") == count(remarks, role="vectorized") == 3
    assert count(remarks, "REMAINDER LOOP", role="note") == 3
    assert count(remarks, "#15344", file="dgesv.c", line=13, column=9, function="main") == 1


def test_sample_icc_with_inlining():
    remarks = sample("intel-optrpt/icc-inline-and-loop-phases.optrpt")
    assert [count(remarks, n) for n in ("#15300", "#15301: PERMUTED", "#15344")] == [8, 2, 5]
    assert count(remarks, topic="inline", kind="passed") == 9
    assert count(remarks, "388>230", callee="evolve", kind="missed", line=59, column=9) == 1


def test_sample_ifx():
    remarks = sample("intel-optrpt/ifx-2025-level3.optrpt")
    assert count(remarks, "#15300", role="vectorized") == 16
    assert count(remarks, "#15615", role="note") == 11
    assert [verdict["role"] for verdict in verdicts(remarks, 11)] == ["vectorized"]
    assert count(remarks, "speedup: 0.359375", line=11, column=4) == 1
    assert count(remarks, callee="doit", function="MAIN") == 1


def test_sample_icx():
    remarks = sample("intel-optrpt/icx-global-report.optrpt")
    assert count(remarks, role="vectorized") == 0
    assert count(remarks, role="not-vectorized") == 5
    assert count(remarks, "#15527", line=17, column=3, callee=None) == 3
    assert count(remarks, "#15522", line=44, column=3) == 2
    assert count(remarks, topic="inline", kind="passed") == 8
    assert count(remarks, callee="strtol", line=None) == 1


CHUNKED = """\
void f(float *a, float *b, float *c, float *d, float *e, int n, void (*g)(int))
{
    for (int i = 1; i < n; i++) {
        a[i] = b[i] * 2;
        c[i] = d[i] + e[i];
    }
    for (int i = 0; i < n; i++)
        g(i);
}
"""


def scalar_loop(directory, text):
    (directory / "f.c").write_text(CHUNKED)
    (directory / "f.optrpt").write_text("Begin optimization report for: f\n" + text)
    document = report("f.optrpt", "--source-root", ".", cwd=directory)
    (loop,) = [each for each in document["loops"] if each["compiler_says"] == "not-vectorized"]
    return loop, document["remarks"]


@pytest.mark.parametrize(
    "ends", ["c[i] (5:9) and e[i] (5:9)", "e line 5 and c line 5", "c[i + 1] (5:9) and *e (5:23)"]
)
def test_a_distributed_loop_is_blamed_on_its_scalar_chunk(tmp_path, ends):
    loop, _ = scalar_loop(
        tmp_path,
        "LOOP BEGIN at f.c(3,5)\n<Distributed chunk1>\n"
        "   remark #15301: PARTIAL LOOP WAS VECTORIZED\nLOOP END\n"
        "LOOP BEGIN at f.c(3,5)\n<Distributed chunk2>\n"
        "   remark #15344: loop was not vectorized: vector dependence prevents vectorization\n"
        f"   remark #15346: vector dependence: assumed FLOW dependence between {ends}\nLOOP END\n",
    )
    assert loop["blockers"][0]["text"] == "the store through c may change what e points to"
    assert [blocker["line"] for blocker in loop["blockers"]] == [5]


@pytest.mark.parametrize("words", ["(indirect call)", "(Indirect call)"])
def test_an_indirect_call_has_no_name(tmp_path, words):
    loop, remarks = scalar_loop(
        tmp_path,
        f"INLINE REPORT: (f) [1] f.c(2,1)\n  -> (8,9) {words}\n  -> INDIRECT-: (8,9)  (*g)\n"
        "LOOP BEGIN at f.c(7,5)\n   remark #15527: loop was not vectorized: "
        f"function call to {words} cannot be vectorized   [ f.c(8,9) ]\nLOOP END\n",
    )
    assert [remark["callee"] for remark in remarks] == [None]
    assert loop["cause"] == "call" and "through a pointer" in loop["blockers"][0]["text"]
    assert "choose the function once" in loop["hints"][0]["text"]
