"""Forms from public flow solvers and simulations, most of them in Fortran."""

import json

import pytest
from entries import ids, loop_marked, marked_loop, output_with, patches, trials
from support import hotloop, need, need_perf, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def fortran_loop(root, text, *flags):
    return marked_loop(root, text, *flags, compiler="gfortran")


WEIGHTS = """subroutine blend(a, b, c, d, f)
  real(8) :: a, b, c, d, f, s1, s2, s3
  s1 = (a - 2 * b + c)**2 + (a - 4 * b + 3 * c)**2 + 1
  s2 = (b - 2 * c + d)**2 + (d - b)**2 + 1
  s3 = (a - 3 * c + 2 * d)**2 + (3 * a - 4 * c + d)**2 + 1
  f = ((a / 3 - b / 6) * s2 * s3 + (c / 3 + d / 6) * s1 * s3 + (b / 7 - d / 5) * s1 * s2) / s1
end
subroutine sweep(u, f, n)
  real(8) :: u(n), f(n)
  call blend(u(1), u(1), u(2), u(3), f(1))
  do i = 2, n - 2 ! this
    call blend(u(i - 1), u(i), u(i + 1), u(i + 2), f(i))
  end do
end
real(8) :: u(1000), f(1000) = 0
u = [(mod(i * 7, 13), i = 1, 1000)]
do k = 1, 30000
  u(5) = k
  call sweep(u, f, 999 + command_argument_count())
end do
print *, sum(f)
end
"""


def test_a_fortran_procedure_is_inlined_by_flags_that_give_vector_code(tmp_path):
    loop = fortran_loop(tmp_path, WEIGHTS, "-O2")
    assert ids(loop)[0] == "inline" and "reciprocal" in ids(loop)
    flags = loop["hints"][0]["text"].replace(",", " ").split()
    flags = [word for word in flags if word.startswith("-")]
    said = run("gfortran", "-O2", *flags, "-fopt-info-vec", "a.f90", cwd=tmp_path).stderr
    assert f"a.f90:{loop['line']}:" in said
    assert any(fix["id"] == "inline" and fix["flags"] for fix in trials(tmp_path))


SEIDEL = """SUBROUTINE RELAX(U, F, N, DX, DY)
  REAL(8) :: U(0:N, 0:N), F(0:N, 0:N), DX, DY
  DO I = 1, N - 1
    DO J = 1, N - 1 ! this
      U(I, J) = 0.1D0 * (F(I, J) + (U(I+1, J) + U(I-1, J)) / DX + (U(I, J+1) + U(I, J-1)) / DY)
    END DO
  END DO
END
REAL(8) :: U(0:100, 0:100) = 0, F(0:100, 0:100) = 1
DO K = 1, 3000
  CALL RELAX(U, F, 99 + COMMAND_ARGUMENT_COUNT() + 1, 0.7D0 + K * 1D-9, 0.9D0 + K * 1D-9)
END DO
PRINT *, SUM(U)
END
"""


@pytest.mark.parametrize("case", [str, str.lower], ids=["upper", "lower"])
def test_a_chain_through_a_division_across_columns_is_shortened(tmp_path, case):
    loop = fortran_loop(tmp_path, case(SEIDEL), "-O2", "-fno-inline", "-fno-ipa-cp")
    assert "regroup" in ids(loop)
    before, after = output_with(
        tmp_path, min(patches(tmp_path, "regroup", "")), "gfortran", "-O2", "a.f90"
    )
    assert float(after) == pytest.approx(float(before), rel=1e-9)


def test_writing_text_is_not_told_to_take_whole_arrays(tmp_path):
    loop = fortran_loop(tmp_path, """real(8) :: a(150000)
call random_number(a)
open (10, file='out.txt')
do i = 1, size(a) ! this
  write (10, *) a(i), 2 * a(i)
end do
end
""")  # fmt: skip
    assert "whole-transfer" not in ids(loop) and "unformatted" in loop["hints"][0]["text"]


