"""Dependences in nests, and the rewrites that rest on them."""

import json

import pytest
from support import BUILD, hotloop, need, report, run, x86_64_only

pytestmark = x86_64_only

MATRICES = "int n, double (*restrict a)[999], double (*restrict b)[999], double (*restrict c)[999]"
VECTORS = "int n, int k, double *restrict a, double *restrict b, double *restrict c"
ROWS = "for (int i = 1; i < n; i++)\n    for (int j = 1; j < n; j++)\n        "
COLUMNS = "for (int j = 0; j < n; j++)\n    for (int i = 1; i < n; i++)\n        "
ONE = "for (int i = 1; i < n; i++) {\n    %s\n    %s\n}"
PRODUCT = """for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
        // one element
        double sum = 0;
        for (int k = 0; k < n; k++)
            sum += a[i][k] * b[k][j]; /* row by column */
        c[i][j] = sum;
    }"""

# A function's parameters and body; its first hint, and words in that hint or its patch.
C_CASES = {
    "product": (MATRICES, PRODUCT, "interchange", "safe", "sum_j[j - j_tile] += a[i][k]"),
    "commented": (MATRICES, PRODUCT, "interchange", "safe", "b[k][j]; /* row by column */\n+"),
    "triangle": (
        MATRICES,
        "for (int j = 0; j < n; j++)\n    for (int i = j + 1; i < n; i++)\n        a[i][j] *= 3;",
        "interchange",
        "safe",
        "for (int j = 0; j < i; j++)",
    ),
    "flattened": (
        VECTORS,
        COLUMNS + "a[i * n + j] += a[(i - 1) * n + j];",
        "interchange",
        "safe",
        "",
    ),
    "padded": (
        VECTORS,
        COLUMNS + "a[i * (n + 2) + j + 1] += a[(i - 1) * (n + 2) + j];",
        "interchange",
        "safe",
        "",
    ),
    "pitched": (
        VECTORS,
        COLUMNS + "a[i * k + j] += a[(i - 1) * k + j];",
        "interchange",
        "needs-promise",
        "the rows of a never overlap",
    ),
    "sampled": (
        MATRICES,
        COLUMNS + "a[i][j] = f(b[i][j] + i) + c[i][j];",
        "interchange",
        "needs-promise",
        "only if f and any other function in the nest store nothing",
    ),
    "pointed": (
        "int n, double **a",
        COLUMNS + "a[i][j] += a[i - 1][j];",
        "interchange",
        "needs-promise",
        "the rows of a never overlap",
    ),
    "unrestricted": (
        MATRICES.replace("restrict ", ""),
        COLUMNS + "a[i][j] = b[i][j] + c[i][j];",
        "interchange",
        "needs-promise",
        "only if a never overlaps b or c",
    ),
    "filter": (
        MATRICES,
        ROWS + "a[i][j] = b[i][j] / (2 + a[i][j - 1]);",
        "interchange",
        "safe",
        "do not wait for each other",
    ),
    "sums": (MATRICES, ROWS + "a[0][j] += b[j][i] * c[0][i];", "tile", "safe", "16 values of j"),
    "tally": (
        MATRICES,
        "int found = 0;\n" + COLUMNS + "if (a[i][j] > 1) found++;\n**b = found;",
        "interchange",
        "safe",
        "",
    ),
    "residual": (
        MATRICES,
        "double most = 0;\n"
        + COLUMNS
        + "if (fabs(a[i][j]) > most) most = fabs(a[i][j]);\n**b = most;",
        "interchange",
        "safe",
        "",
    ),
    "records": (
        "int n, struct point (*restrict a)[999], struct point (*restrict b)[999]",
        COLUMNS + "a[i][j] = b[i][j];",
        "interchange",
        "safe",
        "",
    ),
    "histogram": (
        "int n, int *restrict h, unsigned char (*restrict p)[999]",
        COLUMNS + "h[p[i][j]]++;",
        "interchange",
        "safe",
        "",
    ),
    "clamped": (
        MATRICES,
        COLUMNS + "{ int up = i + 1; if (up == n) up = i; a[i][j] = b[up][j] + c[i][j]; }",
        "interchange",
        "safe",
        "",
    ),
    "transpose": (MATRICES, ROWS + "a[i][j] = b[j][i];", "tile", "safe", "j_tile += 16"),
    "backward": (
        VECTORS,
        ONE % ("a[i] = b[i - 1] * 3;", "b[i] = c[i] + 1;"),
        "fission",
        "safe",
        "",
    ),
    "overwritten": (
        VECTORS,
        ONE % ("a[i] = c[i] * 3;", "b[i] = a[i + 1] / 3;"),
        "reorder",
        "safe",
        "",
    ),
    "cycle": (
        VECTORS,
        ONE % ("a[i] = c[i] * 3;", "b[i] = a[i] + a[i + 1];"),
        "early-load",
        "safe",
        "const double a_old = a[i + 1];",
    ),
    "mixed": (
        VECTORS,
        ONE % ("a[i] = a[i - 1] * 0.5 + 1;", "b[i] = b[i] / c[i] + a[i];"),
        "fission",
        "safe",
        "the recurrence on a[i - 1]",
    ),
}

