"""Divisions that a loop can share or do without, and chains that it can split."""

import random

import pytest
from entries import ids, marked_loop, output_with, patches
from support import x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def numbers(text):
    return [float(word) for word in text.split()]


CELLS = """#include <stdio.h>
enum { N = 1000 };
double rho[N], u[N], v[N], e[N];
KERNEL void update(int n)
{
    for (int i = 0; i < n; i++) { /* this */
        double d = rho[i] + 1, t = 2;
        u[i] = e[i] / d;
        v[i] = (e[i] + 3) / d;
%s
        e[i] = t / (e[i] + 2) + 1;
    }
}
int main(void)
{
    for (int turn = 0; turn < 6000; turn++) {
        for (int i = 0; i < N; i += 1 + 99 * !!turn)
            rho[i] = 1 + i %% 7, e[i] = 1 + i %% 3;
        update(turn ? N : 50);
        for (int i = 0; !turn && i < 50; i++)
            printf("%%.12g %%.12g %%.12g %%.12g\\n", rho[i], u[i], v[i], e[i]);
    }
}
"""
STATEMENTS = [
    "t += u[i] / d;", "t = t / d + 1;", "d = 1 + v[i] / d;", "d += 1;", "t /= d;",
    "v[i] /= rho[i];",
    "t += 2 / rho[i];", "rho[i] = 1 + 3 / rho[i];", "u[i] = t / (d * d);", "t += 1 / (d * d);",
    "if (u[i] > 0.4) d = 2;", "if (v[i] > 1) t += 5 / d;", "t += 1 / (1 + t / d);",
    "if (i & 1) { t += 1 / rho[i]; u[i] /= rho[i]; } else t += 2 / rho[i];",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
def test_shared_reciprocals_change_only_the_rounding(tmp_path, seed):
    body = "\n".join("        " + line for line in random.Random(seed).sample(STATEMENTS, 9))
    marked_loop(tmp_path, CELLS % body, "-O2")
    (patch,) = patches(tmp_path, "shared-divisor", "")
    before, after = output_with(tmp_path, patch, "gcc", "-O2", "a.c")
    assert numbers(after) == pytest.approx(numbers(before), rel=1e-9)


PRIMITIVES = """program p
  real(8) :: q(4, 1000), w(3, 1000)
  q = reshape([(1 + mod(i, 11), i = 1, 4000)], shape(q))
  do k = 1, 40000
    q(1, 1 + mod(k, 1000)) = 1 + mod(k, 5)
    do i = 1, 1000 ! this
      w(1, i) = q(2, i) / q(1, i)
      w(2, i) = q(3, i) / q(1, i)
      w(3, i) = q(4, i) / q(1, i) - w(1, i)
    end do
    if (mod(k, 10000) == 0) print *, sum(w)
  end do
end
"""


def test_a_density_is_divided_by_once(tmp_path):
    flags = ["-O2", "-fno-tree-vectorize"]
    assert "shared-divisor" in ids(marked_loop(tmp_path, PRIMITIVES, *flags, compiler="gfortran"))
    (patch,) = patches(tmp_path, "shared-divisor", "")
    assert sum(line.count("/") for line in patch.split("\n") if line.startswith("+ ")) == 1
    before, after = output_with(tmp_path, patch, "gfortran", *flags, "a.f90")
    assert numbers(after) == pytest.approx(numbers(before), rel=1e-9)


TORUS = {
    "gcc": """#include <stdio.h>
int from[100][100], to[100][100], dx[4] = {1, -1, 0, 0}, dy[4] = {0, 0, 1, -1};
KERNEL void stream(int n, int k)
{
    for (int x = 0; x < n; x++)
        for (int y = 0; y < n; y++) /* this */
            to[x][y] += from[(x + dx[y & 3] + n) % n][(y + dy[k] + n) % n] - from[x][(y + 1) % n];
}
int main(void)
{
    for (int i = 0; i < 10000; i++)
        from[i / 100][i % 100] = i * 7 % 13;
    for (int turn = 0; turn < 4001; turn++)
        stream(100, turn & 3);
    for (int i = 0; i < 10000; i++)
        printf("%d\\n", to[i / 100][i % 100]);
}
""",
    "gfortran": """program p
  integer :: from(0:99), to(0:99), d(0:3) = [1, -1, 0, 2]
  from = [(mod(i * 7, 13), i = 0, 99)]
  to = 0
  n = 100 + command_argument_count()
  do k = 1, 500001
    do i = 0, n - 1 ! this
      to(i) = to(i) + from(mod(i + d(iand(i + k, 3)) + n, n))
    end do
  end do
  print *, to
end
""",
}


@pytest.mark.parametrize("compiler", TORUS)
def test_a_periodic_neighbour_is_found_by_comparison(tmp_path, compiler):
    loop = marked_loop(tmp_path, TORUS[compiler], compiler=compiler)
    assert "periodic-index" in ids(loop)
    (patch,) = patches(tmp_path, "periodic-index", "")
    source = "a.c" if compiler == "gcc" else "a.f90"
    before, after = output_with(tmp_path, patch, compiler, "-O3", source)
    assert before == after


DOT = """float a[2048], b[2048];
KERNEL float dot(int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++) /* this */
        sum += a[i] * b[i];
    return sum;
}
int main(void)
{
    for (int turn = 0; turn < 500000; turn++)
        dot(2048);
}
"""


def test_gcc_is_asked_for_partial_sums(tmp_path):
    hint = marked_loop(tmp_path, DOT, "-ffast-math")["hints"]
    (text,) = [each["text"] for each in hint if each["id"] == "several-chains"]
    flags = [word for word in text.split() if word.startswith("-")]
    assert marked_loop(tmp_path, DOT, "-ffast-math", *flags)["limit"] != "latency"


DISTANCE = """#include <algorithm>
int above[1001], row[1001];
char word[1000];
KERNEL void next_row(int n, char c)
{
    for (int j = 1; j <= n; j++) /* this */
        row[j] = std::min(std::min(above[j] + 1, row[j - 1] + 1),
                          above[j - 1] + (word[j - 1] != c));
}
int main()
{
    for (int turn = 0; turn < 100000; turn++)
        next_row(1000, char(turn));
}
"""


def test_the_candidates_off_the_chain_get_a_loop_of_their_own(tmp_path):
    assert "split-chain" in ids(marked_loop(tmp_path, DISTANCE, compiler="g++"))


ENERGIES = """#include <math.h>
int spins[1000];
double r[1000];
KERNEL double energy(double beta)
{
    double sum = 0;
    for (int i = 1; i < 999; i++) { /* this */
        const int change = spins[i] * (spins[i - 1] + spins[i + 1]);
        sum += %s;
    }
    return sum;
}
int main(void)
{
    for (int i = 0; i < 1000; i++)
        spins[i] = i %% 3 ? 1 : -1, r[i] = 1 + i / 999.0;
    for (int turn = 0; turn < 10000; turn++)
        energy(0.4);
}
"""


def test_a_function_of_a_small_integer_goes_into_a_table(tmp_path):
    assert "byte-table" in ids(marked_loop(tmp_path, ENERGIES % "exp(-beta * change)"))


def test_small_and_large_powers_are_one_fix(tmp_path):
    loop = marked_loop(tmp_path, ENERGIES % "change * (pow(beta / r[i], 12) - pow(r[i], 6))")
    assert ids(loop)[0] == "integer-power"
    (patch,) = patches(tmp_path, "integer-power", "")
    assert patch.count("__builtin_powi") == 2


CUTOFF = """#include <math.h>
#include <stdio.h>
double x[2000];
KERNEL double density(double at, double h)
{
    double sum = 0;
    for (int j = 0; j < 2000; j++) { /* this */
        const double r = sqrt((x[j] - at) * (x[j] - at) + 0.01);
        %s
    }
    return sum;
}
int main(void)
{
    double all = 0;
    for (int i = 0; i < 2000; i++)
        x[i] = i / 7.0;
    for (int turn = 0; turn < 30000; turn++)
        all += density(x[turn %% 2000], 1.03);
    printf("%%.12g\\n", all);
}
"""


@pytest.mark.parametrize(
    "rest, moves",
    [
        ("if (r < h) {\n            sum += (h - r) * r;\n        }", True),
        ("if (r >= h)\n            continue;\n        sum += (h - r) * r;", True),
        ("if (r < h) {\n            sum += h;\n        }\n        sum += r;", False),
        ("if (r > h) {\n            sum += r;\n        }", False),
    ],
    ids=["within", "skipped", "used-after", "beyond"],
)
def test_a_root_moves_behind_its_cutoff(tmp_path, rest, moves):
    loop = marked_loop(tmp_path, CUTOFF % rest, "-O2")
    assert ("late-root" in ids(loop)) == moves
    for patch in patches(tmp_path, "late-root", ""):
        before, after = output_with(tmp_path, patch, "gcc", "-O2", "a.c")
        assert numbers(after) == pytest.approx(numbers(before), rel=1e-9)


PAIRS = """subroutine energy(x, n, cutoff, e)
  real(8) :: x(3, n), cutoff, e, r
  do i = 1, n
    do j = i + 1, n ! this
      r = sqrt(sum((x(:, i) - x(:, j))**2))
      if (r < cutoff) then
        e = e + r
      end if
    end do
  end do
end
program p
  real(8) :: x(3, 1000), e
  x = reshape([(mod(i * 37, 1001) / 10d0, i = 1, 3000)], shape(x))
  e = 0
  do k = 1, 150
    call energy(x, 1000, 4.01d0, e)
  end do
  print *, e
end
"""


def test_the_root_of_a_fortran_sum_moves_too(tmp_path):
    assert "late-root" in ids(marked_loop(tmp_path, PAIRS, "-fno-inline", compiler="gfortran"))
    (patch,) = patches(tmp_path, "late-root", "")
    before, after = output_with(tmp_path, patch, "gfortran", "-O3", "a.f90")
    assert numbers(after) == pytest.approx(numbers(before), rel=1e-9)


TRIDIAGONAL = """double a[500], b[500], c[500], pivot[500], d[500];
KERNEL void eliminate(int n)
{
    for (int i = 1; i < n; i++) { /* this */
        const double t = b[i] - a[i] * pivot[i - 1];
        pivot[i] = c[i] / t;
        d[i] = (1 - a[i] * d[i - 1]) / t;
    }
}
int main(void)
{
    for (int i = 0; i < 500; i++)
        a[i] = c[i] = 1, b[i] = 4;
    for (int turn = 0; turn < 60000; turn++)
        eliminate(500);
}
"""


def test_the_chain_through_a_pivot_is_not_made_longer(tmp_path):
    assert ids(marked_loop(tmp_path, TRIDIAGONAL, "-O2")) == ["several-chains"]


UNROLLED = """#include <stdio.h>
float x[999], y[999];
KERNEL void update(int n)
{
    float t = 1;
    for (int i = 0; i < n; i += 3) { /* this */
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++)
            y[i + k] = (x[i + k] + t) / (x[i + k] * x[i + k] + 3);
        if (y[i] > 1e30f)
            puts("large"), t = 2;
    }
}
int main(void)
{
    for (int turn = 0; turn < 300000; turn++)
        update(999);
}
"""


def test_copies_of_one_division_have_no_common_denominator(tmp_path):
    loop = marked_loop(tmp_path, UNROLLED, "-fno-tree-vectorize", "-fno-tree-slp-vectorize")
    assert loop["limit"] == "divide"
    assert not any("one denominator" in hint["text"] for hint in loop["hints"])
