"""Nests as textbooks on linear algebra write them: in place, triangular, and with jumps around."""

import itertools
import json

import pytest
from entries import ids, loop_marked, marked_loop, output_with, patches
from support import BUILD, hotloop, need, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def fixes_of(root, name, text, *command):
    need(command[0], "patch")
    (root / name).write_text(text)
    hotloop("cc", *command, name, "-lm", "-o", "app", cwd=root)
    return json.loads(run(BUILD / "tools/fixes", "app", cwd=root).stdout)


def results_with(root, name, text, patch, *command):
    (root / name).write_text(text)
    return output_with(root, patch, *command, name)


# The total, the statement before the inner loop, and the one after it.
TOTALS = {
    "own": ("s", "s = X(i)", "X(i) = s / D(i)"),
    "given": ("s", "s = B(i)", "X(i) = s / D(i)"),
    "zero": ("s", "s = 0", "X(i) = (B(i) + s) / D(i)"),
    "element": ("X(i)", "", "X(i) = X(i) / D(i)"),
    "given-element": ("X(i)", "X(i) = B(i)", ""),
}
# First, last and step of i, then of k.
RANGES = [
    ("1", "n", 1, "1", "i - 1", 1), ("2", "n", 1, "1", "i - 1", 1), ("1", "n", 1, "i - 1", "1", -1),
    ("n", "1", -1, "i + 1", "n", 1), ("n - 1", "1", -1, "n", "i + 1", -1),
]  # fmt: skip
SOLVES = list(itertools.product(TOTALS.values(), RANGES))


def c_header(counter, first, last, step):
    test = f"< {last} + 1" if step > 0 else f">= {last}"
    return f"for (int {counter} = {first}; {counter} {test}; {counter} += {step})"


def c_solves():
    text = """#include <stdio.h>
#define X(i) x[i]
#define B(i) b[i]
#define D(i) a[i][i]
double a[40][40], b[40], x[40];
"""
    for number, ((total, start, finish), bounds) in enumerate(SOLVES):
        statements = [f"        {each};\n" if each else "" for each in (start, finish)]
        text += f"""__attribute__((noipa)) void solve{number}(int n)
{{
    double s;
    {c_header("i", *bounds[:3])} {{
{statements[0]}        {c_header("k", *bounds[3:])}
            {total} -= a[k][i] * x[k];
{statements[1]}    }}
}}
""".replace("X(i)", "x[i]")
    calls = ", ".join(f"solve{number}" for number in range(len(SOLVES)))
    return text + f"""void (*const solves[])(int) = {{{calls}}};
int main(void)
{{
    for (int which = 0; which < {len(SOLVES)}; which++)
        for (int n = 0; n < 40; n += 1 + 2 * n) {{
            for (int i = 0; i < 1600; i++)
                a[i / 40][i % 40] = 1.0 / (i % 7 + 1) + (i % 41 ? 0 : 9),
                x[i % 40] = b[i % 40] = i % 9;
            solves[which](n);
            for (int i = 0; i < 40; i++)
                printf("%.17g\\n", x[i] + b[i]);
        }}
}}
"""


def fortran_solves():
    text = ""
    for number, ((total, start, finish), bounds) in enumerate(SOLVES):
        statements = [f"        {each}\n" if each else "" for each in (start, finish)]
        text += f"""      SUBROUTINE SOLVE{number}(A, B, X, N)
      DOUBLE PRECISION A(40, 40), B(40), X(40), S
      DO 20 I = {bounds[0]}, {bounds[1]}, {bounds[2]}
{statements[0]}        DO 10 K = {bounds[3]}, {bounds[4]}, {bounds[5]}
          {total} = {total} - A(I, K) * X(K)
   10   CONTINUE
{statements[1]}   20 CONTINUE
      END
""".replace("D(i)", "A(I, I)").upper()
    calls = "".join(f"      CALL SHOW(SOLVE{number})\n" for number in range(len(SOLVES)))
    names = "".join(f"      EXTERNAL SOLVE{number}\n" for number in range(len(SOLVES)))
    return text + f"""      SUBROUTINE SHOW(SOLVE)
      EXTERNAL SOLVE
      DOUBLE PRECISION A(1600), B(40), X(40)
      DO N = 0, 39, 13
        A = [(1D0 / (MOD(I, 7) + 1), I = 1, 1600)]
        A(1::41) = 9
        B = [(MOD(I, 9), I = 1, 40)]
        X = B + 1
        CALL SOLVE(A, B, X, N)
        PRINT '(ES26.17)', X
      END DO
      END
{names}{calls}      END
"""