NOT_SWAPPED = {
    "skewed": (MATRICES, COLUMNS + "a[i][j] += a[i - 1][j + 1];"),
    "wrapping": (VECTORS, COLUMNS + "a[i * n + j] += a[(i - 1) * n + j + 1];"),
    "counted": (MATRICES, "int i, j;\n" + COLUMNS.replace("int ", "") + "a[i][j] *= 3;\n**b = i;"),
    "offset": (
        "int n, double *a",
        "double *b = a + 1;\n" + COLUMNS + "a[i * n + j] += b[i * n + j];",
    ),
    "hidden": (
        MATRICES,
        "#define KEEP **b = i\nint i, j;\n" + COLUMNS.replace("int ", "") + "a[i][j] *= 3;\nKEEP;",
    ),
    "capped": (MATRICES, "int k = 0;\n" + COLUMNS + "if (k < 9) a[i][j] = k++;"),
    "unlike": (
        MATRICES,
        "double m = 0;\n" + COLUMNS + "if (a[i][j] * 0.5 > m) m = a[i][j] * 0.7;\n**b = m;",
    ),
    "placed": (
        MATRICES,
        "double m = 0;\nint k = 0;\n"
        + COLUMNS
        + "if (a[i][j] > m) { m = a[i][j]; k = i; }\n**b = k;",
    ),
    "in_order": (MATRICES, ROWS + "a[i][j] = b[i][j] * 3;"),
    "collapsed": (MATRICES, "#pragma omp parallel for collapse(2)\n" + PRODUCT),
}

CALLED = """#include <stdlib.h>
static __attribute__((noinline)) void %s(int n, double *a, double *b)
{
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            a[i * n + j] += b[i * n + j];
}
double *call_%s(int n, double *given)
{
    double *x = calloc(n * n, 8), *y = %s;
    %s(n, x, y);
    return x;
}
"""


def function(name, parameters, body):
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return f"void {name}({parameters})\n{{\n{lines}}}\n" + "\n" * 4


def first_hints(root, compiler, name, text, *flags):
    """Of each function, with its patch."""
    need(compiler)
    (root / name).write_text(text)
    hotloop("cc", compiler, *flags, "-c", name, "-o", "k.o", cwd=root)
    fixes = json.loads(run(BUILD / "tools/fixes", "--first", "k.o", cwd=root).stdout)
    fixes.sort(key=lambda fix: fix["line"])  # the innermost loop's stands
    return {fix["function"].split("(")[0].split(".")[0]: fix for fix in fixes}


