"""Recurrences whose chain a rewrite shortens."""

import pytest
from entries import first_hint, ids, patches, record
from support import FIXTURES, hotloop, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

SOURCE = FIXTURES / "entries/chains.c"


@pytest.fixture(scope="module", params=["gcc", "clang-19"])
def program(request, tmp_path_factory):
    return record(SOURCE, tmp_path_factory.mktemp("chains"), request.param, "-O2")


@pytest.mark.parametrize(
    "mark, ending",
    [
        ("relaxation", "+ w * u[j - 1]"),
        ("whole divisor", "+ 1.0 / 5 * x[j - 1]"),
        ("substitution", "= d[i] / b[i] - a[i] / b[i] * u[i + 1]"),
        ("delay line", "+ (-a1) * y1"),
        ("twice", "= up[i] / rate + (1.0 - 1.0 / rate) * level"),
    ],
)
def test_the_last_result_enters_last(program, tmp_path, mark, ending):
    hint = program.loop_at(mark)["hints"][0]
    assert (hint["id"], hint["safety"]) == ("regroup", "changes-rounding")
    assert ending in hint["text"]
    (patch,) = patches(program.root, "regroup", ending + ";")
    assert program.results_with(patch, tmp_path) == program.output


@pytest.mark.parametrize("mark", ["short already", "not linear", "off the chain"])
def test_other_chains_are_not_regrouped(program, mark):
    assert "regroup" not in ids(program.loop_at(mark))


def test_a_true_recurrence_is_promised_no_vector_code(program):
    hints = ids(program.loop_at("through calls"))
    assert not any("+" in each or "vector" in each for each in hints)


def test_a_long_fortran_formula_is_continued(tmp_path):
    text = """\
      real*8 u(900), f(900), g(900)
      u = 0
      f = 1
      g = 0.5d0
      do k = 1, 30000
         do i = 2, 899
            u(i) = (f(i) - (g(i) - u(i-1)) * 0.25d0 + u(i+1) * 0.125d0
     &             - f(i-1) * g(i+1) + f(i+1) * g(i-1)) / (g(i) + 1)
         end do
      end do
      print '(f12.8)', u(2), u(450)
      end
"""
    assert first_hint(tmp_path, "k.f", text, "gfortran", "-O2")["id"] == "regroup"
    before = run("./app", cwd=tmp_path).stdout
    (patch,) = patches(tmp_path, "regroup", "u(i)")
    run("patch", "-p1", stdin=patch, cwd=tmp_path)
    run("gfortran", "-O2", "-Wall", "-Werror", "k.f", "-o", "app", cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == before


def test_the_report_opens_with_the_largest_gain(program):
    text = hotloop("report", "--source-root", ".", cwd=program.root).stdout
    assert "Most worth doing: the fix for chains.c:" in text


def test_a_sum_that_was_unrolled_by_hand_is_regrouped(tmp_path):
    text = """double x[1000];
__attribute__((noipa)) double add(int n)
{
    double s = 0;
    for (int i = 0; i < n; i += 5)
        s = s + x[i] + x[i + 1] + x[i + 2] + x[i + 3] + x[i + 4];
    return s;
}
int main(void)
{
    for (int turn = 0; turn < 200000; turn++)
        add(1000);
}
"""
    hint = first_hint(tmp_path, "k.c", text, "gcc", "-O3")
    assert hint["id"] == "regroup" and "x[i + 4]) + s" in hint["text"]


def test_wider_vectors_do_not_slow_a_hotter_sum(tmp_path):
    text = """double x[1000], y[1000];
__attribute__((noipa)) double step(int n, double t)
{
    double s = 0;
    for (int i = 0; i < n; i++)
        x[i] += t * y[i];
    for (int i = 0; i < n; i++)
        s += x[i] * y[i];
    return s;
}
int main(void)
{
    for (int turn = 0; turn < 300000; turn++)
        step(1000, 2);
}
"""
    first_hint(tmp_path, "k.c", text, "gcc", "-O3")
    (loop,) = [loop for loop in report(cwd=tmp_path)["loops"] if loop["line"] == 5]
    assert "-march=x86-64-v3 -ffp-contract=off" in loop["hints"][0]["text"]


def test_a_short_gather_is_unrolled(tmp_path):
    text = """double x[999], v[999], y[99];
int at[999];
__attribute__((noipa)) void rows(int n, int m)
{
    for (int r = 0; r < n; r++) {
        double s = 0;
        for (int i = 0; i < m; i++)
            s += v[r + i] * x[at[r + i]];
        y[r] = s;
    }
}
int main(void)
{
    for (int turn = 0; turn < 500000; turn++)
        rows(90, 10);
}
"""
    assert first_hint(tmp_path, "k.c", text, "gcc", "-O3")["id"] == "unroll"
    assert patches(tmp_path, "unroll", "+        #pragma GCC unroll 4")