@pytest.mark.parametrize(
    "compiler, name, make", [("gcc", "a.c", c_solves), ("gfortran", "a.f", fortran_solves)]
)
def test_each_form_of_a_triangular_solve_keeps_its_results(tmp_path, compiler, name, make):
    made = {fix["line"]: fix for fix in fixes_of(tmp_path, name, make(), compiler, "-O3")
            if fix["id"] == "sweep" and fix["patch"]}  # fmt: skip
    assert len(made) == len(SOLVES)
    in_order = [bounds[2] == bounds[5] for _, bounds in SOLVES]
    assert [made[line]["safety"] == "safe" for line in sorted(made)] == in_order
    for is_safe in (True, False):
        (tmp_path / name).write_text(make())
        for line in sorted(made, reverse=True):
            if (made[line]["safety"] == "safe") == is_safe:
                run("patch", "-p1", stdin=made[line]["patch"], cwd=tmp_path)
        run(compiler, "-O1", name, "-o", "swept", cwd=tmp_path)
        old, new = (
            [float(word) for word in run(app, cwd=tmp_path).stdout.split()]
            for app in ("./app", "./swept")
        )
        assert new == (old if is_safe else pytest.approx(old, rel=1e-9))


@pytest.mark.parametrize("update, finish", [
    ("s -= a[k][i] * x[k] * x[i - 1]", "x[i] = s"),
    ("s -= a[k][i] * x[k]", "x[i] = s + x[i]"),
    ("s -= a[k][i] * x[k] * s", "x[i] = s"),
    ("s -= a[k][i] * x[k]", "x[i] = s + x[i + 1]"),
])  # fmt: skip
def test_a_solve_that_reads_other_unknowns_is_not_swept(tmp_path, update, finish):
    made = fixes_of(tmp_path, "a.c", f"""double a[99][99], x[99];
void solve(int n)
{{
    for (int i = 1; i < n; i++) {{
        double s = 1;
        for (int k = 1; k < i; k++)
            {update};
        {finish};
    }}
}}
int main(int argc, char **argv) {{ solve(argc); }}
""", "gcc", "-O3", "-fno-inline")  # fmt: skip
    assert "sweep" not in {fix["id"] for fix in made}


MATRIX = """#include <stdio.h>
enum {{ N = 300 }};
double m[N][N], scales[N];
KERNEL void work(int n)
{{
    int i, j, k, last;
    double sum, t;
{}
}}
int main(void)
{{
    double all = 0;
    for (int turn = 0; turn < {turns}; turn++) {{
        for (int i = 0; i < N * N; i++)
            m[i / N][i % N] = (i * 7 % 13 - 6) * 1e-3, scales[i % N] = 3 + i % 5;
        work(N);
    }}
    for (int i = 0; i < N * N; i++)
        all += m[i / N][i % N] * (i % 11);
    printf("%a\\n", all);
}}
"""
REFLECTIONS = """    for (k = 0; k < n; k++) {
        for (sum = 1, i = k; i < n; i++)
            sum += m[i][k] * m[i][k];
        scales[k] = sum;
        for (j = k + 1; j < n; j++) {
            for (sum = 0, i = k; i < n; i++) /* this */
                sum += m[i][k] * m[i][j];
            t = sum / scales[k];
            for (i = k; i < n; i++)
                m[i][j] -= t * m[i][k];
        }
    }"""
LEADING_BLOCK = """    for (i = 1; i < n; i++) {
        last = i - 1;
        {}
        for (j = 0; j <= last; j++) {
            sum = 0;
            for (k = 0; k <= last; k++) /* this */
                sum += m[i][k] * m[k][j];
            for (k = 0; k <= last; k++)
                m[k][j] -= sum * m[k][i];
        }
    }"""


