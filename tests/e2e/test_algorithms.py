"""Loops that are a step of a well-known algorithm."""

import pytest
from entries import first_hint, ids, patches, record
from support import FIXTURES, hotloop, need, need_perf, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

SOURCE = FIXTURES / "entries/algorithms.c"
BOTH = ["gcc", "clang-19"]
only_gcc = pytest.mark.parametrize("program", ["gcc"], indirect=True)


@pytest.fixture(scope="module", params=BOTH)
def program(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("algorithms")
    return record(SOURCE, root, request.param, "-O3", "-Wconversion")


@pytest.mark.parametrize(
    "mark, first, words",
    [
        ("long division", "bit-table", "the processor's own operation"),
        ("insertion", "bisect-and-move", "make room for key"),
        ("bisection", "direct-lookup", "a table that key indexes"),
        ("rounds", "unroll-inner", "need only the counter"),
        ("intrinsics", "wider-intrinsics", "-march=x86-64-v3"),
        ("interpreter", "avoid-copy", "copy or fill less"),
    ],
)
def test_the_first_hint_fits(program, mark, first, words):
    hint = program.loop_at(mark)["hints"][0]
    assert hint["id"] == first and words in hint["text"]


def test_the_rounds_of_a_hash_can_be_tried(program, tmp_path):
    (patch,) = patches(program.root, "unroll-inner", "/* rounds */")
    assert program.results_with(patch, tmp_path) == program.output


def test_a_merge_is_no_search_and_no_list(program):
    loop = program.loop_at("merge")
    assert not {"block-search", "use-array", "shorten-chain"} & set(ids(loop))
    # Clang takes the branch out by itself.
    assert ids(loop)[0] == "merge-without-branch" or program.build[0] != "gcc"


@only_gcc
def test_the_previous_element_is_one_step_back(program):
    assert "before = in[i - 2]" in program.loop_at("every other")["hints"][0]["text"]


@only_gcc
def test_a_varying_shift_needs_avx2(program):
    loop = program.loop_at("shifts")
    assert (loop["cause"], ids(loop)[0]) == ("unsupported-operation", "march")


def test_loading_a_part_of_each_element_is_no_stride(program):
    causes = {blocker["cause"] for blocker in program.loop_at("narrowed")["blockers"]}
    assert causes == {"indirect-access"}


@pytest.mark.parametrize(
    "mark, function, having",
    [("stepped", "tabulate", "(float)(i - from) * step"), ("stepped first", "descend", "(n - i)")],
)
def test_a_stepped_real_comes_from_the_counter(program, tmp_path, mark, function, having):
    hint = program.loop_at(mark)["hints"][0]
    assert (hint["id"], hint["safety"]) == ("closed-form", "changes-rounding")
    (patch,) = patches(program.root, "closed-form", having)
    assert program.results_with(patch, tmp_path) == program.output
    before = run("objdump", f"--disassemble={function}", "app", cwd=program.root).stdout
    assert "mulps" not in before
    assert "mulps" in run("objdump", f"--disassemble={function}", "app", cwd=tmp_path).stdout


def test_columns_in_several_arrays_and_planes_are_reordered(program, tmp_path):
    hint = program.loop_at("planes")["hints"][0]
    assert hint["id"] in ("interchange", "tile") and hint["safety"] == "needs-promise"
    assert "the rows of x, f" in hint["text"] and "+ nx * ny] never meet" in hint["text"]
    patch = min(patches(program.root, hint["id"], "/* planes */"), key=len)
    assert program.results_with(patch, tmp_path) == program.output


def test_a_stack_slot_that_the_loop_overwrites_gives_no_count(program):
    trips = program.loop_at("slot")["trips"]
    assert not trips or trips["median"] == pytest.approx(2046, rel=0.1)


def test_a_decoder_is_no_search(program):
    assert "block-search" not in ids(program.loop_at("decoder"))


def test_a_walk_whose_time_is_in_its_call_keeps_its_list(program):
    loop = program.loop_at("jobs")
    assert loop["cause"] == "call" and "use-array" not in ids(loop)


@only_gcc  # Clang packs them by itself
def test_four_sums_over_neighbours_fill_a_vector(program):
    assert ids(program.loop_at("four sums"))[0] == "pack-statements"


@only_gcc
def test_edges_are_seen_in_a_loop_with_two_counters(program):
    assert ids(program.loop_at("two counters"))[0] == "split-edges"


def test_what_an_else_keeps_is_a_maximum(program):
    said = " ".join(blocker["text"] for blocker in program.loop_at("otherwise")["blockers"])
    assert "maximum" in said and "minimum" not in said


def test_a_call_through_a_table_that_has_the_time_ran(program):
    assert "never ran" not in program.loop_at("interpreter")["blockers"][0]["text"]


def test_a_baseline_is_no_compensated_sum(tmp_path):
    text = """#include <stdio.h>
__attribute__((noipa)) double total(const double *x, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i];
    return sum;
}
int main(void)
{
    static double x[2000];
    double potential = 1, kinetic = 2, first;
    first = potential + kinetic;
    for (int i = 0; i < 100000; i++)
        kinetic += total(x, 2000);
    if (first > 2)
        kinetic = kinetic + potential - 1.5;
    else
        kinetic = kinetic - potential + 1.5;
    printf("%g\\n", (potential + kinetic - first) / first);
}
"""
    first_hint(tmp_path, "k.c", text, "gcc", "-O3")
    assert "compensated sum or rounding idiom at" not in hotloop("report").stdout


def test_erasing_a_key_is_a_look_up(tmp_path):
    text = """#include <map>
int main(int count, char **)
{
    std::map<int, int> all;
    for (int i = 0; i < 2000; i++)
        all[2 * i * count] = i;
    for (unsigned i = 0; i < 3000000; i++)
        all.erase(static_cast<int>(i * 2654435761u % 4000 | 1));
    return all.size() != 2000;
}
"""
    assert "unordered_map" in first_hint(tmp_path, "k.cpp", text, "g++", "-O2")["text"]


def test_sparse_rows_that_end_in_a_mark_are_not_told_to_be_counted(tmp_path):
    text = """#include <stdlib.h>
struct entry { int at; double value; };
__attribute__((noipa)) void add_rows(double *sums, struct entry *const *rows, int n)
{
    for (int i = 0; i < n; i++)
        for (const struct entry *x = rows[i]; x->at >= 0; x++)
            sums[x->at] += x->value;
}
int main(void)
{
    enum { ROWS = 60000, LENGTH = 24 };
    static struct entry *rows[ROWS], all[ROWS * LENGTH];
    static double sums[256];
    for (int i = 0; i < ROWS * LENGTH; i++)
        all[i] = (struct entry){i % LENGTH == LENGTH - 1 ? -1 : i % 256, 1};
    for (int i = 0; i < ROWS; i++)
        rows[i] = all + i * 7919L % ROWS * LENGTH;
    for (int pass = 0; pass < 60; pass++)
        add_rows(sums, rows, ROWS);
}
"""
    assert first_hint(tmp_path, "k.c", text, "gcc", "-O2")["id"] == "prefetch-stream"


COLUMNS = """subroutine update(r, w, at, n, m, theta)
  real(8) :: r(n), w(n, m), theta
  integer :: at(n)
  {}
end subroutine
real(8) :: theta = 3, r(2000) = 0, w(2000, 10) = 1
integer :: at(2000)
at = [(mod(7 * i, 2000) + 1, i = 1, 2000)]
do k = 1, 10000
  call update(r, w, at, 2000, 10, theta)
end do
print *, r(1)
end
"""
GATHER = "do j = 1, m\ndo i = 1, n\nr(i) = r(i) + w(at(i), j){}\nend do\nend do"
BY_FIVES = """do j = 1, m
do i = 1, n, 5
theta = theta + r(i) * w(i, j) + r(i + 1) * w(i + 1, j) + r(i + 2) * w(i + 2, j) &
  + r(i + 3) * w(i + 3, j) + r(i + 4) * w(i + 4, j)
end do
end do"""


@pytest.mark.parametrize(
    "loops, part",
    [
        (GATHER.format(""), "two-per-pass"),
        (GATHER.format(" / theta"), "reciprocal"),
        (BY_FIVES, "reroll"),
    ],
    ids=["gather", "division", "by fives"],
)
def test_walks_over_columns(tmp_path, loops, part):
    flags = ["gfortran", "-O2", "-fno-inline", "-fno-ipa-cp", "-fno-ipa-sra"]
    first_hint(tmp_path, "k.f90", COLUMNS.format(loops), *flags)
    assert any(part in each.split("+") for each in ids(report()["loops"][0]))


PRODUCT = """real :: a(400, 400), x{0}, y{0}
call random_number(a)
call random_number(x)
do k = 1, {1}
  y = matmul(x, a)
  x = y / 200
end do
print *, sum(y) > 0
end
"""


@pytest.mark.parametrize(
    "shape, passes, first", [("(400)", 8000, "batch-calls"), ("(400, 400)", 60, "external-blas")]
)
def test_only_a_product_of_matrices_goes_to_an_external_blas(tmp_path, shape, passes, first):
    hint = first_hint(tmp_path, "k.f90", PRODUCT.format(shape, passes), "gfortran", "-O3")
    assert hint["id"] == first


def test_gfortran_needs_no_flag_for_a_vector_exp_but_known_steps(tmp_path):
    text = """module m
contains
  function weights(x) result(w)
    real, intent(in) :: x(:)
    real :: w(size(x))
    w = exp(x - 1)
  end function
end module
use m
real :: x(2000) = 0.5, y(4000)
do k = 1, 40000
  y(::2 - min(1, command_argument_count())) = weights(x(:2000 - command_argument_count()))
end do
print *, y(1)
end
"""
    flags = ["gfortran", "-O3", "-fno-inline", "-fno-ipa-cp", "-fno-ipa-sra"]
    assert first_hint(tmp_path, "k.f90", text, *flags)["id"] == "contiguous"
    assert "_ZGV" not in run("nm", "app").stdout
    (tmp_path / "k.f90").write_text(text.replace("intent(in)", "intent(in), contiguous"))
    run(*flags, "k.f90", "-o", "app")
    assert "_ZGV" in run("nm", "app").stdout


def test_a_stepped_real_in_fortran(tmp_path):
    need("gfortran", "patch")
    need_perf()
    (tmp_path / "k.f90").write_text(
        """subroutine tabulate(y, n, x, h)
  implicit none
  integer :: n, i
  real(8) :: y(n), x, h, at
  at = x
  do i = 1, n
    y(i) = at * (1 - at)
    at = at + h
  end do
end subroutine
real(8) :: y(2000)
do k = 1, 100000
  call tabulate(y, 2000 - mod(k, 2), 0.5d0 * k, 0.25d0)
end do
print *, y(1), y(2000)
end
"""
    )
    build = ["gfortran", "-O3", "-fno-inline", "k.f90", "-o", "app"]
    hotloop("cc", *build)
    output = hotloop("record", "./app").stdout
    (patch,) = patches(tmp_path, "closed-form", "at = at_first + (i - 1) * h")
    run("patch", "-p1", stdin=patch)
    run(*build)
    assert run("./app").stdout == output
    assert "mulpd" in run("objdump", "--disassemble=tabulate_", "app").stdout


def test_a_short_shift_is_better_left_a_loop(tmp_path):
    text = """char line[64];
static void shift(int n)
{
    for (int i = 0; i < n; i++)
        line[i] = line[i + 1];
    line[n] = 1;
}
int main(void)
{
    static volatile int n = 3;
    for (int turn = 0; turn < 40000000; turn++)
        shift(n);
}
"""
    need("gcc")
    (tmp_path / "k.c").write_text(text)
    hotloop("cc", "gcc", "-O2", "k.c", "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    (loop,) = [x for x in report(cwd=tmp_path)["loops"] if x["line"] == 4]
    assert loop["cause"] == "library-call" and ids(loop) == ["keep-loop", "avoid-copy"]
    (flag,) = [word for word in loop["hints"][0]["text"].split() if word.startswith("-")]
    assert "memmove" not in run("gcc", "-O2", flag, "-S", "k.c", "-o-", cwd=tmp_path).stdout


def test_a_long_function_of_integers_is_not_worth_inlining(tmp_path):
    text = """#define FOUR(step) step step step step
unsigned state[2];
void mix(unsigned word)
{
    unsigned a = state[0], b = state[1];
    FOUR(FOUR(FOUR(a = (a << 5 | a >> 27) + (b ^ word); b += a;)))
    state[0] = a;
    state[1] = b;
}
int main(int argc, char **argv)
{
    for (unsigned i = 0; i < 6000000; i++)
        mix(i * argc);
}
"""
    hint = first_hint(tmp_path, "k.c", text, "gcc", "-O2")
    assert hint["id"] == "leave" and "so long" in hint["text"]


def test_a_while_that_became_a_division_is_named(tmp_path):
    text = """#include <stdio.h>
double in[4096], out[4096], taps[8];
__attribute__((noinline)) void filter(int n, int count, int gap)
{
    for (int i = 0; i < n; i++) {
        int t = i;
        for (int l = 0; l < count; l++) {
            t -= gap;
            while (t < 0)
                t += n;
            out[i] += taps[l] * in[t];
        }
    }
}
int main(int argc, char **argv)
{
    for (int i = 0; i < 4096; i++)
        in[i] = taps[i % 8] = i;
    for (int turn = 0; turn < 3000; turn++)
        filter(4094 + argc, 6 + argc, argc);
    printf("%g\\n", out[2]);
}
"""
    assert first_hint(tmp_path, "k.c", text, "clang-19", "-O2")["id"] == "single-step"
    before = run("./app", cwd=tmp_path).stdout
    (patch,) = patches(tmp_path, "single-step", "if (t < 0)")
    run("patch", "-p1", stdin=patch, cwd=tmp_path)
    run("clang-19", "-O2", "k.c", "-o", "app", cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == before


@pytest.mark.parametrize("name, compiler", [("k.c", "gcc"), ("k.cpp", "clang++-19")])
def test_a_callee_that_loads_its_data_again_gets_restrict(tmp_path, name, compiler):
    products = "".join(
        f"    c[{i}][{j}] -= {' + '.join(f'a[{i}][{k}] * b[{k}][{j}]' for k in range(5))};\n"
        for i in range(5)
        for j in range(5)
    )
    text = f"""#include <stdio.h>
double m[3][5][5];
__attribute__((noinline)) void update(double a[5][5], double b[5][5], double (*c)[5], double *d)
{{
{products}    *d += 1;
}}
int main(int argc, char **argv)
{{
    double count = 0;
    m[0][1][2] = m[1][2][3] = 1;
    for (int turn = 0; turn < 12000000; turn++)
        update(m[argc - 2], m[argc - 1], m[argc], &count);
    printf("%g %g\\n", m[2][1][3], count);
}}
"""
    assert first_hint(tmp_path, name, text, compiler, "-O2")["id"] == "restrict-callee"
    (patch,) = patches(tmp_path, "restrict-callee", "restrict d")
    before = run("./app", "x", cwd=tmp_path).stdout
    run("patch", "-p1", stdin=patch, cwd=tmp_path)
    run(compiler, "-O2", name, "-o", "app", cwd=tmp_path)
    assert run("./app", "x", cwd=tmp_path).stdout == before
