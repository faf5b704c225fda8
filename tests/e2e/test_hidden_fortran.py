"""Fortran whose changes to a variable, or whose language, the text does not show at once."""

import pytest
from entries import first_hint, trials
from support import hotloop, need, report, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def test_a_variable_that_is_read_in_is_not_invariant(tmp_path):
    text = """program p
  implicit none
  character(8) :: lines(2) = ['0', '1']
  real :: a(100000) = 0, b(100000) = 0
  integer :: i, m
  do i = 1, 100000
    read (lines(1 + mod(i, 2)), *) m
    if (m /= 0) then
      a(i) = 1
    else
      b(i) = 2
    end if
  end do
  print *, sum(a), sum(b)
end program
"""
    first_hint(tmp_path, "k.f90", text, "gfortran", "-O2")
    assert "same in every iteration" not in str(report(cwd=tmp_path)["loops"][0]["blockers"])
    assert not any("unswitch" in fix["id"] for fix in trials(tmp_path))


def test_the_index_of_do_concurrent_changes(tmp_path):
    text = """program p
  implicit none
  real, allocatable :: a(:, :, :)
  integer :: n, turn, at(2), places(64)
  allocate (a(64, 2 + command_argument_count(), 3))
  call random_number(a)
  do turn = 1, 100000
    do concurrent(n=1:64)
      at = maxloc(a(n, :, :))
      places(n) = at(1) + turn
    end do
  end do
  print *, sum(places)
end program
"""
    hint = first_hint(tmp_path, "k.f90", text, "gfortran", "-O2")
    assert hint["id"] == "write-out" and hint["text"].startswith("MAXLOC is a call")
    assert "same elements" not in hotloop("report", cwd=tmp_path).stdout


def test_an_included_file_is_read_as_fortran_whatever_its_name(tmp_path):
    need("gfortran")
    (tmp_path / "src/parts").mkdir(parents=True)
    (tmp_path / "src/parts/update.inc").write_text("""subroutine update(row, at, u, n)
  integer :: n, at(n), j
  real(8) :: row(*), u(n)
  do j = 1, n
    row(at(j)) = row(at(j)) + 2 * u(j)
  end do
end subroutine
""")
    (tmp_path / "src/k.f90").write_text("""include "parts/update.inc"
program p
  real(8) :: row(500) = 0, u(400) = 1
  integer :: at(400) = [(1 + mod(7 * i, 500), i=1, 400)]
  do i = 1, 1000000
    call update(row, at, u, 399 + command_argument_count())
  end do
  print *, sum(row)
end program
""")
    hotloop("cc", "gfortran", "-O2", "-fno-inline", "src/k.f90", "-o", "app", cwd=tmp_path)
    hotloop("record", "-F3000", "./app", cwd=tmp_path)
    loop = report(cwd=tmp_path)["loops"][0]
    assert (loop["line"], loop["end_line"]) == (4, 6)
    assert "row(at(j))" in loop["blockers"][0]["text"]
    assert loop["hints"][0]["id"] == "unroll"
