"""`hotloop diff` on real builds, before and after edits."""

import json
import re
import shutil

import pytest
from support import FIXTURES, HOTLOOP, TEXT_REMARKS, codes, hotloop, line_of, need, run

KERNELS = (FIXTURES / "diff/kernels.c").read_text()
SCALE = KERNELS[KERNELS.index("void scale"):KERNELS.index("void smooth")]
SMOOTH = KERNELS[KERNELS.index("void smooth"):KERNELS.index("void both")]
FIRST = "    for (size_t i = 0; i < n; i++) {\n        a[i] = c[i] + 3;\n    }\n"
EXTRA = (
    "void extra(int *restrict p, int *restrict q, size_t n)\n{\n"
    "    for (size_t i = 0; i < n; i++) {\n        p[i] -= q[i];\n    }\n}\n\n"
)
CHATTY = (
    "void chatty(const float *p, size_t n)\n{\n"
    "    while (n--) {\n        note(*p++);\n    }\n}\n\n"
)
CALL = ("2 * in[i] + 1;", "2 * in[i] + 1;\n        note(out[i]);")
SHIFT = ("#include <stddef.h>", "#include <stddef.h>\n\n\n/* more */\nint counter;")


def edited(*edits):
    text = KERNELS
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def build(root, output, text=KERNELS, moved="", compiler="gcc", form="binary", flags=()):
    """Writes the sources under `root` and builds them. Returns the side that `form` names."""
    need(compiler)
    (root / "src").mkdir(parents=True, exist_ok=True)
    (root / output).mkdir()
    shutil.copy(FIXTURES / "diff/main.c", root / "src")
    (root / "src/kernels.c").write_text(text)
    sources = ["src/main.c", "src/kernels.c"]
    if moved:
        (root / "src/moved.c").write_text("#include <stddef.h>\nvoid note(float);\n" + moved)
        sources.append("src/moved.c")
    command = [compiler, "-O3", "-g", *flags]
    if form == "records":
        for source in sources:
            run(*command, "-fsave-optimization-record", "-c", source, "-o",
                f"{output}/{source[4:]}.o", cwd=root)
        return root / output
    command += [*sources, "-o", f"{output}/app"]
    if form in ("log", "successes"):
        asked = TEXT_REMARKS[compiler] if form == "log" else ["-fopt-info-vec"]
        (root / output / "build.log").write_text(run(*command, *asked, cwd=root).stderr)
        return root / output / "build.log"
    run(HOTLOOP, "cc", *command, cwd=root)
    if form == "saved":
        hotloop("report", f"{output}/app", "--format", "json", "-o", f"{output}.json", cwd=root)
        return root / f"{output}.json"
    return root / output / "app"


def diff(*arguments, **options):
    return json.loads(hotloop("diff", "--format", "json", *arguments, **options).stdout)


def found(document):
    return [(change["kind"], change["function"]) for change in document["changes"]]


