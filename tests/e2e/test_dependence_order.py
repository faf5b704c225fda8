"""Dependences at a distance that only the machine code or the run knows."""

import pytest
from entries import ids, marked_loop
from support import run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

LANES = """#include <stdio.h>
enum {{ ROW = 1500 }};
int table[8 * ROW], fresh[ROW];
KERNEL void shift(int *restrict to, const int *restrict from, int n)
{{
    for (int lag = 1; lag < 4; lag++)
        {}
}}
int main(int argc, char **argv)
{{
    unsigned all = 0;
    for (int i = 0; i < ROW; i++)
        fresh[i] = i;
    for (int turn = 0; turn < 60000; turn++)
        shift(table, fresh, 1400 + argc);
    for (int i = 0; i < 8 * ROW; i++)
        all = all * 3 + (unsigned)table[i];
    printf("%u\\n", all);
}}
"""
LOOP = "for (int i = 0; i < n; i++) {{ {} }}"
UPDATE, AHEAD = "to[lag * ROW + i] ^= 9;", "to[lag * ROW + lag + i] = {} + 2;"


def lanes(stored):
    return LANES.format(LOOP.format(f"/* this */\n{UPDATE}\n{AHEAD.format(stored)}\n"))


def test_a_backward_dependence_in_an_unrolled_copy_yields_to_two_loops(tmp_path):
    loop = marked_loop(tmp_path, lanes("from[i]"), compiler="clang")
    assert "a backward dependence" in loop["blockers"][0]["text"]
    assert ids(loop)[0] == "split-loop"
    loops = "{" + LOOP.format(AHEAD.format("from[i]")) + "\n" + LOOP.format(UPDATE) + "}"
    text = "#define KERNEL __attribute__((noinline))\n" + LANES.format(loops)
    (tmp_path / "b.c").write_text(text)
    said = run("clang", "-O3", "-Rpass-missed=loop-vectorize", "b.c", "-o", "split", cwd=tmp_path)
    assert "b.c:8:" not in said.stderr and "b.c:9:" not in said.stderr
    assert run("./split", cwd=tmp_path).stdout == run("./app", cwd=tmp_path).stdout


def test_a_store_that_needs_the_load_is_not_moved_ahead(tmp_path):
    loop = marked_loop(tmp_path, lanes("to[lag * ROW + i]"), compiler="clang")
    assert "split-loop" not in ids(loop)


def test_an_element_that_the_counter_meets_last_is_no_backward_dependence(tmp_path):
    loop = marked_loop(tmp_path, """subroutine multiply(packed, s, y, n)
  real(8) :: packed(*), s(n), y(n)
  do j = 1, n
    y(j) = 0
    do i = 1, j ! this
      k = j * (j - 1) / 2 + i
      if (i < j) y(j) = y(j) + packed(k) * s(i)
      y(i) = y(i) + packed(k) * s(j)
    end do
  end do
end
real(8) :: packed(5050) = 1, s(100) = 2, y(100)
do k = 1, 20000
  call multiply(packed, s, y, 100 + command_argument_count())
end do
print *, sum(y)
end
""", "-fno-inline", compiler="gfortran")  # fmt: skip
    assert not any("backward" in blocker["text"] for blocker in loop["blockers"])
    assert "y(i) is y(j) only in the last iteration" in loop["hints"][0]["text"]
