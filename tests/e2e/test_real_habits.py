"""Small programs with the forms that public ones showed."""

import pytest
from entries import first_hint, ids
from support import hotloop, report, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def test_a_real_factor_of_a_complex_number(tmp_path):
    text = """subroutine spread(z, w, c, n)
  complex(8) :: z(n), c
  real(8) :: w(n)
  do i = 1, n
    z(i) = z(i) + w(i) * c
  end do
end subroutine
complex(8) :: z(500) = 0
real(8) :: w(500) = 1
do k = 1, 600000
  call spread(z, w, cmplx(k, 1, 8), 499 + command_argument_count())
end do
print *, z(1)
end
"""
    first_hint(tmp_path, "k.f90", text, "gfortran", "-O3", "-fno-inline")
    assert "mixed-product" in ids(report(cwd=tmp_path)["loops"][0])


def test_an_array_that_a_call_fills_is_not_carried(tmp_path):
    (tmp_path / "fill.f90").write_text("""subroutine fill(q, x)
  real :: q(4), x
  q = [x, x + 1, x * x, x / 3]
end subroutine
""")
    text = """real :: q(4), out(1000)
do k = 1, 60000
  do i = 1, 1000
    call fill(q, real(i))
    t = q(2); q(2) = q(3); q(3) = t
    call fill(q, q(2) + q(3))
    out(i) = q(4)
  end do
end do
print *, sum(out)
end
"""
    assert "lto" in first_hint(tmp_path, "k.f90", text, "gfortran", "-O2", "fill.f90")["id"]
    assert "previous iteration" not in hotloop("report", cwd=tmp_path).stdout


def test_a_write_of_a_whole_row_is_not_told_to_take_more(tmp_path):
    text = """real :: a(400, 1000) = 1.5
open (10, file='out.txt')
do j = 1, 1000
  write (10, *) a(2:399, j)
end do
end
"""
    assert "unformatted" in first_hint(tmp_path, "k.f90", text, "gfortran", "-O2")["text"]


def test_a_solve_that_skips_some_cells_is_no_search(tmp_path):
    text = """unsigned char cell[4000];
double x[4000], a[4000], d[4000];
__attribute__((noipa)) void solve(double *x, int n)
{
    for (int i = 1; i < n; i++) {
        if (cell[i] != 0)
            continue;
        double t = a[i];
        if (cell[i - 1] == 0)
            t -= a[i - 1] * d[i - 1] * x[i - 1];
        x[i] = t * d[i];
    }
}
int main(void)
{
    for (int turn = 0; turn < 25000; turn++)
        solve(x, 4000);
}
"""
    assert first_hint(tmp_path, "k.c", text, "gcc", "-O2")["id"] != "byte-search"


def test_a_division_that_the_source_lacks_is_that_of_a_wrapping_loop(tmp_path):
    text = """double in[1000], w[7], out[1000];
int start[1000];
__attribute__((noinline)) void blur(int size, int period, int taps)
{
    for (int x = 0; x < size; x++) {
        double sum = 0;
        for (int i = 0; i < taps; i++) {
            int j = start[x] + i;
            while (j < 0)
                j += period;
            while (j >= period)
                j -= period;
            if (j >= size)
                j = period - 1 - j;
            sum += in[j] * w[i];
        }
        out[x] = sum;
    }
}
int main(int argc, char **argv)
{
    for (int turn = 0; turn < 12000; turn++)
        blur(998 + argc, 1998 + argc, 5 + argc);
}
"""
    assert first_hint(tmp_path, "k.c", text, "clang-19", "-O3")["id"] == "single-step"


def test_a_branch_stops_a_loop_before_it_is_unrolled(tmp_path):
    text = """subroutine limit(l, r, d)
  real :: l(4), r(4), d(4)
  do k = 1, 4
    s = -1
    if (l(k) + r(k) >= 0) s = 1
    b = min(abs(l(k)), abs(r(k)))
    if (l(k) * r(k) <= 0) b = 0
    d(k) = s * min(b, abs(l(k) + r(k)) / 2)
  end do
end subroutine
real :: a(4004), d(4)
a = [(i, i=1, 4004)]
do i = 1, 40000000
  call limit(a(mod(i, 3999) + 1), a(mod(i, 3999) + 2), d)
end do
print *, d
end
"""
    first_hint(tmp_path, "k.f90", text, "gfortran", "-O3", "-fno-inline")
    (loop,) = [loop for loop in report(cwd=tmp_path)["loops"] if loop["line"] == 3]
    assert (loop["cause"], ids(loop)[0]) == ("control-flow", "no-trapping-math")


def test_a_local_table_of_constants_is_made_static(tmp_path):
    values = ", ".join(str(bin(i).count("1")) for i in range(256))
    text = f"""__attribute__((noipa)) int ones(unsigned char byte)
{{
    int counts[256] = {{{values}}};
    __asm__ volatile("" : : "r"(counts) : "memory");
    return counts[byte];
}}
int main(void)
{{
    int sum = 0;
    for (int i = 0; i < 20000000; i++)
        sum += ones(i);
    return !sum;
}}
"""
    hint = first_hint(tmp_path, "k.c", text, "gcc", "-O2")
    assert hint["id"] == "static-table" and hint["text"].startswith("counts at ")


def test_a_callee_that_waits_for_its_divisions_is_not_only_inlined(tmp_path):
    text = """double a[1000], out[1000];
__attribute__((noinline)) double flux(double l, double r)
{
    return (l / (r + 1) + r / (l + 1)) / (r + l + 2) + (l + 3) / (r + l + 3) + 5 / (r + l + 4);
}
int main(void)
{
    for (int turn = 0; turn < 30000; turn++)
        for (int i = 1; i < 1000; i++)
            out[i] = flux(a[i], out[i - 1]);
    return out[5] < 0;
}
"""
    first_hint(tmp_path, "k.c", text, "gcc", "-O2")
    assert "relieve-callee" in ids(report(cwd=tmp_path)["loops"][0])


def test_a_recursive_function_that_allocates_gets_a_pool(tmp_path):
    text = """#include <stdlib.h>
struct node { struct node *child[2]; } *kept[64];
__attribute__((noipa)) struct node *grow(int depth)
{
    struct node *node = calloc(1, 200);
    for (volatile int k = 0; k < 1; k++)
        node->child[0] = depth ? grow(depth - 1) : 0;
    return node;
}
__attribute__((noipa)) long cut(struct node *node, long seed)
{
    if (!node)
        return seed;
    seed = cut(node->child[0], seed) % (seed | 1025) % 1021 * 77 % (seed | 5) + seed % 991;
    free(node);
    return seed;
}
int main(void)
{
    long seed = 3;
    for (int turn = 0; turn < 20000; turn++) {
        for (int i = 0; i < 64; i++)
            kept[i] = grow(3);
        for (int i = 0; i < 64; i++)
            seed = cut(kept[i], seed + i) & 4095;
    }
    return seed < 0;
}
"""
    first_hint(tmp_path, "k.c", text, "gcc", "-O2")
    loops = [loop for loop in report(cwd=tmp_path)["loops"] if loop["line"] == 24]
    assert ids(loops[0])[0] in ("pool", "hoist-call")  # the second where free has most of the time