def test_page_faults_beside_other_work_are_traced_to_freed_memory(tmp_path):
    loop = marked_loop(tmp_path, """#include <stdlib.h>
KERNEL double step(int n, double x)
{
    double *a = malloc(n * sizeof *a);
    for (int i = 0; i < n; i++) /* this */
        a[i] = x = 1 / (x + 1.5) + 1 / (x + i + 1);
    x = a[(int)x];
    free(a);
    return x;
}
int main(void)
{
    double x = 1;
    for (int turn = 0; turn < 8; turn++)
        x = step(4500000, x);
    return x < 0;
}
""")  # fmt: skip
    if loop["kernel_samples"] < 0.25 * loop["samples"]:
        pytest.skip("page faults are cheap here, or perf may not sample the kernel")
    assert {"keep-freed", "reuse-buffer"} & set(ids(loop))


def test_vector_code_along_a_second_subscript_gets_no_wider_vectors(tmp_path):
    loop = fortran_loop(tmp_path, """subroutine eliminate(v, c, n, k)
  real(8) :: v(3, 200, 4), c
  do l = 1, n ! this
    v(2, l, k) = v(2, l, k) - c * v(3, l, 1)
  end do
end
real(8) :: v(3, 200, 4) = 1
do k = 1, 3000000
  call eliminate(v, 0.5d0, 200 - command_argument_count(), 2 + command_argument_count())
end do
print *, sum(v)
end
""", "-fno-inline", "-fno-ipa-cp")  # fmt: skip
    assert loop["ran"] == "vector" and ids(loop) == ["layout"]
    assert "with l as its first subscript" in loop["hints"][0]["text"]
    assert {access["stride"] for access in loop["accesses"]} == {24}
    assert loop["trips"]["median"] == pytest.approx(200, rel=0.1)


STEPS = """subroutine advance(u, w, dx, n, steps)
  integer :: steps
  real(8) :: u(n), w(n), dx(n)
  do k = 1, steps
    do i = 1, n ! this
      w(i) = 1 / (dx(i) * dx(i) + {term})
    end do
    do i = 1, n
      {update}
    end do
  end do
end
real(8) :: u(500) = 1, w(500), dx(500) = 2
call advance(u, w, dx, 500 - command_argument_count(), 400000)
print *, u(3), w(3)
end
"""


@pytest.mark.parametrize(
    "term, update, is_repeated",
    [
        ("1", "u(i) = u(i) + w(i)", True),
        ("k", "u(i) = u(i) + w(i)", False),
        ("u(i)", "u(i) = u(i) + w(i)", False),
        ("w(i)", "u(i) = u(i) + w(i)", False),
        ("1", "w(i) = w(i) + u(i)", False),
        ("1", "dx(i) = u(i) + w(i)", False),
        ("1", "u(i) = u(i) + k", False),
    ],
)
def test_coefficients_that_each_step_sets_anew(tmp_path, term, update, is_repeated):
    loop = fortran_loop(tmp_path, STEPS.format(term=term, update=update), "-O2", "-fno-inline")
    assert (ids(loop)[0] == "hoist-loop") == is_repeated == ("hoist-loop" in ids(loop))


@pytest.mark.parametrize(
    "test, hint",
    [("z(iz) < low .or. z(iz) > low + 1", "sorted-range"), ("z(iz) /= low", "local-counter")],
)
def test_a_scan_of_all_receivers_with_a_modules_counter(tmp_path, test, hint):
    loop = fortran_loop(tmp_path, f"""module field
  integer :: iz
  real(8) :: z(1000), u(1000)
contains
  subroutine add(x)
    real(8) :: x
    u(iz) = u(iz) + x
  end subroutine
  subroutine trace(n)
    real(8) :: low
    do k = 1, 300000
      low = mod(k, n)
      do iz = 1, n ! this
        if ({test}) cycle
        call add(2 * low)
      end do
    end do
  end subroutine
end module
use field
z = [(i, i = 1, 1000)]
call trace(1000 - command_argument_count())
print *, u(7)
end
""", "-O2", "-fno-inline", "-fno-ipa-modref", "-fno-ipa-reference")  # fmt: skip
    assert hint in ids(loop) and ("sorted-range" in ids(loop)) == (hint == "sorted-range")


