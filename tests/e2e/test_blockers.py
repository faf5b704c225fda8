"""Loops with several blockers: each is listed at its place, and one hint lifts them all."""

import json
from pathlib import Path

import pytest
from support import HOTLOOP, hotloop, line_of, need, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

SOURCE = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define KERNEL __attribute__((noinline))
struct tally { int size, *counts; };
double x[4096], y[4096], z[4096];
int counts[4096];
volatile int never;
KERNEL double three(struct tally *t, const double *v)
{
    double sum = 0;
    for (int i = 0; i < t->size; i++) { /* bound */
        const double root = sqrt(v[i]);
        t->counts[i] = (int)root;
        sum += root;
    }
    return sum;
}
KERNEL double chained(const double *v, int n)
{
    double state = 0;
    for (int i = 0; i < n; i++)
        state = state / 2 + sqrt(v[i]);
    return state;
}
KERNEL void guarded(double *restrict out, const double *v, int n)
{
    for (int i = 0; i < n; i++) {
        out[i] = v[i] * v[i] + 1;
        if (v[i] < 0)
            printf("%d is negative\\n", i);
    }
}
KERNEL void fatal(double *restrict out, const double *v, int n)
{
    for (int i = 0; i < n; i++) {
        if (v[i] > 1e9)
            abort();
        out[i] = v[i] + 2;
        if (v[i] < -1)
            break;
    }
}
KERNEL void neighbours(double *restrict a, double *restrict b, const double *v, int n)
{
    for (int j = 0; j < n; j++) {
        const double d = v[j];
        if (d > 40)
            continue;
        const double w = 1 / (d + 1) + 1 / (d + 2);
        a[j] += w;
        b[j] -= w * d;
    }
}
int main(void)
{
    struct tally t = {4096 + never, counts};
    double s = 0;
    for (int i = 0; i < 4096; i++)
        x[i] = i;
    for (int pass = 0; pass < 12000; pass++) {
        if (pass % 2)
            s += three(&t, x) + chained(x, t.size);
        guarded(y, x, t.size);
        fatal(y, x, t.size);
        neighbours(y, z, x, t.size);
    }
    printf("%g\\n", s);
}
"""


@pytest.fixture(scope="module", params=["gcc", "clang-19"])
def root(request, tmp_path_factory):
    need(request.param)
    root = tmp_path_factory.mktemp("blockers")
    (root / "a.c").write_text(SOURCE)
    run(HOTLOOP, "cc", request.param, "-O3", "a.c", "-lm", "-o", "app", cwd=root)
    hotloop("record", "-F", 5000, "--repeat", 2, "./app", cwd=root)
    return root


@pytest.fixture(scope="module")
def loops(root):
    return {loop["function"]: loop for loop in report("--source-root", ".", cwd=root)["loops"]}


def places(loop):
    return {(blocker["cause"], blocker["line"]) for blocker in loop["blockers"]}


def test_each_blocker_has_its_own_line(root, loops):
    loop, source = loops["three"], root / "a.c"
    assert places(loop) == {
        ("aliasing", line_of(source, "/* bound */")),
        ("math-errno", line_of(source, "root = sqrt")),
        ("fp-reduction", line_of(source, "sum += root")),
    }
    assert loop["cause"] == loop["blockers"][0]["cause"]
    assert all(blocker["ran"] for blocker in loop["blockers"])


def test_the_first_hint_lifts_them_all(root, loops):
    hint = loops["three"]["hints"][0]
    assert "none is enough alone" in hint["text"]
    options = "--loop", f"a.c:{loops['three']['line']}", "--source-root", ".", "--format", "json"
    tried = report("-", cwd=root, stdin=hotloop("try", *options, cwd=root).stdout)["loops"]
    trials = next(loop for loop in tried if loop["function"] == "three")["trials"]
    assert next(each for each in trials if each["id"] == hint["id"])["proof"]["vectorized"]


def test_no_flag_is_advised_that_another_blocker_makes_useless(loops):
    assert {cause for cause, _ in places(loops["chained"])} == {"recurrence", "math-errno"}
    assert all("-fno-math-errno" not in hint["text"] for hint in loops["chained"]["hints"])


def test_a_blocker_that_never_ran_is_said_so_and_its_test_is_moved(root, loops):
    loop = loops["guarded"]
    first = loop["blockers"][0]
    assert (first["cause"], first["ran"]) == ("call", False) and "never ran" in first["text"]
    assert first["line"] == line_of(root / "a.c", "is negative")
    assert loop["hints"][0]["id"] == "move-test"


def test_every_way_out_is_listed(root, loops):
    exits = {b["line"]: b["ran"] for b in loops["fatal"]["blockers"] if b["cause"] == "early-exit"}
    source = root / "a.c"
    assert exits == {line_of(source, "> 1e9"): False, line_of(source, "break;"): True}


def test_the_text_names_the_further_blockers(root):
    text = hotloop("report", "--source-root", ".", "--top", 0, cwd=root).stdout
    assert f"also  line {line_of(root / 'a.c', 'sum += root')}: the floating-point sum" in text


def test_a_test_that_few_pass_is_made_first(loops):
    loop = loops["neighbours"]
    assert loop["cause"] == "control-flow"
    assert loop["hints"][0]["id"] in ("filter-first", "leave")


RANGE_FOR = """#include <vector>
float total(const std::vector<float> &values)
{
    float sum = 0;
    for (float value : values)
        sum += value * value;
    return sum;
}
float walk(const std::vector<float> &values)
{
    float sum = 0;
    for (auto it = values.begin(); it != values.end(); ++it)
        sum += *it;
    return sum;
}
"""


def test_gcc_is_given_no_directive_on_an_iterator():
    need("g++")
    Path("a.cpp").write_text(RANGE_FOR)
    run(HOTLOOP, "cc", "g++", "-O3", "-c", "a.cpp")
    hints = {loop["line"]: loop["hints"] for loop in report("a.o", "--source-root", ".")["loops"]}
    assert "for (std::size_t i = 0; i < values.size(); ++i)" in hints[5][0]["text"]
    assert hints[12][0]["id"] == "reassociate"
    hotloop("try", "a.o", "--loop", "a.cpp:5", "--source-root", ".", "--patch", "fix.diff")
    run("patch", "-p1", "-i", "fix.diff")
    assert "sum += values_data[i] * values_data[i];" in Path("a.cpp").read_text()
    run("g++", "-O3", "-fopenmp-simd", "-c", "a.cpp")


OVERLAPS = """#include <math.h>
void lookup(double *out, const double *table, const int *at, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = sqrt(table[at[i]]) / 3;
}
void mix(double *a, double *b, double *c, const double *x, const double *y, const double *z, int n)
{
    for (int i = 0; i < n; i++) {
        a[i] = sqrt(x[i] + y[i]);
        b[i] = y[i] * z[i];
        c[i] = x[i] - z[i];
    }
}
"""


def test_an_overlap_that_no_test_can_settle_is_a_blocker_behind_another():
    need("gcc")
    Path("a.c").write_text(OVERLAPS)
    run(HOTLOOP, "cc", "gcc", "-O3", "-march=haswell", "-c", "a.c")
    tried = json.loads(hotloop("try", "a.o", "--source-root", ".", "--format", "json").stdout)
    assert len(tried["loops"]) == 2
    for loop in tried["loops"]:
        assert {"math-errno", "aliasing"} <= {blocker["cause"] for blocker in loop["blockers"]}
        worked = {trial["id"]: trial["proof"]["vectorized"] for trial in loop["trials"]}
        assert not worked["no-math-errno"] and worked[loop["hints"][0]["id"]]


SEQUENTIAL = """int common(const char *a, const char *b, int n)
{
    int i = 0;
    while (i < n && a[i] == b[i])
        i++;
    return i;
}
int root(const int *parent, int at)
{
    while (parent[at] != at)
        at = parent[at];
    return at;
}
"""


def test_a_sequential_loop_gets_the_advice_for_its_kind():
    need("gcc")
    Path("a.c").write_text(SEQUENTIAL)
    run(HOTLOOP, "cc", "gcc", "-O3", "-c", "a.c")
    loops = report("a.o", "--source-root", ".")["loops"]
    hints = {loop["function"]: loop["hints"][0]["id"] for loop in loops}
    assert hints == {"common": "word-at-a-time", "root": "shorten-chain"}


FRESH = """#include <math.h>
#include <stdlib.h>
static inline double *pool_alloc(int n) { return malloc(n * sizeof(double)); }
double *lookup(const double *table, const int *at, int n)
{
    double *out = pool_alloc(n);
    for (int i = 0; i < n; i++)
        out[i] = sqrt(table[at[i]]);
    return out;
}
"""


def test_memory_from_an_allocator_overlaps_nothing():
    need("gcc")
    Path("a.c").write_text(FRESH)
    run(HOTLOOP, "cc", "gcc", "-O3", "-c", "a.c")
    [loop] = report("a.o", "--source-root", ".")["loops"]
    assert "aliasing" not in {blocker["cause"] for blocker in loop["blockers"]}


IN_PLACE = """__attribute__((noinline))
void scale(double *out, const double *x, const double *y, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = x[i] + 0.5 * y[i];
}
double a[2000], b[2000];
int main(int argc, char **argv)
{
    for (int pass = 0; pass < 60000; pass++)
        scale(a + argc, a + 1, b, 1999);
}
"""


def test_clang_is_told_of_a_call_in_place():
    need("clang-19")
    Path("a.c").write_text(IN_PLACE)
    run(HOTLOOP, "cc", "clang-19", "-O3", "a.c", "-o", "app")
    hotloop("record", "./app")
    loop = report("--source-root", ".")["loops"][0]
    assert loop["ran"] == "vector" or loop["hints"][0]["id"] == "in-place"


def only_loop(root, text, *build):
    need(build[0])
    (root / "k.c").write_text(text)
    hotloop("cc", *build, "-c", "k.c", "-o", "k.o", cwd=root)
    (loop,) = report("k.o", cwd=root)["loops"]
    return loop


def test_a_read_after_continue_takes_a_masked_load(tmp_path):
    text = """float f(int n, const float *r, const float *mass)
{
    float sum = 0;
    for (int i = 0; i < n; i++) {
        if (r[i] > 4)
            continue;
        sum += r[i] * mass[i];
    }
    return sum;
}
"""
    blockers = only_loop(tmp_path, text, "gcc", "-O3")["blockers"]
    assert any("read mass[i], which takes a masked load" in each["text"] for each in blockers)


def test_a_tree_is_no_list(tmp_path):
    text = """struct node { int key; struct node *left, *right; };
