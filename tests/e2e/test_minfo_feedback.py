"""NVIDIA's -Minfo text, and finding the files that it does not name."""

import shutil

import pytest
from support import FIXTURES, codes, hotloop, need, published, report, run

COMMAND, MESSAGES = (FIXTURES / "minfo/smooth.log").read_text().split("\n", 1)
REFUSAL = "smooth:\n     11, Loop not vectorized: data dependency\n"


@pytest.fixture
def tree(tmp_path):
    for name in ("smooth.c", "norm.h"):
        shutil.copy(FIXTURES / "minfo" / name, tmp_path)
    return tmp_path


@pytest.fixture
def twins(tree):
    shutil.copy(tree / "smooth.c", tree / "twin.c")
    return tree


def read(root, log, *inputs):
    return report("-", *inputs, "--source-root", root, stdin=log, cwd=root)


def places(document):
    return {(loop["file"], loop["line"]) for loop in document["loops"]}


@pytest.mark.parametrize("start", [COMMAND + "\n", "smooth.c:\n", ""])
@pytest.mark.parametrize("ending", ["\n", " \r\n"])
def test_loops_are_placed(tree, start, ending):
    document = read(tree, (start + MESSAGES).replace("\n", ending))
    fields = ("file", "line", "function", "inlined_into", "compiler_says")
    assert [tuple(loop[field] for field in fields) for loop in document["loops"]] == [
        ("norm.h", 4, "norm", None, "vectorized"),
        ("norm.h", 4, "norm", "smooth", "vectorized"),
        ("smooth.c", 5, "shift", None, "vectorized"),
        ("smooth.c", 11, "smooth", None, "not-vectorized"),
    ]
    assert document["loops"][-1]["cause"] == "recurrence"
    assert sum(remark["count"] for remark in document["remarks"]) == 10
    assert not document["problems"]


@pytest.mark.parametrize(
    "start",
    [
        "mpicc -Minfo -c twin.c -o smooth.c.o\n",
        "nvc -Minfo smooth.c twin.c\nsmooth.c:\ntwin.c:\n",
        "nvc -Minfo -c twin.c\nnvc -Minfo -c other.c\n",
    ],
)
def test_the_log_tells_twins_apart(twins, start):
    assert places(read(twins, start + REFUSAL)) == {("twin.c", 11)}


@pytest.mark.parametrize("start", ["", "nvc -Minfo -c smooth.c\nnvc -Minfo -c twin.c\n"])
def test_twins_are_ambiguous(twins, start):
    document = read(twins, start + REFUSAL)
    assert places(document) == {(None, 11)}
    assert codes(document) == {"ambiguous-path"}
    assert "smooth.c, twin.c" in document["problems"][0]["message"]


def test_commands_of_a_parallel_build_do_not_decide(tree):
    shift = "shift:\n      5, Generated vector simd code for the loop\n"
    log = f"{COMMAND}\nnvc -Minfo -c b.c\n{shift}nvc -Minfo -c c.c\n{REFUSAL}"
    assert places(read(tree, log)) == {("smooth.c", 5), ("smooth.c", 11)}


def test_debug_info_tells_twins_apart(twins):
    need("gcc")
    run("gcc", "-O1", "-g", "-shared", "-fPIC", "twin.c", "-o", "twin.so", cwd=twins)
    loops = read(twins, REFUSAL, "twin.so")["loops"]
    judged = [(loop["file"], loop["line"]) for loop in loops if loop["compiler_says"] != "unknown"]
    assert judged == [("twin.c", 11)]


@pytest.mark.parametrize("name, line", [("smooth", 5), ("SMOOTH", 11), ("absent", 11)])
def test_a_function_must_hold_the_line(tree, name, line):
    log = f"{name}:\n{line:7}, Loop not vectorized: recurrence\n"
    document = read(tree, log)
    assert places(document) == {(None, line)}
    assert codes(document) == {"source-missing"}
    text = hotloop("report", "-", "--source-root", tree, stdin=log).stdout
    assert f"<unknown file>:{line}  {name}" in text


