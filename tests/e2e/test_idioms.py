"""Costly uses of libraries, and work that is done twice, get the advice that does away with it."""

import json
import re
import shutil

import pytest
from support import BUILD, FIXTURES, hotloop, need, need_perf, report, run, x86_64_only

pytestmark = x86_64_only
SOURCE = FIXTURES / "entries/idioms.cpp"
EDITS = {"by-reference", "append", "newline", "compare-squares", "wrap-around", "single-precision"}


def wanted(source):
    """For each line with a comment: the ID in it, and whether that is the right one."""
    return {
        number: (match[2], not match[1])
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if (match := re.search(r"\S +(?://|!) (not )?([\w-]+)$", line))
    }


@pytest.fixture(scope="module", params=["g++", "clang++-19"])
def program(request, tmp_path_factory):
    need(request.param, "patch")
    need_perf()  # the other sampler would need longer runs
    root = tmp_path_factory.mktemp("idioms")
    shutil.copy(SOURCE, root)
    build = [request.param, "-O2", "-Wall", "-Werror", SOURCE.name]
    hotloop("cc", *build, "-o", "app", cwd=root)
    return root, build, hotloop("record", "./app", cwd=root).stdout


def place(loop):
    call = loop.get("user_call") or loop["detail"].get("user_call")
    return (call or loop)["line"]


def check_first_hints(root, source):
    hottest = {}
    for loop in report(cwd=root)["loops"]:
        hottest.setdefault(place(loop), [hint["id"] for hint in loop["hints"]])
    for line, (name, is_right) in wanted(source).items():
        ids = hottest[line]
        assert ids[:1] == [name] if is_right else name not in ids, (line, ids)


def test_the_first_hint_spares_the_work(program):
    check_first_hints(program[0], SOURCE)


def test_fortran_s_hidden_work_is_named(tmp_path):
    need("gfortran")
    need_perf()
    source = SOURCE.with_suffix(".f90")
    shutil.copy(source, tmp_path)
    hotloop("cc", "gfortran", "-O2", "-fno-inline", source.name, "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    check_first_hints(tmp_path, source)
    listed = json.loads(run(BUILD / "tools/fixes", "hotloop.data", cwd=tmp_path).stdout)
    made = {x["id"]: x["patch"] for x in listed if x["id"] in ("step-over", "split-range")}
    assert len(made) == 2
    before = run("./app", cwd=tmp_path).stdout
    run("patch", "-p1", stdin="".join(made.values()), cwd=tmp_path)
    run("gfortran", "-O2", "-fno-inline", source.name, "-o", "app", cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == before


def test_a_library_s_workings_are_one_blocker(program):
    (line,) = [line for line, (name, _) in wanted(SOURCE).items() if name == "string-view"]
    loop = next(loop for loop in report(cwd=program[0])["loops"] if place(loop) == line)
    assert len(loop["blockers"]) <= 2


def test_the_edits_compile_and_keep_the_results(program, tmp_path):
    root, build, output = program
    listed = json.loads(run(BUILD / "tools/fixes", "hotloop.data", cwd=root).stdout)
    fixes = [fix for fix in listed if fix["id"] in EDITS and fix["patch"]]
    assert {fix["id"] for fix in fixes} == EDITS
    shutil.copy(SOURCE, tmp_path)
    for patch in {fix["patch"] for fix in fixes}:
        run("patch", "-p1", stdin=patch, cwd=tmp_path)
    text = (tmp_path / SOURCE.name).read_text()
    assert text.count("pair_at(int at, const std::vector<long> &row)") == 2
    assert "median_of(std::vector<long> row)" in text  # which changes its copy
    assert "for (const auto &row : grid)" in text and "const std::string &name = " in text
    run(*build, "-o", "app", cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == output
    assert (tmp_path / "lines.txt").read_text() == (root / "lines.txt").read_text()


def test_a_loop_that_gcc_guessed_to_be_cold_is_marked_hot(tmp_path):
    tests = " && ".join(f"flags[{i}] == {i}" for i in range(12))
    (tmp_path / "k.c").write_text(f"""float a[1000], b[1000];
__attribute__((noipa)) void work(const int *flags, int rounds, int n)
{{
    for (int r = 0; r < rounds; r++)
        if ({tests})
            for (int i = 0; i < n; i++)
                a[i] += 2 * b[i];
}}
int main(void) {{ work((int[]){{{str(list(range(12)))[1:-1]}}}, 400000, 1000); }}
""")
    hotloop("cc", "gcc", "-O3", "k.c", "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    loop = json.loads(hotloop("try", "--format", "json", cwd=tmp_path).stdout)["loops"][0]
    assert (loop["cause"], loop["hints"][0]["id"]) == ("not-enabled", "mark-hot")
    assert loop["hints"][0]["proof"]["verdict"] == "vectorizes"
