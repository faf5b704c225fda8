"""What stands beside a loop's cause: the compiler's verdict, and the further blockers."""

import pytest
from support import hotloop, line_of, need, report, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def recorded(source, text, compiler, *flags):
    """The hottest loop on the line with a mark."""
    need(compiler)
    source.write_text(text)
    hotloop("cc", compiler, "-O3", *flags, source.name, "-o", "app")
    hotloop("record", "-F", 5000, "./app")
    loops = report()["loops"]
    return lambda mark: next(loop for loop in loops if loop["line"] == line_of(source, mark))


def causes(loop):
    return [blocker["cause"] for blocker in loop["blockers"]]


ELEMENTAL = """module filters
contains
  elemental subroutine damp(x, y)
    real, intent(inout) :: x
    real, intent(in) :: y
    x = 0.5 * x + y
  end subroutine
  subroutine sweep(a, b, s, n)
    real :: a(n), b(n), s(1000)
    do j = 2, 1000 ! steps
      call damp(a, b)
      s(j) = sin(s(j - 1)) + a(1)
    end do
  end subroutine
end module
program main
  use filters
  real :: a(64) = 1, b(64) = 2, s(1000) = 0
  do i = 1, 3000
    call sweep(a, b, s, 64 - command_argument_count())
  end do
  print *, s(1000)
end
"""


def test_a_vectorized_elemental_call_is_not_the_verdict_of_the_loop_around_it(tmp_path):
    loop = recorded(tmp_path / "a.f90", ELEMENTAL, "gfortran", "-fno-inline-functions")("! steps")
    assert "vectorized" in [remark["role"] for remark in report()["remarks"]]
    assert (loop["compiler_says"], loop["cause"]) == ("not-vectorized", "recurrence")


CALLS = """int cells[4096], order[4096];
__attribute__((noipa)) int *cell(int i) { return cells + i; }
__attribute__((noipa)) int value(int i) { return i; }
__attribute__((noipa)) void fill(int n)
{
    for (int i = 0; i < n; i++) /* in order */
        *cell(i) = i;
    for (int i = 0; i < n; i++) /* scattered */
        cells[order[i]] = value(i);
}
int main(void)
{
    for (int turn = 0; turn < 6000; turn++)
        fill(4096);
}
"""


def test_beside_a_call_a_store_is_scattered_only_if_the_source_shows_it(tmp_path):
    loop_at = recorded(tmp_path / "a.c", CALLS, "gcc")
    assert causes(loop_at("/* in order */")) == ["call"]
    assert causes(loop_at("/* scattered */")) == ["call", "indirect-access"]


LOOKUP = """%s int table[256] = {3, 1, 4, 1, 5};
int cells[1024];
__attribute__((noinline)) void translate(int *out, int n)
{
    for (int i = 0; i < n; i++) /* lookup */
        out[i] = table[out[i] & 255];
}
int main(int argc, char **argv)
{
    for (int turn = 0; turn < 200000; turn++)
        translate(cells, 1023 + argc);
}
"""


@pytest.mark.parametrize("qualifier", ["const", ""], ids=["const", "writable"])
def test_a_store_through_a_pointer_may_change_a_table_unless_it_is_const(tmp_path, qualifier):
    loop = recorded(tmp_path / "a.c", LOOKUP % qualifier, "clang-19")("/* lookup */")
    assert loop["cause"] == "indirect-access"
    said = str((loop["blockers"], loop["detail"]["also"]))
    assert ("the store to out may change table[" in said) == (qualifier != "const")
