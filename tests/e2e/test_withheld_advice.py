"""Advice that is given, changed or withheld by one trait of a loop or of its program."""

import pytest
from entries import ids, marked_loop
from support import run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def hint(loop, name):
    return loop["hints"][ids(loop).index(name)]


SHORT_SUM = """float a[4096], b[4096];
KERNEL float dot(const float *x, const float *y, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) /* this */
        sum += x[i] * y[i];
    return sum;
}
int main(void)
{
    for (int turn = 0; turn < 30000000; turn++)
        dot(a + turn % 1024, b, 3);
}
"""


def test_a_loop_that_ends_before_its_vector_body_is_too_short_without_a_count(tmp_path):
    loop = marked_loop(tmp_path, SHORT_SUM)
    assert (loop["cause"], loop["trips"]) == ("fp-reduction", None)
    assert ids(loop) == ["no-vectors"] and "compile-time constant" in loop["hints"][0]["text"]


LONG_CALLEE = """#define TERM(k) p = p * x + (k + 0.5f), q = q * x - (k + 0.25f);
#define TERMS(k) TERM(k) TERM(k + 1) TERM(k + 2) TERM(k + 3) TERM(k + 4) TERM(k + 5)
float in[1024], out[1024], us[1024], vs[1024];
__attribute__((noinline)) void shape(float x, float *u, float *v)
{
    float p = x, q = 1;
    TERMS(0) TERMS(6) TERMS(12) TERMS(18) TERMS(24) TERMS(30) TERMS(36)
    *u = p, *v = q;
}
KERNEL void smooth(int n)
{
    for (int i = 1; i < n; i++) { /* this */
        %s
    }
}
int main(void)
{
    for (int turn = 0; turn < 1500; turn++)
        smooth(1024);
}
"""


@pytest.mark.parametrize(
    "body, advised",
    [
        ("float u, v; shape(in[i], &u, &v); out[i] = out[i - 1] / 2 + u * v;", "inline"),
        ("shape(in[i], &us[i], &vs[i]); out[i] = out[i - 1] / 2 + us[i] * vs[i];", "leave"),
    ],
    ids=["locals", "arrays"],
)
def test_a_long_function_is_inlined_only_where_it_fills_locals(tmp_path, body, advised):
    assert ids(marked_loop(tmp_path, LONG_CALLEE % body))[0] == advised


# The call between the loops rules out an edit that swaps them, which leaves the advice in words.
WINDOW = """float image[64][64];
void (*on_column)(void);
KERNEL float blur(int x, int y, int width)
{
    float sum = 0;
    for (int i = x; i < x + width; i++) {
        if (on_column)
            on_column();
        for (int j = y; j < y + width; j++) /* this */
            sum += image[j][i];
    }
    return sum;
}
int main(void)
{
    for (int turn = 0; turn < 150000000 / (WIDTH * WIDTH); turn++)
        blur(turn % 16, turn / 16 % 16, WIDTH);
}
"""


@pytest.mark.parametrize("width, swaps", [(3, False), (32, True)])
def test_the_loops_over_a_small_window_are_not_swapped(tmp_path, width, swaps):
    loop = marked_loop(tmp_path, WINDOW, f"-DWIDTH={width}")
    assert loop["cause"] == "strided-access"
    assert ("interchange" in ids(loop)) == swaps


ROUNDING = """#include <math.h>
double a[2048], b[2048], cells[2048];
KERNEL double dot(int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}
KERNEL void snap(int n)
{
    for (int i = 1; i < n; i++) /* this */
        cells[i] = round(a[i] + cells[i - 1] / 2);
}
int main(void)
{
    for (int turn = 0; turn < 1500; turn++) {
        for (int k = 0; k < SUMS; k++)
            dot(2048);
        snap(2048);
    }
}
"""


