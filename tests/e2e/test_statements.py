"""What an entry says of its loop is true, and its first hint is aimed at where the time is."""

import re

import pytest
from entries import first_hint, ids, trials
from support import hotloop, need, report, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def hottest(root, name, text, *flags):
    first_hint(root, name, text, *flags)
    return report()["loops"][0]


SHORT = """__attribute__((noinline)) float dot(int n, const float *a, const float *b)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}
float a[4096], b[4096];
int main(int argc, char **argv)
{
    for (int k = 0; k < 30000000; k++)
        a[k % 64 + 4000] = dot(argc * 6, a + k % 128 * 8, b);
}
"""


def test_a_count_below_the_interleaved_body_takes_a_directive(tmp_path):
    four = ["-mllvm", "-force-vector-interleave=4"]  # as for most processors with AVX2
    loop = hottest(tmp_path, "k.c", SHORT, "clang-19", "-O3", "-ffast-math", *four)
    assert (loop["cause"], ids(loop)[0]) == ("short-trip-count", "no-interleave")
    (fix,) = [x for x in trials(tmp_path) if x["id"] == "no-interleave"]
    assert "+    #pragma clang loop interleave_count(1)" in fix["patch"]


BANDED = """subroutine back(w, b, n, width)
  integer :: n, width, i, j
  real(8) :: w(8, n), b(n)
  do i = n, width + 1, -1
    b(i) = b(i) * w(8, i)
    do j = 1, width
      b(i - j) = b(i - j) - b(i) * w(8 - j, i)
    end do
  end do
end subroutine
real(8) :: w(8, 200) = 0, b(200) = 0
do k = 1, 400000
  call back(w, b, 200, 2 + command_argument_count())
end do
end
"""


def test_a_peeled_iteration_is_counted(tmp_path):
    first_hint(tmp_path, "k.f90", BANDED, "gfortran", "-O2", "-fno-inline", "-fno-ipa-cp")
    (loop,) = [x for x in report()["loops"] if x["line"] == 6]
    assert loop["trips"]["median"] == 3


SCRATCH = """void solve(double *work, int n);
void rows(int n, int m, double out[][900], double *work)
{
    for (int j = 0; j < m; j++) {
        for (int i = 0; i < n; i++)
            work[i] = i + j;
        solve(work, n);
        for (int i = 0; i < n; i++)
            out[i][j] = work[i];
    }
}
"""


def test_loops_that_share_a_work_array_are_not_told_to_swap(tmp_path):
    (tmp_path / "k.c").write_text(SCRATCH)
    hotloop("cc", "gcc", "-O3", "-c", "k.c")
    (loop,) = [x for x in report("k.o", "--top", "0")["loops"] if x["line"] == 8]
    assert "interchange" not in ids(loop) and "buffer-rows" in ids(loop)


LINES = """#include <stdio.h>
#include <string.h>
void count(FILE *file, int *found)
{
    char line[100];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "name", 4) == 0)
            found[line[5]]++;
}
"""


def test_a_test_of_text_that_a_call_fills_is_not_invariant(tmp_path):
    (tmp_path / "k.c").write_text(LINES)
    hotloop("cc", "gcc", "-O3", "-c", "k.c")
    (loop,) = report("k.o", "--top", "0")["loops"]
    assert loop["blockers"]
    assert not [x for x in loop["blockers"] if "the same in every iteration" in x["text"]]


ACCESSORS = """#include <vector>
struct Matrix {
    std::vector<float> data;
    long n;
    const float &at(long i, long j) const { return data[i * n + j]; }
    float dot(const float *x, long i) const;
};
float Matrix::dot(const float *x, long i) const
{
    float sum = 0;
    for (long j = 0; j < n; j++)
        sum += at(i, j) * x[j];
    return sum;
}
"""


def test_a_directive_that_would_gather_through_an_accessor_does_not_lead(tmp_path):
    (tmp_path / "k.cpp").write_text(ACCESSORS)
    hotloop("cc", "g++", "-O3", "-c", "k.cpp")
    (loop,) = report("k.o", "--top", "0")["loops"]
    assert ids(loop)[:2] == ["reassociate", "simd-reduction"]
    assert "read at(i, j) through pointers" in loop["hints"][1]["text"]