STOPPED = [("stopped-vectorizing", "scale")]
EDITS = {
    "nothing": ([], "", []),
    "lines move": ([SHIFT], "", []),
    "a loop is added above": ([("void scale", EXTRA + "void scale")], "", []),
    "a body is edited": ([SHIFT, ("2 * in[i] + 1", "in[i] * in[i]\n - 4")], "", []),
    "functions swap": ([(SCALE + SMOOTH, SMOOTH + SCALE)], "", []),
    "a function moves": ([(SMOOTH, "")], SMOOTH, []),
    "a loop is deleted": ([(FIRST, "")], "", []),
    "a call is added": ([CALL], "", STOPPED),
    "a call is added, and lines move": (
        [SHIFT, ("void both", EXTRA + "void both"), CALL], "", STOPPED),
    "a scalar loop is added": (
        [("void scale", CHATTY + "void scale")], "", [("new-missed-loop", "chatty")]),
    "a recurrence goes": (
        [SHIFT, ("x[i - 1] * 0.5f", "0.5f")], "", [("started-vectorizing", "smooth")]),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(
    "compiler, form, elsewhere",
    [
        ("gcc", "binary", False), ("gcc", "binary", True), ("gcc", "saved", False),
        ("gcc", "log", False), ("gcc", "log", True), ("gcc", "records", False),
        ("clang-19", "binary", False), ("clang-19", "log", False),
    ],
)
def test_a_loop_keeps_its_identity(tmp_path, compiler, form, elsewhere, edit):
    edits, moved, expected = EDITS[edit]
    root = tmp_path / "checkout"
    old = build(tmp_path / "base" if elsewhere else root, "old", compiler=compiler, form=form)
    new = build(root, "new", edited(*edits), moved, compiler, form.replace("saved", "binary"))
    for checkout in tmp_path.iterdir():
        (checkout / ".git").mkdir()
    status = int(expected == STOPPED)
    document = diff(old, new, "--fail-on", "regression", "--strict", cwd=root, status=status)
    assert found(document) == expected
    assert not document["problems"]
    assert {change["file"] for change in document["changes"]} <= {"src/kernels.c"}


@pytest.mark.parametrize("form", ["binary", "saved", "records"])
def test_a_loop_is_followed_into_another_file(tmp_path, form):
    old = build(tmp_path, "old", form=form)
    new = build(tmp_path, "new", edited((SCALE, "")), SCALE.replace(*CALL), form=form)
    document = diff(old, new, cwd=tmp_path)
    assert found(document) == STOPPED
    assert document["changes"][0]["file"] == "src/moved.c"


@pytest.mark.parametrize("form", ["binary", "saved"])
def test_the_right_one_of_two_like_loops_is_blamed(tmp_path, form):
    old = build(tmp_path, "old", form=form)
    third = FIRST.replace("+ 3", "* b[i]")
    new = build(tmp_path, "new", edited((FIRST, third + FIRST), ("^ a[n - 1];", "; note(1);")),
                form=form)
    [change] = diff(old, new, cwd=tmp_path)["changes"]
    assert change["kind"] == "stopped-vectorizing"
    assert change["line"] == line_of(tmp_path / "src/kernels.c", "note(1)") - 1


def test_the_gate_over_a_git_history(tmp_path):
    need("git")

    def commit(name, text):
        side = build(tmp_path, name, text)
        run("git", "add", "src", cwd=tmp_path)
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit",
            "-qm", name, cwd=tmp_path)
        return side

    run("git", "init", "-q", cwd=tmp_path)
    base = commit("base", KERNELS)
    hotloop("record", "--", base, cwd=tmp_path)
    gate = ("--profile", "hotloop.data", "--fail-on", "regression", "--min-percent", "2")
    unrelated = commit("unrelated", edited(SHIFT, ("c[i] + 3", "c[i] + 4")))
    assert "No changes." in hotloop("diff", base, unrelated, *gate, cwd=tmp_path).stdout

    cold = commit("cold", edited(SHIFT, ("c[i] + 3;", "c[i] + 4; note(0);")))
    assert diff(base, cold, *gate, cwd=tmp_path)["left_out"]["cold"] == 1
    assert found(diff(base, cold, "--fail-on", "regression", cwd=tmp_path, status=1))

    hot = commit("hot", edited(SHIFT, CALL))
    shutil.move(base, tmp_path / "moved")
    document = diff("moved", hot, *gate, cwd=tmp_path, status=1)
    [change] = document["changes"]
    assert (change["kind"], change["cause"]) == ("stopped-vectorizing", "call")
    assert change["line"] == line_of(tmp_path / "src/kernels.c", "2 * in[i]") - 1
    assert change["share"] > 0.02 and document["profiled"] == "old"
    text = hotloop("diff", "moved", hot, *gate, cwd=tmp_path, status=1).stdout
    assert re.search(r"1 regression\.\n\n1\. +[\d.]+% +src/kernels.c:\d+ +scale +stopped", text)
    assert "note(out[i]);" in text and "was  vector" in text

    for revisions, status in (("HEAD~1..HEAD", 1), ("HEAD~3..HEAD~2", 0)):
        patch = run("git", "diff", revisions, cwd=tmp_path).stdout
        document = diff("moved", hot, *gate, "--changed", "-", stdin=patch, cwd=tmp_path,
                        status=status)
        assert (len(document["changes"]), document["left_out"]["untouched"]) == (status, 1 - status)


@pytest.mark.parametrize("compiler", TEXT_REMARKS)
@pytest.mark.parametrize("profiled", ["old", "new"])
def test_a_hot_call_that_is_no_longer_inlined(tmp_path, compiler, profiled):
    build(tmp_path, "old", compiler=compiler)
    text = edited(SHIFT, ("static float", "__attribute__((noinline)) static float"))
    build(tmp_path, "new", text, compiler=compiler)
    hotloop("record", "--", f"{profiled}/app", cwd=tmp_path)
    sides = ("old/app", "new/app", "--fail-on", "regression")
    change = diff(*sides, "--profile", "hotloop.data", cwd=tmp_path, status=1)["changes"][0]
    assert (change["kind"], change["callee"]) == ("no-longer-inlined", "blend")
    assert change["line"] == line_of(tmp_path / "src/kernels.c", "= blend(")
    assert change["share"] > 0.05
    assert ("no-longer-inlined", "fold") in found(diff(*sides, cwd=tmp_path))
    hotloop("report", "old/app", "--format", "json", "-o", "old.json", cwd=tmp_path)
    assert ("no-longer-inlined", "fold") in found(diff("old.json", "new/app", cwd=tmp_path))


