"""Advice that must agree with what the run and the machine code show."""

import re

import pytest
from entries import ids, marked_loop
from support import hotloop, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

PROGRAM = """#include <assert.h>
#include <math.h>
#include <stdlib.h>
enum {{ N = 4096 }};
double a[N], b[N], c[N], grid[48][48], *rows[N];
unsigned keys[N];
{kernel}
int main(void)
{{
    for (int i = 0; i < N; i++) {{
        b[i] = 1 + i % 61 / 8.0, c[i] = 1 + i % 17, keys[i] = i * 2654435761u % 1000;
        rows[i] = b + i * 7 % 4000;
    }}
    for (int turn = 0; turn < {turns}; turn++)
        kernel(a, b, c, N, 1.5);
}}
"""


def loop_of(root, body, turns, *flags, before="", **more):
    head = "KERNEL void kernel(double *a, double *b, double *c, int n, double t)"
    kernel = f"{before}\n{head}\n{{\n{body}\n}}"
    return marked_loop(root, PROGRAM.format(kernel=kernel, turns=turns), *flags, **more)


def said(loop):
    return " ".join(blocker["text"] for blocker in loop["blockers"])


def test_several_branches_on_doubles_get_wider_vectors_too(tmp_path):
    body = """for (int i = 0; i < n; i++) { /* this */
        double d = b[i] - c[i];
        if (d > t)
            d -= 2 * t;
        else if (d < -t)
            d += 2 * t;
        a[i] = d * d;
    }"""
    loop = loop_of(tmp_path, body, 60000)
    assert {"no-trapping-math+march", "no-trapping-math"} <= set(ids(loop))


def test_what_fits_the_first_cache_is_not_tiled(tmp_path):
    body = """for (int i = 0; i < n / 86; i++)
        for (int j = 0; j < i; j++) /* this */
            grid[i][j] = grid[j][i] = b[i] - b[j];"""
    assert "tile" not in ids(loop_of(tmp_path, body, 300000))


def test_a_floor_that_is_pieced_together_gets_its_instruction(tmp_path):
    body = """for (int i = 0; i < n; i++) { /* this */
        const size_t at = floor(b[i] * t);
        a[at + i % 64] += 1;
    }"""
    assert ids(loop_of(tmp_path, body, 30000))[0] == "inline-rounding"


def test_a_maximum_of_ints_takes_its_instruction(tmp_path):
    body = """unsigned best = 0;
    int at = 0;
    for (int i = 0; i < n; i++) /* this */
        if (keys[i] > best) {
            best = keys[i];
            at = i;
        }
    a[0] = at;"""
    hint = loop_of(tmp_path, body, 100000)["hints"][0]
    assert hint["id"] == "by-value" and "-march=x86-64-v3" in hint["text"]


def test_a_call_with_constant_arguments_is_not_said_to_repeat(tmp_path):
    body = "for (int i = 0; i < n; i++) /* this */\n a[i] = log(b[i]) / log(2);"
    loop = loop_of(tmp_path, body, 10000, compiler="clang")
    assert "anew" not in said(loop) and "hoist-call" not in ids(loop)[0]


def test_a_vector_function_that_exists_is_not_denied(tmp_path):
    body = """for (int i = 0; i < n; i++) { /* this */
        if (b[i] > 100)
            return;
        a[keys[i]] += exp(b[i]);
    }"""
    loop = loop_of(tmp_path, body, 10000, "-ffast-math")
    assert all("no vector version" not in hint["text"] for hint in loop["hints"])
    assert "block-search" not in ids(loop)


def test_a_recurrence_is_not_split_from_what_would_be_gathered(tmp_path):
    body = """for (int i = 1; i < n; i++) { /* this */
        const double d = rows[i][0] - t, e = rows[i][1] - t;
        const double score = 1 / (1 + d * d + e * e);
        a[i] = score > a[i - 1] ? score : a[i - 1] - 1;
    }"""
    assert "fission" not in ids(loop_of(tmp_path, body, 30000))


def test_an_assertion_in_an_inlined_function_is_weighed_by_its_own_line(tmp_path):
    before = """static inline double step(double x, double y)
{
    assert(y > 0);
    return sqrt(x / y + 1) / (x + y);
}"""
    body = "for (int i = 1; i < n; i++) /* this */\n a[i] = step(a[i - 1], b[i]);"
    assert ids(loop_of(tmp_path, body, 3000, before=before))[0] != "no-assert"