struct node *find(struct node *at, int key)
{
    while (at && at->key != key)
        at = key < at->key ? at->left : at->right;
    return at;
}
"""
    assert "nodes with many keys" in only_loop(tmp_path, text, "gcc", "-O2")["hints"][0]["text"]


def test_the_flag_for_a_sum_also_lifts_a_stepped_real(tmp_path):
    text = """double area(long n, double x, double h)
{
    double sum = 0;
    for (long i = 0; i < n; i++) {
        x += h;
        sum += 1 / (1 + x * x);
    }
    return sum;
}
"""
    assert only_loop(tmp_path, text, "gcc", "-O3")["hints"][0]["id"] == "reassociate"


def test_a_global_counter_is_no_total(tmp_path):
    text = """int i;
void add(float *total, const float *x, int n)
{
    for (i = 0; i < n; i++)
        *total += x[i];
}
"""
    hints = only_loop(tmp_path, text, "gcc", "-O3")["hints"]
    assert any("store *total once" in hint["text"] for hint in hints)


def test_one_gather_in_a_long_body_is_no_blocker(tmp_path):
    text = """void f(int n, float *out, const float *in, const int *west)
{
    for (int i = 0; i < n; i++) {
        const float d = in[west[i]] - in[i], g = d * d / (in[i] * in[i] + 1);
        out[i] = (0.5f * g - 0.25f * d * d) / ((1 + d * 0.25f) * (2 + g * 0.125f)) + g * g * d;
    }
}
"""
    loop = only_loop(tmp_path, text, "gcc", "-O3")
    assert {each["cause"] for each in loop["blockers"]} == {"aliasing"}
    assert loop["hints"][0]["id"] in ("restrict", "ivdep")


def test_an_interpolation_is_no_compensated_sum(tmp_path):
    text = """double f(int n, const double *x, double a, double b, double *width)
{
    double sum = 0, middle = a + 0.5 * (b - a);
    *width = middle - a + (b - (b - a) / n);
    for (int i = 0; i < n; i++)
        sum += x[i];
    return sum;
}
"""
    hints = only_loop(tmp_path, text, "gcc", "-O3")["hints"]
    assert "reassociate" in [hint["id"] for hint in hints]
