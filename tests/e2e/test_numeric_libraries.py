"""Forms from public libraries for complex arithmetic, time series and images."""

import shutil
from pathlib import Path

import pytest
from entries import ids, loop_marked, marked_loop, output_with, patches
from support import hotloop, line_of, need, need_perf, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def test_a_complex_division_is_named_and_loses_its_branch(tmp_path):
    loop = marked_loop(tmp_path, """subroutine repel(roots, n, z, total)
  complex(8) :: roots(n), z, total, s
  s = 0
  do i = 1, n ! this
    s = s + 1.5d0 / (z - roots(i))
  end do
  total = total + s
end
complex(8) :: roots(900), total = 0
roots = [(cmplx(cos(i * 1d0), sin(i * 1d0), 8), i = 1, 900)]
do k = 1, 50000
  call repel(roots, 900, cmplx(k * 1d-5, 0.1d0, 8), total)
end do
print *, abs(total)
end
""", "-fno-inline", compiler="gfortran")  # fmt: skip
    assert "division by the complex z - roots(i)" in loop["blockers"][0]["text"]
    assert ids(loop)[0] == "complex-quotient" and "no-trapping-math" not in "".join(ids(loop))
    patch = min(patches(tmp_path, "complex-quotient", ""))
    before, after = output_with(tmp_path, patch, "gfortran", "-O3", "a.f90")
    assert float(after) == pytest.approx(float(before), rel=1e-9)


def test_a_complex_product_of_c_gets_the_target_too(tmp_path):
    loop = marked_loop(tmp_path, """#include <complex.h>
double complex x[800], y[800];
KERNEL void eliminate(double complex *restrict to, const double complex *from,
                      double complex c, int n)
{
    for (int i = 0; i < n; i++) /* this */
        to[i] -= from[i] * c;
}
int main(void)
{
    for (int turn = 0; turn < 200000; turn++)
        eliminate(y, x, 2 + I, 800);
}
""")  # fmt: skip
    assert "each complex product is tested for NaN" in loop["blockers"][0]["text"]
    assert ids(loop)[:2] == ["complex-range+march", "complex-range"]
    assert loop["hints"][0]["gain"]["high"] > loop["hints"][1]["gain"]["high"] > 1.2


ENVELOPE = """#include <math.h>
#include <stdio.h>
float data[700];
KERNEL float span(const float *x, long first, long last)
{
    float low = INFINITY, high = -1;
    for (long j = first; j <= last; j++) { /* this */
        const float v = x[j] * 2;
        if (v < low)
            low = v;
        high = v > high ? v : high;
    }
    return high - low;
}
int main(void)
{
    double all = 0;
    for (int i = 0; i < 700; i++)
        data[i] = i % 53 == 7 ? NAN : (float)(i * 7919 % 1013);
    for (int n = -1; n < 30; n++)
        printf("%a\\n", span(data, 3, 3 + n));
    for (int turn = 0; turn < 600000; turn++)
        all += span(data, turn % 200, 500);
    printf("%a\\n", all);
}
"""


def test_extrema_beside_an_infinity_get_partial_results_with_clang(tmp_path):
    loop = marked_loop(tmp_path, ENVELOPE, compiler="clang")
    assert ids(loop) == ["partial-extrema"]
    patch = min(patches(tmp_path, "partial-extrema", ""))
    before, after = output_with(tmp_path, patch, "clang", "-O3", "-Wall", "-Werror", "a.c")
    assert before == after


def test_another_source_of_the_command_does_not_bar_a_flag(tmp_path):
    (tmp_path / "b.c").write_text("#include <math.h>\nint is_bad(double x) { return isnan(x); }\n")
    text = ENVELOPE.replace("INFINITY", "1e9f").replace("NAN", "1")
    assert "finite-math" in ids(marked_loop(tmp_path, text, "b.c", compiler="clang"))


def test_a_table_of_distances_waits_for_its_last_element(tmp_path):
    loop = marked_loop(tmp_path, """#define MIN(a, b) ((a) < (b) ? (a) : (b))
double rows[2][601], a[600], b[600];
KERNEL void warp(double *row, const double *above, const double *s, int n, int dims, double cost)
{
    for (int j = 1; j <= n; j++) { /* this */
        double d = 0;
        for (int k = 0; k < dims; k++)
            d += (s[k] - b[(j - 1) * dims + k]) * (s[k] - b[(j - 1) * dims + k]);
        if (d > 1e9) {
            row[j] = 1e99;
            continue;
        }
        row[j] = d + MIN(MIN(row[j - 1] * 0.5 + cost, above[j - 1]), above[j] + cost);
    }
}
int main(void)
{
    for (int turn = 0; turn < 100000; turn++)
        warp(rows[turn & 1], rows[~turn & 1], a, 600, 1, 0.5);
}
""", "-O2", compiler="clang")  # fmt: skip
    assert "keep-in-local" in ids(loop) and "fixed-count" not in ids(loop)


