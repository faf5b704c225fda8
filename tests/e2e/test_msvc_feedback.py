"""MSVC's vectorizer and parallelizer messages."""

import pytest
from support import FIXTURES
from vendor_remarks import count, pick, remarks_in, remarks_of, sample, verdicts

REPORT = FIXTURES / "msvc" / "report.txt"
CODES = [*range(500, 510), *range(1000, 1011), *range(1100, 1107), *range(1200, 1205),
         *range(1300, 1306), *range(1400, 1406), *range(1500, 1506)]
NAMES = {
    "float * __ptr64 __cdecl ns::f(float * __ptr64,int)": "ns::f",
    "public: __cdecl A::~A(void) __ptr64": "A::~A",
    "public: int __thiscall A::operator()(int)const ": "A::operator()",
    "bool __cdecl operator<(struct A,struct A)": "operator<",
    "class std::vector<int,class B<int> > __cdecl make<int>(void)": "make<int>",
    "void __cdecl `anonymous namespace'::g(void (__cdecl*)(int))": "(anonymous namespace)::g",
    "my_operator": "my_operator",
}


@pytest.fixture(scope="module")
def remarks():
    return remarks_of(REPORT)


def test_verdicts(remarks):
    [inner], [outer] = verdicts(remarks, 12), verdicts(remarks, 11)
    assert (inner["role"], inner["compiler"]) == ("vectorized", "msvc")
    assert inner["file"].endswith("Program Files (x86)/sim/grid.cpp")
    assert (outer["role"], outer["suggests"]) == ("not-vectorized", ["outer-loop"])
    assert "fp-reduction" in verdicts(remarks, 20)[0]["suggests"]


def test_an_unknown_code_passes_through(remarks):
    [verdict] = verdicts(remarks, 24)
    assert verdict["message"].endswith("reason '1999'") and not verdict["suggests"]


def test_other_messages_are_no_verdicts(remarks):
    assert [r["kind"] for r in pick(remarks, topic="parallelize", role="note")] == [
        "passed", "missed"]
    assert count(remarks, line=28, role="note") == 1 and not pick(remarks, line=29)


def test_a_function_ends_with_its_source_file(remarks):
    assert count(remarks, file="other.cpp", column=5, function=None, flags=["forced"]) == 1


def test_every_code_is_explained(tmp_path):
    found = remarks_in(tmp_path, "".join(
        f"a.c({code}) : info C5002: loop not vectorized due to reason '{code}'\n"
        for code in CODES))
    assert [r["line"] for r in found if f"'{r['line']}' (" in r["message"]] == CODES


def test_names_come_from_signatures(tmp_path):
    found = remarks_in(tmp_path, "".join(
        f"--- Analyzing function: {signature}\na.c({line}) : info C5001: loop vectorized\n"
        for line, signature in enumerate(NAMES, 1)))
    assert [remark["function"] for remark in found] == list(NAMES.values())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_translated_text_is_read_by_id(tmp_path, encoding):
    found = remarks_in(tmp_path, "a.c(3) : info C5002: 由于“1301”，循环未向量化\r\n"
                       "a.c(9) : info C5001: 循环已向量化\r\n", encoding)
    assert [(r["role"], r["suggests"]) for r in found] == [
        ("not-vectorized", ["strided-access"]), ("vectorized", [])]


def test_sample_vectorizer():
    found = sample("msvc/qvec-report2.excerpt.txt")
    assert len({remark["function"] for remark in found}) == 7
    assert count(found, "C5001") == count(found, role="vectorized", line=279) == 1
    assert count(found, "C5002", role="not-vectorized") == 12
    assert count(found, "'1106'", suggests=["outer-loop"]) == 7


def test_sample_without_ids():
    found = pick(sample("msvc/qpar-report2-no-ids.excerpt.txt"), line=4, topic="parallelize")
    assert count(found, kind="passed", function="test") == 1
    assert count(found, "'1008'", kind="missed") == 1


def test_samples_of_omp_simd():
    found = sample("msvc/omp-simd.excerpt.txt")
    assert [(r["file"], r["line"]) for r in pick(found, "'1200'")] == [
        ("mycode.cpp", 84), ("mycode.cpp", 90)]
    assert count(found, role="vectorized", line=96) == 1
    [repeated] = sample("msvc/ninja-omp-simd.excerpt.txt")
    assert count([repeated], "'1200'", line=151, function=None) == 5
