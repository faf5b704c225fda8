"""`diff --fail-on` passes only over what it has seen."""

import json
import shutil

import pytest
from support import HOTLOOP, TEXT_REMARKS, hotloop, line_of, need, run
from test_diff import CALL, EXTRA, SCALE, SHIFT, SMOOTH, build, diff, edited, found
from test_review import FORMATS, sarif

GATE = ("--fail-on", "regression")
SOURCES = {
    "main.c": "void add(int *, int);\nint a[99];\nint main(int n, char **v)\n{\n"
              "    for (int i = 1; i < n; i++)\n        a[i] += a[i - 1] * v[i][0];\n"
              "    add(a, n);\n}\n",
    "add.c": "void add(int *x, int n)\n{\n    for (int i = 0; i < n; i++)\n        x[i] += 3;\n}\n",
    "triple.h": "static inline void triple(int *x, int n)\n{\n"
                "    for (int i = 0; i < n; i++)\n        x[i] *= 3;\n}\n",
    "use.c": '#include "triple.h"\nvoid use(int *x, int n)\n{\n    triple(x, n);\n}\n',
}
UNITS = ("main", "add", "use")


@pytest.fixture
def root(tmp_path):
    for name, text in SOURCES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def link(root, name, compiler="gcc", units=UNITS, **plain):
    """Builds with the launcher, but for the units in `plain`, which gives their flags."""
    need(compiler)
    for unit in units:
        start = (compiler, *plain[unit]) if unit in plain else (HOTLOOP, "cc", compiler)
        run(*start, "-O3", "-c", f"{unit}.c", cwd=root)
    run(compiler, *(f"{unit}.o" for unit in units), "-o", name, cwd=root)


def logs(root, name, compiler="gcc", units=UNITS):
    need(compiler)
    (root / name).mkdir()
    for unit in units:
        done = run(compiler, "-O3", *TEXT_REMARKS[compiler], "-c", f"{unit}.c", cwd=root)
        (root / name / f"{unit}.log").write_text(done.stderr)


def unseen(root, old, new, *options):
    changes = diff(old, new, *GATE, *options, cwd=root, status=1)["changes"]
    assert {change["kind"] for change in changes} == {"no-longer-seen"}
    assert all(str(new) in change["reason"] for change in changes)
    return [change["file"] for change in changes]


@pytest.mark.parametrize("compiler", TEXT_REMARKS)
@pytest.mark.parametrize("unit, file", [("add", "add.c"), ("use", "triple.h")])
def test_a_unit_without_launcher_and_debug_info(root, compiler, unit, file):
    link(root, "old", compiler)
    link(root, "new", compiler, **{unit: []})
    for name in ("old", "new"):
        hotloop("report", name, "--format", "json", "-o", f"{name}.json", cwd=root)
    for old in ("old", "old.json"):
        for new in ("new", "new.json"):
            assert unseen(root, old, new) == [file]
    assert unseen(root, "old", "new", "--changed", "-") == [file]
    assert not any(change["regression"] for change in diff("new", "old", cwd=root)["changes"])


def test_debug_info_alone_shows_a_unit(root):
    link(root, "old")
    link(root, "same", add=["-g"])
    link(root, "scalar", add=["-g", "-fno-tree-vectorize"])
    assert not diff("old", "same", *GATE, cwd=root)["changes"]
    assert found(diff("old", "scalar", *GATE, cwd=root, status=1)) == [
        ("stopped-vectorizing", "add")
    ]


def test_debug_info_alone_shows_a_call_that_is_no_longer_inlined(root):
    text = "static int step(int x) { return x * 5; }\n" + SOURCES["add.c"].replace("3", "step(i)")
    (root / "add.c").write_text(text)
    link(root, "old")
    link(root, "new", add=["-g", "-fno-inline"])
    assert ("no-longer-inlined", "add") in found(diff("old", "new", cwd=root))


def test_a_stripped_program_hides_no_regression(root):
    link(root, "old")
    link(root, "new", add=["-g", "-fno-tree-vectorize"])
    for option in ("--strip-debug", "--strip-all"):
        run("strip", option, "new", cwd=root)
        assert hotloop("diff", "old", "new", *GATE, cwd=root, status=None).returncode in (1, 2)


