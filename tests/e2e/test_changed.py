"""`--changed`, on patches that git and diff wrote."""

import json
import random
import shutil

import pytest
from support import hotloop, need, report, run

SOURCE = """void work(int);
void first(int n)
{
    for (int i = 0; i < n; i++) {
        work(1);
        work(2);
    }
    work(3);
}
void second(int n)
{
    work(4);
#pragma GCC unroll 1
    for (int i = 0; i < n; i++) {
        work(5);
    }
}
"""
NAME = 'src/é "k".c'


def git(root, *arguments):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    return run("git", *who, *arguments, cwd=root, env={"GIT_CONFIG_GLOBAL": "/dev/null"}).stdout


def commit(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Change\n\n--- a/x\n+++ b/x\nnot a diff")


def build(root, name=NAME):
    hotloop("cc", "gcc", "-O3", "-shared", "-fPIC", name, "-o", root.parent / "app", cwd=root)


def kept(root, patch, *options):
    document = report(root.parent / "app", "--changed", "-", *options, cwd=root, stdin=patch)
    return {loop["function"] for loop in document["loops"]}


@pytest.fixture
def root(tmp_path):
    need("gcc", "git")
    (tmp_path / "new").mkdir()
    git(tmp_path / "new", "init", "-q")
    return tmp_path / "new"


def history(root, old, new=SOURCE):
    commit(root, {NAME: old})
    commit(root, {NAME: new})
    build(root)


def test_every_spelling_of_a_diff_keeps_the_same_loop(root):
    old = SOURCE.replace("work(2)", "work(0)")
    history(root, old)
    shutil.copytree(root / "src", root.parent / "old/src")
    (root.parent / "old" / NAME).write_text(old)
    plain = git(root, "diff", "HEAD~")
    patches = [plain, "\ufeff" + plain.replace("\n", "\r\n"), "A title\n\n" + plain]
    patches.append(git(root, "-c", "core.quotePath=0", "diff", "HEAD~").replace("\n", "  \n"))
    for option in ("-U0", "-U99", "--no-prefix", "--color", "--relative=src"):
        patches.append(git(root, "diff", option, "HEAD~"))
    patches.append(git(root, "-c", "diff.mnemonicPrefix=1", "diff", "HEAD~"))
    patches.append(git(root, "-c", "core.quotePath=0", "show"))
    patches.append(git(root, "format-patch", "--stdout", "-1"))
    for cwd, sides in ((root.parent, ("old", "new")), (root, ("../old", "."))):
        patches.append(run("diff", "-ru", *sides, cwd=cwd, status=1).stdout)
    for patch in patches:
        assert kept(root, patch, "--source-root", "src") == {"first"}, patch
    assert kept(root, plain) == {"first"}


@pytest.mark.parametrize(
    "line, old, touched",
    [
        ("        work(2);\n", "        work(2);\n        work(0);\n", {"first"}),
        ("    work(3);\n", "    work(0);\n    work(3);\n", set()),
        ("    work(4);\n", "    work(0);\n", set()),
        ("    work(4);\n", "    work(4);\n    work(0);\n", set()),
        ("#pragma GCC unroll 1\n", "", {"second"}),
        ("    work(4);\n", "    work(4);\n#pragma GCC ivdep\n", {"second"}),
    ],
)
def test_only_lines_of_the_loop_count(root, line, old, touched):
    history(root, SOURCE.replace(line, old))
    for context in ("-U0", "-U3"):
        assert kept(root, git(root, "diff", context, "HEAD~")) == touched


def test_content_that_looks_like_a_header_in_a_coloured_crlf_file(root):
    new = "/*\n++ b/other.c\n@@ -1 +1 @@\n*/\n" + SOURCE
    old = "/*\n-- a/other.c\n*/\n" + SOURCE.replace("work(5)", "work(0)")
    history(root, old.replace("\n", "\r\n"), new.replace("\n", "\r\n"))
    for colour in ("never", "always"):
        git(root, "diff", f"--color={colour}", "--output=../patch", "HEAD~")
        loops = report("../app", "--changed", "../patch", cwd=root)["loops"]
        assert [loop["function"] for loop in loops] == ["second"]


def test_new_renamed_deleted_and_namesake_files(root):
    commit(root, {"lib/k.c": SOURCE, "k.c": "int a;\n" * 20, "gone/k.c": "int b;\n" * 20})
    build(root, "lib/k.c")
    assert kept(root, git(root, "show")) == {"first", "second"}
    git(root, "rm", "-rq", "gone")
    commit(root, {"k.c": "int c;\n" * 20})
    assert kept(root, git(root, "show")) == set()
    git(root, "mv", "lib/k.c", "lib/moved.c")
    assert kept(root, git(root, "diff", "HEAD")) == set()
    commit(root, {"lib/moved.c": SOURCE.replace("work(5)", "work(6)")})
    build(root, "lib/moved.c")
    assert "rename to" in git(root, "show") and kept(root, git(root, "show")) == {"second"}


def test_a_series_of_mails_keeps_what_its_sum_keeps(root):
    chance = random.Random(1)
    bodies = [[f"work({number});"] for number in range(12)]

    def text():
        return "void work(int);\n" + "".join(
            f"void f{number}(int n)\n{{\nfor (int i = 0; i < n; i++) {{\n%s\n}}\n}}\n"
            % "\n".join(body)
            for number, body in enumerate(bodies)
        )

    commit(root, {NAME: text()})
    edited = chance.sample(range(12), 5)
    for number in edited:
        bodies[number] += [f"work({100 * number + more});" for more in range(20, 29)]
        commit(root, {NAME: text()})
    build(root)
    series = git(root, "format-patch", "--stdout", "-5")
    assert kept(root, series) == {f"f{number}" for number in edited}


def test_reports_say_that_they_were_narrowed(root):
    history(root, SOURCE.replace("work(2)", "work(0)"))
    patch = git(root, "show")
    hotloop("report", "../app", "--format", "json", "-o", "../saved.json", cwd=root)
    for given in ("../app", "../saved.json"):
        def show(name):
            arguments = ("report", given, "--changed", "-", "--format", name)
            return hotloop(*arguments, cwd=root, stdin=patch).stdout

        assert "2 loops not vectorized" in show("text") and "keeps 1 loop." in show("text")
        assert json.loads(show("json"))["loops_left_out"] == 1
        for name in ("text", "sarif", "github", "gitlab", "rdjson", "markdown", "gnu"):
            assert "first" in show(name) and "second" not in show(name)
    assert kept(root, "") == kept(root, "\n") == set()


HEAD = "--- a/k.c\n+++ b/k.c\n"


@pytest.mark.parametrize(
    "text, cause",
    [
        (SOURCE, "not a unified diff"),
        (" k.c | 2 +-\n 1 file changed\n", "not a unified diff"),
        ("Only in old: x\ndiff -r old/k.c new/k.c\n1c1\n< a\n---\n> b\n", "not a unified diff"),
        ("*** a/k.c\n--- b/k.c\n***************\n*** 1 ****\n! a\n", "not a unified diff"),
        (HEAD + "@@@ -1 -1 +1 @@@\n", "combined diff"),
        (HEAD + "@@ -1,2 +1,2 @@\n a\n", "ends inside the hunk at line 3"),
        (HEAD + "@@ -1 +1 @@\n[-a-]{+b+}\n", "line 4 does not fit"),
        (HEAD + "@@ -1 +1 @@\n-a\n+b\n+c\n", "line 6 is past the end"),
        (HEAD + "@@ -1 +99999999999999999999 @@\n", "no valid line numbers"),
        ("@@ -1 +1 @@\n-a\n+b\n", "no file name"),
    ],
)
def test_what_is_no_diff_is_refused(tmp_path, text, cause):
    (tmp_path / "patch").write_text(text)
    done = hotloop("report", "app", "--changed", "patch", cwd=tmp_path, status=2)
    assert cause in done.stderr and "--changed patch" in done.stderr and not done.stdout


PROGRAM = {
    "include/base.h": """typedef float real;
#define GAIN 2
#define CHECKED 0
#define QUIET
static inline int twice(int x)
{
    return 2 * x;
}
struct Cell {
    int mass;
    int spare;
    int charge;
};
enum { STEP = 1 };
struct Pair {
    int a, b;
};
inline Pair operator+(Pair p, Pair q)
{
    return {p.a + q.a, p.b + q.b};
}
""",
    "include/middle.h": """#include "base.h"
using Value = real;
#define SCALED(x) (GAIN * (x))
inline int four(int x) { return twice(twice(x)); }
template <class T> __attribute__((noipa)) T by_argument(const T *x, int n)
{
    T sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i];
    return sum;
}
""",
    "src/k.cpp": """#include <middle.h>
void work(int);
using Count = int;
extern Count counts[];
void by_type(Value *x, int n)
{
    for (int i = 0; i < n; i++)
        x[i] += 1;
}
void by_macro(int *x, int n)
{
    for (int i = 0; i < n; i++)
        x[i] = SCALED(x[i]);
}
void by_helper(int *x, int n)
{
    for (int i = 0; i < n; i++)
        x[i] = four(x[i]);
}
void by_member(Cell *x, int n)
{
    for (int i = 0; i < n; i++)
        x[i].mass++;
}
void by_constant(int *x, int n)
{
    for (int i = 0; i < n; i += STEP)
        x[i]++;
}
void by_operator(Pair *x, int n)
{
    for (int i = 0; i < n; i++)
        x[i] = x[i] + x[i + n];
}
void by_condition(int *x, int n)
{
    for (int i = 0; i < n; i++) {
#if CHECKED || !defined(QUIET)
        work(i);
#endif
        x[i]--;
    }
}
int by_local(int *__restrict x, int n)
{
    int sum = 0;
    auto bias = [](int v) {
        return v + 7;
    };
    work(9);
    for (int i = 0; i < n; i++)
        sum += bias(x[i]);
    return sum;
}
int caller(int n) { return by_argument(counts, n); }
""",
}


@pytest.mark.parametrize(
    "new, old, touched",
    [
        ("typedef float", "typedef int", "by_type"),
        ("GAIN 2", "GAIN 3", "by_macro"),
        ("2 * x", "3 * x", "by_helper"),
        ("int charge", "char charge", "by_member"),
        ("    int spare;\n", "    int spare;\n    int gone;\n", "by_member"),
        ("STEP = 1", "STEP = 2", "by_constant"),
        ("p.b + q.b", "p.b - q.b", "by_operator"),
        ("CHECKED 0", "CHECKED 1", "by_condition"),
        ("#define QUIET\n", "#define QUIET\n#undef CHECKED\n", "by_condition"),
        ("int sum = 0", "long sum = 0", "by_local"),
        ("v + 7", "v + 8", "by_local"),
        ("*__restrict x", "*x", "by_local"),
        ("Count = int", "Count = long", "by_argument<int>"),
        ("work(9)", "work(8)", None),
    ],
)
def test_a_change_is_followed_to_the_loops_that_use_it(root, new, old, touched):
    need("g++")
    commit(root, {name: text.replace(new, old) for name, text in PROGRAM.items()})
    commit(root, PROGRAM)
    hotloop("cc", "g++", "-O3", "-Iinclude", "-shared", "-fPIC", "src/k.cpp", "-o", "../app",
            cwd=root)
    assert kept(root, git(root, "diff", "HEAD~")) == {touched} - {None}


MODULES = {
    "kinds.f90": """module kinds
  integer, parameter :: wp = 4
  type cell
    real :: mass
  end type
end module
""",
    "k.f90": """module k
  use kinds
contains
  subroutine by_kind(x, n)
    real(wp) :: x(n)
    do i = 1, n
      x(i) = x(i) + 1
    end do
  end subroutine
  subroutine by_member(c, n)
    type(cell) :: c(n)
    do i = 1, n
      c(i)%mass = c(i)%mass + 1
    end do
  end subroutine
  real function half(v)
    half = v / 2
  end function
  subroutine by_helper(x, n)
    real :: x(n)
    do i = 1, n
      x(i) = half(x(i))
    end do
  end subroutine
end module
""",
}


@pytest.mark.parametrize(
    "new, old, touched",
    [("wp = 4", "wp = 8", "by_kind"), ("real :: mass", "integer :: mass", "by_member"),
     ("v / 2", "v / 4", "by_helper")],
)
def test_a_change_is_followed_through_fortran_modules(root, new, old, touched):
    need("gfortran")
    commit(root, {name: text.replace(new, old) for name, text in MODULES.items()})
    commit(root, MODULES)
    hotloop("cc", "gfortran", "-O3", "-shared", "-fPIC", *MODULES, "-o", "../app", cwd=root)
    assert {name.split(":")[-1] for name in kept(root, git(root, "diff", "HEAD~"))} == {touched}


@pytest.mark.parametrize("namesake", ["k.c", "other/k.c"])
def test_a_diff_relative_to_a_directory(root, namesake):
    commit(root, {"lib/k.c": SOURCE.replace("work(2)", "work(0)"),
                  namesake: SOURCE.replace("first", "third").replace("second", "fourth")
                  .replace("work(2)", "work(7)")})
    commit(root, {"lib/k.c": SOURCE})
    hotloop("cc", "gcc", "-O3", "-shared", "-fPIC", "lib/k.c", namesake, "-o", "../app", cwd=root)
    for options in ((), ("-U0",), ("--no-prefix",)):
        patch = git(root / "lib", "diff", "--relative", *options, "HEAD~")
        assert kept(root, patch) == {"first"}


def test_a_loop_that_must_vectorize_is_kept(root):
    history(root, "", SOURCE.replace("work(5);", "work(5); // hotloop: must-vectorize"))
    assert kept(root, "") == {"second"}
    for name in ("text", "sarif", "github", "gitlab", "rdjson", "markdown", "gnu"):
        out = hotloop("report", "../app", "--changed", "-", "--format", name, cwd=root).stdout
        assert "second" in out and "first" not in out


def test_diff_follows_a_patch_and_says_what_it_left_out(root):
    text = """void work(int);
static int shape(int x)
{
    return x + 1;
}
void apply(int *x, int n)
{
    for (int i = 0; i < n; i++)
        x[i] = shape(x[i]);
}
"""
    commit(root, {NAME: text})
    build(root)
    (root.parent / "app").rename(root.parent / "old")
    commit(root, {NAME: text.replace("return", "work(x);\n    return")})
    build(root)
    gate = ("diff", "../old", "../app", "--fail-on", "regression", "--changed", "-")
    hotloop(*gate, cwd=root, stdin=git(root, "show"), status=1)
    commit(root, {"README": "words\n"})
    assert "1 regression left out." in hotloop(*gate, cwd=root, stdin=git(root, "show")).stdout
    commit(root, {"Makefile": "CFLAGS = -O1\n"})
    hotloop(*gate, cwd=root, stdin=git(root, "show"), status=1)


UNIT = {
    "fast.h": "static inline int shape(int x) { return x + 1; }\n",
    "slow.h": "int shape(int);\n",
    "first/pick.h": '#include "../fast.h"\n',
    "second/pick.h": '#include "../slow.h"\n',
    "lib.h": """#include <pick.h>
long bend(long);
static inline int bend(int x)
{
    return x + 2;
}
static inline int spare(int x)
{
    return x + 3;
}
""",
    "k.cpp": """#include "lib.h"
void apply(int *x, int n)
{
    for (int i = 0; i < n; i++)
        x[i] = bend(shape(x[i]));
}
int beside(int x)
{
    return x + 4;
}
""",
    "other.cpp": "int other;\n",
}


def gate(root, files, *flags, status):
    """Of a commit with `files`, where None deletes one. `flags` are for the new build."""
    need("g++")
    command = ("cc", "g++", "-O3", "-Ifirst", "-Isecond", "-shared", "-fPIC", "k.cpp", "other.cpp")
    commit(root, UNIT)
    hotloop(*command, "-o", "../old", cwd=root)
    for name in files:
        (root / name).unlink()
    commit(root, {name: text for name, text in files.items() if text})
    hotloop(*command, *flags, "-o", "../new.so", cwd=root)
    return hotloop("diff", "../old", "../new.so", "--fail-on", "regression", "--changed", "-",
                   cwd=root, stdin=git(root, "show"), status=status).stdout


@pytest.mark.parametrize("name, old, new", [
    ("lib.h", "<pick.h>", '"slow.h"'),
    ("k.cpp", '#include "lib.h"', '#include "slow.h"\nlong bend(long);'),
    ("lib.h", "static inline int bend(int x)\n{\n    return x + 2;\n}\n", ""),
    ("lib.h", "int bend(int x)", "int bent(int x)"),
    ("first/pick.h", UNIT["first/pick.h"], ""),
])
def test_the_gate_keeps_what_other_declarations_cause(root, name, old, new):
    assert "left out" not in gate(root, {name: UNIT[name].replace(old, new)}, status=1)


@pytest.mark.parametrize("name, old, new", [
    ("k.cpp", "x + 4", "x + 5"), ("other.cpp", "int", "long"), ("lib.h", ">\n", ">\nint more();\n"),
])
def test_the_gate_leaves_out_what_the_patch_cannot_cause(root, name, old, new):
    files = {name: UNIT[name].replace(old, new)}
    assert "1 regression left out" in gate(root, files, "-fno-tree-vectorize", status=0)
