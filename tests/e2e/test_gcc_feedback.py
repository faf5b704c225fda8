"""GCC's text and records, from real builds."""

import collections
import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

from support import FIXTURES, codes, hotloop, line_of, need, report, run, x86_64_only

SOURCES = FIXTURES / "gcc"
COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}
FORMS = {
    "plain": "-fopt-info-optimized-missed=log",
    "all": "-fopt-info-all=log",
    "internals": "-fopt-info-vec-optimized-missed-internals=log",
    "everything": "-fopt-info-all-internals=log",
    "record": "-fsave-optimization-record",
}
VERDICTS = ("vectorized", "not-vectorized")

pytestmark = x86_64_only


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Compiles a fixture, once per form, and returns the feedback file."""
    built = {}

    def compile_once(name, form, *flags):
        compiler = COMPILERS[Path(name).suffix]
        need(compiler)
        if (name, form, flags) not in built:
            where = tmp_path_factory.mktemp(form)
            shutil.copy(SOURCES / name, where)
            run(compiler, "-O3", "-mavx2", *flags, FORMS[form], "-c", name, cwd=where)
            built[name, form, flags] = next(where.glob("*.json.gz"), where / "log")
        return built[name, form, flags]

    return compile_once


def remarks(path):
    return report(path.name, cwd=path.parent)["remarks"]


def from_text(tmp_path, text):
    (tmp_path / "log").write_text(text)
    return remarks(tmp_path / "log")


def of_loop(found, name, marker, *roles):
    line = line_of(SOURCES / name, marker)
    return [r for r in found if r["loop_line"] == line and r["role"] in roles]


def verdicts(found):
    counts = collections.Counter()
    for r in found:
        if r["role"] in VERDICTS:
            counts[r["line"], r["column"], r["role"], r["message"]] += r["count"]
    return counts


def first_attempt(found, marker):
    reasons = of_loop(found, "loops.c", marker, "reason")
    (reason,) = [r for r in reasons if "first-attempt" in r["flags"]]
    return reason


@pytest.mark.parametrize("name", ["loops.c", "copies.cpp", "sweep.f90"])
def test_every_form_gives_the_verdicts_that_gcc_counts(build, name):
    everything = build(name, "everything").read_text()
    vectorized = sum(map(int, re.findall(r"vectorized (\d+) loops in function", everything)))
    expected = verdicts(remarks(build(name, "plain")))
    assert sum(n for key, n in expected.items() if key[2] == "vectorized") == vectorized > 0
    assert sum(expected.values()) - vectorized == everything.count("couldn't vectorize loop")
    for form in FORMS:
        assert verdicts(remarks(build(name, form))) == expected, form


def test_ordinary_text_loses_no_message(build):
    log = build("loops.c", "plain")
    said = len(re.findall(r"^\S+ (?:optimized|missed): ", log.read_text(), re.M))
    assert sum(r["count"] for r in remarks(log)) == said


@pytest.mark.parametrize("form", FORMS)
def test_the_first_width_is_the_bodys(build, form):
    found = remarks(build("loops.c", form))
    (verdict,) = of_loop(found, "loops.c", "versioned */", *VERDICTS)
    assert "32 byte" in verdict["message"] and "versioned" in verdict["flags"]
    (reason,) = of_loop(found, "loops.c", "versioned */", "reason")
    assert "possible aliasing" in reason["message"]


@pytest.mark.parametrize("form", FORMS)
def test_a_call_is_a_reason_only_of_its_own_loop(build, form):
    found = remarks(build("loops.c", form))
    (reason,) = of_loop(found, "loops.c", "/* call */", "reason")
    assert (reason["suggests"], reason["count"]) == (["call"], 1)
    assert reason["line"] == reason["loop_line"] + 1
    assert not of_loop(found, "loops.c", "before a call", "reason")


@pytest.mark.parametrize("form", ["internals", "everything", "record"])
def test_the_first_attempt_is_kept_and_the_chatter_is_not(build, form):
    found = remarks(build("loops.c", form))
    assert "recurrence" in first_attempt(found, "recurrence */")["suggests"]
    assert "math-errno" in first_attempt(found, "errno */")["suggests"]
    assert first_attempt(found, "long double */")["suggests"] == ["unsupported-operation"]
    assert not [r for r in found if re.search("misalign|not consecutive|===", r["message"])]


def test_the_last_retry_suggests_nothing(build):
    found = remarks(build("loops.c", "plain"))
    (reason,) = of_loop(found, "loops.c", "recurrence */", "reason")
    assert "no vectype" in reason["message"] and reason["suggests"] == []


@pytest.mark.parametrize("form", ["internals", "record"])
def test_o2_is_named_as_what_refuses_an_overlap_test(build, form):
    found = remarks(build("loops.c", form, "-O2"))
    assert "not-enabled" in first_attempt(found, "versioned */")["suggests"]


@pytest.mark.parametrize("form", ["everything", "record"])
def test_an_in_order_reduction_is_flagged(build, form):
    found = remarks(build("loops.c", form))
    flagged = [r for r in found if "in-order" in r["flags"]]
    assert flagged == of_loop(found, "loops.c", "in order */", "vectorized", "reason")
    assert [r["suggests"] for r in flagged if r["role"] == "reason"] == [["fp-reduction"]]


@pytest.mark.parametrize("form", ["plain", "record"])
def test_a_loop_that_became_memset(build, form):
    (note,) = [r for r in remarks(build("loops.c", form)) if r["suggests"] == ["library-call"]]
    assert (note["role"], note["line"]) == ("note", line_of(SOURCES / "loops.c", "memset */"))
    assert note["message"].endswith("library calls.")


@pytest.mark.parametrize("form", ["plain", "record"])
def test_inlining_names_are_plain(build, form):
    found = [r for r in remarks(build("copies.cpp", form)) if r["topic"] == "inline"]
    messages = "\n".join(r["message"] for r in found)
    assert "not inlinable: grid::step -> grid::opaque, function body not available" in messages
    for callee in "grid::triple", "grid::Cell::operator()", "grid::Cell::operator<":
        assert f" {callee} into grid::step" in messages
    assert not re.search(r"/\d|\[with", messages)
    assert {r["function"] for r in found} == {"grid::step"}


def test_a_record_names_the_outermost_function(build):
    found = of_loop(remarks(build("copies.cpp", "record")), "copies.cpp", "// copied", *VERDICTS)
    assert {(r["role"], r["count"], r["function"]) for r in found} == {
        ("vectorized", 2, "grid::step"),
        ("not-vectorized", 1, "grid::step"),
    }
    found = remarks(build("sweep.f90", "record"))
    assert {r["function"] for r in found if r["role"] in VERDICTS} == {"relax", "carry"}


def test_link_time_records(tmp_path):
    need("g++")
    flags = "-O3", "-flto", "-shared", "-fPIC", "-fsave-optimization-record", "-fopt-info-all=log"
    run("g++", *flags, SOURCES / "copies.cpp", "-o", "copies.so", cwd=tmp_path)
    (record,) = tmp_path.glob("*ltrans*.json.gz")
    assert verdicts(remarks(record)) == verdicts(remarks(tmp_path / "log")) != {}


def test_a_build_log(tmp_path):
    found = from_text(
        tmp_path,
        "gcc -O3 -fopt-info-vec-all -c a.c\n"
        "a.c:2:5: warning: unused variable 'x' [-Wunused-variable]\n"
        '    2 | int x = puts("b.c:1:1: missed: couldn\'t vectorize loop");\n'
        "a.c:1:1: note: declared here\n"
        "C:\\my code\\a:b.c:7:3: missed: couldn't vectorize loop\n"
        "C:\\my code\\a:b.c:8:9: missed: not vectorized: no vectype for stmt: _1 = *p;  \n"
        " scalar_type: float\n"
        " gcc -O3 -c next.c\n",
    )
    assert [(r["line"], r["loop_line"], r["message"]) for r in found] == [
        (7, 7, "couldn't vectorize loop"),
        (8, 7, "not vectorized: no vectype for stmt: _1 = *p; scalar_type: float"),
    ]
    assert all(r["file"].endswith("my code/a:b.c") for r in found)


@pytest.mark.parametrize(
    "messages, bodies",
    [
        (["64 byte vectors", "32 byte vectors", "16 byte vectors"], 1),
        (["32 byte vectors", "16 byte vectors", "32 byte vectors"], 2),
        (["16 byte vectors", "16 byte vectors"], 2),
        (["32 byte vectors", "16 byte vectors", None], 2),
        (["variable length vectors"], 1),
    ],
)
def test_epilogues_and_copies(tmp_path, messages, bodies):
    versioned = " loop versioned for vectorization because of possible aliasing"
    lines = [f"loop vectorized using {m}" if m else versioned for m in messages]
    found = from_text(tmp_path, "".join(f"a.c:3:5: optimized: {line}\n" for line in lines))
    assert sum(verdicts(found).values()) == bodies


def record_text(build):
    return gzip.decompress(build("loops.c", "record").read_bytes())


def test_key_order_and_raw_file_names_do_not_matter(build, tmp_path):
    text = json.dumps(json.loads(record_text(build)), sort_keys=True, indent=1).encode()
    (tmp_path / "record").write_bytes(text.replace(b'"loops.c"', b'"l\xf6ops.c"'))
    assert verdicts(remarks(tmp_path / "record")) == verdicts(remarks(build("loops.c", "record")))


@pytest.mark.parametrize(
    "damage, code",
    [
        (lambda text: text[: len(text) // 2], "truncated-input"),
        (lambda text: gzip.compress(text)[:-3000], "truncated-input"),
        (lambda text: text[: len(text) // 2] + b"\0" * 64, "unreadable-input"),
    ],
)
def test_a_damaged_record_keeps_what_came_before(build, tmp_path, damage, code):
    (tmp_path / "record").write_bytes(damage(record_text(build)))
    document = report(tmp_path / "record")
    assert code in codes(document)
    assert of_loop(document["remarks"], "loops.c", "versioned */", "vectorized")


def test_endless_nesting_is_refused(tmp_path):
    (tmp_path / "record").write_text('[{"generator": {}}, [], [' + '{"children": [' * 5000)
    assert "limit of 1024 levels" in hotloop("report", tmp_path / "record", status=None).stderr


@pytest.mark.parametrize("form", FORMS)
def test_a_loop_inside_a_vectorized_one_is_no_miss(tmp_path, form):
    (tmp_path / "k.c").write_text("""float a[256], b[256][256], c[256];
void product(void) {
    for (int j = 0; j < 256; j++) {
        float sum = 0;
        for (int k = 0; k < 256; k++)
            sum += a[k] * b[k][j];
        c[j] = sum;
    }
}
""")
    run("gcc", "-O3", "-fno-loop-interchange", FORMS[form], "-c", "k.c", cwd=tmp_path)
    loops = report(next(tmp_path.glob("*.json.gz"), "log"), cwd=tmp_path)["loops"]
    assert {loop["line"]: loop["compiler_says"] for loop in loops} == {
        3: "vectorized", 5: "vectorized"}
    assert "strided-access" not in {loop["cause"] for loop in loops}
