"""Loops whose time is in one costly operation, which has a cheaper form."""

import re

import pytest
from entries import first_hint, ids, record, trials
from support import FIXTURES, hotloop, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

only_gcc = pytest.mark.parametrize("program", ["gcc"], indirect=True)


@pytest.fixture(scope="module", params=["gcc", "clang-19"])
def program(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("arithmetic")
    flags = [request.param, "-O3", "-Wconversion", "-Wno-unknown-pragmas"]
    return record(FIXTURES / "entries/arithmetic.c", root, *flags)


def code_of(root, function):
    listing = run("objdump", "-d", "app", cwd=root).stdout
    return re.search(rf"<{function}[.\w]*>:\n(.*?)\n\n", listing, re.S)[1]


def apply(program, mark, fix_id, where):
    line = program.loop_at(mark)["line"]
    (fix,) = [x for x in trials(program.root) if (x["line"], x["id"]) == (line, fix_id)]
    results = program.results_with(fix["patch"], where, *fix["flags"]).split()
    expected = [float(word) for word in program.output.split()]
    assert [float(word) for word in results] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "mark, fix_id, function, gone",
    [
        ("integer exponent", "integer-power", "monomials", "<pow@"),
        ("high power", "integer-power", "peaks", "<pow@"),
        ("flattened", "running-quotient", "flattened", None),
        ("same quotient", "hoist-quotient", "spread", None),
    ],
)
def test_the_first_hint_is_an_edit_that_keeps_the_results(
    program, tmp_path, mark, fix_id, function, gone
):
    assert ids(program.loop_at(mark))[0].startswith(fix_id)
    apply(program, mark, fix_id, tmp_path)
    assert not gone or (
        gone in code_of(program.root, function) and gone not in code_of(tmp_path, function)
    )


@only_gcc  # Clang inlines them
def test_comparisons_in_place_of_fmin_and_fmax(program, tmp_path):
    assert ids(program.loop_at("clip"))[0].startswith("compare-inline")
    apply(program, "clip", "compare-inline", tmp_path)
    assert "call" not in code_of(tmp_path, "clip")


@only_gcc  # Clang joins them only in scalar code
def test_gcc_gets_a_vector_sine_and_cosine_without_a_flag(program, tmp_path):
    hint = program.loop_at("sine and cosine")["hints"][0]
    assert (hint["id"], hint["safety"]) == ("vector-call", "changes-rounding")
    apply(program, "sine and cosine", "vector-call", tmp_path)
    code = code_of(tmp_path, "rotate")
    assert "_ZGVbN4v_sinf" in code and "_ZGVbN4v_cosf" in code


def test_a_call_of_sincos_is_split(program, tmp_path):
    assert ids(program.loop_at("sincos"))[0] == "vector-call"
    apply(program, "sincos", "vector-call", tmp_path)
    assert re.search(r"_ZGV\w+_cosf", code_of(tmp_path, "phases"))


@pytest.mark.parametrize("program", ["clang-19"], indirect=True)
def test_clangs_vector_math_comes_with_the_target_that_it_calls_for(program, tmp_path):
    flags = program.loop_at("sine and cosine")["hints"][0]["text"]
    assert "-fveclib=libmvec -march=x86-64-v3" in flags
    alone = ["-fno-math-errno", "-fveclib=libmvec"]
    run(*program.build, *alone, "-o", tmp_path / "app", cwd=program.root)
    assert "_ZGVdN4vv_pow" in code_of(tmp_path, "monomials")  # which takes AVX2's registers


@only_gcc  # Clang vectorizes it
def test_a_loop_that_only_sets_a_flag_can_stop(program, tmp_path):
    hint = program.loop_at("flag")["hints"][0]
    assert (hint["id"], hint["safety"]) == ("stop-at-match", "safe")
    apply(program, "flag", "stop-at-match", tmp_path)


