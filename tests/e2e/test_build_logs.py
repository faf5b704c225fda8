"""Remarks inside whole build logs, and the text of old GCC, GCC 15, Flang and rustc."""

import gzip
from collections import Counter

import pytest
from support import FIXTURES, need, published, report, run

LOGS = FIXTURES / "logs"
YES, NO = "vectorized", "not-vectorized"
STAMP = "2025-03-04T21:10:46.4021234Z"


def read(folder, content):
    (folder / "build.log").write_bytes(content.encode() if isinstance(content, str) else content)
    return report("build.log", cwd=folder)


def verdicts(document):
    return {loop["line"]: loop["compiler_says"] for loop in document["loops"]}


def places(document, words=""):
    counts = Counter()
    for remark in document["remarks"]:
        if words in remark["message"]:
            counts[remark["line"], remark["column"]] += remark["count"]
    return counts


def said(line, file="util.c"):
    return f"{file}:{line}:5: optimized: loop vectorized using 16 byte vectors"


@pytest.fixture(scope="module")
def mixed():
    """The lines of three compilers, and the remarks that they give when read apart."""
    names = ("gcc15.log", "flang.log", "rustc.log")
    lines = [line for name in names for line in (LOGS / name).read_text().splitlines()]
    remarks = report(*names, "--source-root", LOGS, cwd=LOGS)["remarks"]
    assert {remark["compiler"] for remark in remarks} == {"gcc", "flang", "rustc"}
    return lines, remarks


def remarks_of(folder, content):
    (folder / "build.log").write_bytes(content)
    return report(folder / "build.log", "--source-root", LOGS)["remarks"]


@pytest.mark.parametrize("form", [
    "{}", STAMP + " {}", STAMP + " 01E {}", STAMP + " ##[warning]{}", f"[{STAMP}] {{}}",
    f"build\tRun make\t{STAMP} {{}}", "[00:10:05] {}", "21:10:46  {}", "21:10:46 {}",
    "#12 3.456 {}", STAMP + " #7 0.5 {}", "[build] {}", "12>{}", "  2>{} [app.vcxproj]",
    f" [Extension Host] [CMakeTools] {STAMP} [info] [build] {{}}", "\033[1m{}\033[m\033[K\r",
])
def test_a_wrapper_changes_nothing(tmp_path, mixed, form):
    lines, expected = mixed
    text = "".join(form.format(line) + "\n" for line in ["[ 50%] Building C object a.o", *lines])
    assert remarks_of(tmp_path, text.encode()) == expected


@pytest.mark.parametrize("save", [
    lambda text: gzip.compress(text.encode()),
    lambda text: ("\ufeffgcc.exe : " + text).encode("utf-16-le"),
    lambda text: ("\ufeff\ud800 \udc00\ud800\n" + text).encode("utf-16-le", "surrogatepass"),
    lambda text: ("\ufeff" + text + "\n\udc00\ud800").encode("utf-16-be", "surrogatepass"),
    lambda text: b"caf\xe9\0\n" + text.encode(),
])
def test_an_encoding_changes_nothing(tmp_path, mixed, save):
    lines, expected = mixed
    assert remarks_of(tmp_path, save("\r\n".join(lines))) == expected


def test_msbuild_projects_are_followed_apart(tmp_path):
    document = read(tmp_path, """\
1>a.c:3:5: missed: couldn't vectorize loop
2>b.c:7:5: missed: couldn't vectorize loop
1>a.c:4:5: missed: statement clobbers memory: f ();
2>b.c:8:5: missed: not vectorized: volatile type: x = *p;
3>c.c:9:5: missed: couldn't vectorize loop [C:\\my work\\lib\\lib.vcxproj]
""")
    assert {(loop["file"], loop["cause"]) for loop in document["loops"]} == {
        ("a.c", "call"), ("b.c", "volatile-or-atomic"), ("C:/my work/lib/c.c", "unknown")}


@pytest.fixture
def tree(tmp_path):
    for folder in ("a", "a/in", "b c"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "util.c").write_text((LOGS / "loops.c").read_text())
    return tmp_path


def files(tree, *lines):
    document = read(tree, "\n".join(lines).replace("@", str(tree)))
    return {remark["line"]: remark["file"] for remark in document["remarks"]}