def test_a_nest_whose_header_clears_its_sum_is_turned(tmp_path):
    loop = marked_loop(tmp_path, MATRIX.format(REFLECTIONS, turns=12))
    assert ids(loop)[0] == "interchange" and loop["hints"][0]["safety"] == "safe"
    assert "take 'sum = 0' out of the header" in loop["hints"][0]["text"]
    patch = min(patches(tmp_path, "interchange", "sum_j"))
    before, after = output_with(tmp_path, patch, "gcc", "-O3", "a.c")
    assert before == after
    assert "t_j[j - j_tile] = " in patch  # and so one division for each column


@pytest.mark.parametrize("between, is_known", [("", True), ("last += n > N;", False)])
def test_a_bound_from_before_the_nest_keeps_columns_apart(tmp_path, between, is_known):
    loop = marked_loop(tmp_path, MATRIX.format(LEADING_BLOCK.replace("{}", between), turns=12))
    assert ("interchange" in ids(loop)) == is_known
    if is_known:
        patch = min(patches(tmp_path, "interchange", "sum_j"))
        before, after = output_with(tmp_path, patch, "gcc", "-O3", "a.c")
        assert before == after


ROTATIONS = """    for (t = 0.6, i = 0; i < n - 1; i++) {{
        if (t == 9)
            break;
        t = 0.5 + t / scales[i];
        for (k = 0; k < n; k++) {{ /* this */
            sum = m[k][i + 1];
            m[k][i + 1] = t * m[k][i] + 0.3 * sum;
            m[k][i] = 0.3 * m[k][i] - t * sum;
        }}
        {}
    }}"""
ROW_TOO = "for (k = 0; k < n; k++)\n m[i][k] = m[i][k] * t / (1 + k) + m[i + 1][k];"


def test_rotations_of_columns_get_a_layout_and_no_swap(tmp_path):
    loop = marked_loop(tmp_path, MATRIX.format(ROTATIONS.format(""), turns=700))
    assert "interchange" not in ids(loop)
    assert "store m with k as its last subscript" in loop["hints"][0]["text"]


def test_no_layout_is_advised_where_rows_are_rotated_too(tmp_path):
    loop = marked_loop(tmp_path, MATRIX.format(ROTATIONS.format(ROW_TOO), turns=700))
    assert "would only move the stride" in loop["hints"][0]["text"]


def test_a_column_that_is_read_again_and_again_gets_a_buffer(tmp_path):
    loop = marked_loop(tmp_path, MATRIX.format("""    for (j = 0; j < n; j++)
        for (i = 0; i < n; i++) {
            sum = m[i][j];
            for (k = 0; k < (i < j ? i : j); k++) /* this */
                sum -= m[i][k] * m[k][j];
            m[i][j] = sum;
        }""", turns=15))  # fmt: skip
    assert "copy-column" in ids(loop)


JUMPS = """      SUBROUTINE CLEAR(A, N, LAST)
      DOUBLE PRECISION A(N, N)
      IF (N .LT. 2) GO TO 40
    5 {before}
      DO 20 I = 1, N
        DO 10 J = 1, N
          A(I, J) = A(I, J) * 2
   10   CONTINUE
   20 CONTINUE
      {after}
      J = 1
   30 A(1, 1) = J
   40 CONTINUE
      END
      END
"""


@pytest.mark.parametrize("before, after, is_dead", [
    ("CONTINUE", "IF (A(2, 2) .LT. 1) GO TO 5", True),
    ("CONTINUE", "IF (A(2, 2) .LT. 1) GO TO 30", False),
    ("CONTINUE", "IF (A(2, 2)) 40, 30, 40", False),
    ("CONTINUE", "GO TO (40, 30), LAST", False),
    ("LAST = J", "IF (A(2, 2) .LT. 1) GO TO 5", False),
])  # fmt: skip
def test_jumps_around_a_nest_matter_only_if_they_reach_a_use(tmp_path, before, after, is_dead):
    made = fixes_of(tmp_path, "a.f", JUMPS.format(before=before, after=after), "gfortran", "-O2")
    assert any(fix["id"] == "interchange" and fix["patch"] for fix in made) == is_dead