def test_a_divisor_that_a_call_makes_of_the_last_result_is_not_regrouped(tmp_path):
    loop = marked_loop(tmp_path, """#include <math.h>
double e[500], d[500];
static double length(double a, double b)
{
    if (fabs(a) > fabs(b))
        return fabs(a) * sqrt(1 + b / a * (b / a));
    return b ? fabs(b) * sqrt(1 + a / b * (a / b)) : 0;
}
KERNEL double rotate(double p, int n)
{
    for (int i = 0; i < n; i++) { /* this */
        const double r = length(p, e[i]);
        const double c = p / r;
        p = c * d[i] - 0.1;
    }
    return p;
}
int main(void)
{
    for (int i = 0; i < 500; i++)
        e[i] = 0.3, d[i] = 2;
    for (int turn = 0; turn < 12000; turn++)
        rotate(turn, 500);
}
""")  # fmt: skip
    assert "regroup" not in ids(loop)


def test_a_vector_load_after_a_store_of_one_element(tmp_path):
    loop = marked_loop(tmp_path, """#include <xmmintrin.h>
float in[2000], out[2000];
KERNEL void smooth(float *window, int n)
{
    for (int u = 0; u < n; u++) { /* this */
        window[u % 8] = in[u];
        const __m128 all = _mm_add_ps(_mm_load_ps(window), _mm_load_ps(window + 4));
        const __m128 pairs = _mm_add_ps(all, _mm_movehl_ps(all, all));
        out[u] = _mm_cvtss_f32(_mm_add_ps(pairs, _mm_shuffle_ps(pairs, pairs, 1)));
    }
}
int main(void)
{
    _Alignas(16) float window[8] = {0};
    for (int turn = 0; turn < 20000; turn++)
        smooth(window, 2000);
}
""")  # fmt: skip
    assert "keep-in-local" in ids(loop) and "wider-intrinsics" not in ids(loop)


def test_operators_on_vector_types_are_not_credited_to_the_compiler(tmp_path):
    marked_loop(tmp_path, """#include <xmmintrin.h>
__m128 cells[400], term[400];
KERNEL void splat(__m128 *to, __m128 w, int n)
{
    for (int k = 0; k < n; k++) /* this */
        to[k] += w * term[k];
}
int main(void)
{
    for (int turn = 0; turn < 600000; turn++)
        splat(cells, _mm_set1_ps(2), 400);
}
""", compiler="clang")  # fmt: skip
    assert loop_marked(tmp_path, "this")["ran"] == "vector"
    assert "packed the statements" not in hotloop("report", cwd=tmp_path).stdout


def test_a_copy_of_eigen_in_the_project_is_headed_by_the_users_line(tmp_path):
    need("g++")
    need_perf()
    eigen = Path("/usr/include/eigen3/Eigen")
    if not eigen.exists():
        pytest.skip("Eigen is not installed")
    shutil.copytree(eigen, tmp_path / "third_party/Eigen")
    source = tmp_path / "a.cpp"
    source.write_text("""#include "third_party/Eigen/Core"
int main()
{
    Eigen::MatrixXf m = Eigen::MatrixXf::Ones(12, 4000);
    for (int turn = 0; turn < 1500; turn++)
        for (int i = 0; i < m.cols(); i++) {
            Eigen::VectorXf column = m.col(i);
            column = (column.array() - 1).exp(); /* this */
            m.col(i) = column / column.sum();
        }
    return m(0, 0) < 0;
}
""")
    hotloop("cc", "g++", "-O2", "-DNDEBUG", "a.cpp", "-o", "app", cwd=tmp_path)
    hotloop("record", "-F", 5000, "./app", cwd=tmp_path)
    headings = [
        line for line in hotloop("report", cwd=tmp_path).stdout.splitlines() if line[1:3] == ". "
    ]
    assert any(f"a.cpp:{line_of(source, '/* this */')}" in line for line in headings)
    assert not any("third_party" in line for line in headings)
    assert report(cwd=tmp_path)["loops"]