def test_each_function_without_a_vector_version_is_replaced(tmp_path):
    (tmp_path / "k.c").write_text(
        "#include <math.h>\nvoid f(int n, float *restrict a, float *restrict b)\n{\n"
        "    for (int i = 0; i < n; i++)\n        a[i] = tanhf(b[i]) / coshf(b[i]);\n}\n"
    )
    hotloop("cc", "clang-19", "-O3", "-ffast-math", "-c", "k.c")
    text = report("k.o", "--top", "0")["loops"][0]["hints"][0]["text"]
    assert "1 - 2 / (expf(2 * x) + 1)" in text and "(expf(x) + expf(-x)) / 2" in text


def test_a_conditional_store_is_seen_where_paths_became_loops(tmp_path):
    (tmp_path / "k.c").write_text(
        "void pack(int *best, const int *w, const int *v, int n, int room)\n{\n"
        "    for (int i = 0; i < n; i++)\n        for (int c = room; c >= w[i]; c--)\n"
        "            if (best[c - w[i]] + v[i] > best[c])\n"
        "                best[c] = best[c - w[i]] + v[i];\n}\n"
    )
    hotloop("cc", "gcc", "-O3", "-c", "k.c")
    (loop,) = [x for x in report("k.o", "--top", "0")["loops"] if x["line"] == 4]
    assert loop["cause"] == "control-flow"


def test_annotate_says_how_to_choose_a_place():
    assert "--function or --file" in hotloop("annotate", "k.c:12", status=None).stderr


@pytest.mark.parametrize(
    "loop, fix_id",
    [
        ("for (auto &x : bytes) x = 255 * std::pow(x / 255., 0.9 * argc);", "byte-table"),
        ("for (int k = 0; k < n; k++) z[k] *= std::polar(1.0, -6.28 * k / n);", "running-angle"),
    ],
)
def test_math_that_need_not_be_called_in_cxx(tmp_path, loop, fix_id):
    text = f"""#include <complex>
#include <vector>
int main(int argc, char **)
{{
    const int n = 20000 * argc;
    std::vector<unsigned char> bytes(n, 200);
    std::vector<std::complex<double>> z(n, 1);
    for (int round = 0; round < 300; round++)
        {loop}
    return bytes[9] == 300 * argc || z[9].real() > 2;
}}
"""
    loop = hottest(tmp_path, "k.cpp", text, "clang++-19", "-O3")
    assert ids(loop)[0] == fix_id and "never ran" not in loop["blockers"][0]["text"]


def test_a_general_routine_on_short_vectors_is_written_out(tmp_path):
    (tmp_path / "blas.c").write_text(
        """void axpy(int n, double a, const double *x, int step, double *y)
{
    if (n <= 0 || a == 0)
        return;
    if (step != 1) {
        for (int i = 0; i < n; i++)
            y[i] += a * x[i * step];
        return;
    }
    int i = n % 4;
    y[0] += a * x[0] * (i > 0);
    y[1] += a * x[1] * (i > 1);
    y[2] += a * x[2] * (i > 2);
    for (; i < n; i += 4)
        y[i] += a * x[i], y[i + 1] += a * x[i + 1], y[i + 2] += a * x[i + 2],
            y[i + 3] += a * x[i + 3];
}
"""
    )
    text = """void axpy(int n, double a, const double *x, int step, double *y);
double x[64], y[64];
int main(int argc, char **argv)
{
    for (int i = 0; i < 50000000; i++)
        axpy(argc, i, x, 1, y + i % 8 * 4);
}
"""
    assert first_hint(tmp_path, "k.c", text, "gcc", "-O3", "-funroll-loops", "blas.c")["id"] == (
        "write-out"
    )


def test_a_sum_after_a_brace_initializer_is_not_called_guarded(tmp_path):
    (tmp_path / "k.cpp").write_text(
        "void find(float *v, float *d);\ndouble all(const float *q, int n)\n{\n"
        "    double s = 0;\n    for (int i = 0; i < n; i++) {\n"
        "        float v[3] = {q[i], q[i + 1], q[i + 2]}, d[10];\n"
        "        find(v, d);\n        s += d[9];\n    }\n    return s;\n}\n"
    )
    hotloop("cc", "clang++-19", "-O2", "-c", "k.cpp")
    (loop,) = report("k.o", "--top", "0")["loops"]
    assert loop["cause"] == "call"
    assert not [x for x in loop["blockers"] if "only some iterations" in x["text"]]


PIXELS = """static unsigned char clamp(int x) { return x < 0 ? 0 : x > 255 ? 255 : x; }
void convert(unsigned char *to, const unsigned char *from, int n)
{
    for (; n; to += 3, from += 3, n--) {
        const int a = from[0], b = from[1], c = from[2];
        to[0] = (a * 19001 + b * 38003 + c * 7005) >> 16;
        to[1] = clamp((a * -11007 + b * -21009 + c * 32011) >> 16);
        to[2] = clamp((a * 32013 + b * -27015 + c * -5017) >> 16);
    }
}
"""