@pytest.mark.parametrize("compiler, form", [("gcc", "binary"), ("gcc", "log"), ("clang-19", "log")])
def test_narrower_vectors(tmp_path, compiler, form):
    wide = build(tmp_path, "wide", compiler=compiler, form=form, flags=["-march=x86-64-v3"])
    plain = build(tmp_path, "plain", compiler=compiler, form=form)
    document = diff(wide, plain, "--fail-on", "regression", cwd=tmp_path, status=1)
    assert found(document) == [("narrower-vectors", name) for name in ("scale", "both", "both")]
    assert not diff(plain, wide, cwd=tmp_path)["changes"]


@pytest.mark.parametrize("form", ["binary", "saved"])
def test_a_changed_cause_fails_only_the_widest_gate(tmp_path, form):
    old = build(tmp_path, "old", form=form)
    new = build(tmp_path, "new", edited(("x[i] = x[i - 1] * 0.5f + x[i];", "note(x[i]);")))
    [change] = diff(old, new, "--fail-on", "missed", cwd=tmp_path)["changes"]
    assert change["message"] == "cause changed: call, was recurrence"
    hotloop("diff", old, new, "--fail-on", "change", cwd=tmp_path, status=1)


@pytest.mark.parametrize("form", ["binary", "log"])
def test_gcc_beside_clang(tmp_path, form):
    only_gcc = ("a[i] = c[i] + 3;", "a[i] = c[i] + 3;\n#ifdef __clang__\nnote(0);\n#endif")
    text = edited(only_gcc)
    sides = [build(tmp_path, name, text, compiler=name, form=form) for name in TEXT_REMARKS]
    assert found(diff(*sides, cwd=tmp_path)) == [("stopped-vectorizing", "both")]
    assert found(diff(*reversed(sides), cwd=tmp_path)) == [("started-vectorizing", "both")]


def test_forms_of_one_build_do_not_differ(tmp_path):
    sides = [build(tmp_path, form, form=form) for form in ("binary", "saved", "log", "records")]
    hotloop("record", "--", sides[0], cwd=tmp_path)
    hotloop("report", "--format", "json", "-o", "sampled.json", cwd=tmp_path)
    sides += ["sampled.json", "hotloop.data"]
    for old in sides:
        for new in sides:
            assert not found(diff(old, new, cwd=tmp_path)), (old, new)


@pytest.mark.parametrize("edits", [[CALL], [SHIFT, CALL]])
def test_a_log_of_successes_tells_by_its_silence(tmp_path, edits):
    old = build(tmp_path, "old", form="successes")
    new = build(tmp_path, "new", edited(*edits), form="successes")
    assert found(diff(old, new, cwd=tmp_path)) == STOPPED


def test_flags_that_turn_the_vectorizer_off(tmp_path):
    old, new = build(tmp_path, "old"), build(tmp_path, "new", flags=["-O1"])
    stopped = [c for c in diff(old, new, cwd=tmp_path)["changes"] if c["regression"]]
    assert [change["cause"] for change in stopped] == ["not-enabled"] * 3


LOOP = "    for (size_t i = 0; i < n; i++) {\n        out[i]"


@pytest.mark.parametrize("form", ["binary", "saved"])
@pytest.mark.parametrize(
    "written, accepted",
    [
        ("    // hotloop: ignore\n" + LOOP, True),
        ("    /* hotloop: ignore, since\n       it logs */\n#pragma GCC unroll 2\n" + LOOP, True),
        (LOOP.replace("{", "{ // HOTLOOP:ignore"), True),
        (LOOP.replace("{", "{\n        // hotloop: ignore"), True),
        ("    note(0); // hotloop: ignore\n" + LOOP, False),
        (LOOP.replace("{", '{ note(*"hotloop: ignore");'), False),
    ],
)
def test_ignore_accepts_a_change(tmp_path, written, accepted, form):
    old = build(tmp_path, "old")
    new = build(tmp_path, "new", edited((LOOP, written), CALL), form=form)
    if form == "saved":
        shutil.rmtree(tmp_path / "src")
    document = diff(old, new, "--fail-on", "regression", cwd=tmp_path, status=int(not accepted))
    assert [(c["accepted"], c["regression"]) for c in document["changes"]] == [
        (accepted, not accepted)
    ]