@pytest.mark.parametrize("header", [
    "for (total = 0, i = 0; i < n; i++)", "for (i = 0, total = 0; i < n; i++)",
    "for (int at = 0, end = n - 1; at <= end; at++)",
])  # fmt: skip
def test_a_sum_under_a_crowded_header_gets_its_directive(tmp_path, header):
    index = "at" if "at" in header.split() else "i"
    text = f"""#include <stdio.h>
__attribute__((noipa)) float dot(const float *x, int n)
{{
    int i;
    float total = 0;
    if (n > 3)
        {header}
            total += x[{index}] * x[{index}];
    return total;
}}
int main(void) {{ printf("%g", dot((float[]){{1, 2, 3, 4, 5, 6, 7, 8, 9}}, 9)); }}
"""
    made = fixes_of(tmp_path, "a.c", text, "gcc", "-O3")
    patch = next(fix["patch"] for fix in made if fix["id"] == "simd-reduction")
    assert results_with(tmp_path, "a.c", text, patch, "gcc", "-O3", "-fopenmp-simd") == ("285",) * 2


def test_a_scalar_copy_for_one_outcome_is_no_overlap(tmp_path):
    loop = marked_loop(tmp_path, """double cells[3][500], *rows[3] = {cells[0], cells[1], cells[2]};
KERNEL void reflect(double **r, int n, int has_third, double x, double y)
{
    for (int j = 0; j < n; j++) { /* this */
        double p = r[0][j] + x * r[1][j];
        if (has_third) {
            p += y * r[2][j];
            r[2][j] -= p * x;
        }
        r[1][j] -= p * y;
        r[0][j] -= p * x;
    }
}
int main(void)
{
    for (int turn = 0; turn < 200000; turn++)
        reflect(rows, 500, 1, 0.5, 0.25);
}
""")  # fmt: skip
    assert loop["cause"] == "control-flow" and ids(loop)[0] == "unswitch"
    run("patch", "-p1", stdin=min(patches(tmp_path, "unswitch", "")), cwd=tmp_path)
    said = run("gcc", "-O3", "-fopt-info-vec", "a.c", cwd=tmp_path).stderr
    assert len({line.split(":")[1] for line in said.splitlines() if "loop vectorized" in line}) == 2


def test_heaps_and_partitions_are_no_insertions_or_merges(tmp_path):
    sift = marked_loop(tmp_path, """#include <stdlib.h>
enum { N = 200000 };
double keys[N + 2];
KERNEL void sift(double *h, int n, double key)
{
    int at = 1, child = 2;
    while (child < n) { /* this */
        if (h[child] < h[child + 1])
            child++;
        if (key >= h[child])
            break;
        h[at] = h[child];
        at = child;
        child += child;
    }
    h[at] = key;
}
KERNEL int partition(double *v, int high, double pivot)
{
    int low = 0;
    for (;;) { /* scans */
        do low++; while (v[low] < pivot);
        do high--; while (v[high] > pivot);
        if (high < low)
            break;
        const double t = v[low];
        v[low] = v[high], v[high] = t;
    }
    return low;
}
int main(void)
{
    for (int turn = 0; turn < 60; turn++) {
        for (int i = 1; i < N; i++)
            keys[i] = rand();
        keys[N] = RAND_MAX;
        partition(keys, N, RAND_MAX / 2);
        for (int i = 0; i < N / 8; i++)
            sift(keys, 1000, -i - turn * N);
    }
}
""")  # fmt: skip
    assert "bisect-and-move" not in ids(sift)
    assert ids(loop_marked(tmp_path, "scans"))[0] == "partition-without-branch"


def test_a_step_that_doubles_makes_no_triangle(tmp_path):
    loop = marked_loop(tmp_path, """enum { N = 4096 };
double data[N];
KERNEL void butterflies(int n)
{
    for (int half = 1; half < n; half *= 2) {
        const int step = 2 * half;
        for (int m = 0; m < half; m++)
            for (int i = m; i < n; i += step) { /* this */
                const double t = data[i + half] * 0.5;
                data[i + half] = data[i] - t;
                data[i] += t;
            }
    }
}
int main(void)
{
    for (int turn = 0; turn < 6000; turn++)
        butterflies(N);
}
""")  # fmt: skip
    assert not loop["trips"] or loop["trips"]["median"] < 100  # half of all entries have one