@pytest.fixture(scope="module", params=["gcc", "clang-19"])
def in_c(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("nests")
    text = "#include <math.h>\nstruct point { float x, y, z; };\ndouble f(double);\n"
    text += "".join(function(name, *case[:2]) for name, case in {**C_CASES, **NOT_SWAPPED}.items())
    for name, second in ("apart", "calloc(n * n, 8)"), ("unknown", "given"):
        text += CALLED % (name, name, second, name)
    # GCC would make the simplest of these changes itself.
    own = ["-fno-loop-interchange", "-fno-tree-loop-distribution", "-fno-loop-unroll-and-jam"]
    own.append("-fno-ipa-icf")
    flags = ["-O3", *(own if request.param == "gcc" else [])]
    return root, request.param, first_hints(root, request.param, "k.c", text, *flags)


@pytest.mark.parametrize("name", C_CASES)
def test_the_first_hint_is_the_rewrite_that_fits(in_c, name):
    fix = in_c[2][name]
    *_, kind, safety, words = C_CASES[name]
    assert (fix["id"], fix["safety"]) == (kind, safety)
    assert words in fix["text"] + fix["patch"]


@pytest.mark.parametrize("name", NOT_SWAPPED)
def test_no_swap_is_made_that_is_wrong_or_useless(in_c, name):
    assert in_c[2].get(name, {}).get("id") != "interchange"


def test_callers_can_show_arrays_apart(in_c):
    assert [in_c[2][name]["safety"] for name in ("apart", "unknown")] == ["safe", "needs-promise"]


def test_blockers_say_the_distance_and_the_loop(in_c):
    loops = report("k.o", "--top", "0", cwd=in_c[0])["loops"]
    said = {
        loop["function"]: " ".join(blocker["text"] for blocker in loop["blockers"])
        for loop in loops
        if loop["cause"] == "recurrence"
    }
    assert "a[i][j - 1] is the result of the previous iteration of the j loop" in said["filter"]
    assert "1 iteration later in the i loop: an anti-dependence" in said["overwritten"]


def test_the_rewritten_statements_vectorize(in_c, tmp_path):
    root, compiler, fixes = in_c
    names = ["mixed", "cycle", "overwritten", "backward"]
    (tmp_path / "k.c").write_text((root / "k.c").read_text())
    run("patch", "-p1", stdin="".join(fixes[name]["patch"] for name in names), cwd=tmp_path)
    hotloop("cc", compiler, "-O3", "-c", "k.c", cwd=tmp_path)
    loops = report("k.o", "--top", "0", cwd=tmp_path)["loops"]
    assert {loop["function"] for loop in loops if loop["cause"] == "none"} >= set(names)


FIXED_FORM = """      SUBROUTINE MXM(N, A, B, C)
      DOUBLE PRECISION A(N,N), B(N,N), C(N,N), S
      DO 30 J = 1, N
         DO 20 I = 1, N
C           One element.
            S = 0
            DO 10 K = 1, N
               S = S + A(I,K)
     &               * B(K,J)
   10       CONTINUE
            C(I,J) = S
   20    CONTINUE
   30 CONTINUE
      END
"""
PARALLEL = """subroutine scale(n, a)
  real(8) :: a(n, n)
  !$omp parallel do
  do i = 1, n
    do j = 1, n
      a(i, j) = 3 * a(i, j)
    end do
  end do
end
"""
OLD_C = function(
    "flip",
    MATRICES.replace("restrict ", ""),
    "int i, j;\n" + ROWS.replace("int ", "") + "a[i][j] = b[j][i];",
)
NESTED_VECTORS = "#include <vector>\nusing Grid = std::vector<std::vector<double>>;\n" + function(
    "flip", "int n, Grid &a, const Grid &b", ROWS + "a[i][j] = b[j][i];"
)


@pytest.mark.parametrize(
    "compiler, name, text, flags, words",
    [
        ("gfortran", "k.f", FIXED_FORM, [], "+            REAL(KIND(S)) :: S_I(1024)"),
        ("gfortran", "k.f90", PARALLEL, ["-fopenmp"], "+  do j = 1, n"),
        ("gcc", "k.c", OLD_C, ["-std=c89", "-pedantic-errors"], "int i_tile;"),
        ("g++", "k.cpp", NESTED_VECTORS, [], "whole (only if a never overlaps b)"),
    ],
    ids=["fixed-form", "openmp", "c89", "nested-vectors"],
)
def test_a_patch_suits_its_source(tmp_path, compiler, name, text, flags, words):
    flags = ["-O2", *flags]
    (fix,) = first_hints(tmp_path, compiler, name, text, *flags).values()
    assert words in fix["text"] + fix["patch"]
    run("patch", "-p1", stdin=fix["patch"], cwd=tmp_path)
    run(compiler, *flags, "-c", name, cwd=tmp_path)


SHARED = """subroutine f(n, a)
  real(8) :: a(n, n)
  %s
  %s
  do i = 2, n
    do j = 1, n - 1
      %s
    end do
  end do
  %s
end
"""


@pytest.mark.parametrize(
    "parts",
    [
        ("", "associate (b => a)", "a(i, j) = b(i - 1, j + 1) * 3", "end associate"),
        ("real(8) :: s = 0", "a(1, 1) = s", "s = a(i, j) * 3; if (s > 1) a(i, j) = s", ""),
    ],
    ids=["associate", "saved"],
)
def test_fortran_names_that_outlast_the_nest(tmp_path, parts):
    fixes = first_hints(tmp_path, "gfortran", "k.f90", SHARED % parts, "-O2")
    assert "interchange" not in [fix["id"] for fix in fixes.values()]


def test_one_array_can_fail_the_overlap_test(tmp_path):
    text = function(
        "f",
        "int n, int v, double (*c)[999]",
        "for (int i = 0; i < n; i++) {\n    c[v][i] *= 0.5;\n    c[n / 400][i] += 1;\n}",
    )
    text += "double c[4][999];\nint main(int count, char **words)\n{\n"
    text += "    for (int i = 0; i < 300000; i++)\n        f(900 + count, 2, c);\n}\n"
    need("gcc")
    (tmp_path / "k.c").write_text(text.replace("void f", "__attribute__((noipa)) void f"))
    hotloop("cc", "gcc", "-O3", "k.c", "-o", "app", cwd=tmp_path)
    hotloop("record", "--", "./app", cwd=tmp_path)
    loop = report(cwd=tmp_path)["loops"][0]
    assert "can be the same element" in loop["blockers"][0]["text"]
    assert (loop["hints"][0]["id"], loop["hints"][0]["safety"]) == ("ivdep", "safe")
