"""Habits of small numerical programs: formatted output, remainders, generators and sweeps."""

import pytest
from entries import ids, loop_marked, marked_loop, output_with, patches
from support import line_of, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

DEEP = """#define LEVEL(name, next)                  \\
    __attribute__((noipa)) int name(int x) \\
    {                                      \\
        volatile char room[400];           \\
        for (int i = 0; i < 300; i++)      \\
            room[i] = (char)x;             \\
        return next + room[7];             \\
    }
LEVEL(e, x) LEVEL(d, e(x)) LEVEL(c, d(x)) LEVEL(b, c(x)) LEVEL(deep, b(x))
"""
TWO_CALLERS = """int deep(int);
int main(void)
{
    int sum = 0;
    for (int i = 0; i < 600000; i++) /* this */
        sum += deep(i);
    for (int i = 0; i < 200000; i++) /* other */
        sum += deep(-i);
    return sum == 1;
}
"""


def test_stacks_that_end_in_a_library_are_shared_among_its_callers(tmp_path):
    (tmp_path / "deep.c").write_text(DEEP)
    run("gcc", "-O1", "-funroll-loops", "-fPIC", "-shared", "deep.c", "-o", "libdeep.so")
    first = marked_loop(tmp_path, TWO_CALLERS, "-Wl,--no-as-needed", tmp_path / "libdeep.so")
    second = loop_marked(tmp_path, "other")
    assert first["share"] + second["share"] > 0.9
    assert 2 < first["share"] / second["share"] < 4.5


PRINTS = """#include <stdio.h>
int main(void)
{
    FILE *out = fopen("/dev/null", "w");
    for (int i = 0; i < 1000000; i++) { /* this */
        if (i % 4)
            fprintf(out, " ");
        if (i % 1000 == 0)
            fprintf(out, "%d:", i);
        fprintf(out, "%d %d %d", i, -i, 2 * i); /* costly */
    }
}
"""


def test_of_several_calls_the_costliest_is_named(tmp_path):
    loop = marked_loop(tmp_path, PRINTS)
    assert loop["blockers"][0]["line"] == line_of("a.c", "/* costly */")
    assert "formatting" in loop["hints"][0]["text"]


REMAINDERS = {
    "gcc": """#include <math.h>
#include <stdio.h>
double x[1000];
KERNEL void fold(double step)
{
    for (int i = 0; i < 1000; i++) /* this */
        x[i] = 3 - fmod((i - 500) * step + 0.3, DIVISOR) * 2;
}
int main(void)
{
    for (int turn = 0; turn < 5000; turn++)
        fold(turn * 77.125);
    for (int i = 0; i < 1000; i++)
        printf("%.6f\\n", x[i]);
}
""",
    "gfortran": """program p
  real(8) :: x(1000), step
  do k = 1, 5000
    step = k * 77.125d0
    do i = 1, 1000 ! this
      x(i) = 3 - mod((i - 500) * step + 0.3d0, DIVISORd0) * 2
    end do
    if (mod(k, 1000) == 0) print '(f12.6)', x
  end do
end
""",
}


@pytest.mark.parametrize("compiler", REMAINDERS)
@pytest.mark.parametrize(
    "divisor, safety", [("1.0", "changes-rounding"), ("6.25", "needs-promise")]
)
def test_a_remainder_of_reals_is_written_out(tmp_path, compiler, divisor, safety):
    text = REMAINDERS[compiler].replace("DIVISOR", divisor)
    hint = marked_loop(tmp_path, text, compiler=compiler)["hints"][0]
    assert (hint["id"], hint["safety"]) == ("plain-remainder", safety)
    (patch,) = patches(tmp_path, "plain-remainder", "")
    source = "a.c" if compiler == "gcc" else "a.f90"
    before, after = output_with(tmp_path, patch, compiler, "-O3", source)
    assert before == after


CHECKED_GENERATOR = """real(8) function draw(seed)
  integer :: seed
  if (seed == 0) stop 1
  seed = mod(seed * 75 + 74, 65537) + 1
  draw = seed / 65537d0 - 0.5d0
end
program p
  real(8) :: x, y, draw
  integer :: seed
  seed = 1 + command_argument_count()
  do k = 1, 30000
    x = 0
    y = 0
    do while (x * x + y * y < 50) ! this
      x = x + draw(seed)
      y = y + draw(seed)
    end do
  end do
  print *, x, y
end
"""


def test_a_check_that_never_fails_is_listed_once_and_not_first(tmp_path):
    loop = marked_loop(tmp_path, CHECKED_GENERATOR, compiler="gfortran")
    assert loop["cause"] in ("unknown-trip-count", "recurrence")
    assert [blocker["cause"] for blocker in loop["blockers"]].count("early-exit") == 1


WHOLE_DRAWS = """program p
  real(8) :: r(100, 100), total
  total = 0
  do k = 1, 5000 ! this
    call random_number(r)
    total = total + r(1, 1)
  end do
  print *, total
end
"""


def test_an_array_of_random_numbers_is_not_told_to_become_one(tmp_path):
    hint = marked_loop(tmp_path, WHOLE_DRAWS, compiler="gfortran")["hints"][0]
    assert hint["id"] == "lighter-random" and "generator" in hint["text"]


