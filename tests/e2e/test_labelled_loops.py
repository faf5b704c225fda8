"""Copies of Fortran loops that have labels or construct names. The old program is the oracle."""

import json

import pytest
from entries import output_with
from support import BUILD, hotloop, need, run

MAIN = """      REAL*8 A(100), B(100)
      DO 30 N = 0, 100, 25
      DO 20 MODE = 1, 2
      DO 10 I = 1, 100
      A(I) = I
      B(I) = MOD(I * 7, 13) - 4
   10 CONTINUE
      CALL KERNEL(A, B, N, MODE, 3D0)
      PRINT *, SUM(A * B)
   20 CONTINUE
   30 CONTINUE
      END
      SUBROUTINE KERNEL(A, B, N, MODE, C)
      REAL*8 A(100), B(100), C, LAST
      LAST = 11
{}
      END
"""
ARMS = """      IF (MODE .EQ. 1 .AND. C * N .GT. 100) THEN
      A(I) = A(I) / C + 10
      ELSE
      A(I) = B(I) / C * A(I)
      END IF
"""
COPIED = {
    "continue": ("unswitch", f"      DO 10 I = 1, N\n{ARMS}   10 CONTINUE\n   11 CONTINUE"),
    "widest": ("unswitch", f"      DO 99 I = 1, N\n{ARMS}   99 END DO"),
    "named": ("unswitch", f"      ROWS: DO I = 1, N\n{ARMS}      END DO ROWS"),
    "nest": ("unswitch", f"      DO 10 K = 1, N\n      DO 10 I = 1, N\n{ARMS}   10 CONTINUE"),
    "statement": ("previous-value", "      DO 10 I = 1, N\n      A(I) = B(I) - LAST * 10\n"
                  "   10 LAST = B(I)"),
    "two copies": ("no-modulo", "      DO 5 I = 1, N\n"
                   "      A(I) = B(MOD(I, N) + 1) - B(MOD(I - 2 + N, N) + 1)\n    5 CONTINUE"),
}  # fmt: skip
KEPT = {
    "shared": f"      DO 10 K = 1, N\n      MODE = 3 - MODE\n      DO 10 I = 1, N\n{ARMS}"
    "   10 CONTINUE",
    "arithmetic if": f"      DO 10 I = 1, N\n      IF (B(I)) 10, 5, 5\n    5 CONTINUE\n{ARMS}"
    "   10 CONTINUE",
}
KEEP_FORM = ["-fno-inline", "-fno-ipa-cp", "-fno-unswitch-loops"]


def patches_of(root, loop):
    need("gfortran", "patch")
    (root / "a.f").write_text(MAIN.format(loop))
    hotloop("cc", "gfortran", "-O3", "-w", *KEEP_FORM, "a.f", "-o", "app", cwd=root)
    fixes = json.loads(run(BUILD / "tools/fixes", "app", cwd=root).stdout)
    return {fix["id"]: fix["patch"] for fix in fixes if fix["function"].startswith("kernel")}


@pytest.mark.parametrize("name", COPIED)
def test_the_copy_gets_labels_of_its_own(tmp_path, name):
    hint, loop = COPIED[name]
    patch = patches_of(tmp_path, loop)[hint]
    before, after = output_with(tmp_path, patch, "gfortran", "-std=legacy", "-Werror", "a.f")
    assert before == after


@pytest.mark.parametrize("name", KEPT)
def test_labels_that_cannot_be_renamed_get_no_copy(tmp_path, name):
    assert not patches_of(tmp_path, KEPT[name]).get("unswitch")