def test_fortran_names_ignore_case(tmp_path):
    (tmp_path / "w.F90").write_text((FIXTURES / "cray/wave.f90").read_text().upper())
    log = "wave:\n      7, Loop not vectorized: recurrence\n"
    assert places(read(tmp_path, log)) == {("w.F90", 7)}


@pytest.mark.parametrize(
    "header, name",
    [
        ("geo::Grid::fill(double *, int) const", "geo::Grid::fill"),
        ("std::pair<int, int> *geo::Grid::fill<float>(T1 (*)(int))", "geo::Grid::fill<float>"),
    ],
)
def test_signatures(tmp_path, header, name):
    source = "namespace geo {\nvoid Grid::fill(int *x, int n) const {\nwhile (n--) x[n] = n;\n}}\n"
    (tmp_path / "grid.cpp").write_text(source)
    (remark,) = read(tmp_path, f"{header}:\n      3, Loop not vectorized: unknown\n")["remarks"]
    assert (remark["file"], remark["function"]) == ("grid.cpp", name)


def test_nested_lines_need_a_parent(tree):
    document = read(tree, f"{COMMAND}\n{REFUSAL}           5, Loop not vectorized: recurrence\n")
    assert places(document) == {("smooth.c", 11), (None, 5)}
    assert codes(document) == {"source-missing"}


def test_other_numbered_text_is_no_feedback():
    hotloop("report", "-", stdin="results:\n      1, apples\n      2, pears\n", status=2)


def sample(name, root):
    return report(published(f"nvhpc-minfo/{name}"), "--source-root", root)["remarks"]


def count(remarks, words):
    return sum(remark["count"] for remark in remarks if words in remark["message"])


def lines(remarks, words):
    return sorted(remark["line"] for remark in remarks if words in remark["message"])


VECTOR, REFUSED, INLINED = "Generated vector simd", "Loop not vectorized", "inlined, size="


@pytest.mark.parametrize(
    "name, functions, counts",
    [
        (
            "nvfortran-minfo-mneginfo.txt",
            4,
            {VECTOR: 18, REFUSED: 15, "data dependency": 13, INLINED: 1},
        ),
        (
            "nvcxx-make-openmp-offload.txt",
            21,
            {VECTOR: 9, REFUSED: 35, "Accelerator restriction": 4, "GPU kernel": 1, INLINED: 0},
        ),
        ("pgcc-openacc.excerpt.txt", 2, {"is parallelizable": 4, "Tesla code": 2, INLINED: 2}),
        (
            "nvcxx-inline-intensity.excerpt.txt",
            6,
            {'include "': 5, INLINED: 24, VECTOR: 12, REFUSED: 9},
        ),
    ],
)
def test_published_counts(tmp_path, name, functions, counts):
    remarks = sample(name, tmp_path)
    assert len({remark["function"] for remark in remarks}) == functions
    assert {words: count(remarks, words) for words in counts} == counts


def test_published_places(tmp_path):
    remarks = sample("nvfortran-minfo-mneginfo.txt", tmp_path)
    assert {remark["file"] for remark in remarks} == {None}
    assert lines(remarks, "doit_local inlined, size=202") == [66]
    assert lines([row for row in remarks if row["function"] == "doit_with_args"], VECTOR) == [77]

    assert lines(sample("nvcxx-make-openmp-offload.txt", tmp_path), "GPU kernel") == [189]

    remarks = sample("pgcc-openacc.excerpt.txt", tmp_path)
    assert lines(remarks, "is parallelizable") == [64, 66, 75, 77]
    assert lines(remarks, INLINED) == [55, 88]

    remarks = sample("nvcxx-inline-intensity.excerpt.txt", tmp_path)
    both = [row for row in remarks if (row["file"], row["line"]) == ("vector_functions.h", 39)]
    assert (count(both, VECTOR), count(both, REFUSED)) == (5, 5)