def test_a_loop_on_integers_is_known_to_be_built_for_the_default_target(tmp_path):
    need("clang-19")
    (tmp_path / "k.c").write_text(PIXELS)
    hotloop("cc", "clang-19", "-O3", "-c", "k.c")
    (loop,) = report("k.o", "--top", "0")["loops"]
    assert (loop["cause"], ids(loop)[0]) == ("cost-model", "march")


LONG_TERMS = """double a[8][1000];
__attribute__((noinline)) double error(int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        const double x = 0.1 * a[0][i] + 0.2 * a[1][i] + 0.3 * a[2][i] + 0.4 * a[3][i];
        const double y = 0.5 * a[4][i] + 0.6 * a[5][i] + 0.7 * a[6][i] + 0.8 * a[7][i];
        const double z = 0.9 * a[0][i] * a[7][i] + 1.1 * a[1][i] * a[6][i] + a[2][i] * a[5][i];
        sum += (x * y + 3 * z) * (x + y * z) * (x * z + y) * (x * x - y * y + z * z);
    }
    return sum;
}
int main(int argc, char **argv)
{
    for (int round = 0; round < 80000; round++)
        a[0][0] = error(998 + argc);
}
"""


def test_a_sum_that_is_not_waited_for_is_not_told_to_regroup(tmp_path):
    loop = hottest(tmp_path, "k.c", LONG_TERMS, "gcc", "-O3")
    assert ids(loop) == ["march"]


ROOTS = """#include <math.h>
float a[3][2000];
#define ROOTS(row) \\
    __attribute__((noinline)) void roots##row(int n)
ROOTS(0) { for (int i = 0; i < n; i++) a[0][i] = sqrtf(a[1][i]); }
ROOTS(1) { for (int i = 0; i < n; i++) a[1][i] = sqrtf(a[2][i]); }
ROOTS(2) { for (int i = 0; i < n; i++) a[2][i] = sqrtf(a[0][i]); }
int main(int argc, char **argv)
{
    for (int round = 0; round < 40000; round++)
        roots0(1998 + argc), roots1(1998 + argc), roots2(1998 + argc);
}
"""


def test_the_opening_adds_up_the_loops_that_one_flag_helps(tmp_path):
    first_hint(tmp_path, "k.c", ROOTS, "gcc", "-O3")
    found = re.search(r"and 2 other loops, .* to ([\d.]+)", hotloop("report").stdout)
    loop = report()["loops"][0]
    assert float(found[1]) == pytest.approx(loop["hints"][0]["gain"]["high"], abs=0.06)
    assert float(found[1]) > 1.5 / (1 - loop["share"])


SPARSE = """unsigned state = 1;
short terms[400000];
__attribute__((noinline)) void emit(int term, int run) { state += term << run % 8; }
__attribute__((noinline)) void encode(int n)
{
    for (int i = 0, run = 0; i < n; i++) {
        if (terms[i] == 0) {
            run++;
        } else {
            emit(terms[i], run);
            run = 0;
        }
    }
}
int main(int argc, char **argv)
{
    for (int i = 0; i < 400000; i++)
        terms[i] = (state = state * 1103515245 + 12345) >> 31;
    for (int round = 0; round < 200; round++)
        encode(399998 + argc);
}
"""


def test_a_mispredicted_call_is_not_told_to_become_a_choice_of_values(tmp_path):
    loop = hottest(tmp_path, "k.c", SPARSE, "gcc", "-O2")
    assert "branch-free" not in ids(loop)
    assert loop["limit"] != "branch" or "filter-first" in ids(loop)


CHECKED = """#include <vector>
int main(int argc, char **)
{
    std::vector<float> a(1000 + argc), b(1010, 1);
    for (int round = 0; round < 400000; round++)
        for (unsigned long i = 0; i < a.size(); i++)
            a[i] += b.at(i + round % 2);
    return a[5] == 0;
}
"""


def test_a_saved_hint_that_ends_in_a_call_keeps_its_words(tmp_path):
    first_hint(tmp_path, "k.cpp", CHECKED, "g++", "-O3")
    hotloop("report", "--format", "json", "-o", "saved.json")
    assert "in place of at() (the program should" in hotloop("report", "saved.json").stdout