def test_a_position_in_memory_needs_a_local_to_lose_its_branch(program, tmp_path):
    assert ids(program.loop_at("nearest"))[0] == "local-choice"
    apply(program, "nearest", "local-choice", tmp_path)


@pytest.mark.parametrize(
    "mark, fix_id",
    [
        ("running argument", "math-loop"),
        ("own result", "fewer-calls"),
        ("chained divisor", "several-chains"),
        ("intersection", "merge-without-branch"),
        ("catching up", "merge-without-branch"),
        ("long search", "index-range"),
        ("power of the counter", "running-power"),
        ("prefix", "running-sum"),
        ("call in the step", "hoist-call"),
        ("red and black", "interchange"),
    ],
)
def test_the_first_hint_fits(program, mark, fix_id):
    assert ids(program.loop_at(mark))[0] == fix_id


@only_gcc  # Clang divides once by itself
def test_steps_into_a_range_are_one_remainder(program):
    assert ids(program.loop_at("steps into range"))[0] == "one-remainder"


@pytest.mark.parametrize("program", ["clang-19"], indirect=True)  # GCC takes it out by itself
def test_packed_statements_do_not_hide_a_call(program):
    assert ids(program.loop_at("fixed angle"))[0] == "hoist-call"


def test_a_divisor_that_changes_is_not_told_to_become_a_constant(program):
    assert "shifts and subtracts" in program.loop_at("euclid")["hints"][0]["text"]


def test_half_precision_has_instructions(tmp_path):
    text = """_Float16 x[2000];
int main(int count, char **words)
{
    for (int pass = 0; pass < 20000; pass++)
        for (int i = 0; i < 1998 + count; i++)
            x[i] = (_Float16)((float)x[i] * 0.5F + 1);
    return !words;
}
"""
    assert "-mf16c" in first_hint(tmp_path, "k.c", text, "gcc", "-O2")["text"]
    run("gcc", "-O2", "-mf16c", "k.c", "-o", "app")
    assert "hfsf2" not in run("nm", "app").stdout


def test_a_test_of_the_counter_becomes_bounds(program):
    hint = program.loop_at("range")["hints"][0]
    assert "bounds within which abs(i - centre) < width" in hint["text"]


@only_gcc  # whose vector body hides the count
def test_a_count_is_taken_from_a_loop_with_the_same_bound(program):
    assert "where size is 5 " in program.loop_at("square window")["hints"][0]["text"]


def test_a_pointer_that_steps_by_bytes_is_no_recurrence(program):
    assert program.loop_at("byte step")["blockers"][0]["text"].startswith("previous ")


def test_a_directive_that_is_not_in_effect_makes_nothing_atomic(program):
    assert program.loop_at("idle directive")["cause"] != "volatile-or-atomic"


def test_rows_that_share_their_places_are_transposed(program):
    said = [hint["text"] for hint in program.loop_at("same places")["hints"]]
    assert any("exchange the array's subscripts, and make the f loop" in text for text in said)


IN_TEMPLATE = """#include <cmath>
#include <cstdio>
#include <vector>
namespace wave {
template <class T> struct Field {
    std::vector<T> x = std::vector<T>(2000, T(0.5)), y = x;
    __attribute__((noinline)) void step()
    {
        T *__restrict out = y.data();
        for (std::size_t i = 0; i < x.size(); i++)
            out[i] = std::exp(x[i]);
    }
};
}
int main()
{
    wave::Field<float> field;
    for (int i = 0; i < 20000; i++)
        field.step();
    std::printf("%.4f\\n", std::isnan(field.y[0]) ? NAN : field.y[7]);
}
"""


def test_a_file_that_fast_math_would_break_gets_a_declaration_at_file_scope(tmp_path):
    assert first_hint(tmp_path, "k.cpp", IN_TEMPLATE, "g++", "-O3")["id"] == "vector-call"
    (fix,) = [fix for fix in trials(tmp_path) if fix["id"] == "vector-call"]
    run("patch", "-p1", stdin=fix["patch"])
    run("g++", "-O3", "-Wall", "-Werror", "k.cpp", "-o", "app")
    assert "_ZGVbN4v_expf" in run("nm", "app").stdout and run("./app").stdout == "1.6487\n"


