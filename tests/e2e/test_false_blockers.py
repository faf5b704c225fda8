"""Things that look like a blocker, or like a kind of one, and are not."""

import pytest
from entries import first_hint, ids, trials
from support import report, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

MAIN = """
#include <stdlib.h>
int main(int argc, char **argv)
{
    static int a[4096], b[4096];
    for (int i = 0; i < 4096; i++)
        a[i] = rand() % 256, b[i] = rand() % 256;
    for (int turn = 0; turn < %d; turn++)
        kernel(a + turn %% 64, b, 1000 + argc);
}
""".replace("% 256", "%% 256")


def loop_of(root, text, turns):
    first_hint(root, "k.c", "#define KERNEL __attribute__((noipa))\n" + text + MAIN % turns,
               "gcc", "-O3")  # fmt: skip
    return report(cwd=root)["loops"][0]


def test_a_sum_that_only_ends_the_loop_is_no_recurrence(tmp_path):
    text = """KERNEL long kernel(int *a, int *b, int n)
{
    long total = 0;
    for (int i = 0; i < n; i++) {
        total += (a[i] - b[i]) * (a[i] - b[i]);
        if (total > 9000L * n)
            break;
    }
    return total;
}"""
    loop = loop_of(tmp_path, text, 300000)
    assert [blocker["cause"] for blocker in loop["blockers"]] == ["early-exit"]
    assert ids(loop)[0] == "block-search"


def test_no_store_changes_a_constant_table(tmp_path):
    text = """static const int table[256] = {1, 2, 3};
KERNEL void kernel(int *restrict a, int *b, int n)
{
    for (int i = 0; i < n; i++)
        b[i + 2000] = table[a[i] & 255];
}"""
    assert "may change" not in str(loop_of(tmp_path, text, 400000)["blockers"])


def test_a_long_body_is_not_said_to_be_best_left(tmp_path):
    text = """KERNEL static int step(int *a, int n)
{
    int x = 1;
    for (int i = 0; i < n; i++)
        x = x * a[i] % 1009 + 1;
    return x;
}
KERNEL void kernel(int *a, int *b, int n)
{
    for (int i = 0; i < n; i++)
        b[i] = step(a + i, 2) * (b[i] % 77) / (a[i] + 1) % (i + 3) + step(a, 1);
}"""
    loop_of(tmp_path, text, 30000)
    (loop,) = [loop for loop in report(cwd=tmp_path)["loops"] if loop["line"] == 11]
    assert not any(hint["text"].startswith("leave it:") for hint in loop["hints"])
    assert {"pointer-chase", "unknown-trip-count"}.isdisjoint(x["cause"] for x in loop["blockers"])


def test_a_branch_that_a_constant_rules_out_has_no_blockers(tmp_path):
    text = """enum { SHUFFLED = 0 };
KERNEL void kernel(int *a, int *b, int n)
{
    for (int i = 1; i < n; i++) {
        if (SHUFFLED && n > 5)
            b[a[i]] += 1;
        else
            b[i] = b[i - 1] / 3 + a[i];
    }
}"""
    loop = loop_of(tmp_path, text, 60000)
    assert {blocker["line"] for blocker in loop["blockers"]} == {9}


def test_a_rounding_function_of_the_program_is_not_the_librarys(tmp_path):
    text = """static inline float round(float x)
{
    return x < 0 ? -(float)(int)(0.5F - x) : (int)(x + 0.5F);
}
float out[2000];
KERNEL void kernel(int *a, int *b, int n)
{
    for (int i = 0; i < n; i++)
        out[i] = round(a[i] * 0.3F - b[i]);
}"""
    assert "round has no" not in str(loop_of(tmp_path, text, 100000)["blockers"])


def test_an_element_that_the_loop_updates_is_not_copied_before_it(tmp_path):
    text = """double h[1100], d[1100];
KERNEL void update(double *h, const double *d, int j)
{
    for (int i = 0; i <= j; i++) {
        if (i < j)
            h[j] = h[j] + d[i];
        h[i] = h[i] + d[j];
    }
}
KERNEL void kernel(int *a, int *b, int n) { update(h, d, n); }"""
    loop_of(tmp_path, text, 60000)
    assert "hoist-read" not in [fix["id"] for fix in trials(tmp_path)]
