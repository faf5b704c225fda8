"""Inner loops of a few iterations, which advice for long ones would slow down."""

import pytest
from entries import ids, loop_marked, marked_loop
from support import hotloop, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

CHECKS = """#include <stdio.h>
enum { M = 83 };
unsigned char count[M], bit[M][7];
float in[M][7], out[M][7];
KERNEL void send(void)
{
    for (int m = 0; m < M; m++)
        for (int k = 0; k < count[m]; k++) { /* table */
            const float x = in[m][k] * bit[m][k], square = x * x;
            out[m][k] = x * (945 + square * (105 + square)) / (945 + square * 420);
        }
}
KERNEL void combine(int skipped)
{
    for (int m = 0; m < M; m++) {
        float product = 1;
        for (int k = 0; k < count[m]; k++) /* this */
            if (bit[m][k] != skipped)
                product *= out[m][k];
        in[m][0] = 1 + product * 1e-9f;
    }
}
int main(void)
{
    for (int m = 0; m < M; m++) {
        count[m] = 7 - (m % 4 == 0);
        for (int k = 0; k < 7; k++)
            bit[m][k] = 1 + k, in[m][k] = 1;
    }
    for (int turn = 0; turn < 300000; turn++)
        send(), combine(3);
    printf("%g\\n", in[5][0]);
}
"""


def test_a_short_conditional_product_is_not_told_to_vectorize(tmp_path):
    """GCC unrolls both loops whole, as the arrays bound them."""
    loop = marked_loop(tmp_path, CHECKS, "-march=x86-64-v3", compiler="clang")
    assert not any("omp simd" in hint["text"] or "-fassociative" in hint["text"]
                   for hint in loop["hints"])
    assert "fixed-count" not in ids(loop_marked(tmp_path, "table"))


COMPONENTS = """program components
  implicit none
  integer, parameter :: n = 100
  integer :: i, j, k, turn
  real :: q(n, n, 3), e(n + 1, n, 3), f(n, n + 1, 3), source(3), change(3), total(3)
  q = 1; total = 0
  call random_number(e); call random_number(f)
  do turn = 1, 4000
    do j = 1, n
      do i = 1, n
        if (e(i, j, 1) > 2) cycle
        source = [0.0, e(i, j, 1), f(i, j, 1)]
        do k = 1, 3 ! this
          change(k) = (e(i + 1, j, k) - e(i, j, k)) * 0.3 + (f(i, j + 1, k) - f(i, j, k)) * 0.2 &
                      + source(k) * 0.1
          q(i, j, k) = q(i, j, k) - change(k)
          total(k) = total(k) + abs(change(k))
        end do
      end do
    end do
  end do
  print *, total, q(3, 3, 3)
end program
"""


def test_three_components_are_unrolled_and_not_buffered(tmp_path):
    loop = marked_loop(tmp_path, COMPONENTS, "-O2", compiler="gfortran")
    assert ids(loop)[0] == "unroll-inner" and "buffer-rows" not in ids(loop)


def test_processes_are_not_called_threads(tmp_path):
    marked_loop(tmp_path, CHECKS.replace("300000", "30000"))
    hotloop("record", "sh", "-c", "./app; ./app; true", cwd=tmp_path)
    heading = hotloop("report", cwd=tmp_path).stdout.splitlines()[0]
    assert " processes" in heading and "thread" not in heading
