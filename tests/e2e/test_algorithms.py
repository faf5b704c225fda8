"""Loops that are a step of a well-known algorithm."""

import shutil

import pytest
from support import FIXTURES, hotloop, line_of, need, need_perf, report, run, x86_64_only
from test_short_loops import ids, patches

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

SOURCE = FIXTURES / "entries/algorithms.c"
BOTH = ["gcc", "clang-19"]
only_gcc = pytest.mark.parametrize("program", ["gcc"], indirect=True)


@pytest.fixture(scope="module", params=BOTH)
def program(request, tmp_path_factory):
    need(request.param, "patch")
    need_perf()  # the other sampler would need longer runs
    root = tmp_path_factory.mktemp("algorithms")
    shutil.copy(SOURCE, root)
    warnings = ["-Wall", "-Wextra", "-Wconversion", "-Werror"]
    build = [request.param, "-O3", *warnings, SOURCE.name, "-o", "app"]
    hotloop("cc", *build, cwd=root)
    output = hotloop("record", "-F", 5000, "./app", cwd=root).stdout
    return root, build, output, report(cwd=root)["loops"]


def loop_at(program, mark):
    line = line_of(SOURCE, f"/* {mark} */")
    return max((loop for loop in program[3] if loop["line"] == line), key=lambda x: x["samples"])


def build_with(program, patch, where):
    shutil.copy(SOURCE, where)
    run("patch", "-p1", stdin=patch, cwd=where)
    run(*program[1], cwd=where)
    assert run("env", "RESULTS_ONLY=1", "./app", cwd=where).stdout == program[2]


@pytest.mark.parametrize(
    "mark, first, words",
    [
        ("long division", "bit-table", "the processor's own operation"),
        ("insertion", "bisect-and-move", "make room for key"),
        ("bisection", "direct-lookup", "a table that key indexes"),
        ("rounds", "unroll-inner", "need only the counter"),
    ],
)
def test_the_first_hint_fits(program, mark, first, words):
    hint = loop_at(program, mark)["hints"][0]
    assert hint["id"] == first and words in hint["text"]


def test_the_rounds_of_a_hash_can_be_tried(program, tmp_path):
    (patch,) = patches(program[0], "unroll-inner", "/* rounds */")
    build_with(program, patch, tmp_path)


def test_a_merge_is_no_search_and_no_list(program):
    loop = loop_at(program, "merge")
    assert not {"block-search", "use-array", "shorten-chain"} & set(ids(loop))
    # Clang takes the branch out by itself.
    assert ids(loop)[0] == "merge-without-branch" or program[1][0] != "gcc"


@only_gcc
def test_the_previous_element_is_one_step_back(program):
    assert "before = in[i - 2]" in loop_at(program, "every other")["hints"][0]["text"]


@only_gcc
def test_a_varying_shift_needs_avx2(program):
    loop = loop_at(program, "shifts")
    assert (loop["cause"], ids(loop)[0]) == ("unsupported-operation", "march")


def test_loading_a_part_of_each_element_is_no_stride(program):
    causes = {blocker["cause"] for blocker in loop_at(program, "narrowed")["blockers"]}
    assert causes == {"indirect-access"}


@pytest.mark.parametrize(
    "mark, function, having",
    [("stepped", "tabulate", "(float)(i - from) * step"), ("stepped first", "descend", "(n - i)")],
)
def test_a_stepped_real_comes_from_the_counter(program, tmp_path, mark, function, having):
    hint = loop_at(program, mark)["hints"][0]
    assert (hint["id"], hint["safety"]) == ("closed-form", "changes-rounding")
    (patch,) = patches(program[0], "closed-form", having)
    build_with(program, patch, tmp_path)
    assert "mulps" not in run("objdump", f"--disassemble={function}", "app", cwd=program[0]).stdout
    assert "mulps" in run("objdump", f"--disassemble={function}", "app", cwd=tmp_path).stdout


def test_columns_in_several_arrays_and_planes_are_reordered(program, tmp_path):
    hint = loop_at(program, "planes")["hints"][0]
    assert hint["id"] in ("interchange", "tile") and hint["safety"] == "needs-promise"
    assert "the rows of x, f" in hint["text"] and "+ nx * ny] never meet" in hint["text"]
    patch = min(patches(program[0], hint["id"], "/* planes */"), key=len)
    build_with(program, patch, tmp_path)


def test_a_stack_slot_that_the_loop_overwrites_gives_no_count(program):
    trips = loop_at(program, "slot")["trips"]
    assert not trips or trips["median"] == pytest.approx(2046, rel=0.1)


def test_a_decoder_is_no_search(program):
    assert "block-search" not in ids(loop_at(program, "decoder"))


def test_a_walk_whose_time_is_in_its_call_keeps_its_list(program):
    loop = loop_at(program, "jobs")
    assert loop["cause"] == "call" and "use-array" not in ids(loop)


def first_hint(root, name, text, *flags):
    need(flags[0])
    (root / name).write_text(text)
    hotloop("cc", *flags, name, "-o", "app", "-lm", cwd=root)
    hotloop("record", "./app", cwd=root)
    return report(cwd=root)["loops"][0]["hints"][0]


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
    printf("%g\\n", (potential + kinetic - first) / first);
}
"""
    first_hint(tmp_path, "k.c", text, "gcc", "-O3")
    assert "compensated sum or rounding idiom at" not in hotloop("report").stdout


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
