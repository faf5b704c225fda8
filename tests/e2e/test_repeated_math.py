"""Work that small numerical programs repeat: powers in their functions, a source term in each
sweep, a whole sum after each step."""

import pytest
from entries import ids, marked_loop, output_with, patches
from support import run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

IN_C = """#include <math.h>
#include <stdio.h>
{barrier} double f(double x, double y)
{{
    return {formula};
}}
double (*volatile chosen)(double, double) = f;
int main(void)
{{
    double sum = 0;
    for (int i = 1; i < 12000000; i++) /* this */
        sum += {call};
    printf("%.17g\\n", sum);
}}
"""
IN_FORTRAN = """real(8) function f(x, k)
  real(8) :: x, v(2)
  v = x
  f = {formula}
end
real(8), parameter :: e = 2.718281828459045d0
real(8) :: f, total = 0
do i = 1, 12000000 ! this
  total = total + {call}
end do
print *, total
end
"""


def check_edit(root, text, hint, compiler, name):
    assert ids(marked_loop(root, text, compiler=compiler))[0] == hint
    before, after = output_with(root, min(patches(root, hint, "")), compiler, "-O3", name)
    assert float(after) == pytest.approx(float(before), rel=1e-12)


@pytest.mark.parametrize(
    "barrier, formula, call, hint",
    [
        ("static", "pow(pow(x, 2) + y, -1.5) + pow(x, 5) / 2", "f(i * 1e-7, 2)", "half-power"),
        ("KERNEL", "y * pow(x + y, 0.5) * pow(x, (-3.0))", "f(1 + i * 1e-7, 2)", "half-power"),
        ("", "pow(x * x + y, -0.5)", "chosen(i * 1e-7, 2)", "half-power"),
        ("KERNEL", "y + pow(M_E, 1 - x)", "f(i * 1e-7, 2)", "exp-power"),
    ],
    ids=["inlined", "called", "ends in the call", "constant base"],
)
def test_a_power_in_a_callee_is_rewritten_there(tmp_path, barrier, formula, call, hint):
    text = IN_C.format(barrier=barrier, formula=formula, call=call)
    check_edit(tmp_path, text, hint, "gcc", "a.c")


def test_a_power_in_a_fortran_function_is_rewritten_there(tmp_path):
    text = IN_FORTRAN.format(formula="-v(1)**(-1.5d0) + k**3.d0 * 1d-20 + (x + 1)**2.5d0",
                             call="f(1 + i * 1d-7, i)")  # fmt: skip
    check_edit(tmp_path, text, "half-power", "gfortran", "a.f90")


def test_a_constant_base_becomes_an_exponential(tmp_path):
    text = IN_C.format(barrier="", formula="x + y", call="pow(M_E, -1e-7 * (i ^ 5))")
    check_edit(tmp_path, text, "exp-power", "gcc", "a.c")


SWEEPS = """real(8) function source(x, y)
  real(8) :: x, y
  source = exp(-(x - y)**2) * atan(x)
end
real(8) :: u(60, 60) = 0, source, h = 0.01d0
do k = 1, 3000
  do j = 2, 59
    do i = 2, 59 ! this
      u(i, j) = (u(i - 1, j) + u(i, j + 1)) / 2 + source(i * h, {})
    end do
  end do
end do
print *, sum(u)
end
"""


@pytest.mark.parametrize("second, repeats", [("j * h", True), ("k * h + j", False)])
def test_a_function_of_the_grid_is_tabulated(tmp_path, second, repeats):
    loop = marked_loop(tmp_path, SWEEPS.format(second), "-fno-inline", compiler="gfortran")
    assert (ids(loop)[0] == "value-table") == repeats


SPINS = """#include <stdio.h>
#include <stdlib.h>
int spin[64][64];
volatile int size = 64;
KERNEL int energy(int (*s)[64], int field)
{{
    int total = 0, n = size;
    for (int i = 1; i < 64; i++)
        for (int j = 1; j < n; j++) /* this */
            total += s[i][j] * (s[i - 1][j] + s[i][j - 1] + field);
    return total;
}}
int main(void)
{{
    long sum = 0;
    for (int step = 0; step < 100000; step++) {{
        {change}
        sum += energy(spin, {field});
    }}
    printf("%ld\\n", sum);
}}
"""
FLIP = "spin[rand() % 64][rand() % 64] ^= (rand() + rand() + rand() + rand()) & 1;"
TOUCH = "spin[1][step % 64] ^= 1;"
SWEEP = "for (int k = 0; k < 4096; k++)\n spin[k / 64][k % 64] += step & k & rand();"


@pytest.mark.parametrize(
    "change, field, is_kept",
    [(FLIP, "1", True), (SWEEP, "1", False), (FLIP, "step", False), (TOUCH, "1", False)],
    ids=["flip", "sweep", "other terms", "benchmark"],
)
def test_a_total_is_kept_where_each_step_changes_little(tmp_path, change, field, is_kept):
    loop = marked_loop(tmp_path, SPINS.format(change=change, field=field))
    assert (ids(loop)[:1] == ["running-total"]) == is_kept


def test_a_bisection_is_no_scaled_norm(tmp_path):
    text = """#include <stdio.h>
static double f(double x) { return 9 / x - x; }
int main(void)
{
    double low = 1, high = 5, middle = 2;
    for (volatile long turns = 0; turns < 30000000; turns++) { /* this */
        if (f(low) * f(middle) < 0)
            high = middle;
        else
            low = middle;
        middle = (low + high) / 2;
    }
    printf("%g\\n", middle);
}
"""
    assert "unscaled-sum" not in ids(marked_loop(tmp_path, text))


def test_a_power_is_continued_where_its_line_would_grow_too_long(tmp_path):
    formula = "(x + 1)**2.5d0".rjust(124)
    text = IN_FORTRAN.format(formula=formula, call="f(1 + i * 1d-7, i)")
    assert ids(marked_loop(tmp_path, text, compiler="gfortran"))[0] == "half-power"
    patch = min(patches(tmp_path, "half-power", ""))
    before, after = output_with(tmp_path, patch, "gfortran", "-O3", "a.f90")
    assert "&" in patch and float(after) == pytest.approx(float(before), rel=1e-9)


def test_a_callee_that_divides_by_one_value_gets_an_edit_or_the_flag(tmp_path):
    text = """#include <stdio.h>
struct cell { double mass, x, y, z, energy; } cells[999];
KERNEL double flux(const struct cell *c)
{
    const double u = c->x / c->mass, v = (c->y + u) / c->mass, w = (c->z + v) / c->mass;
    return (c->energy + w) / c->mass + (u * v - w) / c->mass;
}
int main(void)
{
    double sum = 0;
    for (int i = 0; i < 999; i++)
        cells[i] = (struct cell){1 + i, 2, 3, 4, 5};
    for (int turn = 0; turn < 20000; turn++)
        for (int i = 0; i < 999; i++) /* this */
            sum += flux(cells + i);
    printf("%g\\n", sum);
}
"""
    loop = marked_loop(tmp_path, text)
    assert ids(loop)[:2] == ["shared-divisor", "reciprocal-math"]
    assert "c->mass" in loop["hints"][1]["text"].replace(" ", "")
    code = run("gcc", "-O3", "-freciprocal-math", "-S", "a.c", "-o-", cwd=tmp_path).stdout
    assert code.count("divsd") == 1