@pytest.mark.parametrize("fate", ["missing", "stripped"])
def test_a_library_of_a_directory(root, fate):
    (root / "old").mkdir()
    for unit in ("add", "use"):
        hotloop("cc", "gcc", "-O3", "-shared", "-fPIC", f"{unit}.c", "-o", f"old/lib{unit}.so",
                cwd=root)
    shutil.copytree(root / "old", root / "new")
    (root / "new/libadd.so").unlink()
    if fate == "stripped":
        run("gcc", "-O3", "-s", "-shared", "-fPIC", "add.c", "-o", "new/libadd.so", cwd=root)
    assert unseen(root, "old", "new") == ["add.c"]


@pytest.mark.parametrize("compiler", TEXT_REMARKS)
def test_a_missing_log(root, compiler):
    logs(root, "old", compiler)
    logs(root, "new", compiler, ("main", "use"))
    assert unseen(root, "old", "new") == ["add.c"]
    assert unseen(root, "old", "new", "--source-root", "old") == ["add.c"]
    for name in ("text", *FORMATS):
        out = hotloop("diff", "old", "new", "--format", name, cwd=root).stdout
        assert "can no longer be seen" in out and "has nothing on" in out
    (root / "add.c").write_text(SOURCES["add.c"].replace("n; i++)", "n; i++) // hotloop: ignore"))
    assert diff("old", "new", *GATE, cwd=root)["changes"][0]["accepted"]
    assert not sarif(hotloop("diff", "old", "new", "--format", "sarif", cwd=root).stdout)["results"]
    (root / "add.c").unlink()
    assert not diff("old", "new", *GATE, cwd=root)["changes"]


def test_a_log_that_falls_silent_on_one_function(tmp_path):
    old = build(tmp_path, "old", form="log")
    off = ("void scale", '__attribute__((optimize("no-tree-vectorize")))\nvoid scale')
    new = build(tmp_path, "new", edited(off), form="log")
    assert unseen(tmp_path, old, new) == ["src/kernels.c"]


def test_code_that_is_no_longer_built_passes(root):
    link(root, "old")
    hotloop("report", "old", "--format", "json", "-o", "old.json", cwd=root)
    link(root, "unlinked", units=("main", "add"))
    (root / "use.c").write_text("int use;\n")
    link(root, "unused")
    for old in ("old", "old.json"):
        for new in ("unlinked", "unused"):
            assert not diff(old, new, *GATE, cwd=root)["changes"]


TWIN = EXTRA.replace("int *", "float *")


@pytest.mark.parametrize("compiler", TEXT_REMARKS)
@pytest.mark.parametrize(
    "edits",
    [[("void scale", TWIN + "void scale")], [("void smooth", TWIN + "void smooth")],
     [SHIFT, (SMOOTH, "void smooth(float *x, size_t n) {}\n")]],
)
def test_logs_without_the_old_source_hide_no_stopped_loop(tmp_path, compiler, edits):
    old = build(tmp_path, "old", compiler=compiler, form="log")
    new = build(tmp_path, "new", edited(*edits, CALL), compiler=compiler, form="log")
    change = diff(old, new, *GATE, cwd=tmp_path, status=1)["changes"][0]
    assert change["kind"] in ("stopped-vectorizing", "may-have-stopped")
    assert change["line"] == line_of(tmp_path / "src/kernels.c", "2 * in[i]") - 1


@pytest.mark.parametrize("elsewhere", [False, True])
@pytest.mark.parametrize(
    "compiler, flag",
    [("gcc", "-fopt-info-vec-missed"), ("clang-19", "-Rpass-missed=loop-vectorize")],
)
def test_logs_of_misses_hide_no_stopped_loop(tmp_path, compiler, flag, elsewhere):
    need(compiler)

    def log(name, text):
        root = tmp_path / (name if elsewhere else "one")
        (root / ".git").mkdir(parents=True, exist_ok=True)
        (root / "k.c").write_text(text)
        (root / f"{name}.log").write_text(run(compiler, "-O3", flag, "-c", "k.c", cwd=root).stderr)
        return root / f"{name}.log"

    old = log("old", edited())
    new = log("new", edited(CALL))
    assert found(diff(old, new, *GATE, cwd=new.parent, status=1)) == [("may-have-stopped", "scale")]
    if elsewhere:
        more = SCALE.replace(*CALL).replace("scale", "more")
        new = log("more", edited() + more.replace("2 * in[i] + 1", "0"))
        assert found(diff(old, new, *GATE, cwd=new.parent)) == [("new-missed-loop", "more")]