def test_a_pair_that_is_moved_at_once_is_no_narrow_vector_loop(tmp_path):
    body = """for (double *at = a + 2; at < a + n; at += 2) { /* this */
        const double key = b[at - a] + (at - a), other = at[1];
        double *to = at;
        for (; to > a && to[-2] > key + n; to -= 2)
            to[0] = to[-2], to[1] = to[-1];
        to[0] = key, to[1] = other;
    }"""
    loop = loop_of(tmp_path, body, 60000, "-O2", compiler="clang")
    assert all("for 256 bits" not in hint["text"] for hint in loop["hints"])


def test_a_throw_that_the_code_lacks_is_no_way_out(tmp_path):
    text = """#include <cfenv>
int next[4097];
double values[4097];
static inline void scale(double *value)
{
    *value = *value * 0.5 + 1;
#ifndef FE_INVALID
    if (*value != *value)
        throw 1;
#endif
}
KERNEL void kernel(int end)
{
    for (int i = 0; i < end; i = next[i]) /* this */
        scale(values + i);
}
int main()
{
    for (int i = 0; i < 4096; i++)
        next[i] = i + 1;
    for (int turn = 0; turn < 40000; turn++)
        kernel(4096);
}
"""
    assert "throw" not in said(marked_loop(tmp_path, text, compiler="g++"))


def test_a_fix_whose_edit_would_clash_gives_way_to_a_flag(tmp_path):
    before = "struct Layer { double *x, *g; } one = {b, a}, two = {b, c}, *p = &one, *q = &two;"
    before += """
KERNEL void back(struct Layer *p, struct Layer *q, int n)
{
    for (int i = 0; i < n; i++) /* this */
        if (q->x[i] > 4)
            q->g[i] += p->g[i];
}"""
    loop = loop_of(tmp_path, "back(p, q, n);", 80000, before=before)
    assert ids(loop)[0] == "hoist-read+march" and "-fno-trapping-math" in loop["hints"][0]["text"]


def test_no_list_of_flags_is_said_to_lift_a_total_that_a_walk_may_reach(tmp_path):
    before = """struct Field { double *x, *e; } field = {b, a};
KERNEL void spread(struct Field *f, int i, int n)
{
    for (int j = 0; j < n; j++) { /* this */
        if (keys[j] > 100)
            continue;
        const double w = 1 / (f->x[j] + 1);
        f->e[i] += w;
        f->e[j] += w;
    }
}"""
    loop = loop_of(tmp_path, "spread(&field, 7, n);", 60000, before=before)
    assert all("reassociate" not in each or "march" not in each for each in ids(loop))


def test_a_copy_of_the_last_iteration_is_no_early_exit(tmp_path):
    body = """for (int i = 0; i < n; i++) { /* this */
        double least = 1e30;
        for (int step = -1; step <= 1; step++) {
            const double value = 0 <= i + step && i + step < n ? b[i + step] : 1e30;
            if (value < least)
                least = value;
        }
        a[i] = c[i] + least;
    }"""
    assert "end early" not in said(loop_of(tmp_path, body, 50000))


def test_a_copy_that_is_written_as_a_call_keeps_its_name_and_claims_no_size(tmp_path):
    body = """for (int i = 0; i < n / 64; i++) /* this */
        shift(wide[i], keys[i]);"""
    before = """#include <string.h>
double wide[64][1 << 15];
static void shift(double *row, int at)
{
    memmove(row + at, row + at + 1, sizeof *wide - (at + 1) * sizeof *row);
}"""
    loop = loop_of(tmp_path, body, 1500, before=before)
    assert "fits" not in ((loop["measured"] or {}).get("text") or "")
    assert "mostly a library call" in hotloop("report", cwd=tmp_path).stdout


def test_a_floor_in_a_callee_gets_its_instruction(tmp_path):
    before = """__attribute__((noinline)) static double part(double x, double y, double z)
{
    const double whole = floor(x) + floor(y) + floor(z);
    return x - whole;
}"""
    body = """for (int i = 0; i < n; i++) /* this */
        a[i] = part(b[i], c[i], b[i] * t);"""
    assert "inline-rounding" in ids(loop_of(tmp_path, body, 15000, before=before))