def test_an_outer_loop_that_allocates_is_not_left(tmp_path):
    loop = marked_loop(tmp_path, """#include <stdlib.h>
KERNEL float use(float *v) { return v[0]; }
KERNEL float work(int count, int n)
{
    float all = 0;
    for (int i = 0; i < count; i++) { /* this */
        float *v = malloc(n * sizeof *v);
        for (int k = 0; k < n; k++)
            v[k] = all = 1 / (all + 2);
        all += use(v);
        free(v);
    }
    return all;
}
int main(void) { return work(4000000, 9) < 0; }
""")  # fmt: skip
    assert "leave" not in ids(loop) or loop["library_samples"] * 4 < loop["samples"]


def test_a_routine_of_blas_is_not_told_to_be_called_less(tmp_path):
    need("gfortran")
    (tmp_path / "blas.f90").write_text("""real(8) function ddot(n, x, incx, y, incy)
  real(8) :: x(*), y(*)
  ddot = sum(x(1:n * incx:incx) * y(1:n * incy:incy))
end
""")
    run("gfortran", "-O2", "-shared", "-fPIC", "-s", "blas.f90", "-o", "libblas.so", cwd=tmp_path)
    loop = marked_loop(tmp_path, """real(8) :: a(300, 300) = 1, t(300), ddot
do turn = 1, 4000
  do k = 1, 300 ! this
    t(k) = ddot(k, a(1, k), 1, a(1, 1), 1)
  end do
end do
print *, t(9)
end
""", "-Wl,--no-as-needed", str(tmp_path / "libblas.so"), "-w", compiler="gfortran")  # fmt: skip
    assert ids(loop)[0] == "external-blas"


def test_reading_byte_by_byte_with_fread(tmp_path):
    loop = marked_loop(tmp_path, """#include <stdio.h>
int main(void)
{
    FILE *file = fopen("/dev/zero", "rb");
    unsigned char byte;
    int all = 0;
    for (int i = 0; i < 20000000 && fread(&byte, 1, 1, file); i++) /* this */
        all += byte;
    return all;
}
""")  # fmt: skip
    assert ids(loop)[0] == "read-blocks"


def test_a_power_of_a_complex_number_by_the_counter_is_kept(tmp_path):
    loop = marked_loop(tmp_path, """subroutine phases(v, n, shift, z)
  integer :: shift
  complex(8) :: z, v(n)
  do i = 1, n ! this
    v(i) = v(i) + z**(n - shift + i)
  end do
end
complex(8) :: v(300) = 0
do k = 1, 30000
  call phases(v, 300, mod(k, 5), (0d0, 1d0))
end do
print *, v(7)
end
""", "-fno-inline", "-fno-ipa-cp", compiler="gfortran")  # fmt: skip
    assert ids(loop)[0] == "running-power"


def test_automatic_arrays_on_continuation_lines(tmp_path):
    loop = marked_loop(tmp_path, """subroutine step(n, x)
  real(8), allocatable, save :: kept(:)
  real(8) :: x, &
      a(n), b(n), &
      c(n)
  if (x < 0) allocate (kept(n))
  call use(a, b, c, x)
end
subroutine use(a, b, c, x)
  real(8) :: a(*), b(*), c(*), x
  a(1) = x; b(1) = x; c(1) = x
end
real(8) :: x = 1
do k = 1, 8000000 ! this
  call step(9 + command_argument_count(), x)
end do
end
""", "-fno-inline", "-fno-ipa-cp", "-fno-ipa-sra", "-fno-ipa-modref", "-fno-ipa-pure-const",
                       compiler="gfortran")  # fmt: skip
    assert "stack-arrays" in ids(loop)


def test_a_macro_that_seldom_loops_leaves_its_time_to_the_loop_around_it(tmp_path):
    loop = marked_loop(tmp_path, """#define CODE(x) do { \\
        if (x > limit) \\
            state = state * 0.5 + 1 / (state + x); \\
        else \\
            state = 1 / (1 + state * x); \\
        while (state > 1e3) \\
            state = shrink(state); \\
    } while (0)
double data[1000];
KERNEL double shrink(double x) { return x / 2; }
KERNEL double encode(double state, double limit, int n)
{
    for (int i = 0; i < n; i++) { /* this */
        CODE(data[i]);
    }
    return state;
}
int main(void)
{
    for (int turn = 0; turn < 30000; turn++)
        encode(1, 0.5, 1000);
}
""")  # fmt: skip
    assert loop["samples"] > 0.8 * sum(each["samples"] for each in report(cwd=tmp_path)["loops"])