@pytest.mark.parametrize("sums", [0, 50])
def test_inline_rounding_keeps_fused_products_from_a_hotter_sum(tmp_path, sums):
    words = hint(marked_loop(tmp_path, ROUNDING, f"-DSUMS={sums}"), "inline-rounding")["text"]
    flags = [word for word in words.split() if word.startswith("-")]
    assert "-march=x86-64-v3" in flags and ("-ffp-contract=off" in flags) == bool(sums)
    code = run("gcc", "-O3", *flags, f"-DSUMS={sums}", "-S", "a.c", "-o", "-").stdout
    assert "vroundsd" in code and ("vfmadd" in code) != bool(sums)


RECORDS = """#include <math.h>
struct body { float x, y, z, mass, charge, radius, spin; } bodies[1024];
KERNEL float moment(const struct body *b, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) /* this */
        sum += sqrtf(b[i].x * b[i].x + b[i].y * b[i].y + b[i].z * b[i].z) * b[i].mass;
    return sum;
}
int main(void)
{
    for (int turn = 0; turn < 50000; turn++)
        moment(bodies, 1024);
}
"""


def test_three_changes_that_include_a_layout_promise_no_gain(tmp_path):
    recipe = hint(marked_loop(tmp_path, RECORDS), "no-math-errno+simd-reduction+layout")
    assert recipe["gain"] is None
    assert "then report again, and measure" in recipe["text"]
    assert "enough alone" not in recipe["text"]


GUARDED_STORE = """int in[512], out[512 * STEP];
KERNEL void keep(int n)
{
    for (int i = 0; i < n; i++) /* this */
        if (in[i] > 0)
            out[STEP * i] = in[i] * 3 + 1;
}
int main(void)
{
    for (int i = 0; i < 512; i++)
        in[i] = i % 4;
    for (int turn = 0; turn < 300000; turn++)
        keep(512);
}
"""


@pytest.mark.parametrize("step, masks", [(1, True), (8, False)])
def test_masked_stores_are_advised_only_for_neighbouring_elements(tmp_path, step, masks):
    loop = marked_loop(tmp_path, GUARDED_STORE, f"-DSTEP={step}")
    assert loop["cause"] == "control-flow"
    assert any("for masked stores" in each["text"] for each in loop["hints"]) == masks


# Each row is chosen by the result for the one before, so that its cache miss cannot start early.
RANDOM_ROWS = """#include <stdlib.h>
enum { ROWS = (64 << 20) / sizeof(int) / ROW };
KERNEL int walk(const int *row, int n)
{
    int result = 0;
    %s
    return result;
}
int main(void)
{
    int *rows = malloc(sizeof(int) * ROW * ROWS);
    for (int i = 0; i < ROW * ROWS; i++)
        rows[i] = i %% ROW < 12;
    unsigned state = 1;
    for (int turn = 0; turn < TURNS; turn++)
        state = state * 1664525 + 1013904211 + walk(rows + (state >> 8) %% ROWS * ROW, ROW);
}
"""


def walk_of_random_rows(root, walk, *flags):
    loop = marked_loop(root, RANDOM_ROWS % f"{walk} /* this */", *flags)
    if max(loop["measured"]["caches"] or [0]) > 48 << 20:
        pytest.skip("the rows fit this machine's cache")
    return loop


def test_a_cache_miss_in_the_test_before_a_loop_is_the_loops_own(tmp_path):
    walk = "while (row[result]) result++;"
    loop = walk_of_random_rows(tmp_path, walk, "-O2", "-DROW=16", "-DTURNS=1200000")
    assert max(loop["parts"], key=lambda part: part["samples"])["part"] == "setup"
    assert (loop["measured"]["stall"], loop["measured"]["subject"]) == ("scattered", "row[result]")
    assert "reorder-data" in ids(loop)


def test_a_prefetch_goes_before_wider_vectors_that_would_wait_as_long(tmp_path):
    walk = "for (int i = 0; i < n; i++) result += row[i];"
    loop = walk_of_random_rows(tmp_path, walk, "-DROW=96", "-DTURNS=500000")
    assert loop["ran"] == "vector"
    assert ids(loop) == ["reorder-data", "march"] and "prefetch" in loop["hints"][0]["text"]