def test_a_subscript_that_doubles_is_a_chain_and_no_cursor(tmp_path):
    loop = marked_loop(tmp_path, """signed char codes[256];
unsigned char pixels[4096];
KERNEL int descend(int at, int depth)
{
    int node = 1;
    for (int j = 0; j < depth; j++) /* this */
        node = 2 * node + (pixels[at + codes[2 * node] * depth / 256] <=
                           pixels[at + codes[2 * node + 1] * depth / 256]);
    return node;
}
int main(void)
{
    unsigned sum = 0;
    for (int turn = 0; turn < 10000000; turn++)
        sum += descend(turn & 1023, 6);
    return !sum;
}
""")  # fmt: skip
    assert "advance" not in loop["blockers"][0]["text"] and "fixed-count" not in ids(loop)


def test_a_math_function_is_the_librarys_also_in_a_shared_object(tmp_path):
    loop = marked_loop(tmp_path, """#include <math.h>
int main(void)
{
    double sum = 0, whole;
    for (int i = 0; i < 80000000; i++) /* this */
        sum += modf(i * 0.37, &whole) * whole;
    return sum < 0;
}
""", "-fPIC")  # fmt: skip
    assert "take it with a cast" in loop["hints"][0]["text"]


def test_the_gain_counts_a_library_call_behind_a_wrapper(tmp_path):
    loop = fortran_loop(tmp_path, """subroutine reseed(k)
  integer :: seed(64)
  seed = k
  call random_seed(put=seed)
  k = k + 1
end
k = 1
total = 0
do i = 1, 3000000 ! this
  call reseed(k)
  call random_number(x)
  total = total + x
end do
print *, total
end
""", "-fno-inline")  # fmt: skip
    assert "seed" in loop["hints"][0]["text"] and loop["hints"][0]["gain"]["low"] > 1.1


def test_free_form_is_told_by_its_continuation_marks(tmp_path):
    need("gfortran")
    scalars = "".join(f"      INTEGER :: &\n         K{number}\n" for number in range(20))
    (tmp_path / "a.F").write_text(
        f"   SUBROUTINE TOTAL(A, N, S)\n{scalars}      REAL A(N)\n"
        "      DO I = 1, N\n         S = S + A(I)\n      END DO\n   END SUBROUTINE\n"
    )
    hotloop("cc", "gfortran", "-O2", "-ffree-form", "-shared", "a.F", "-o", "a.so", cwd=tmp_path)
    assert "S = S + A(I)" in hotloop("annotate", "--function", "total", "a.so", cwd=tmp_path).stdout


def test_tune_stacks_two_edits_of_one_loop(tmp_path):
    need("gcc")
    need_perf()
    (tmp_path / "a.c").write_text("""#include <math.h>
#include <stdio.h>
double x[1000], y[1000];
__attribute__((noipa)) double pass(int n, double state)
{
    for (int i = 0; i < n; i++) {
        const double rest = fmod(x[i], 4.0);
        const double cube = pow(y[i], 3);
        state = state > rest ? state - cube : state + rest;
    }
    return state;
}
int main(void)
{
    double state = 0;
    for (int i = 0; i < 1000; i++)
        x[i] = i * 1e9 + 0.5, y[i] = 0.25 * (i % 7 + 1);
    for (int turn = 0; turn < 6000; turn++)
        state = pass(1000, state);
    printf("%f\\n", state);
}
""")
    hotloop("cc", "gcc", "-O3", "a.c", "-lm", "-o", "app", cwd=tmp_path)
    options = ["--allow", "rounding", "--rounds", "2", "--format", "json"]
    plan = json.loads(hotloop("tune", *options, "--", "./app", cwd=tmp_path).stdout)["plan"]
    run("patch", "-p1", stdin=plan["patch"], cwd=tmp_path)
    text = (tmp_path / "a.c").read_text()
    assert "fmod" not in text and "pow(" not in text