def test_packed_rotations_of_two_columns_keep_their_count_and_stride(tmp_path):
    loop = marked_loop(tmp_path, """#define N 600
double matrix[N * N];
KERNEL void rotate(double *z, long all, long n, long i, double c, double s)
{
    for (long k = 0; k < all; k += n) { /* this */
        long index = k + i;
        double f = z[index + 1];
        z[index + 1] = s * z[index] + c * f;
        z[index] = c * z[index] - s * f;
    }
}
int main(int argc, char **argv)
{
    for (int turn = 0; turn < 200000; turn++)
        rotate(matrix, N * N * argc, N * argc, turn % (N - 1), 0.6 * argc, 0.8 * argc);
}
""", compiler="clang-19")  # fmt: skip
    assert {access["stride"] for access in loop["accesses"]} == {4800}
    assert not any("block by block" in hint["text"] for hint in loop["hints"])


@pytest.mark.parametrize("linkage", ["", "static"])
def test_lto_inlines_what_a_callee_shares_with_other_files(tmp_path, linkage):
    (tmp_path / "b.c").write_text(f"""{linkage} double mean(double a, double b)
{{
    return (a * a + b * b + 1) * (a + b + 2) * (a * b + 3) * (a - b) / (a + 9);
}}
double flux(const double *u) {{ return mean(mean(u[0], u[1]), mean(u[2], u[3])) + 1; }}
""")
    loop = marked_loop(tmp_path, """double flux(const double *);
double u[1003], f[1000];
int main(void)
{
    for (int turn = 0; turn < 20000; turn++)
        for (int i = 0; i < 1000; i++) /* this */
            f[i] = flux(u + i);
}
""", "-O2", "--param=max-inline-insns-auto=1", "-fno-early-inlining", "b.c")  # fmt: skip
    assert ("whole-lto" in ids(loop)) == (not linkage)


def test_the_hot_lines_of_an_included_body_are_shown(tmp_path):
    (tmp_path / "body.inc").write_text("t = x(i - 1)\nx(i) = sqrt(t + 2) / (t + 1)\n")
    marked_loop(tmp_path, """real(8) :: x(1000) = 1, t
do k = 1, 8000
  do i = 2, 1000 ! this
    include "body.inc"
  end do
end do
print *, x(1000)
end
""", compiler="gfortran")  # fmt: skip
    listing = hotloop("report", cwd=tmp_path).stdout
    assert "body.inc:" in listing and "2 | x(i) = sqrt(t + 2) / (t + 1)" in listing


def test_the_best_of_three_reals_is_kept_without_an_array_of_two(tmp_path):
    loop = marked_loop(tmp_path, """#include <stdlib.h>
#define N 200
double score[N][N], best[N][N];
char diagonal[N][N];
KERNEL void align(int n, double gap)
{
    for (int i = 1; i < n; i++)
        for (int j = 1; j < n; j++) { /* this */
            double d = best[i - 1][j - 1] + score[i][j];
            double h = best[i - 1][j] + gap, v = best[i][j - 1] + gap;
            if (d >= h && d >= v) {
                diagonal[i][j] = 1;
                best[i][j] = d;
            } else {
                diagonal[i][j] = 0;
                best[i][j] = v >= h ? v : h;
            }
        }
}
int main(void)
{
    for (int i = 0; i < N * N; i++)
        score[i / N][i % N] = drand48();
    for (int turn = 0; turn < 1500; turn++)
        align(N, -0.001 * (turn * 37 % 200));
}
""")  # fmt: skip
    assert "gets the largest" in loop["hints"][0]["text"]


def test_a_sum_that_may_be_regrouped_is_not_said_to_keep_its_order(tmp_path):
    loop = marked_loop(tmp_path, """double a[900][3], b[900][3], total;
int near[900];
KERNEL int count(int n, double cut)
{
    int found = 0;
    double sum = 0;
    for (int i = 0; i < n; i++) { /* this */
        double x = a[i][0] - b[i][0], y = a[i][1] - b[i][1], z = a[i][2] - b[i][2];
        double square = x * x + y * y + z * z;
        if (square < cut)
            near[found++] = i;
        sum += 1 / (1 + square);
    }
    total = sum;
    return found;
}
int main(int argc, char **argv)
{
    for (int turn = 0; turn < 100000; turn++)
        a[0][0] = count(900 * argc, argc);
}
""", "-ffast-math", compiler="clang-19")  # fmt: skip
    assert loop["blockers"] and not any("its order" in each["text"] for each in loop["blockers"])
