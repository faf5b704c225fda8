"""`hotloop tune`: the plan that it finds, what it leaves out, and that it changes no file.

No outcome rests on a close race: under a fix that should win, the programs do far less work.
"""

import json
import os
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support import HOTLOOP, hotloop, need, report, run, x86_64_only

pytestmark = x86_64_only

# -fno-math-errno is safe here, and -fassociative-math changes rounding.
ROOTS = """#include <math.h>
#ifdef __NO_MATH_ERRNO__
#define PASSES 1
#else
#define PASSES 4000
#endif
void roots(float *restrict out, const float *restrict in, int n)
{
    for (int pass = 0; pass < PASSES; pass++) {
        for (int i = 0; i < n; i++)
            out[i] = sqrtf(in[i]);
        __asm__ volatile("" ::: "memory");
    }
}
"""
TOTAL = """#ifdef __ASSOCIATIVE_MATH__
#define PASSES 1
#else
#define PASSES 6000
#endif
__attribute__((noipa)) static float once(const float *in, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += in[i];
    return sum;
}
float total(const float *in, int n)
{
    float sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum = once(in, n);
    return sum;
}
"""
MAIN = """#include <stdio.h>
void roots(float *out, const float *in, int n);
float total(const float *in, int n);
static float a[4096], b[4096];
int main(int argc, char **argv)
{
    int step = 1;
    if (argc > 1 && scanf("%d", &step) != 1)
        return 3;
    for (int i = 0; i < 4096; i++)
        a[i] = i * step;
    roots(b, a, 4096);
    FILE *log = fopen("log.txt", "a");
    fprintf(log, "%.6e\\n", total(b, 4096));
    return fclose(log);
}
"""
MAKEFILE = """CFLAGS = -O3 -fPIC -Werror=unknown-pragmas
app: main.o libroots.a libtotal.so
\t$(CC) main.o libroots.a -L. -ltotal -lm '-Wl,-rpath,$$ORIGIN' -o app
libroots.a: roots.o
\tar rc $@ $^
libtotal.so: total.o
\t$(CC) -shared $^ -o $@
"""


def write(root, **files):
    for name, text in files.items():
        (root / name.replace("_", ".")).write_text(text)


def snapshot(root):
    return {path: path.read_bytes() for path in Path(root).rglob("*") if path.is_file()}


