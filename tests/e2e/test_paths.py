"""One build reads the same from anywhere, and a file is never taken for another."""

import re
import shutil

import pytest
from support import codes, hotloop, report, run

UTIL = """\
unsigned {0}(unsigned x, long n) {{
    for (long i = 0; i < n; i++)
        x = x * x + {1};
    return x;
}}
"""
MAIN = """\
unsigned one(unsigned, long), two(unsigned, long);
int main(int argc, char **argv) { return one(argc, 90000000) + two(argc, 60000000) == 7; }
"""
INPUTS = ("hotloop.data", "app", "app.log")
MISSED = "{}:2:5: missed: couldn't vectorize loop\n"


def plant(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(UTIL.format((root / name).parent.name[:3], 1))


def report_on(root, cwd=None, inputs=INPUTS):
    return report("--source-root", root, *(root / "build" / name for name in inputs), cwd=cwd)


@pytest.fixture(scope="module", params=["plain", "prefix-map"])
def moved(request, tmp_path_factory):
    """An out-of-tree build that has been moved, and its reports from before that."""
    top = tmp_path_factory.mktemp("paths")
    root = top / "work/old (x86)"
    plant(root, "one/util.c", "two/util.c")
    (root / "main.c").write_text(MAIN)
    build = root / "build"
    build.mkdir()
    flags = [f"-ffile-prefix-map={root}=."] if request.param == "prefix-map" else []
    sources = ("../one/util.c", "../two/util.c", "../main.c")
    done = run("gcc", "-O3", "-g", "-fopt-info-vec-all", *flags, *sources, "-o", "app", cwd=build)
    (build / "app.log").write_text(done.stderr)
    hotloop("record", "--", "./app", cwd=build)
    before = [report(*INPUTS, "--source-root", "..", cwd=build), report_on(root, cwd=top)]
    return root.rename(top / "new"), before


def test_same_from_anywhere_and_after_a_move(moved):
    root, (inside, above) = moved
    assert codes(inside) <= {"few-samples"}
    loops = {(loop["file"], loop["compiler_says"]) for loop in inside["loops"]}
    assert loops == {("one/util.c", "not-vectorized"), ("two/util.c", "not-vectorized")}
    assert inside == above == report_on(root, cwd="/")


@pytest.mark.parametrize(
    "prefix", ["..\\", "C:\\Users\\A B\\p\\", "\\\\?\\D:\\p\\build\\..\\", "\\\\host\\share\\"]
)
def test_same_with_a_windows_log(moved, prefix):
    root, (expected, _) = moved
    log = re.sub(
        r"(?m)^\.\./(\S+?\.c):",
        lambda match: prefix + match[1].upper().replace("/", "\\") + ":",
        (root / "build/app.log").read_text(),
    )
    (root / "build/windows.log").write_text(log, newline="\r\n")
    assert report_on(root, inputs=("hotloop.data", "app", "windows.log")) == expected


def test_namesake_is_not_taken_and_remarks_still_meet_samples(moved, tmp_path):
    root = shutil.copytree(moved[0], tmp_path / "copy")
    (root / "one/util.c").unlink()
    document = report_on(root)
    assert "source-missing" in codes(document)
    files = {loop["function"]: loop["file"] for loop in document["loops"]}
    assert files["two"] == "two/util.c" and files["one"].endswith("one/util.c")
    assert {remark["file"] for remark in document["remarks"]} >= set(files.values())


def test_tie_names_the_candidates(tmp_path):
    plant(tmp_path, "one/util.c", "two/util.c")
    (tmp_path / "a.log").write_text(MISSED.format("C:\\p\\util.c"))
    document = report("a.log", "--source-root", ".", cwd=tmp_path)
    (problem,) = document["problems"]
    assert problem["code"] == "ambiguous-path" and "one/util.c, two/util.c" in problem["message"]
    assert document["remarks"][0]["file"] == "C:/p/util.c"
    mapped = report("a.log", "--source-root", ".", "--map", "/c/P=two", cwd=tmp_path)
    assert (mapped["remarks"][0]["file"], mapped["problems"]) == ("two/util.c", [])


def test_missing_file_says_what_was_tried(tmp_path):
    (tmp_path / "a.log").write_text(MISSED.format("/old/util.c"))
    done = hotloop("report", "a.log", "--source-root", ".", "--map", "/old=/gone", cwd=tmp_path)
    assert f"tried /gone/util.c, /old/util.c, every util.c under {tmp_path}" in done.stderr