def test_a_long_callee_that_mostly_returns_at_once_is_inlined_as_it_is_declared(tmp_path):
    steps = "".join(f"x = x * c[i + {k}] + sin(b[i + j + {k}] + x);" for k in range(24))
    before = f"""void weigh(int i, double *a, double *b, double *c, double t);
void weigh(int i, double *a, double *b, double *c, double t)
{{
    volatile int seen[2] = {{i, 0}};
    if (seen[0] > 0)
        return;
    double x = t;
    for (int j = 0; j < keys[i]; j++) {{ {steps} }}
    a[i] = x + sin(x);
}}"""
    body = """for (int i = 0; i < n; i++) /* this */
        weigh(i, a, b, c, t);"""
    flags = "-fno-partial-inlining", "-fno-shrink-wrap"
    loop = loop_of(tmp_path, body, 50000, *flags, before=before)
    form = re.search(r"make weigh '(.*)'", loop["hints"][0]["text"])[1]
    text = (tmp_path / "a.c").read_text().replace(";\nvoid weigh", f";\n{form} void weigh")
    (tmp_path / "b.c").write_text(text)
    run("gcc", "-O3", "-c", "b.c", cwd=tmp_path)
    assert " T weigh" in run("nm", "b.o", cwd=tmp_path).stdout


def test_a_flush_is_weighed_with_its_time_in_the_kernel(tmp_path):
    text = """#include <fstream>
int main()
{
    std::ofstream out("out.txt");
    for (int i = 0; i < 300000; i++) /* this */
        out << i * 0.37 << ' ' << i * 1.1 << ' ' << i / 7.0 << std::endl;
}
"""
    assert "newline" in ids(marked_loop(tmp_path, text, compiler="g++"))


def test_floor_is_not_blamed_where_the_flags_give_it_a_vector_form(tmp_path):
    body = """for (int i = 1; i < n; i++) /* this */
        a[i] = floor(b[i] * t) - a[i - 1] / 2;"""
    assert "floor" not in said(loop_of(tmp_path, body, 10000, "-msse4.1", "-fno-trapping-math"))


def test_a_scatter_in_the_wrong_order_is_told_so(tmp_path):
    body = """for (int i = 0; i < n / 4; i++)
        for (int k = 0; k < n / 16; k++) { /* this */
            int next = i + keys[k] % 3;
            if (next >= n / 4)
                next = 0;
            to[k][next] = from[k][i];
        }"""
    loop = loop_of(tmp_path, body, 300, before="double from[256][1024], to[256][1024];")
    assert ids(loop)[0] == "interchange" and "swap the i and k loops" in loop["hints"][0]["text"]


def test_a_test_of_stepped_values_selects_a_range(tmp_path):
    body = """int left = -n / 8, right = n / 2, was_inside = 0;
    for (int i = 0; i < n; i++) { /* this */
        if (left >= 0 && right >= 0) {
            was_inside = 1;
            a[i] = left * t + right;
        } else if (was_inside)
            break;
        left += keys[1] % 3 + 1;
        right -= keys[0] + 1;
    }"""
    loop = loop_of(tmp_path, body, 60000)
    assert "only selects a range of i" in said(loop) and ids(loop)[0] == "narrow-bounds"


LAYER = """float sums[256];
    for (int i = 0; i < n / 16; i++) {
        float sum = 0;
        for (int j = 0; j < n / 64; j++) /* this */
            sum += net->weights[j * (n / 16) + i] * net->input[j];
        sums[i] = sum;
    }
    a[0] = sums[n / 32];"""
NET = """float weights[64 * 256], input[64];
struct net { float *weights, *input; } one = {weights, input}, *net = &one;
float *seen;"""


@pytest.mark.parametrize("escape, safety", [("", "safe"), ("seen = &sums[1];", "needs-promise")])
def test_a_turned_sum_gets_the_level_that_vectorizes_it(tmp_path, escape, safety):
    body = LAYER.replace("\n", f" {escape}\n", 1)
    hint = loop_of(tmp_path, body, 10000, "-O2", before=NET)["hints"][0]
    assert hint["id"] == "interchange" and "with -O3" in hint["text"] and hint["safety"] == safety