def test_a_make_compiles_beside_its_sub_make(tree):
    command, enter = "gcc -c util.c", "make[{}]: Entering directory '@/{}'"
    start = (enter.format(1, "a"), command)
    inner = (enter.format(2, "a/in"), command, said(2))
    leave = ("make[2]: Leaving directory '@/a/in'", said(3), "")
    assert files(tree, *start, *inner, *leave) == {2: "util.c", 3: "a/util.c"}
    assert files(tree, *start, said(1), *inner, *leave) == {
        1: "a/util.c", 2: "util.c", 3: "a/util.c"}
    assert files(tree, start[0], *inner, command, said(4), *leave) == {
        2: "util.c", 4: "util.c", 3: "a/util.c"}


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("lines", [
    ("gcc -c util.c", "make[1]: Entering directory '@/a'", "gcc -c util.c"),
    ("make[1]: Entering directory '@/a'",),
    ("make: Entering directory '@'", "make[1]: Entering directory '@/a'"),
    ("make[1]: Entering directory '@/a'", "make[1]: Entering directory '@/b c'"),
    ("cd @/a && cc -c util.c", "cd '@/b c' && cc -c util.c"),
])
def test_an_open_directory_is_not_taken_for_the_top(tree, lines, moved):
    (tree / "util.c").write_text((LOGS / "loops.c").read_text())
    log = "\n".join((*lines, said(3), "")).replace("@", "/gone/tree" if moved else str(tree))
    [problem] = (each for each in read(tree, log)["problems"] if each["code"] == "ambiguous-path")
    assert "a/util.c" in problem["message"]


def test_real_parallel_make(tree):
    """The outer compile speaks while the sub-make is at work."""
    need("make", "gcc")
    compile_it = "gcc -O3 -fopt-info-vec -c util.c"
    wait = "until [ -e {} ]; do sleep 0.01; done".format
    (tree / "util.c").write_text("\n" * 100 + (LOGS / "loops.c").read_text())
    (tree / "Makefile").write_text(
        f"all: own sub\nsub:\n\t$(MAKE) -C a\nown:\n\t@{wait('a/util.o')}; {compile_it}\n")
    (tree / "a/Makefile").write_text(f"all:\n\t@{compile_it}; {wait('../util.o')}\n")
    log = run("sh", "-c", "make -j2 2>&1", cwd=tree,
              env={"MAKEFLAGS": "", "MAKELEVEL": "0", "LC_ALL": "C"}).stdout
    document = read(tree, log)
    assert "ambiguous-path" in {problem["code"] for problem in document["problems"]}
    assert {loop["file"] for loop in document["loops"]} == {"util.c"}


def test_real_recursive_make(tree):
    need("make", "gcc")
    compile_it = "gcc -O3 -fopt-info-vec -c util.c"
    (tree / "Makefile").write_text(f"all:\n\t$(MAKE) -C a\n\tcd 'b c' && {compile_it}\n")
    (tree / "a/Makefile").write_text(f"all:\n\t$(MAKE) -C in\n\t{compile_it}\n")
    (tree / "a/in/Makefile").write_text(f"all:\n\t{compile_it}\n")
    log = run("sh", "-c", "make 2>&1", cwd=tree,
              env={"MAKEFLAGS": "", "MAKELEVEL": "0", "LC_ALL": "C"}).stdout
    assert sorted(loop["file"] for loop in read(tree, log)["loops"]) == [
        "a/in/util.c", "a/util.c", "b c/util.c"]


def test_overlapping_makes_give_no_directory(tree):
    found = files(
        tree, "make[1]: Entering directory `@/a'", said(1),
        "make[1]: Entering directory '@/b c'", said(2),
        "make[1]: Leaving directory '@/a'", said(3))
    assert found == {1: "a/util.c", 2: "util.c", 3: "b c/util.c"}


def test_overlapping_commands_go_by_their_sources(tree):
    (tree / "a/only.c").write_text("\n")
    found = files(tree, "cd @/a && cc -c only.c", "cd @/a/in && cc -c util.c",
                  said(1, "only.c"), said(2), "cd @/a && cc -c util.c", said(3))
    assert found == {1: "a/only.c", 2: "a/in/util.c", 3: "util.c"}


@pytest.mark.parametrize("words, compiled", [
    ("only.c", True), ("'only.c'", True), ('"only.c" -o only.c.o', True), ("x.c only.c;", True),
    ("-DA=x.c only.c)", True), ("x.c -MT only.c.o", False), ("x.c -DA='only.c'", False),
])
def test_which_words_of_a_command_are_sources(tree, words, compiled):
    (tree / "a/only.c").write_text("\n")
    (tree / "a/in/only.c").write_text("\n")
    found = files(tree, f"cd @/a && cc -c {words}", "cd @/a/in && cc -c util.c", said(1, "only.c"))
    assert found == {1: "a/only.c" if compiled else "only.c"}


def test_only_the_warnings_of_passes_are_remarks(tmp_path):
    document = read(tmp_path, """\
f.c: In function 'f':
f.c:2:9: warning: unused variable 'passes' [-Wunused-variable]
f.c:3:5: warning: loop not vectorized: the optimizer was unable to [-Wpass-failed=transform-warning]
f.c:4:9: warning: array index 4 is past the end of a[4] [-Warray-bounds]
f.c:5:5: warning: loop not vectorized: the optimizer was unable to perform it
""")
    assert verdicts(document) == {3: NO, 5: NO}