PRODUCT = """      SUBROUTINE APPLY(LENGTH, WEIGHTS, POLYNOMIALS, VECTORS, RESULTS)
      REAL WEIGHTS(LENGTH), POLYNOMIALS(LENGTH, LENGTH)
      REAL VECTORS(LENGTH), RESULTS(LENGTH)
      DO 20 IDEGREE = 1, LENGTH
         TOTAL = 0
         DO 10 JPOINT = 1, LENGTH
            TOTAL = TOTAL + WEIGHTS(JPOINT)*POLYNOMIALS(IDEGREE, JPOINT)
     &              * VECTORS(JPOINT) ! a comment that goes on well past the limit
   10    CONTINUE
         RESULTS(IDEGREE) = TOTAL
   20 CONTINUE
      END
      REAL W(50), P(50, 50), R(50)
      W = [(1.0 / I, I = 1, 50)]
      P = SPREAD(W, 1, 50) + SPREAD(W * W, 2, 50)
      CALL APPLY(50 - COMMAND_ARGUMENT_COUNT(), W, P, W, R)
      PRINT *, R
      END
"""


@pytest.mark.parametrize("name, flags, ending", [
    ("a.f", [], "\n"), ("a.f", [], "\r\n"), ("a.f90", ["-ffree-line-length-76"], "\n"),
])  # fmt: skip
def test_lines_that_grow_too_long_are_continued(tmp_path, name, flags, ending):
    text = PRODUCT if name == "a.f" else PRODUCT.replace("\n     &", " &\n      ")
    command = ["gfortran", "-O2", "-fno-inline", "-Werror=line-truncation", *flags]
    made = fixes_of(tmp_path, name, text.replace("\n", ending), *command)
    patch = next(fix["patch"] for fix in made if fix["id"] == "interchange")
    before = run("./app", cwd=tmp_path).stdout
    (tmp_path / "fix.patch").write_bytes(patch.encode())
    run("patch", "-p1", "--binary", "-i", "fix.patch", cwd=tmp_path)
    run(*command, name, "-o", "turned", cwd=tmp_path)
    assert run("./turned", cwd=tmp_path).stdout == before
    edited = (tmp_path / name).read_bytes()
    assert edited.count(b"\n") == edited.count(ending.encode())


def test_card_numbers_do_not_slide_into_the_code(tmp_path):
    lines = ["      SUBROUTINE SCALE(A, N)", "      REAL A(N, N)", "      DO 20 IROW = 1, N",
             "      DO 10 J = 1, N", "      A(IROW, J) = A(IROW, J) * 2", "   10 CONTINUE",
             "   20 CONTINUE", "      END", "      END"]  # fmt: skip
    text = "".join(f"{line:72}SCAL{at:04}\n" for at, line in enumerate(lines))
    made = fixes_of(tmp_path, "a.f", text, "gfortran", "-O2")
    patch = next(fix["patch"] for fix in made if fix["id"] == "interchange")
    run("patch", "-p1", stdin=patch, cwd=tmp_path)
    run("gfortran", "-c", "a.f", cwd=tmp_path)
    assert "DO 20 J = 1, N" in (tmp_path / "a.f").read_text()


def test_opposite_tests_on_continued_lines_are_made_once(tmp_path):
    text = """      SUBROUTINE MIX(A, B, N, PLANK)
      REAL A(N), B(N)
      LOGICAL PLANK
      DO 10 I = 1, N
         IF (PLANK)
     &      A(I) = A(I) + B(I)
    5    IF (.NOT. PLANK)
     &      B(I) = 2 * A(I)
   10 CONTINUE
      END
      REAL A(9), B(9)
      DATA A, B /9*1., 9*3./
      CALL MIX(A, B, 9, .TRUE.)
      CALL MIX(A, B, 7, .FALSE.)
      PRINT *, A, B
      END
"""
    command = ["gfortran", "-O3", "-fno-inline", "-fno-ipa-cp", "-fno-unswitch-loops"]
    made = fixes_of(tmp_path, "a.f", text, *command)
    patch = next(fix["patch"] for fix in made if fix["id"] == "unswitch")
    before = run("./app", cwd=tmp_path).stdout
    run("patch", "-p1", stdin=patch, cwd=tmp_path)
    run(*command, "a.f", "-o", "split", cwd=tmp_path)
    assert run("./split", cwd=tmp_path).stdout == before
    assert (tmp_path / "a.f").read_text().count("PLANK)") == 2
