"""JSON reports as inputs."""
import gzip
import json
import shutil

import pytest
from support import ROOT, hotloop, report

STORED = ROOT / "fixtures" / "saved"
TEXT = (STORED / "schema-1.json").read_text()


@pytest.fixture
def work(tmp_path):
    shutil.copy(STORED / "sum.c", tmp_path)
    (tmp_path / "saved").write_text(TEXT)
    return tmp_path


@pytest.fixture
def built(work):
    hotloop("cc", "gcc", "-O3", "-g", "sum.c", "-o", "sum", cwd=work)
    return work


def test_a_stored_report_opens_whole(work):
    assert report("saved", cwd=work) == json.loads(TEXT)
    shown = hotloop("report", "saved", cwd=work).stdout
    assert "sum.c:6" in shown and "s += x[i];" in shown and "vectorizes; not timed" in shown
    assert "s += x[i];" in hotloop("annotate", "saved", cwd=work).stdout


def test_reformatted_and_gzipped(work):
    text = json.dumps(json.loads(TEXT), sort_keys=True, indent=4).replace("\n", "\r\n")
    (work / "other").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    shown = hotloop("report", "saved", cwd=work).stdout
    assert hotloop("report", "other", cwd=work).stdout == shown


@pytest.mark.parametrize("text, words", [
    (TEXT[:len(TEXT) // 2], "cut short"),
    (TEXT.replace('"loops":', '"loops";'), "damaged at byte"),
    (json.dumps({**json.loads(TEXT), "loops": [1]}), "damaged at loops[0]"),
    ('{"schema": 2}', "newer hotloop"),
    ('{"schema": 1, "checks": []}', "not a report"),
], ids=["cut", "syntax", "row", "newer", "doctor"])
def test_bad_files_are_named(text, words):
    assert words in hotloop("report", "-", stdin=text, status=2).stderr


def test_a_blocker_without_a_cause_is_read(work):
    document = json.loads(TEXT)
    document["loops"][0]["blockers"] = [{}]
    assert "sum.c:6" in hotloop("report", "-", stdin=json.dumps(document), cwd=work).stdout


def test_it_shows_what_the_inputs_showed(built):
    hotloop("record", "--", "./sum", cwd=built)
    hotloop("report", "--format", "json", "-o", "now", cwd=built)
    for command in "report", "annotate":
        again = hotloop(command, "now", cwd=built).stdout.splitlines()
        first = hotloop(command, cwd=built).stdout.splitlines()
        assert again == first


def test_proofs_join_other_inputs_only_if_named(built):
    def trials(document):
        return {(loop["line"], json.dumps([{**trial, "gain": None} for trial in loop["trials"]],
                                          sort_keys=True))
                for loop in document["loops"] if loop.get("trials")}

    assert trials(report("sum", "saved", cwd=built)) == trials(json.loads(TEXT)) != set()
    assert not trials(report(".", cwd=built))