@pytest.mark.parametrize("form", ["binary", "log"])
def test_a_renamed_function_hides_no_stopped_loop(tmp_path, form):
    old = build(tmp_path, "old", form=form)
    text = edited(CALL, ("void scale", "#define scale rescale\nvoid scale"))
    new = build(tmp_path, "new", text, form=form, flags=["-shared", "-fPIC"])
    assert diff(old, new, *GATE, cwd=tmp_path, status=1)["changes"][0]["cause"] == "call"


@pytest.mark.parametrize("edits", [[CALL], [SHIFT, CALL]])
def test_a_log_that_was_appended_to_hides_no_stopped_loop(tmp_path, edits):
    flags = ["-fopt-info-vec-optimized-missed=app.log"]
    build(tmp_path, "old", form="log", flags=flags)
    shutil.copy(tmp_path / "app.log", tmp_path / "old.log")
    build(tmp_path, "new", edited(*edits), form="log", flags=flags)
    assert ("may-have-stopped", "scale") in found(
        diff("old.log", "app.log", *GATE, cwd=tmp_path, status=1)
    )


TIMED = """#include <math.h>
#include <time.h>
unsigned char bytes[2048];
float wave[512];
long total;
__attribute__((noipa)) void brighten(unsigned char *p, int n)
{
    for (int i = 0; i < n; i++) {
        p[i] += 1;
#ifdef EXIT
        if (p[i] == total - 1) break;
#endif
    }
}
__attribute__((noipa)) void damp(float *x, int n)
{
    for (int i = 0; i < n; i++) {
        x[i] = x[i] * 0.5f + 1;
#ifdef CALL
        x[i] = tanhf(x[i]);
#endif
    }
}
__attribute__((noipa)) void once(double *x, int n)
{
    for (int i = 0; i < n; i++) {
        x[i] += 1;
#ifdef COLD
        if (x[i] < 0) break;
#endif
    }
}
int main(int count, char **words)
{
    unsigned long hash = 1;
    if (count > 1)
        once((double *)words, count);
    for (unsigned round = 1; round % 256 || clock() < CLOCKS_PER_SEC / 3; round++) {
        for (int i = 0; i < 9000; i++)
            hash = (hash ^ hash >> 5) * 33;
        brighten(bytes, sizeof bytes);
        damp(wave, 512);
#ifdef MORE
        for (int i = 1; i < 512; i++)
            wave[i] = wave[i - 1] / 3 + 1;
#endif
    }
    return !hash;
}
"""


def test_the_old_profile_hides_no_loop_that_became_hot(tmp_path):
    need("gcc")
    (tmp_path / "k.c").write_text(TIMED)
    for name in ("old", "EXIT", "CALL", "COLD", "MORE"):
        hotloop("cc", "gcc", "-O3", f"-D{name}", "k.c", "-lm", "-o", name, cwd=tmp_path)
    hotloop("record", "--", "./old", cwd=tmp_path)
    hot = ("--profile", "hotloop.data", "--min-percent", "3")
    for name, function in (("EXIT", "brighten"), ("CALL", "damp")):
        document = diff("old", name, *hot, *GATE, cwd=tmp_path, status=1)
        assert found(document) == [("stopped-vectorizing", function)]
    assert ("new-missed-loop", "main") in found(diff("old", "MORE", *hot, cwd=tmp_path))
    cold = ("diff", "old", "COLD", "--profile", "hotloop.data", "--min-percent", "10", *GATE)
    assert "\n1 regression left out.\n" in hotloop(*cold, cwd=tmp_path).stdout
    assert json.loads(hotloop(*cold, "--format", "json", cwd=tmp_path).stdout)["left_out"] == {
        "cold": 1, "untouched": 0, "regressions": 1
    }
