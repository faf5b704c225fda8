"""Limits, trip counts and strides, on kernels for which they are known by construction.

As a script, it prints each answer and the totals: test_limits.py MILLISECONDS [FILE...]."""

import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from support import BUILD, FIXTURES, hotloop, need, need_perf, report, run, unpacked, x86_64_only

pytestmark = x86_64_only
LABEL = re.compile(r"// (\w+)(?: (\d+))?(?: (\[.*\]))?$")


def labels(source):
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if match := LABEL.search(line):
            strides = json.loads(match[3]) if match[3] else None
            yield number, match[1], int(match[2] or 0), strides


def measure(root, name, compiler, flags, sampler, milliseconds):
    for file in name, "harness.h":
        shutil.copy(FIXTURES / "limits" / file, root)
    hotloop("cc", compiler, *flags, name, "-lm", "-pthread", "-o", "app", cwd=root)
    hotloop("record", "--sampler", sampler, "--", "./app", str(milliseconds), cwd=root)
    loops = report("--source-root", ".", cwd=root)["loops"]
    return {loop["line"]: loop for loop in reversed(loops) if loop["file"] == name}


def grade(loop, limit, trips, strides):
    """Each of the three is "right", "unknown" or "wrong"; None if it is not labelled."""
    grades = {"limit": {limit: "right", "unknown": "unknown"}.get(loop["limit"], "wrong")}
    if limit.startswith("not_"):
        grades["limit"] = "wrong" if limit == f"not_{loop['limit']}" else "right"
    if trips and loop["self_samples"] >= 50:
        found = loop["trips"]
        if found and abs(found["median"] - trips) <= trips / 10:
            grades["trips"] = "right"
        else:
            holds = not found or 0.9 * found["low"] <= trips <= 1.1 * found["high"]
            grades["trips"] = "unknown" if holds else "wrong"
    if strides is not None and loop["self_samples"] >= 50:
        found = [access["stride"] for access in loop["accesses"]]
        differ = any(a is not None and a != b for a, b in zip(found, strides))
        grades["strides"] = "right" if found == strides else "wrong" if differ else "unknown"
    return grades


def tally(root, name, *how, say=None):
    loops, counts = measure(root, name, *how), Counter()
    for line, *label in labels(root / name):
        loop = loops[line]
        grades = grade(loop, *label)
        counts.update(grades.items())
        if say and set(grades.values()) != {"right"}:
            strides = [access["stride"] for access in loop["accesses"]]
            found = loop["limit"], loop["trips"], strides, loop["self_samples"]
            say(f"  {loop['function']}: {label}, not", *found)
    return counts


BUILDS = {
    "gcc-perf": ("gcc", ["-O3", "-march=x86-64-v3"], "perf"),
    "clang-perf": ("clang-19", ["-O3", "-march=x86-64-v3"], "perf"),
    "gcc-builtin": ("gcc", ["-O3"], "builtin"),
    "clang-builtin": ("clang-19", ["-O3"], "builtin"),
}


def need_sampler(sampler):
    if sampler == "perf":
        need_perf()


@pytest.mark.parametrize(
    "name, build",
    [("kernels.c", "gcc-perf"), ("later.c", "clang-perf"), ("kernels.c", "clang-builtin")],
)
def test_most_kernels_get_their_limit_count_and_strides(tmp_path, name, build):
    """The bounds allow for a busy machine, on which two threads never run side by side."""
    compiler, flags, sampler = BUILDS[build]
    need(compiler)
    need_sampler(sampler)
    time = 50 if sampler == "perf" else 220
    counts = tally(tmp_path, name, compiler, flags, sampler, time, say=print)
    assert counts["limit", "right"] >= 3 * (counts["limit", "unknown"] + counts["limit", "wrong"])
    assert counts["limit", "wrong"] <= 4
    assert counts["trips", "right"] > 2 * counts["trips", "unknown"]
    assert counts["strides", "right"] > 2 * counts["strides", "unknown"]
    assert counts["trips", "wrong"] + counts["strides", "wrong"] == 0


