"""`hotloop try` on real builds."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from support import HOTLOOP, hotloop, need, run, x86_64_only

pytestmark = x86_64_only
COMPILERS = ["gcc", "clang-19"]

SUM = """float total(const float *x, long n)
{
\tfloat sum = 0;
\tfor (long i = 0; i < n; i++)
\t\tsum += x[i] * x[i];
\treturn sum;
}
"""
MAIN = """#include <stdio.h>
float total(const float *x, long n);
int main(int argc, char **argv)
{
    static float x[4000];
    for (int i = 0; i < 4000; i++)
        x[i] = VALUE;
    double all = 0;
    for (int round = 0; round < 20000; round++)
        all += total(x, 3999 + argc);
    printf(FORMAT, all);
}
"""


def build(root, compiler, files, *flags, link=("-shared",)):
    need(compiler)
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(text.encode())
    sources = [name for name in files if not name.endswith(".h")]
    pic = ["-fPIC"] if link else []
    for name in sources:
        command = (compiler, "-O3", *pic, *flags, "-MD", "-c", name, "-o", f"{name}.o")
        run(HOTLOOP, "cc", *command, cwd=root)
    objects = [f"{name}.o" for name in sources]
    run(HOTLOOP, "cc", compiler, *link, *flags, *objects, "-o", "app", cwd=root)


def tried(root, *arguments, **options):
    text = hotloop("try", "--format", "json", "app", *arguments, cwd=root, **options).stdout
    return [loop for loop in json.loads(text)["loops"] if "trials" in loop]


def fix_of(loop):
    assert loop["hints"][0]["proof"] and loop["hints"][0]["proof"]["recommended"], loop
    return loop["hints"][0]


def snapshot(root):
    files = (path for path in root.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_loop_in_a_header(tmp_path, compiler, ending):
    root, scratch = tmp_path / "my tree", tmp_path / "scratch"
    root.mkdir()
    scratch.mkdir()
    header = ("#pragma once\n" + SUM.rstrip()).replace("\n", ending)
    build(root, compiler, {"inc/sum it.h": header, "src/a.c": '#include "../inc/sum it.h"\n'})
    before = snapshot(root)
    [loop] = tried(root, "--patch", tmp_path / "fix.diff", env={"TMPDIR": str(scratch)})
    assert snapshot(root) == before and not list(scratch.iterdir())
    fix = fix_of(loop)
    assert (fix["safety"], fix["proof"]["flags"]) == ("changes-rounding", ["-fopenmp-simd"])
    assert "changes rounding" in (tmp_path / "fix.diff").read_text().partition("--- ")[0]
    run("git", "apply", tmp_path / "fix.diff", cwd=root)
    pragma = f"\t#pragma omp simd reduction(+:sum){ending}\tfor ("
    assert (root / "inc/sum it.h").read_bytes().decode() == header.replace("\tfor (", pragma)


def test_an_edit_of_a_header_keeps_the_openmp_of_its_unit(tmp_path):
    threads = """    int threads = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
    threads = omp_get_num_threads();
    printf("%d threads, OpenMP %d\\n", threads, _OPENMP);
    double all"""
    main = MAIN.replace("VALUE", "1").replace("FORMAT", '"%g\\n"')
    main = main.replace("    double all", threads)
    files = {"sum.h": "__attribute__((noipa)) " + SUM}
    files["a.c"] = '#include <omp.h>\n#include "sum.h"\n' + main
    build(tmp_path, "gcc", files, "-fopenmp", link=())
    loop = tried(tmp_path, "--loop", "sum.h:4", "--run", "{}")[0]
    assert {trial["proof"]["output"] for trial in loop["trials"]} - {None} == {"same"}


def test_a_promise_is_tried_where_only_the_compiler_doubts(tmp_path):
    names = "abcdefghijkl"
    pointers = "".join(f"    double *restrict {n} = all[{i}];\n" for i, n in enumerate(names))
    text = f"""void add(double **all, int n)
{{
{pointers}    for (int at = 0; at < n; at++)
        a[at] = {" + ".join(f"{n}[at]" for n in names[1:])};
}}
"""
    build(tmp_path, "gcc", {"a.c": text})
    assert "ivdep" in fix_of(tried(tmp_path)[0])["text"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_pair_and_the_safest_choice(tmp_path, compiler):
    text = "#include <math.h>\n" + SUM.replace("x[i] * x[i]", "sqrtf(x[i])")
    text += "void roots(float *restrict y, float *x, long n)\n"
    text += "{\n    for (long i = 0; i < n; i++)\n        y[i] = sqrtf(x[i]);\n}\n"
    build(tmp_path, compiler, {"a.c": text})
    both, roots = tried(tmp_path)
    assert fix_of(both)["safety"] == "changes-rounding"
    assert compiler != "gcc" or "-fno-math-errno" in fix_of(both)["proof"]["flags"]
    assert (fix_of(roots)["safety"], fix_of(roots)["proof"]["patch"]) == ("safe", None)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_link_time_inlining(tmp_path, compiler):
    files = {
        "gain.c": "float gain(float v) { return 2 * v; }\n",
        "a.c": "float gain(float);\nfloat y[4096];\nint main(int argc, char **argv)\n{\n"
        "    for (int i = 0; i < 4096; i++)\n        y[i] = gain(y[i] + argc);\n"
        "    return y[argc];\n}\n",
    }
    linker = ["-fuse-ld=lld"] if compiler != "gcc" else []
    build(tmp_path, compiler, files, *linker, "-Wno-unused-command-line-argument", link=())
    [loop] = tried(tmp_path)
    assert fix_of(loop)["proof"]["flags"] == ["-flto"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_callee_is_inlined(tmp_path, compiler):
    text = "__attribute__((noinline)) static float gain(float v) { return 2 * v; }\n"
    text += "void f(float *y, long n)\n{\n    for (long i = 0; i < n; i++) y[i] = gain(y[i]);\n}\n"
    build(tmp_path, compiler, {"a.c": text})
    [loop] = tried(tmp_path)
    assert "\n+static float gain(float v)" in fix_of(loop)["proof"]["patch"]


def test_fortran(tmp_path):
    text = (
        "module m\ncontains\n  real function total(x, n)\n    real :: x(n), s\n    s = 0\n"
        "    do i = 1, n\n      s = s + x(i) * x(i)\n    end do\n    total = s\n  end\nend\n"
    )
    build(tmp_path, "gfortran", {"m.f90": text}, "-cpp")
    (tmp_path / "m.mod").unlink()
    [loop] = tried(tmp_path)
    assert "\n+    !$omp simd reduction(+:s)\n" in fix_of(loop)["proof"]["patch"]
    assert not (tmp_path / "m.mod").exists()


def test_a_dependence_is_never_forced(tmp_path):
    text = "void f(float *y, int *at, long n)\n{\n"
    text += "    for (long i = 1; i < n; i++)\n        y[i] += y[i - 1];\n"
    text += "    for (long i = 0; i < n; i++)\n        y[at[i]] += 1;\n}\n"
    build(tmp_path, "gcc", {"a.c": text})
    chain, histogram = tried(tmp_path)
    assert chain["trials"] == [] and "wrong" in chain["untried"]
    assert not any(trial["proof"]["patch"] for trial in histogram["trials"])
    assert "none is recommended" in hotloop("try", "app", cwd=tmp_path).stdout


def timed(tmp_path, value, form):
    main = MAIN.replace("VALUE", value).replace("FORMAT", form)
    build(tmp_path, "gcc", {"sum.c": SUM, "main.c": main}, link=())
    [loop] = tried(tmp_path, "--loop", "sum.c:4", "--run", "{} </dev/null", "--rounds", "2",
                   "--time-limit", "100")
    return loop


def test_run_compares_the_output(tmp_path):
    proof = timed(tmp_path, "i % 3", '"%.17g\\n"')["trials"][0]["proof"]
    assert proof["same_output"] is True
    assert proof["speedup_min"] <= proof["speedup"] <= proof["speedup_max"]


def test_rounding_is_told_from_a_wrong_result(tmp_path):
    proof = timed(tmp_path, "i * 0.1f", '"%.17e\\n"')["trials"][0]["proof"]
    assert (proof["same_output"], proof["output"]) == (False, "rounded")
    wild = timed(tmp_path, "i * 0.1f", '"%ld\\n", (long)all / 1024 % 9973); printf("%.0s"')
    assert not any(trial["proof"]["recommended"] for trial in wild["trials"])


def test_a_latin_1_file_behind_a_symbolic_link(tmp_path):
    text = b'#include "beside.h"\n' + SUM.encode().replace(b"= 0;\n", b"= 0; /* \xe9 */\n")
    for name in "real", "src":
        (tmp_path / name).mkdir()
    (tmp_path / "src/beside.h").touch()
    (tmp_path / "src/a.c").symlink_to("../real/b.txt")
    (tmp_path / "real/b.txt").write_bytes(text)
    hotloop("cc", "gcc", "-O3", "-shared", "src/a.c", "-o", "app", cwd=tmp_path)
    [loop] = tried(tmp_path, "--patch", "fix.diff")
    (tmp_path / "json.diff").write_text(fix_of(loop)["proof"]["patch"])
    edited = text.replace(b"\tfor", b"\t#pragma omp simd reduction(+:sum)\n\tfor")
    for patch in "fix.diff", "json.diff":
        run("git", "apply", patch, cwd=tmp_path)
        assert (tmp_path / "src/a.c").read_bytes() == edited
        (tmp_path / "real/b.txt").write_bytes(text)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name", ["a.c", "sum.h"])
def test_the_patch_compiles_with_the_users_warnings(tmp_path, compiler, name):
    files = {"a.c": '#include "sum.h"\n', name: SUM}
    strict = ["-Wall", "-Wextra", "-pedantic-errors", "-Wunused-macros", "-Werror"]
    for more, patched in ([], False), (["-fopenmp-simd"], True):
        build(tmp_path, compiler, files, *strict, *more)
        [loop] = tried(tmp_path, "--patch", "fix.diff")
        assert fix_of(loop)["proof"]["summary"].startswith("vectorizes; not timed")
        assert fix_of(loop)["proof"]["patch"] or not patched
        run("git", "apply", "--allow-empty", "fix.diff", cwd=tmp_path)
        run(compiler, "-O3", *strict, *more, "-c", "a.c", cwd=tmp_path)


def test_an_untimed_fix_does_not_displace_a_loop_swap(tmp_path):
    text = (
        "subroutine s(a, n, t)\n  real(8) :: a(n, n), t\n  do i = 1, n\n    do j = 1, n\n"
        "      a(i, j) = a(i, j) * 2\n    end do\n  end do\nend\n"
    )
    build(tmp_path, "gfortran", {"s.f90": text}, "-fno-loop-interchange", "-cpp")
    [loop] = tried(tmp_path, "--loop", "s.f90:4")
    assert any(trial["proof"]["vectorized"] for trial in loop["trials"]), loop
    chosen = [trial["id"] for trial in loop["trials"] if trial["proof"]["recommended"]]
    assert chosen == ["interchange"]


def test_compile_commands(tmp_path):
    (tmp_path / "a.c").write_text(SUM)
    command = "gcc -O3 -g -DNAME='\"a b\"' -fPIC -shared a.c -o app"
    run("sh", "-c", command, cwd=tmp_path)
    assert "compile_commands.json" in tried(tmp_path)[0]["untried"]
    entry = {"directory": str(tmp_path), "file": "a.c", "command": command}
    (tmp_path / "compile_commands.json").write_text(json.dumps([entry]))
    assert fix_of(tried(tmp_path)[0]) == fix_of(tried(tmp_path, "compile_commands.json")[0])


def test_no_recorded_word_meets_a_shell(tmp_path):
    build(tmp_path, "gcc", {"a.c": SUM}, "-DX=$(touch hit);touch hit")
    plan = hotloop("try", "--dry-run", "app", cwd=tmp_path).stdout
    assert "'-DX=$(touch hit);touch hit'" in plan and " -fassociative-math " in plan
    assert fix_of(tried(tmp_path)[0]) and not (tmp_path / "hit").exists()
    assert "Makefile" in hotloop("try", "--help").stdout


@pytest.fixture
def wrapped(tmp_path):
    """A build whose compiler is a script that a test may replace."""
    script = tmp_path / "bin/gcc"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec {shutil.which("gcc")} "$@"\n')
    script.chmod(0o755)
    build(tmp_path, str(script), {"a.c": SUM})
    return script


def test_clear_messages(tmp_path, wrapped):
    wrapped.write_text("#!/bin/sh\necho 'a.c:1: error: no licence' >&2; touch ran; exit 1\n")
    hotloop("try", "--dry-run", "app", cwd=tmp_path)
    assert not (tmp_path / "ran").exists()
    assert "did not compile: no licence" in tried(tmp_path)[0]["untried"]
    wrapped.write_text("#!/bin/sh\nexec sleep 100\n")
    assert "time limit" in tried(tmp_path, "--time-limit", "0.3")[0]["untried"]
    wrapped.unlink()
    assert "is not installed" in tried(tmp_path)[0]["untried"]
    (tmp_path / "a.c").write_text("\n" + SUM)
    assert "has changed" in tried(tmp_path)[0]["untried"]
    hotloop("try", "--loop", "a.c:99", "app", cwd=tmp_path, status=2)
    hotloop("try", "--run", "./app", "app", cwd=tmp_path, status=2)


def test_an_interruption_leaves_nothing(tmp_path, wrapped):
    wrapped.write_text("#!/bin/sh\ntouch started\nexec sleep 100\n")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen([HOTLOOP, "try", "app"], cwd=tmp_path, env=environment) as process:
        while not (tmp_path / "started").exists() and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
    assert process.returncode == -signal.SIGTERM and not list(scratch.iterdir())


@pytest.mark.parametrize("option", ["--jobs=0", "--rounds=1", "--time-limit=0", "--tolerance=-1"])
def test_a_bad_number_is_named_alone(tmp_path, option):
    refusal = hotloop("try", option, cwd=tmp_path, status=2).stderr
    assert option.split("=")[0] in refusal and refusal.count("--") == 1