def test_a_flag_that_forbids_inlining_is_named(tmp_path):
    loop = marked_loop(tmp_path, """float scale(float x) { return x * 0.5f + 1; }
float a[1000], b[1000];
KERNEL void pass(void)
{
    for (int i = 0; i < 1000; i++) /* this */
        a[i] = scale(b[i]);
}
int main(void)
{
    for (int turn = 0; turn < 100000; turn++)
        pass();
}
""", "-fno-inline")  # fmt: skip
    assert "remove -fno-inline" in loop["hints"][0]["text"]


def test_inlining_a_call_that_few_iterations_make_promises_no_vector_code(tmp_path):
    loop = marked_loop(tmp_path, """int level[4000], found[64], n_found;
__attribute__((noinline)) void note(int i) { found[n_found++ & 63] = i; }
KERNEL void scan(int n, int limit)
{
    for (int i = 0; i < n; i++) /* this */
        if (level[i] > limit)
            note(i);
}
int main(void)
{
    level[1234] = 9;
    for (int turn = 0; turn < 100000; turn++)
        scan(4000, 5);
}
""")  # fmt: skip
    assert "inline" not in ids(loop) and "next to none" in loop["hints"][0]["text"]


def test_a_callee_that_calls_on_into_a_third_file_asks_for_lto_throughout(tmp_path):
    need("gcc")
    need_perf()
    (tmp_path / "a.c").write_text("""double flux(const double *);
double u[1003], f[1000];
int main(void)
{
    for (int turn = 0; turn < 30000; turn++)
        for (int i = 0; i < 1000; i++) /* this */
            f[i] = flux(u + i);
}
""")
    (tmp_path / "b.c").write_text("""double mean(double, double);
double flux(const double *u) { return mean(mean(u[0], u[1]), mean(u[2], u[3])) + 1; }
""")
    (tmp_path / "c.c").write_text("""double mean(double a, double b)
{
    return (a * a + b * b + 1) * (a + b + 2) * (a * b + 3) * (a - b);
}
""")
    hotloop("cc", "gcc", "-O2", "a.c", "b.c", "c.c", "-o", "app", cwd=tmp_path)
    hotloop("record", "-F", 5000, "./app", cwd=tmp_path)
    assert ids(loop_marked(tmp_path, "this"))[0] == "whole-lto"


def test_a_function_from_a_header_is_not_said_to_be_in_another_file(tmp_path):
    need("g++")
    need_perf()
    terms = " + ".join(f"(x + {k}) * (x - {k + 1}) * (x * {k} + 2)" for k in range(1, 20))
    (tmp_path / "a.h").write_text(f"inline double shape(double x) {{ return {terms}; }}\n")
    (tmp_path / "b.cpp").write_text('#include "a.h"\ndouble (*first_copy)(double) = shape;\n')
    (tmp_path / "a.cpp").write_text("""#include "a.h"
double u[1000], f[1000];
int main()
{
    for (int turn = 0; turn < 4000; turn++)
        for (int i = 0; i < 1000; i++) /* this */
            f[i] = shape(u[i] + turn) + shape(f[i] * 0);
}
""")
    hotloop("cc", "g++", "-O2", "b.cpp", "a.cpp", "-o", "app", cwd=tmp_path)
    hotloop("record", "-F", 5000, "./app", cwd=tmp_path)
    loop = loop_marked(tmp_path, "this")
    assert loop["cause"] == "call" and "lto" not in ids(loop)


PRODUCTS = """module m
contains
  subroutine apply(a, b, c)
    real(8) :: a(:, :), b(:, :), c(:, :)
    c = matmul({}, b) ! this
  end
end
use m
real(8) :: a(300, 300) = 1, b(300, 1) = 2, c(300, 1)
do k = 1, 2000
  call apply(a, b(:, :1 - command_argument_count()), c)
end do
print *, sum(c)
end
"""


