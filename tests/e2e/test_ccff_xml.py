"""CCFF XML files as inputs of `hotloop report`."""

import gzip
from xml.etree import ElementTree

import pytest
from support import FIXTURES, codes, hotloop, report

CCFF = FIXTURES / "ccff"
LONG = (CCFF / "long.xml").read_text()


def remarks(path):
    return report(path, "--source-root", CCFF)["remarks"]


def places(rows):
    return [(row["file"].rsplit("/", 1)[-1], row["line"], row["kind"]) for row in rows]


def test_messages_get_their_scope_s_file_and_their_unit_s_function():
    rows = remarks(CCFF / "long.xml")
    assert places(rows) == [
        ("body.inc", 2, "passed"),
        ("norm.h", 10, "passed"),
        ("solver.cpp", None, "analysis"),
        ("solver.cpp", 10, "missed"),
        ("solver.cpp", 11, "analysis"),
        ("solver.cpp", 20, "passed"),
        ("solver.cpp", 20, "passed"),
        ("solver.cpp", 20, "missed"),
        ("solver.cpp", 30, "passed"),
        ("solver.cpp", 35, "missed"),
    ]
    assert {(row["function"], row["compiler"]) for row in rows} == {("relax<float>", "nvhpc")}
    assert rows[4]["message"] == "Conflict or overlap between &x and &y"


def test_success_wins_only_within_one_loop():
    loops = report(CCFF / "long.xml")["loops"]
    says = {(row["file"].rsplit("/", 1)[-1], row["line"]): row["compiler_says"] for row in loops}
    assert says["solver.cpp", 20] == says["norm.h", 10] == "vectorized"
    assert says["solver.cpp", 10] == says["solver.cpp", 35] == "not-vectorized"


SAVED = {
    "short names": (CCFF / "short.xml").read_bytes(),
    "no namespace": LONG.replace(' xmlns="http://www.pgroup.com/ccff"', "").encode(),
    "crlf and mark": LONG.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": ('<?xml version="1.0" encoding="UTF-16"?>\n' + LONG).encode("utf-16"),
    "no-break spaces": LONG.replace("Loop not", "Loop\xa0not").encode(),
    "gzip": gzip.compress(LONG.encode()),
    "prefixed": ElementTree.tostring(ElementTree.fromstring(LONG), xml_declaration=True),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_way_it_is_saved_changes_nothing(form, tmp_path):
    (tmp_path / "feedback").write_bytes(SAVED[form])
    assert remarks(tmp_path / "feedback") == remarks(CCFF / "long.xml")


def test_windows_paths_in_two_documents():
    rows = remarks(CCFF / "windows.xml")
    assert {(row["file"], row["line"]) for row in rows} == {
        ("C:/project/my src/a.f90", 4),
        ("D:/lib/b.c", 7),
    }


def test_a_torn_file_keeps_what_came_before(tmp_path):
    (tmp_path / "torn.xml").write_text(LONG[: LONG.index("Generated vector")])
    document = report(tmp_path / "torn.xml")
    assert [row["line"] for row in document["remarks"]] == [10, 11]
    assert "truncated-input" in codes(document)


def test_a_dtd_is_refused(tmp_path):
    (tmp_path / "dtd.xml").write_text('<!DOCTYPE ccff [<!ENTITY a "b">]>\n' + LONG)
    problem = hotloop("report", tmp_path / "dtd.xml", status=2).stderr
    assert "dtd.xml" in problem and "DOCTYPE" in problem