SWEEP = """subroutine sweep(n, f, x)
  integer :: n, j, jx, k
  real(8) :: f(n, n), x(n, n)
  do j = 1, n - 1
    jx = n - j
    do k = 1, n ! this
      f(jx, k) = f(jx, k) - x(jx, k) * f(jx + 1, k)
    end do
  end do
end
program p
  real(8) :: f(512, 512), x(512, 512)
  x = reshape([(mod(i, 7) / 64d0, i = 1, 512 * 512)], shape(x))
  do i = 1, 200
    f = x + i
    call sweep(512, f, x)
  end do
  print *, sum(f), f(1, 77)
end
"""


def test_an_index_between_two_loops_moves_into_their_tiles(tmp_path):
    flags = ["-O2", "-fno-inline", "-fno-ipa-cp"]
    assert ids(marked_loop(tmp_path, SWEEP, *flags, compiler="gfortran"))[0] == "tile"
    patch = min(patches(tmp_path, "tile", ""))
    before, after = output_with(tmp_path, patch, "gfortran", *flags, "a.f90")
    assert before == after


MIDPOINTS = """KERNEL double integrate(double x)
{
    double total = 0;
    for (int j = 1; j <= 32768; j++) /* this */
        total += 1 / (1 - x * ((2 * j - 1) / 65536.0));
    return total;
}
volatile double result;
int main(void)
{
    for (int i = 0; i < 5000; i++)
        result = integrate(i / 5001.0);
}
"""


def test_a_counter_in_other_units_gives_the_right_count(tmp_path):
    loop = marked_loop(tmp_path, MIDPOINTS, "-march=x86-64-v3", compiler="clang-19")
    assert loop["trips"]["median"] == pytest.approx(32768, rel=0.1)


SMALL_TABLE = """int gains[256] = {3, 1, 4, 1, 5}, out[1024];
KERNEL void weigh(int *values, int n)
{
    for (int i = 0; i < n; i++) /* this */
        values[i] = gains[values[i] & 255];
}
int main(void)
{
    for (int turn = 0; turn < 400000; turn++)
        weigh(out, 1024);
}
"""


def test_a_table_with_a_byte_for_its_index_does_not_wait_on_memory(tmp_path):
    assert marked_loop(tmp_path, SMALL_TABLE, compiler="clang-19")["limit"] != "memory"


CONSTANT_TABLE = """const float weights[1024] = {3, 1, 4, 1, 5};
float scaled[1024];
KERNEL float weigh(float *out, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) { /* this */
        out[i] = weights[i] * 2;
        sum += weights[i];
    }
    return sum;
}
int main(void)
{
    for (int turn = 0; turn < 200000; turn++)
        weigh(scaled, 1024);
}
"""


def test_a_constant_table_takes_no_promise(tmp_path):
    hint = marked_loop(tmp_path, CONSTANT_TABLE)["hints"][0]
    assert (hint["id"], hint["safety"]) == ("simd-reduction", "changes-rounding")


INTERVALS = """double edges[201], data[1000];
int counts[200];
KERNEL void count(double x, double width)
{
    for (int b = 0; b < 200; b++) /* this */
        if (%s)
            counts[b]++;
}
int main(void)
{
    for (int i = 0; i <= 200; i++)
        edges[i] = i * i;
    for (int turn = 0; turn < 1000000; turn++)
        count(turn %% 200, 1);
}
"""


@pytest.mark.parametrize(
    "test, words",
    [
        ("x >= edges[b] && x < edges[b + 1]", "bisection"),
        ("b * width <= x && x < (b + 1) * width", "division"),
        ("x >= edges[b] && x < data[b]", None),
    ],
)
def test_an_interval_is_found_without_trying_all(tmp_path, test, words):
    first = marked_loop(tmp_path, INTERVALS % test)["hints"][0]
    assert words in first["text"] if words else first["id"] != "find-interval"


LATTICE = """subroutine collide(f, rho, n)
  real(8) :: f(n, n, 9), rho(n, n)
  do i = 1, n
    do j = 1, n ! this
      do k = 1, 9
        f(i, j, k) = f(i, j, k) - (f(i, j, k) - k * rho(i, j)) / 0.6d0
      end do
    end do
  end do
end
subroutine relax(p, n)
  real(8) :: p(n, n)
  do i = 2, n - 1
    do j = 2, n - 1 ! sweep
      p(i, j) = (p(i + 1, j) + p(i - 1, j) + p(i, j + 1) + p(i, j - 1)) / 4
    end do
  end do
end
program p
  real(8), allocatable :: f(:, :, :), rho(:, :)
  n = 400 + command_argument_count()
  allocate(f(n, n, 9), rho(n, n), source=1d0)
  do k = 1, 100
    call collide(f, rho, n)
    call relax(rho, n)
  end do
  print *, f(7, 7, 7)
end
"""


def test_a_lattice_is_walked_in_order_and_its_sweep_is_a_recurrence(tmp_path):
    loop = marked_loop(tmp_path, LATTICE, "-fno-inline", compiler="gfortran")
    assert ids(loop)[0] == "interchange"
    assert loop_marked(tmp_path, "sweep")["cause"] != "overlap-at-run-time"