@pytest.mark.parametrize(
    "left, flags, is_inlined",
    [("a", [], True), ("transpose(a)", [], False), ("transpose(a)", ["-ffast-math"], True)],
)
def test_matmul_is_inlined_where_the_library_can_be_slower(tmp_path, left, flags, is_inlined):
    flags = [*flags, "-fno-inline", "-fno-ipa-cp"]
    loop = fortran_loop(tmp_path, PRODUCTS.format(left), *flags)
    assert ("-finline-matmul-limit" in loop["hints"][0]["text"]) == is_inlined
    assert ids(loop)[-1] == "external-blas"
    tried = [fix["flags"] for fix in trials(tmp_path) if fix["id"] == "inline-matmul"]
    assert bool(tried) == is_inlined
    for more in tried:
        run("gfortran", "-O3", *flags, *more, "a.f90", "-o", "inlined", cwd=tmp_path)
        assert run("./inlined", cwd=tmp_path).stdout == run("./app", cwd=tmp_path).stdout


def test_a_short_loop_along_a_cache_line_moves_inside_one_that_misses(tmp_path):
    loop = fortran_loop(tmp_path, """subroutine gather(w, g, v, n)
  real(8) :: w(3, n, n), g(n), v(3, n)
  do i = 1, n
    do k = 1, 3
      v(k, i) = g(i) * k
      do j = 1, n ! this
        v(k, i) = v(k, i) + w(k, i, j) * g(j)
      end do
    end do
  end do
end
real(8), allocatable :: w(:, :, :), g(:), v(:, :)
n = 3000 + command_argument_count()
allocate (w(3, n, n), g(n), v(3, n))
g = [(1d0 / i, i = 1, n)]
w = 0.3d0
do turn = 1, 4
  call gather(w, g, v, n)
end do
print *, sum(v)
end
""", "-O2", "-std=legacy", "-fno-inline", "-fno-ipa-cp")  # fmt: skip
    if loop["limit"] != "memory":
        pytest.skip("this machine's caches keep up with the columns")
    assert ids(loop)[0] == "interchange"
    patch = min(patches(tmp_path, "interchange", ""))
    before, after = output_with(tmp_path, patch, "gfortran", "-O2", "-std=legacy", "a.f90")
    assert before == after


def test_a_chain_is_followed_through_the_locals_of_a_stencil(tmp_path):
    loop = marked_loop(tmp_path, """enum { N = 100 };
double u[N * N], w[N * N], f[N * N];
KERNEL void sweep(double *u, const double *w, const double *f, int n, double omega)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) { /* this */
            const int at = i * n + j;
            double sum = 0;
            if (j > 0)
                sum += w[at - 1] * u[at - 1];
            if (j < n - 1)
                sum += w[at] * u[at + 1];
            if (i > 0)
                sum += w[at - n] * u[at - n];
            if (i < n - 1)
                sum += w[at] * u[at + n];
            sum *= omega;
            u[at] = (1 - omega) * u[at] + omega * (f[at] - sum);
        }
}
int main(void)
{
    for (int turn = 0; turn < 3000; turn++)
        sweep(u, w, f, N, 0.9);
}
""", "-O2")  # fmt: skip
    assert loop["limit"] == "latency" and loop["measured"]["chain_cycles"] > 25
    assert "split-edges" not in ids(loop)


def test_the_gain_of_regrouping_counts_sums_that_get_other_advice(tmp_path):
    loop = marked_loop(tmp_path, """float a[300 * 300], x[3000], y[300];
KERNEL float total(int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) /* this */
        sum += x[i];
    return sum;
}
KERNEL void columns(const float *a, float *y, long n)
{
    for (int j = 0; j < n; j++) {
        float sum = 0;
        for (int i = 0; i < n; i++) /* other */
            sum += a[i * n + j] * x[i];
        y[j] = sum;
    }
}
int main(void)
{
    for (int turn = 0; turn < 5000; turn++) {
        for (int k = 0; k < 8; k++)
            y[k] = total(3000);
        columns(a, y, 300);
    }
}
""")  # fmt: skip
    other = loop_marked(tmp_path, "other")
    if other["limit"] != "latency":
        pytest.skip("the column sum does not wait on its chain here")
    assert "reassociate" not in ids(other)
    flag = next(hint for hint in loop["hints"] if hint["id"] == "reassociate")
    assert flag["gain"]["high"] > 1 / (1 - loop["share"] - other["share"] / 4)