def tune(*arguments, cwd, **options):
    words = ["tune", "--format", "json", "--source-root", ".", *arguments]
    return json.loads(hotloop(*words, cwd=cwd, **options).stdout)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A program with a static and a shared library, that appends to a file."""
    need("gcc", "make")
    root = tmp_path_factory.mktemp("project")
    write(root, roots_c=ROOTS, total_c=TOTAL, main_c=MAIN, Makefile=MAKEFILE, log_txt="start\n")
    write(root, run_sh='exec ./app "$@"\n')
    run("make", f"CC={HOTLOOP} cc gcc", cwd=root)
    return root


@pytest.fixture(scope="module")
def by_default(project):
    before = snapshot(project)
    document = tune("--", "sh", "run.sh", cwd=project)
    assert snapshot(project) == before
    return document


def test_by_default_the_plan_is_safe_and_exact(by_default):
    plan = by_default["plan"]
    assert [(entry["file"], entry["flags"]) for entry in plan["flags"]] == [
        ("roots.c", ["-fno-math-errno"])
    ]
    assert (plan["patch"], plan["promises"], plan["output"]) == (None, [], "same")
    assert [step["safety"] for step in plan["steps"]] == ["safe"]
    assert 1 < plan["speedup_min"] <= plan["speedup"] <= plan["speedup_max"]
    assert "log.txt" in plan["compared"]


def test_it_says_what_a_wider_allowance_would_add(by_default):
    offer = next(each for each in by_default["tuning"]["offers"] if each["allow"] == ["rounding"])
    assert {step["file"] for step in offer["steps"]} == {"total.c"}
    assert offer["speedup"] > by_default["plan"]["speedup"]


def test_the_line_for_make_gives_the_file_its_flag(by_default, project, tmp_path):
    line = by_default["plan"]["flags"][0]["how"].partition("add: ")[2]
    shutil.copytree(project, tmp_path, dirs_exist_ok=True)
    write(tmp_path, Makefile=f"{MAKEFILE}{line}\n")
    commands = run("make", "-nB", "CFLAGS=-O3", cwd=tmp_path).stdout.splitlines()
    assert [word[-1] for word in map(str.split, commands) if "-fno-math-errno" in word] == [
        "roots.c"
    ]


@pytest.mark.parametrize("form", ["text", "markdown", "html", "json", "sarif"])
def test_a_saved_plan_is_shown_again(by_default, project, tmp_path, form):
    saved = tmp_path / "plan.json"
    saved.write_text(json.dumps(by_default))
    shown = hotloop("report", "--format", form, "--source-root", ".", saved, cwd=project).stdout
    if form == "json":
        assert json.loads(shown)["plan"] == by_default["plan"]
    else:
        assert f"{by_default['plan']['speedup']:.2f}" in shown and "-fno-math-errno" in shown


def test_an_allowance_widens_the_plan_and_input_is_read_in_every_run(project, tmp_path):
    (tmp_path / "input").write_text("2\n")
    command = f"{HOTLOOP} tune --format json --allow rounding -- ./app read <{tmp_path}/input"
    plan = json.loads(run("sh", "-c", command, cwd=project).stdout)["plan"]
    assert {entry["file"] for entry in plan["flags"]} == {"roots.c", "total.c"}
    assert plan["output"] in ("same", "rounded")


def test_a_fix_that_changes_the_results_is_found_among_others(project):
    document = tune("--allow", "rounding", "--tolerance", 0, "--", "./app", cwd=project)
    assert [entry["file"] for entry in document["plan"]["flags"]] == ["roots.c"]
    notes = [step["note"] for step in document["tuning"]["dropped"] if step["file"] == "total.c"]
    assert notes and "the results differ" in notes[0]


HEADER = """struct row { int n; char *cells; };
static inline void raise_all(struct row *row)
{
    for (int i = 0; i < row->n; i++)
        row->cells[i] += 1;
}
"""
USER = '#include "row.h"\nvoid NAME(struct row *row) { raise_all(row); }\n'
CALLER = """#include <stdio.h>
struct row { int n; char *cells; };
void first(struct row *), second(struct row *);
int main(void)
{
    static char cells[4096];
    struct row row = {4096, cells};
    for (int i = 0; i < 9000; i++)
        first(&row), second(&row);
    printf("%d\\n", cells[7]);
}
"""
CMAKE = """cmake_minimum_required(VERSION 3.21)
project(rows C)
add_library(rows STATIC first.c second.c)
add_executable(app main.c)
target_link_libraries(app rows)
"""


def test_an_edit_in_a_header_reaches_every_unit_and_its_patch_applies(tmp_path):
    need("gcc", "cmake", "git", "patch")
    users = {f"{name}_c": USER.replace("NAME", name) for name in ("first", "second")}
    write(tmp_path, row_h=HEADER, main_c=CALLER, CMakeLists_txt=CMAKE, **users)
    launchers = [f"-DCMAKE_C_{step}_LAUNCHER={HOTLOOP};cc" for step in ("COMPILER", "LINKER")]
    run("cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", *launchers, cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    before = run("build/app", cwd=tmp_path).stdout
    plan = tune("--allow", "promise", "--", "build/app", cwd=tmp_path)["plan"]
    assert [step["file"] for step in plan["steps"]] == ["row.h"] and plan["promises"]
    assert plan["speedup"] > 2  # which one of the two units alone cannot give
    assert (tmp_path / "hotloop.patch").read_text().endswith(plan["patch"])
    run("patch", "--dry-run", "-p1", "-i", "hotloop.patch", cwd=tmp_path)
    run("git", "apply", "hotloop.patch", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert run("build/app", cwd=tmp_path).stdout == before
    loops = report("build/app", "--source-root", ".", cwd=tmp_path)["loops"]
    assert {loop["ran"] for loop in loops if loop["file"] == "row.h"} == {"vector"}


def test_an_edit_that_no_patch_can_hold_is_named(tmp_path):
    need("gcc")
    users = {f"{name}_c": USER.replace("NAME", name) for name in ("first", "second")}
    write(tmp_path, row_h=HEADER, main_c=CALLER, **users)
    build = tmp_path / "build"
    build.mkdir()
    hotloop("cc", "gcc", "-O3", "../main.c", "../first.c", "../second.c", "-o", "app", cwd=build)
    said = hotloop("tune", "--allow", "promise", "--", "./app", cwd=build, status=None).stdout
    assert "row.h:4: its edit is outside the source root" in said


CHAIN = """#include <stdio.h>
int main(void)
{
    unsigned x = 1;
    for (int i = 0; i < 30000000; i++)
        x = x * x + i;
    printf("%u\\n", x);
}
"""


def test_finding_nothing_is_an_answer(tmp_path):
    write(tmp_path, a_c=CHAIN, hotloop_patch="mine")
    run(HOTLOOP, "cc", "gcc", "-O3", "a.c", "-o", "app", cwd=tmp_path)
    done = hotloop("tune", "--", "./app", cwd=tmp_path)
    assert done.stdout.startswith("No fix was found") and "a.c:5" in done.stdout
    assert (tmp_path / "hotloop.patch").read_text() == "mine" and "left as it was" in done.stderr


@pytest.mark.parametrize("flags", [["-g"], []], ids=["debug info", "none"])
def test_a_binary_without_commands_gets_the_way_to_rebuild_it(tmp_path, flags):
    write(tmp_path, roots_c=ROOTS, total_c=TOTAL, main_c=MAIN)
    run("gcc", "-O3", *flags, "roots.c", "total.c", "main.c", "-lm", "-o", "app", cwd=tmp_path)
    assert "CC=hotloop-gcc" in hotloop("tune", "--", "./app", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ([], "needs a command"),
        (["--allow", "all", "true"], "--allow takes"),
        (["--time", "1..2", "true"], "whole run"),
        (["--", "sh", "-c", "echo broken >&2; exit 3"], "status 3: broken"),
        (["--", "./absent"], "status 127"),
    ],
)
def test_what_cannot_be_tuned_is_refused(arguments, complaint):
    assert complaint in hotloop("tune", *arguments, status=2).stderr


def test_ctrl_c_gives_the_best_plan_so_far_and_leaves_nothing(project, tmp_path):
    """Each run waits for a word through a pipe, and the eighth gets none."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    for name in ("started", "go"):
        os.mkfifo(tmp_path / name)
    started, go = (os.open(tmp_path / name, os.O_RDWR) for name in ("started", "go"))
    os.write(go, b"\n" * 7)
    script = f"echo >{tmp_path}/started; read word <{tmp_path}/go; ./app"
    tuner = subprocess.Popen(
        [HOTLOOP, "tune", "--format", "json", "--", "sh", "-c", script],
        cwd=project,
        env={**os.environ, "TMPDIR": str(scratch)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    for _ in range(8):
        assert select.select([started], [], [], 120)[0] and os.read(started, 1)
    tuner.send_signal(signal.SIGINT)
    document = json.loads(tuner.communicate()[0])
    os.close(started)
    os.close(go)
    assert document["plan"]["output"] == "same" and document["plan"]["speedup_min"] is None
    assert "interrupted" in document["tuning"]["note"]
    assert tuner.returncode == 0 and not list(scratch.iterdir())


KERNEL = """module NAME_m
contains
  subroutine NAME(a, b, n, keep)
    integer :: n, i, j
    real :: a(n, n), b(n, n), keep
    do i = 1, n
      do j = 2, n
        a(i, j) = keep * a(i, j - 1) + b(i, j)
      end do
    end do
  end subroutine
end module
"""
DRIVER = """program main
  use east_m
  use west_m
  real :: a(512, 512) = 0, b(512, 512) = 1
  do k = 1, 30
    call east(a, b, 512, 0.5)
    call west(b, a, 512, 0.25)
  end do
  print *, b(7, 9)
end program
"""


def test_fortran_files_of_one_command_are_edited_each_by_itself(tmp_path):
    need("gfortran")
    kernels = {f"{name}_f90": KERNEL.replace("NAME", name) for name in ("east", "west")}
    write(tmp_path, main_f90=DRIVER, **kernels)
    command = "gfortran", "-O2", "-fno-inline", "east.f90", "west.f90", "main.f90", "-o", "app"
    run(HOTLOOP, "cc", *command, cwd=tmp_path)
    plan = tune("--", "./app", cwd=tmp_path)["plan"]
    swapped = {step["file"] for step in plan["steps"] if step["line"]}
    assert (swapped, plan["output"]) == ({"east.f90", "west.f90"}, "same")


# Once it is inlined, all but one of its steps are dead.
NEXT = """#define FOUR(step) step step step step
unsigned next(unsigned x, unsigned mask)
{
    unsigned y = x;
    FOUR(FOUR(FOUR(y = y * y + 1;)))
    return (x * 5 + 1) ^ (y & mask);
}
"""
STEPPER = """#include <stdio.h>
unsigned next(unsigned x, unsigned mask);
int main(int argc, char **argv)
{
    unsigned x = argc;
    for (int i = 0; i < 4000000; i++)
        x = next(x, 0);
    printf("%u\\n", x);
}
"""


def test_inlining_is_timed_though_the_loop_stays_scalar(tmp_path):
    write(tmp_path, main_c=STEPPER, next_c=NEXT)
    run(HOTLOOP, "cc", "gcc", "-O3", "main.c", "next.c", "-o", "app", cwd=tmp_path)
    plan = tune("--", "./app", cwd=tmp_path)["plan"]
    assert [step["id"] for step in plan["steps"]] == ["lto"]


# No finding asks for the flag, under which the callee does far less.
SETTLE = """#if __FINITE_MATH_ONLY__
#define WASTE(y)
#else
#define FOUR(step) step step step step
#define WASTE(y) FOUR(FOUR(FOUR(y = y * y + 1; __asm__ volatile("" : "+r"(y));)))
#endif
unsigned next(unsigned x, unsigned mask)
{
    unsigned y = x;
    WASTE(y)
    y += (unsigned)(mask * 0.75);
    return (x * 5 + 1) ^ (y & mask);
}
"""


def test_a_flag_that_no_finding_asks_for_is_timed_in_the_file_of_a_callee(tmp_path):
    write(tmp_path, main_c=STEPPER, next_c=SETTLE)
    run(HOTLOOP, "cc", "gcc", "-O3", "main.c", "next.c", "-o", "app", cwd=tmp_path)
    plan = tune("--allow", "promise,rounding", "--", "./app", cwd=tmp_path)["plan"]
    assert ("next.c", "finite-math") in [(step["file"], step["id"]) for step in plan["steps"]]
    assert [each["file"] for each in plan["flags"] if "-ffinite-math-only" in each["flags"]] == [
        "next.c"
    ]


def test_a_check_judges_a_program_whose_results_are_random(tmp_path):
    noise = """srand(getpid() ^ (unsigned)(long)&x ^ (unsigned)__builtin_ia32_rdtsc());
    for (int i = 0; i < 20000; i++)
        printf("cell %d: %d\\n", i, rand() % 50 == 0);
    printf("""
    text = "#include <stdlib.h>\n#include <unistd.h>\n" + STEPPER.replace("printf(", noise)
    write(tmp_path, main_c=text, next_c=NEXT)
    run(HOTLOOP, "cc", "gcc", "-O3", "main.c", "next.c", "-o", "app", cwd=tmp_path)
    plan = tune("--check", "test $(wc -l) = 20001", "--", "./app", cwd=tmp_path)["plan"]
    assert [step["id"] for step in plan["steps"]] == ["lto"]
    assert plan["output"] == "varies" and plan["checked"]


CALLING = """#include <math.h>
#include <stdio.h>
struct job { int n; char *marks; };
float in[4096];
static inline float total(int k)
{
    float sum = 0;
    for (int i = 0; i < 4096 - k; i++)
        sum += in[i] * in[i];
    return sum;
}
__attribute__((noipa)) void mark(struct job *job)
{
    for (int k = 0; k < job->n; k++)
        job->marks[k] = total(k % 8) > 1;
}
int main(void)
{
    static char marks[100000];
    mark(&(struct job){100000, marks});
    printf("%d\\n", marks[9]);
}
"""


def test_a_gain_is_not_credited_to_the_calling_loop_too(tmp_path):
    write(tmp_path, main_c=CALLING)
    run(HOTLOOP, "cc", "gcc", "-O3", "main.c", "-o", "app", cwd=tmp_path)
    found = tune("--allow", "promise,rounding", "--", "./app", cwd=tmp_path)
    steps = [step for step in found["plan"]["steps"] if step["line"]]
    saved = sum(step["seconds_before"] - (step["seconds_after"] or 0) for step in steps)
    assert 0 < saved <= max(step["seconds_before"] for step in steps)


def test_units_of_one_name_are_timed_apart(tmp_path):
    for name, source in ("fast", ROOTS), ("slow", TOTAL):
        (tmp_path / name).mkdir()
        write(tmp_path / name, kernel_c=source)
    write(tmp_path, main_c=MAIN)
    sources = "main.c", "fast/kernel.c", "slow/kernel.c"
    run(HOTLOOP, "cc", "gcc", "-O3", *sources, "-lm", "-o", "app", cwd=tmp_path)
    [step] = tune("--", "./app", cwd=tmp_path)["plan"]["steps"]
    assert step["file"] == "fast/kernel.c"
    assert (step["seconds_after"] or 0) < step["seconds_before"] / 20