@pytest.mark.parametrize("form", ["binary", "log", "successes", "saved"])
def test_must_vectorize_fails_without_any_change(tmp_path, form):
    mark = "    // hotloop: must-vectorize\n"
    recurrence = "    for (size_t i = 1;"
    side = build(tmp_path, "app", edited((LOOP, mark + LOOP), (recurrence, mark + recurrence)),
                 form=form)
    document = diff(side, side, "--fail-on", "regression", cwd=tmp_path, status=1)
    assert found(document) == [("must-vectorize", "smooth")]


def test_fortran_marks_and_moves(tmp_path):
    need("gfortran")
    text = (
        "subroutine axpy(y, x, n)\n  real :: y(n), x(n)\n  do i = 1, n\n"
        "    y(i) = y(i) + 2 * x(i)\n  end do\nend subroutine\n"
    )
    broken = "\n\n" + text.replace("= y(i)", "= y(i - 1)")
    accepted = broken.replace("  do i", "  ! hotloop: ignore\n  do i")
    for name, source, status in (("old", text, 0), ("new", broken, 1), ("ok", accepted, 0)):
        (tmp_path / "k.f90").write_text(source)
        run(HOTLOOP, "cc", "gfortran", "-O3", "-shared", "-fPIC", "k.f90", "-o", name, cwd=tmp_path)
        document = diff("old", name, "--fail-on", "regression", cwd=tmp_path, status=status)
        assert found(document) == [("stopped-vectorizing", "axpy")] * (name != "old")


def test_one_instantiation_of_a_template_stops(tmp_path):
    need("g++")
    text = (
        "void note();\n"
        "template <class T> void twice(T *__restrict y, const T *x, long n)\n{\n"
        "    for (long i = 0; i < n; i++) {\n        y[i] = 2 * x[i];\n    }\n}\n"
        "template void twice(float *, const float *, long);\n"
        "template void twice(double *, const double *, long);\n"
    )
    for name, source in ("old", text), ("new", text.replace("];", "]; if (sizeof(T) > 4) note();")):
        (tmp_path / "k.cpp").write_text(source)
        run(HOTLOOP, "cc", "g++", "-O3", "-shared", "-fPIC", "k.cpp", "-o", name, cwd=tmp_path)
    assert found(diff("old", "new", cwd=tmp_path)) == [("stopped-vectorizing", "twice<double>")]


def test_an_id_outlasts_edits(tmp_path):
    def ids(root, **options):
        side = build(root, "out", form="saved", **options)
        return {loop["id"] for loop in json.loads(side.read_text())["loops"]}

    first = ids(tmp_path / "a")
    assert len(first) == 6
    assert ids(tmp_path / "b", text=edited(SHIFT, CALL, (SMOOTH, "")), moved=SMOOTH) == first
    assert ids(tmp_path / "c", compiler="clang-19") == first


def test_a_report_saved_by_the_first_release_is_a_side(tmp_path):
    saved = FIXTURES / "saved/schema-1.json"
    document = diff(saved, saved, cwd=tmp_path)
    assert document["compared"] and not document["changes"]


def test_what_cannot_be_judged_never_passes(tmp_path):
    good = build(tmp_path, "good")
    run("gcc", "-O3", "-g", "src/main.c", "src/kernels.c", "-o", "bare", cwd=tmp_path)
    hotloop("report", "bare", "--format", "json", "-o", "bare.json", cwd=tmp_path)
    (tmp_path / "empty.log").write_text("")
    (tmp_path / "empty").mkdir()
    hotloop("report", good, "--changed", "empty.log", "--format", "json", "-o", "part.json",
            cwd=tmp_path)
    for bad in ("part.json", "bare", "bare.json", "empty.log", "empty", "absent"):
        for sides in ((good, bad), (bad, good)):
            done = hotloop("diff", *sides, "--fail-on", "regression", cwd=tmp_path, status=2)
            assert bad in done.stderr and not done.stdout
    hotloop("record", "--", "sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done",
            cwd=tmp_path)
    for arguments, words in (
        (("--min-percent", "1"), "add --profile"),
        (("--profile", "hotloop.data"), "no samples in the sources of either build"),
        (("--profile", good), "is no profile"),
        (("--fail-on", "all"), "choose from regression"),
        ((good,), "two inputs"),
    ):
        assert words in hotloop("diff", good, good, *arguments, cwd=tmp_path, status=2).stderr


def test_a_cut_side_is_a_problem(tmp_path):
    side = build(tmp_path, "old", form="records")
    record = next(side.glob("kernels*.json.gz"))
    shutil.copytree(side, tmp_path / "cut")
    (tmp_path / "cut" / record.name).write_bytes(record.read_bytes()[:-200])
    assert "truncated-input" in codes(diff("cut", side, "--strict", cwd=tmp_path, status=1))
