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
