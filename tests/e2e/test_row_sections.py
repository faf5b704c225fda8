"""Fortran statements on rows, such as a(i, :). The compiler's array semantics are the oracle."""

import json

import pytest
from support import BUILD, hotloop, need, run

PROGRAM = """subroutine kernel(a, b, low, x, y, n)
  implicit none
  integer :: n, i, k
  real(8) :: a(n, n), b(n, n), low(0:n - 1, -2:n - 3), x(n), y(n), f
  real(8), allocatable :: heap(:, :)
  allocate (heap(n, 3:n + 2))
  heap = b
  k = 1
  do i = 2, n - 1
    {}
  end do
  b = heap
end
implicit none
integer :: n, i
real(8), allocatable :: a(:, :), b(:, :), low(:, :), x(:), y(:)
do n = 1, 150, 37
  x = [(1 + mod(i * 7, 13) / 4d0, i = 1, n)]
  y = x
  a = reshape([(1 + mod(i * 37, 61) / 8d0, i = 1, n * n)], [n, n])
  b = transpose(a) + 1
  low = a * b
  call kernel(a, b, low, x, y, n)
  print *, sum(matmul(x, a) * y), sum(matmul(x, b) * y), sum(matmul(x, low) * y)
end do
end
"""
REWRITTEN = {
    "scaled": ("a(i, :) = b(i, :) * x(i) - nint(sqrt(y))", "interchange"),
    "other bounds": ("low(i, :) = heap(i, :) + a(i, :)", "interchange"),
    "shifted": ("a(i, 2:n - 1) = b(i - 1, :n - 2) + heap(i, 5:) - low(i, k - 2:n - 4)",
                "interchange"),
    "elimination": ("f = a(i, 1) / a(1, 1)\n    a(i, k:) = a(i, k:) - f * a(1, k:)", "interchange"),
    "sum": ("y(i) = sum(a(i, :) - x)", "interchange"),
    "dot product": ("y(i) = dot_product(a(i, :) + 1, low(i, :))", "interchange"),
    "norm": ("y(i) = sqrt(sum(a(i, :)**2)) + y(i)", "interchange"),
    "recurrence": ("a(i, :) = b(i, :) - a(i - 1, :) / 4", "tile"),
    "transpose": ("a(i, :) = b(:, i)", "tile"),
}  # fmt: skip
KEPT = {
    "own divisor": "a(i, :) = a(i, :) / a(i, i)",
    "overlapping shift": "a(i, 2:) = a(i, :n - 1)",
    "any pivot": "f = a(i, k) / a(k, k)\n    a(i, :) = a(i, :) - f * a(k, :)",
    "array function": "a(i, :) = matmul(b, x)",
    "reduced dimension": "a(i, :) = b(i, :) + sum(b, dim=2)",
    "reversed": "a(i, :) = b(i, n:1:-1)",
    "substitution": "y(i) = y(i) - sum(a(i, :) * y) / 1d4",
}


def fixes_of(root, statement):
    need("gfortran", "patch")
    (root / "a.f90").write_text(PROGRAM.format(statement))
    hotloop("cc", "gfortran", "-O3", "-fno-inline", "-fno-ipa-cp", "a.f90", "-o", "app", cwd=root)
    fixes = json.loads(run(BUILD / "tools/fixes", "app", cwd=root).stdout)
    return [fix for fix in fixes if "do col" in (fix["patch"] or "")]


def check_results(root, fix):
    run("patch", "-o", "b.f90", "a.f90", stdin=fix["patch"], cwd=root)
    run("gfortran", "-O1", "-fcheck=bounds", "-std=f2008", "b.f90", "-o", "patched", cwd=root)
    run("gfortran", "-O1", "a.f90", "-o", "plain", cwd=root)
    assert run("./patched", cwd=root).stdout == run("./plain", cwd=root).stdout


@pytest.mark.parametrize("form", REWRITTEN)
def test_a_statement_on_rows_is_turned_with_the_same_results(tmp_path, form):
    statement, kind = REWRITTEN[form]
    fixes = fixes_of(tmp_path, statement)
    assert (kind, "safe") in [(fix["id"], fix["safety"]) for fix in fixes]
    for fix in fixes:
        check_results(tmp_path, fix)


@pytest.mark.parametrize("form", KEPT)
def test_a_statement_that_needs_its_array_semantics_is_kept(tmp_path, form):
    assert not fixes_of(tmp_path, KEPT[form])


FIXED_FORM = """      SUBROUTINE KERNEL(A, B, N)
      DOUBLE PRECISION A(N, N), B(N, N)
      DO 10 I = 2, N
C       Rows.
        A(I, :) = B(I, :) * 0.25D0 + B(I - 1, :) * 0.125D0 + B(I, :)**2
     &          - B(1, :)
   10 CONTINUE
      END
      DOUBLE PRECISION A(40, 40), B(40, 40)
      A = 1
      B = RESHAPE((/ (MOD(I * 37, 61), I = 1, 1600) /), (/ 40, 40 /))
      CALL KERNEL(A, B, 40)
      PRINT *, SUM(A * B)
      END
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_fixed_form_keeps_its_columns(tmp_path, ending):
    need("gfortran", "patch")
    (tmp_path / "a.f").write_bytes(FIXED_FORM.replace("\n", ending).encode())
    build = ["gfortran", "-O3", "-fno-inline", "-fno-ipa-cp", "-Werror=line-truncation", "a.f"]
    hotloop("cc", *build, "-o", "app", cwd=tmp_path)
    fixes = json.loads(run(BUILD / "tools/fixes", "app", cwd=tmp_path).stdout)
    patch = next(fix["patch"] for fix in fixes if "DO 10 COL" in (fix["patch"] or ""))
    (tmp_path / "a.patch").write_bytes(patch.encode())
    run("patch", "--binary", "a.f", "a.patch", cwd=tmp_path)
    run(*build, "-o", "patched", cwd=tmp_path)
    assert run("./patched", cwd=tmp_path).stdout == run("./app", cwd=tmp_path).stdout
