"""The Cray compilers' messages."""

import pytest
from support import FIXTURES, published, report

HERE = FIXTURES / "cray"


def rows(items, *fields):
    return [tuple(item[field] for field in fields) for item in items]


@pytest.mark.parametrize("ending", ["\n", " \r\n"])
def test_messages_become_verdicts(ending):
    log = (HERE / "wave.log").read_text().replace("\n", ending)
    document = report("-", "--source-root", HERE, stdin=log)
    assert rows(document["loops"], "file", "line", "compiler_says", "cause") == [
        ("wave.f90", 4, "vectorized", "none"),
        ("wave.f90", 7, "not-vectorized", "recurrence"),
        ("wave.f90", 10, "not-vectorized", "call"),
    ]
    remarks = document["remarks"]
    assert rows(remarks, "line", "kind", "topic") == [
        (4, "passed", "vectorize"),
        (7, "missed", "vectorize"),
        (10, "missed", "vectorize"),
        (11, "missed", "inline"),
    ]
    assert remarks[0]["message"] == "A loop starting at line 4 was vectorized."
    assert remarks[1]["message"].endswith('a recurrence was found on "u" at line 8.')
    assert remarks[3]["column"] == 10
    assert not document["problems"]


def test_published_fortran():
    remarks = report(published("cray/ftn14-h-msgs-openacc.excerpt.txt"))["remarks"]
    assert rows(remarks, "file", "line", "function", "kind", "topic", "count") == [
        ("test.f90", line, "S_RUN", "passed", "parallelize", 1) for line in (9, 10)
    ]


def test_published_c():
    remarks = report(published("cray/cc-classic-messages.excerpt.txt"))["remarks"]
    assert set(rows(remarks, "file", "function", "count")) == {("naive.c", None, 1)}
    assert sorted(rows(remarks, "line", "kind", "topic")) == [
        (55, "missed", "vectorize"),
        (94, "passed", "unroll"),
        (94, "passed", "vectorize"),
    ]