def test_a_bound_that_the_compiler_knows_needs_no_copy(tmp_path):
    body = """int size = BUFSIZ / 1024;
    for (int i = 0; i < n / 8; i++)
        for (int k = 0; k < size - 1; k++) /* this */
            a[i] += b[8 * i + k] * b[8 * i + k] - (c[k] < t ? t : c[k]);"""
    loop = loop_of(tmp_path, body, 30000, "-O2", before="#include <stdio.h>")
    assert "fixed-count" not in ids(loop)


def test_a_loop_that_must_stay_scalar_points_to_the_fix_within_it(tmp_path):
    body = """unsigned state = 1;
    for (int i = 0; i < n; i++) { /* this */
        unsigned rest = keys[i] >> 8, bits = 1;
        while (rest >>= 1)
            bits++;
        state = (state << bits ^ state >> 7) + keys[i];
        state ^= state >> 5 ^ state << 9;
        state ^= state >> 3 ^ state << 13;
    }
    a[0] = state;"""
    hint = loop_of(tmp_path, body, 15000)["hints"][0]
    assert hint["id"] == "inner-fix" and "__builtin_clz" in hint["text"]


def test_an_angle_that_is_stepped_is_turned(tmp_path):
    body = """double angle = 0;
    for (int i = 0; i < n; i++) { /* this */
        angle = angle + t;
        a[i] = cos(angle * 1e-3) - sin(angle * 1e-3);
    }"""
    assert "running-angle" in ids(loop_of(tmp_path, body, 2000))


def test_powers_in_a_loop_of_two_are_multiplied_out(tmp_path):
    body = """for (int i = 0; i < n - 1; i++)
        for (int k = 0; k < 2; k++) /* this */
            a[i + k] += (2 - pow(b[i], 6)) * c[k] / pow(b[i], 14);"""
    hint = loop_of(tmp_path, body, 600, "-O2", "-fno-tree-pre")["hints"][0]
    assert hint["id"] == "integer-power" and "pow(b[i], 6)" in hint["text"]


def test_a_budget_in_the_header_is_a_sum(tmp_path):
    body = """int left = n / 2;
    for (int i = 0; left > 0 && i < n; i++) /* this */
        left -= keys[i] != keys[n - 1 - i] % 1000;
    a[0] = left;"""
    assert ids(loop_of(tmp_path, body, 60000))[0] == "block-search"


def test_a_callee_that_only_wraps_values_around_can_be_inlined(tmp_path):
    before = """__attribute__((noinline)) static double wrapped(double x, double t)
{
    x = (x * t - 7) * 0.125 + x * x * 0.001;
    while (x < -0.5)
        x += 1;
    return x * t + x * x;
}"""
    body = """for (int i = 0; i < n; i++) { /* this */
        const double x = wrapped(b[i] + 4, t);
        a[keys[i]] += x / c[i] + b[i] / (x + 9) + a[keys[n - 1 - i]] / (c[i] + 1e9);
    }"""
    hints = loop_of(tmp_path, body, 8000, before=before)["hints"]
    assert "loops of its own" not in hints[0]["text"]


def test_a_gather_is_not_blamed_for_the_time_of_a_math_function(tmp_path):
    body = """for (int i = 0; i < n; i++) { /* this */
        const double weight = cos(b[keys[i]] * t + i);
        for (unsigned k = 0; k < keys[i] % 2; k++)
            a[i + k] += weight / c[k];
    }"""
    assert loop_of(tmp_path, body, 1500)["cause"] == "math-errno"


def test_dropping_checks_promises_little_beside_a_chain(tmp_path):
    text = """real(8) :: a(1000) = 1.5d0, x = 1
integer :: n
n = 1000 + command_argument_count()
do k = 1, 15000
  do i = 1, n ! this
    x = (x + a(1 + mod(i * k, n))) / (x + 2)
  end do
end do
print *, x
end
"""
    loop = marked_loop(tmp_path, text, "-fcheck=bounds", compiler="gfortran")
    gains = [hint["gain"]["high"] for hint in loop["hints"] if hint["id"] == "drop-checks"]
    assert all(gain < 1.4 for gain in gains) and "-fcheck=bounds" in said(loop)
