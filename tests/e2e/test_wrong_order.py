"""A nest in the wrong order is told so, whatever else keeps its inner loop scalar."""

import pytest
from entries import ids, marked_loop, output_with, patches
from support import x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

FLUXES = """program fluxes
  implicit none
  integer, parameter :: n = 300
  integer :: wet(n, n), i, j, k, turn
  real :: q(n, n, 3), f(n, n, 3), face(3), depth
  q = reshape([(1 + mod(k, 7), k = 1, 3 * n * n)], shape(q))
  wet = reshape([(min(mod(k, 50), 1), k = 1, n * n)], shape(wet))
  f = 0
  depth = 0
  do turn = 1, 400
    do i = 1, n
      do j = 2, n ! this
        if (wet(i, j) == 1) then
          %s
        end if
      end do
    end do
    q(turn / 2 + 1, 2, 1) = f(5, 5, 1)
  end do
  write (*, *) ((f(i, j, 1) + f(i, j, 2), i = 1, n, 37), j = 1, n, 41)
  %s
end program
"""
DIRECT = "f(i, j, 1) = q(i, j, 1) * q(i, j, 2); f(i, j, 2) = q(i, j, 3) + 1"
SCALAR = "depth = q(i, j, 1) + 1; f(i, j, 1) = depth * q(i, j, 2); f(i, j, 2) = depth * depth"
SCRATCH = """do k = 1, 3
            face(k) = q(i, j, k) + q(i, j - 1, k)
          end do
          f(i, j, 1) = face(1) * face(2); f(i, j, 2) = face(3) * face(1)"""


@pytest.mark.parametrize("body, after, promised", [
    (DIRECT, "", None),
    (SCALAR, "", None),
    (SCALAR, "if (depth < 0) stop 1", "depth"),
    (SCRATCH, "", "face"),
])
def test_a_guarded_body_is_swapped(tmp_path, body, after, promised):
    hint = marked_loop(tmp_path, FLUXES % (body, after), "-O2", compiler="gfortran")["hints"][0]
    assert hint["id"] == "interchange"
    if promised:
        assert hint["safety"] == "needs-promise" and f"leaves in {promised} " in hint["text"]
    else:
        assert hint["safety"] == "safe"
    patch = min(patches(tmp_path, "interchange", ""))
    before, after = output_with(tmp_path, patch, "gfortran", "-O2", "a.f90")
    assert before == after


@pytest.mark.parametrize("body", [
    "f(i, j, 1) = depth * q(i, j, 2); depth = q(i, j, 1); f(i, j, 2) = depth",
    "face(1) = q(i, j, 1); f(i, j, 1) = face(1) - face(2); face(2) = face(1)",
    "if (q(i, j, 2) > 3) face(1) = q(i, j, 1)\n f(i, j, 1) = face(1); f(i, j, 2) = q(i, j, 3)",
])
def test_a_value_that_is_passed_on_is_no_temporary(tmp_path, body):
    text = (FLUXES % (body, "")).replace("depth = 0", "depth = 0; face = 0")
    assert "interchange" not in ids(marked_loop(tmp_path, text, "-O2", compiler="gfortran"))
    assert not patches(tmp_path, "interchange", "")