@pytest.mark.parametrize("build", ["gcc-perf", "clang-builtin"])
def test_loops_that_only_look_like_a_limit_do_not_get_it(tmp_path, build):
    compiler, flags, sampler = BUILDS[build]
    need(compiler)
    need_sampler(sampler)
    time = 50 if sampler == "perf" else 220
    counts = tally(tmp_path, "lookalikes.c", compiler, flags, sampler, time, say=print)
    assert counts["limit", "wrong"] <= 2


SECRET = 0x5EC2E7C0DE5EC2E7
PROGRAM = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
struct body { double mass, rest[15]; };
__attribute__((noinline)) double column(const double *a, long n, long width, long secret)
{
    double sum = 0;
    for (long i = 0; i < n; i++) {
        __asm__("" : "+r"(secret));
        sum += a[i * width];
    }
    return sum + (secret == 1);
}
__attribute__((noinline)) void shifted(float *to, const float *from, const int *at, int n)
{
    for (int i = 0; i < n; i++)
        to[i] = from[i] * 0.5f + 1;
}
__attribute__((noinline)) void heavier(struct body *all, long n)
{
    for (long i = 0; i < n; i++)
        all[i].mass += 1;
}
__attribute__((noinline)) double picked(const double *table, const int *at, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        const int k = at[i];
        sum += table[k];
    }
    return sum;
}
#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
int main(int argc, char **argv)
{
    enum { BODIES = 1 << 21, PICKS = 1 << 20 };
    static float line[20000];
    struct body *all = calloc(BODIES, sizeof *all);
    int *at = malloc(PICKS * sizeof *at);
    for (int i = 0; i < PICKS; i++)
        at[i] = (int)(lrand48() % (16 * BODIES));
    double sum = 0;
    __builtin_memset(all, 1, BODIES * sizeof *all);
    FOR_A_WHILE for (int i = 0; i < 500; i++)
        sum += column(&all->mass, 698 + argc, 94 + argc, strtol(argv[1], NULL, 0));
    FOR_A_WHILE for (int i = 0; i < 20; i++)
        shifted(line + argc, line + 1, at, 9998 + argc);
    FOR_A_WHILE heavier(all, BODIES - argc);
    FOR_A_WHILE sum += picked(&all->mass, at, PICKS - argc);
    return sum == 0.5;
}
"""


@pytest.fixture(scope="module", params=["perf", "perf -g", "builtin"])
def recorded(request, tmp_path_factory):
    need("gcc")
    sampler, *options = request.param.split()
    need_sampler(sampler)
    root = tmp_path_factory.mktemp("limits")
    (root / "a.c").write_text(PROGRAM)
    hotloop("cc", "gcc", "-O3", "-fno-omit-frame-pointer", "a.c", "-o", "app", cwd=root)
    hotloop("record", "--sampler", sampler, *options, "--", "./app", str(SECRET), cwd=root)
    return root


def loops_of(root, *inputs):
    loops = report(*inputs, "--source-root", ".", cwd=root)["loops"]
    return {loop["function"]: loop for loop in reversed(loops)}


def test_a_step_that_is_set_at_run_time_is_measured(recorded):
    loop = loops_of(recorded)["column"]
    assert loop["trips"] == {"median": 700, "low": 700, "high": 700}
    assert loop["accesses"] == [
        {"line": 10, "text": "a[i * width]", "writes": False, "stride": 768}
    ]


def test_arrays_that_overlap_are_named_and_not_promised_apart(recorded):
    loop = loops_of(recorded)["shifted"]
    assert loop["measured"]["overlaps"] == [{"stored": "to", "other": "from", "in_place": False}]
    assert not {"restrict", "ivdep", "simd"} & {hint["id"] for hint in loop["hints"]}


def test_a_loop_that_waits_on_memory_is_not_told_to_vectorize(recorded):
    loops = loops_of(recorded)
    (hint,) = loops["heavier"]["hints"]
    assert hint["id"] == "split-struct" and "8 of every 128 bytes" in hint["text"]
    assert (
        1 <= hint["gain"]["low"] < hint["gain"]["high"] < 1 / (1 - loops["heavier"]["share"]) + 0.01
    )
    advised = [hint["id"] for hint in loops["picked"]["hints"]]
    # The span that the samples show is near the one from which pages are blamed too.
    assert advised[:2] == ["prefetch", "reorder-data"] and set(advised[2:]) <= {"huge-pages"}
    text = hotloop("report", "--source-root", ".", cwd=recorded).stdout
    assert "waits for table[k] on line 29" in text


def test_the_prefetch_stays_within_the_loops_count(recorded):
    document = hotloop("try", "--loop", "a.c:27", "--format", "json", cwd=recorded).stdout
    (loop,) = [loop for loop in json.loads(document)["loops"] if loop.get("trials")]
    (proof,) = [trial["proof"] for trial in loop["trials"] if trial["id"] == "prefetch"]
    added = "+        if (n - i > 16)\n+            __builtin_prefetch(&table[at[i + 16]]);\n"
    assert added in proof["patch"] and proof["verdict"] == "compiles"


def test_a_recording_holds_no_register(recorded):
    for path in (recorded / "hotloop.data").rglob("*"):
        data = unpacked(path) if path.is_file() else b""
        forms = SECRET.to_bytes(8, "little"), str(SECRET)[:12].encode(), b"5ec2e7c0"
        assert not any(form in data for form in forms), path
    info = (recorded / "hotloop.data/run-1/.profile.data.info").read_text()
    figures = re.findall(r"(?<=[=;])-?\d+(?=;)", info)
    assert figures and max(abs(int(figure)) for figure in figures) < 1 << 30


def test_a_saved_report_shows_what_was_measured(recorded):
    hotloop("report", "--format", "json", "-o", "saved.json", "--source-root", ".", cwd=recorded)
    live, saved = (
        hotloop("report", *name, "--source-root", ".", cwd=recorded).stdout
        for name in ([], ["saved.json"])
    )
    assert "   ran  700 iterations at a time" in live and live == saved


def test_a_profile_without_figures_reports_as_before(recorded, tmp_path):
    shutil.copy(recorded / "hotloop.data/run-1/profile.data", tmp_path)
    for loop in loops_of(recorded, tmp_path / "profile.data").values():
        assert (loop["limit"], loop["trips"], loop["accesses"]) == ("unknown", None, [])
        assert all(hint["gain"] is None for hint in loop["hints"])


@pytest.mark.parametrize("figures", ["", "x", "1;2", "9e99;-1;nan;inf;" * 9, "8;" * 13])
def test_damaged_figures_cost_only_themselves(recorded, tmp_path, figures):
    shutil.copytree(recorded / "hotloop.data/run-1", tmp_path / "run")
    info = tmp_path / "run/.profile.data.info"
    info.write_text(re.sub(r"(?m)^([0-9a-f]+=).*", lambda key: key[1] + figures, info.read_text()))
    loop = loops_of(recorded, tmp_path / "run")["column"]
    assert loop["trips"] is None and loop["samples"] == loops_of(recorded)["column"]["samples"]


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_each_rewrite_keeps_the_results(tmp_path, compiler):
    need(compiler, "patch")
    source = Path(shutil.copy(FIXTURES / "limits/rewrites.c", tmp_path))
    flags = ["-O3", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror", "-fno-inline"]
    hotloop("cc", compiler, *flags, "rewrites.c", "-o", "app", cwd=tmp_path)
    before = run("./app", cwd=tmp_path).stdout
    wanted = {
        number: line.split("// ")[1]
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if "// " in line and (compiler == "gcc" or "scan" not in line)
    }
    fixes = json.loads(run(BUILD / "tools/fixes", "app", cwd=tmp_path).stdout)
    fixes = {
        fix["line"]: fix for fix in fixes if fix["id"] in ("word-at-a-time", "reduce-once", "scan")
    }
    assert {line: fix["id"] for line, fix in fixes.items()} == wanted
    run("patch", "-p1", stdin="".join(fix["patch"] for fix in fixes.values()), cwd=tmp_path)
    run(compiler, *flags, "-fopenmp-simd", "rewrites.c", "-o", "app", cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == before


EXCHANGE = """#include <stdlib.h>
__attribute__((noinline)) void sink(int *v, int n)
{
    for (int k = 0; k < n; k++)
        if (v[k] > v[k + 1]) {
            const int held = v[k];
            v[k] = v[k + 1];
            v[k + 1] = held;
        }
}
int main(int argc, char **argv)
{
    static int v[2002];
    for (int round = 1; round < 30000; round++) {
        v[0] = round;
        sink(v, 2000 + argc);
    }
    return v[7] < 0;
}
"""


def test_a_load_that_waits_for_a_packed_store_gets_the_flag_against_packing(tmp_path):
    need("gcc")
    (tmp_path / "a.c").write_text(EXCHANGE)
    hotloop("cc", "gcc", "-O3", "a.c", "-o", "app", cwd=tmp_path)
    if "pshufd" not in run("objdump", "-d", "app", cwd=tmp_path).stdout:
        pytest.skip("this GCC does not pack the pair")
    hotloop("record", "--", "./app", cwd=tmp_path)
    loop = loops_of(tmp_path)["sink"]
    assert (loop["limit"], loop["hints"][0]["id"]) == ("latency", "no-packing")


PAIRS = """#include <stdio.h>
#include <stdlib.h>
enum { N = 1 << 16 };
static double x[N], pull[N];
static int near[N];
__attribute__((noinline)) double forces(double cutoff, int n)
{
    double total = 0;
    for (int k = 0; k < n; k++) {
        const int j = near[k];
        if (x[j] < cutoff) {
            const double inverse = 1 / (x[j] + 1);
            const double force = inverse * inverse * (inverse - 0.5) * (inverse + 0.25);
            total += force;
            pull[j] -= force * x[j] + inverse;
        }
    }
    return total;
}
int main(int argc, char **argv)
{
    for (int i = 0; i < N; i++) {
        x[i] = drand48();
        near[i] = (int)(lrand48() % 2048);
    }
    double total = 0;
    for (int round = 0; round < 800; round++)
        total += forces(0.65, N - argc);
    printf("%a %a\\n", total, pull[near[5]] + pull[near[6]]);
}
"""


def test_a_branch_that_guards_only_additions_becomes_a_weight(tmp_path):
    need("gcc", "patch")
    (tmp_path / "a.c").write_text(PAIRS)
    hotloop("cc", "gcc", "-O3", "a.c", "-o", "app", cwd=tmp_path)
    before = hotloop("record", "--", "./app", cwd=tmp_path).stdout
    assert loops_of(tmp_path)["forces"]["hints"][0]["id"] == "zero-weight"
    options = "--loop", "a.c:9", "--source-root", ".", "--format", "json"
    loops = json.loads(hotloop("try", *options, cwd=tmp_path).stdout)["loops"]
    trials = [trial for loop in loops for trial in loop.get("trials", [])]
    (patch,) = [trial["proof"]["patch"] for trial in trials if trial["id"] == "zero-weight"]
    assert "+            pull[j] -= weight * (force * x[j] + inverse);" in patch
    run("patch", "-p1", stdin=patch, cwd=tmp_path)
    run("gcc", "-O3", "a.c", "-o", "app", cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == before


ROWS = """subroutine step(n, a, b, sd, r, u)
  integer :: n, j, k
  real(8) :: a, b, sd(n, n), r(n, n), u(n, n)
  !$omp parallel do
  do k = 1, n
    do j = 1, n
      sd(j, k) = a * sd(j, k) + b * r(j, k)
      u(j, k) = u(j, k) + sd(j, k)
    end do
  end do
end
"""


def test_an_openmp_nest_whose_outer_test_has_an_inner_line_stays_two_loops(tmp_path):
    need("gfortran")
    (tmp_path / "a.f90").write_text(ROWS)
    hotloop("cc", "gfortran", "-O3", "-march=x86-64-v3", "-fopenmp", "-c", "a.f90", cwd=tmp_path)
    loops = report("a.o", "--source-root", ".", cwd=tmp_path)["loops"]
    assert {loop["line"]: loop["ran"] for loop in loops} == {5: "scalar", 6: "vector"}


if __name__ == "__main__":
    for name in sys.argv[2:] or ["kernels.c"]:
        for build, how in BUILDS.items():
            with tempfile.TemporaryDirectory() as root:
                time = int(sys.argv[1]) * (1 if how[2] == "perf" else 3)
                counts = tally(Path(root), name, *how, time, say=print)
            print(name, build, *(f"{' '.join(key)}: {n};" for key, n in sorted(counts.items())))