def test_ninja_steps(tree):
    found = files(tree, "ninja: Entering directory `a/in'", "[1/3] cd @/a && cc -c util.c",
                  '[2/3] cd "@/b c" && cc -c util.c', said(1),
                  "[3/3] Building C object util.o", said(2, "../util.c"))
    assert found == {1: "b c/util.c", 2: "a/util.c"}


def test_old_gcc(tmp_path):
    document = read(tmp_path, """\
f.c:3:5: note: not vectorized: relevant stmt not supported: _1 = _2 / _3;
f.c:3:5: note: bad operation or unsupported loop bound.
f.c:3:5: note: loop vectorized
f.c:3:5: note: LOOP VECTORIZED
f.c:3:5: note: not vectorized: no vectype for stmt: vect__4 = *p;
f.c:3:5: note: not vectorized: not enough data-refs in basic block.
f.c:9:5: note: not vectorized: no vectype for stmt: x = *p;
f.c:12:5: note: not vectorized: possible dependence between data-refs a and b
f.c:12:5: note: bad data dependence.
f.c:15:5: note: declared here
f.c:16:5: note:  LOOP VECTORIZED
Analyzing loop at f.c:20
20: LOOP VECTORIZED.
""")
    assert verdicts(document) == {3: YES, 12: NO, 20: YES}
    assert places(document) == {(3, 5): 2, (12, 5): 1, (20, None): 1}


@pytest.mark.parametrize("name, compiler, loops, functions", [
    ("gcc15.log", "gcc", {5: "none", 11: "call", 17: "recurrence"}, {None}),
    ("flang.opt.yaml", "flang", {6: "none", 15: "fp-reduction"}, {"scale", "total"}),
    ("rustc.log", "rustc", {772: "none", 12: "fp-reduction"}, {None}),
    ("rustc.opt.yaml", "rustc", {772: "none", 12: "fp-reduction"},
     {"loops::scale", "loops::total"}),
])
def test_recorded_compilers(name, compiler, loops, functions):
    document = report(name, "--source-root", LOGS, cwd=LOGS)
    assert {loop["line"]: loop["cause"] for loop in document["loops"]} == loops
    assert {remark["compiler"] for remark in document["remarks"]} == {compiler}
    assert {remark["function"] for remark in document["remarks"]} == functions


def test_flang_text():
    assert verdicts(report("flang.log", "--source-root", LOGS, cwd=LOGS)) == {6: YES, 15: NO}


def sample(folder, name):
    return report(published(f"*/{name}*"), cwd=folder)


def test_published_gcc_8(tmp_path):
    document = sample(tmp_path, "gcc8-vec-all")
    # The excerpt starts after the first loop's heading, so 7 headings go with 8 loops.
    assert verdicts(document) == {71: YES, 58: YES, **dict.fromkeys((5, 19, 42, 51, 53, 68), NO)}
    assert places(document, "not vectorized").total() == 8
    assert places(document, "not vectorized")[71, 11] == 2
    assert places(document, "loop vectorized") == {(71, 11): 1, (58, 20): 1}
    assert not places(document, "LOOP VECTORIZED")


def test_published_gcc_4(tmp_path):
    document = sample(tmp_path, "gcc4-vectorizer-verbose1")
    assert verdicts(document) == {7: YES}
    assert places(document) == places(document, "LOOP VECTORIZED") == {(7, None): 1}
    document = sample(tmp_path, "gcc4-vectorizer-verbose2")
    assert verdicts(document) == {7: YES, 11: NO}
    assert places(document, "control flow in loop") == {(11, None): 1}


def test_published_build_logs(tmp_path):
    document = sample(tmp_path, "gcc-windows-path")
    assert places(document) == {(20, 23): 3}
    assert places(document, "32 byte") == places(document, "16 byte") == {(20, 23): 1}
    assert {remark["file"] for remark in document["remarks"]} == {
        "C:/Users/user/Documents/some things/untitled/src/Main.cpp"}
    document = sample(tmp_path, "vscode-cmake")
    assert places(document) == {(30, 39): 3, (37, 28): 4, (97, 22): 1}
    assert places(document, "loop vectorized").total() == 7
    assert {remark["file"] for remark in document["remarks"]} == {
        "../daxpy_bm.cc", "/usr/include/c++/10/bits/stl_numeric.h"}
    document = sample(tmp_path, "ninja-clang")
    assert places(document, "loop not vectorized") == {(597, 15): 2, (156, 8): 1}
