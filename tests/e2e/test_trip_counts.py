"""Counts and strides where the registers or the source could mislead."""

import pytest
from support import hotloop, need, need_perf, report, x86_64_only

pytestmark = x86_64_only

CALLS = """struct grid { int size; char cells[300][300]; };
__attribute__((noipa)) const char *cell(const struct grid *grid, long x, long y)
{
    __asm__ volatile("mov $700000000, %%esi" ::: "rsi");
    return &grid->cells[y][x];
}
__attribute__((noipa)) double row(const struct grid *grid, long y)
{
    double sum = 1;
    for (long x = 0; x < grid->size; x++)
        sum = 3 / (sum + *cell(grid, x, y) + 1);
    return sum;
}
int main(void)
{
    static struct grid grid = {300};
    double sum = 0;
    for (int round = 0; round < 100000; round++)
        sum += row(&grid, round % 300);
    return sum < 0;
}
"""

PROMOTED = """subroutine damp(a, n)
  integer :: n, i
  real :: a(n)
  do i = 2, n
    a(i) = 1 / (a(i - 1) + 2)
  end do
end subroutine
program main
  real :: a(501)
  a = 1
  do k = 1, 60000
    call damp(a, 501 + command_argument_count())
  end do
  print *, a(9)
end program
"""

SHARED = """#include <memory>
#include <vector>
__attribute__((noipa)) double total(const std::vector<std::shared_ptr<double>> &cells)
{
    double sum = 1;
    for (const auto &cell : cells)
        sum = 3 / (sum + *cell);
    return sum;
}
int main()
{
    const std::vector<std::shared_ptr<double>> cells(400, std::make_shared<double>(2));
    double sum = 0;
    for (int round = 0; round < 80000; round++)
        sum += total(cells);
    return sum < 0;
}
"""

SPLIT = """double level[900];
__attribute__((noipa)) double sweep(int count, int border)
{
    double sum = 1;
    for (int i = 0; i < count; i++)
        if (i < border)
            sum = 3 / (sum + level[i]);
        else
            sum = 5 / (sum - level[i]);
    return sum;
}
int main(void)
{
    double sum = 0;
    for (int round = 0; round < 40000; round++)
        sum += sweep(900, 400);
    return sum < 0;
}
"""


def hottest(directory, name, text, *compiler):
    need(compiler[0])
    need_perf()
    (directory / name).write_text(text)
    hotloop("cc", *compiler, "-O2", name, "-o", "app", cwd=directory)
    hotloop("record", "./app", cwd=directory)
    return report(cwd=directory)["loops"][0]


def test_a_register_that_a_call_changed_is_not_read_as_the_counter(tmp_path):
    assert hottest(tmp_path, "k.c", CALLS, "gcc")["trips"]["median"] == pytest.approx(300, rel=0.1)


def test_a_flag_that_widens_reals_changes_no_count(tmp_path):
    loop = hottest(tmp_path, "k.f90", PROMOTED, "gfortran", "-fno-inline", "-fdefault-real-8")
    assert loop["trips"]["median"] == pytest.approx(500, rel=0.1)
    assert {access["stride"] for access in loop["accesses"]} == {8}


def test_a_shared_pointer_is_one_element(tmp_path):
    trips = hottest(tmp_path, "k.cpp", SHARED, "g++")["trips"]
    assert trips["median"] == pytest.approx(400, rel=0.1)


def test_a_piece_of_a_split_loop_does_not_give_its_count(tmp_path):
    trips = hottest(tmp_path, "k.c", SPLIT, "gcc", "-fsplit-loops")["trips"]
    assert trips is None or trips["median"] == pytest.approx(900, rel=0.1)