@pytest.mark.parametrize(
    "work, first",
    [
        ("for (int &x : v) x = int(source() >> 4);", "vector-twister"),
        ("for (int &x : v) x = int(100 * normal(source));", "lighter-random"),
        ("for (int &x : v) x = int(s = s * 69069 + 1); std::sort(&v[0], &v[9999]);", "other-sort"),
    ],
)
def test_a_loop_of_the_library_is_not_just_left(tmp_path, work, first):
    text = f"""#include <algorithm>
#include <ctime>
#include <random>
std::vector<int> v(10000);
std::mt19937 source;
std::normal_distribution<> normal;
unsigned s;
int main()
{{
    while (std::clock() < CLOCKS_PER_SEC / 5) {{ {work} }}
}}
"""
    assert first_hint(tmp_path, "k.cpp", text, "g++", "-O2")["id"] == first


def test_an_inherited_accessor_that_is_defined_after_its_template_is_seen_through(tmp_path):
    text = """template <class T> struct Matrix {
    T **rows;
    T &operator()(unsigned row, unsigned column);
};
struct Weights : Matrix<double> {};
template <class T> T &Matrix<T>::operator()(unsigned row, unsigned column)
{
    return rows[row][column];
}
void add(Weights &w, const unsigned *at, unsigned row, int n)
{
    for (int i = 0; i < n; i++)
        w(row, at[i]) += 1;
}
"""
    (tmp_path / "k.cpp").write_text(text)
    hotloop("cc", "g++", "-O3", "-c", "k.cpp")
    assert "w(row, at[i])" in report("k.o")["loops"][0]["blockers"][0]["text"]


def test_a_count_that_is_a_template_argument_needs_no_copy(tmp_path):
    text = """template <int n> __attribute__((noipa))
void apply(const double *a, const double *x, double *y)
{
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int k = 0; k < n; k++)
            sum += (n > 9 ? a[k + i * n] : a[i + k * n]) * x[k];
        y[i] = sum;
    }
}
double a[49], x[7], y[7];
int main()
{
    for (int i = 0; i < 10000000; i++)
        apply<7>(a, x, y);
}
"""
    first_hint(tmp_path, "k.cpp", text, "g++", "-O2")
    loop = report()["loops"][0]
    assert loop["trips"]["median"] == 7 and "fixed-count" not in ids(loop)


ANGLES = """subroutine side(a, b, angle)
  real(8) :: a(3), b(3), angle
  angle = acos(dot_product(a, b))
end subroutine
real(8) :: a(3) = 0.5, b(3) = 0.25, angle, total = 0
do k = 1, 10000000
  b(1) = 1d0 / k
  call side(a, b, angle)
  total = total + angle
end do
print *, total
end
"""


def test_a_math_call_around_an_unrolled_statement_counts_for_the_loop_that_calls_it(tmp_path):
    first_hint(tmp_path, "k.f90", ANGLES, "gfortran", "-O2", "-fno-inline")
    assert report()["loops"][0]["line"] == 6


def test_an_extent_that_is_an_argument_is_not_unrolled_by_a_flag(tmp_path):
    text = """subroutine spread_of(x, nd, n, total)
  real(8) :: x(nd, n), total
  do j = 2, n
    total = max(total, sum((x(1:nd, j) - x(1:nd, j - 1))**2))
  end do
end subroutine
real(8) :: x(4000) = 1, total = 0
do k = 1, 80000
  call spread_of(x, 3 + command_argument_count() / 9, 1000, total)
end do
end
"""
    first_hint(tmp_path, "k.f90", text, "gfortran", "-O2", "-fno-inline")
    assert all("unroll-inner" not in ids(loop) for loop in report()["loops"])
