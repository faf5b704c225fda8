"""What only looks like a chain, a search or a bad layout gets the remedy that fits it."""

import json
import resource
import shutil
from pathlib import Path

import pytest
from entries import ids
from support import BUILD, FIXTURES, hotloop, line_of, need, need_perf, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

SOURCE = FIXTURES / "entries/walks.c"


@pytest.fixture(scope="module", params=["gcc", "clang-19"])
def program(request, tmp_path_factory):
    need(request.param, "patch")
    need_perf()  # the other sampler would need longer runs
    root = tmp_path_factory.mktemp("walks")
    shutil.copy(SOURCE, root)
    build = [request.param, "-O3", "-Wall", "-Werror", SOURCE.name, "-lm", "-o", "app"]
    hotloop("cc", *build, cwd=root)
    return root, build, hotloop("record", "-F", 5000, "./app", cwd=root).stdout


@pytest.fixture(scope="module")
def loop_at(program):
    loops = report(cwd=program[0])["loops"]
    return lambda mark: max(
        (loop for loop in loops if loop["line"] == line_of(SOURCE, f"/* {mark} */")),
        key=lambda loop: loop["samples"],
    )


def steps(loop):
    return loop["hints"][0]["id"].split("+")


@pytest.mark.parametrize(
    "mark, step",
    [
        ("ring", "split-ring"),
        ("best so far", "fission"),
        ("sorted", "index-range"),
        ("end of list", "keep-end"),
        ("bits", "whole-codes"),
        ("half power", "half-power"),
        ("divided chain", "several-chains"),
        ("remainder", "cheaper-remainder"),
        ("copy", "avoid-copy"),
        ("even steps", "closed-form"),
    ],
)
def test_the_first_hint_fits(loop_at, mark, step):
    assert step in steps(loop_at(mark))


def test_a_layout_that_suits_a_hotter_loop_is_kept(loop_at):
    ids = [hint["id"] for hint in loop_at("edge")["hints"]]
    assert "fuse-passes" in ids and "layout" not in ids


def test_an_assertion_is_no_test_for_an_edge(loop_at):
    ids = "+".join(hint["id"] for hint in loop_at("asserts")["hints"]).split("+")
    assert ids[0] == "no-assert" and "split-edges" not in ids and "hoist-check" not in ids


def test_a_count_that_is_set_outside_the_nest_is_not_said_to_vary(loop_at):
    assert "varies" not in loop_at("steady count")["hints"][0]["text"]


def test_gcc_needs_another_layout_for_groups_of_nine(loop_at, program):
    causes = [blocker["cause"] for blocker in loop_at("nine members")["blockers"]]
    assert ("strided-access" in causes) == (program[1][0] == "gcc")


def test_a_candidate_that_rests_on_the_best_so_far_is_a_chain(loop_at):
    assert "result of the previous iteration" in loop_at("true chain")["blockers"][0]["text"]


def test_an_array_that_a_call_is_given_is_no_invariant(loop_at):
    loop = loop_at("changed by a call")
    assert not any("same arguments" in blocker["text"] for blocker in loop["blockers"])


def test_a_power_with_a_root_gives_the_same_numbers(program, tmp_path):
    root, build, output = program
    listed = json.loads(run(BUILD / "tools/fixes", "hotloop.data", cwd=root).stdout)
    (patch,) = {fix["patch"] for fix in listed if fix["id"] == "half-power"}
    shutil.copy(SOURCE, tmp_path)
    run("patch", "-p1", stdin=patch, cwd=tmp_path)
    assert (
        "2 / (sqrt(square[i]) * square[i]) + (1 / sqrt(square[i] + 1));"
        in (tmp_path / SOURCE.name).read_text()
    )
    run(*build, cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == output


def test_the_hottest_line_of_a_callee_is_shown(loop_at):
    lines = loop_at("recursive")["detail"]["inlined_code"]
    assert line_of(SOURCE, "/* leaf */") in [line["line"] for line in lines]


def test_an_unrolled_loop_is_held_by_the_call_that_has_its_time(tmp_path):
    terms = " + ".join(f"exp(-w[k] * (t + {i}))" for i in range(12))
    (tmp_path / "k.c").write_text(f"""#include <math.h>
double w[4] = {{0.1, 0.2, 0.3, 0.4}};
__attribute__((noipa)) double series(double t)
{{
    double sum = 0;
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        sum += {terms};
    return sum;
}}
int main(void) {{ for (int i = 0; i < 1000000; i++) series(i * 1e-6); }}
""")
    hotloop("cc", "gcc", "-O3", "k.c", "-lm", "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    loop = report(cwd=tmp_path)["loops"][0]
    assert (loop["line"], loop["cause"]) == (7, "math-errno")


def test_a_loop_of_gotos_is_not_the_do_loop_within_it(tmp_path):
    need("gfortran")
    work = "".join(f"      x = x + y*{i}.5d0/(x + {i})\n" for i in range(1, 16))
    (tmp_path / "k.f").write_text(f"""      program track
      implicit double precision (a-h, o-z)
      dimension side(64)
      side = 1
      n = 9 + command_argument_count()
      x = 1
      m = 0
 10   y = 0
      do 20 k = 1, n
         if (side(k) .lt. 0) go to 30
         y = y + side(k)/(x + k)
 20   continue
{work}      m = m + 1
      if (m .lt. 3000000) go to 10
 30   print *, x
      end
""")
    hotloop("cc", "gfortran", "-O2", "k.f", "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    inner = next(loop for loop in report(cwd=tmp_path)["loops"] if loop["line"] == 9)
    assert inner["share"] < 0.5


def test_pointer_arrays_that_need_too_many_tests_are_not_told_o3_alone(tmp_path):
    need("gfortran")
    (tmp_path / "k.f90").write_text("""module fields
  real(8), pointer :: p(:), u(:)
  real(8) :: flux(1000), height(1000), spin(1000)
contains
  subroutine step(n)
    do i = 2, n
      flux(i) = (p(i+1) + p(i)) * u(i+1)
      height(i) = p(i-1) + u(i) * u(i-1)
      spin(i) = (u(i+1) - u(i)) * (p(i) - p(i-1))
    end do
  end subroutine
end module
use fields
allocate(p(1000), u(1000), source=1d0)
do k = 1, 100000
  call step(990 + mod(k, 2))
end do
print *, flux(9), height(9), spin(9)
end
""")
    hotloop("cc", "gfortran", "-O2", "-fno-inline", "k.f90", "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    loop = report(cwd=tmp_path)["loops"][0]
    at_o3 = run("gfortran", "-O3", "-fno-inline", "-fopt-info-vec", "-c", "k.f90", cwd=tmp_path)
    assert "k.f90:6:" not in at_o3.stderr
    assert (loop["line"], loop["cause"], steps(loop)) == (6, "aliasing", ["dummy-arrays"])


def fortran_loops(root, text, *flags):
    need("gfortran")
    (root / "k.f90").write_text(text)
    hotloop("cc", "gfortran", "-O3", "-fno-inline", *flags, "k.f90", "-o", "app", cwd=root)
    hotloop("record", "./app", cwd=root)
    return report(cwd=root)["loops"]


def test_a_scalar_call_in_an_array_statement_counts_for_the_loop_around_it(tmp_path):
    loop = fortran_loops(
        tmp_path,
        """subroutine pull(f, x, energy, nd, n)
  real(8) :: f(nd), x(nd, n), energy, d
  do j = 1, n
    if (x(1, j) > 0) then
      d = sum(x(1:nd, j))
      energy = energy + d
      f(1:nd) = f(1:nd) - x(1:nd, j) * sin(100 * d)
    end if
  end do
end subroutine
real(8) :: f(3) = 0, x(3, 1000), energy = 0
call random_number(x)
do k = 1, 10000
  call pull(f, x, energy, 3 + command_argument_count(), 1000)
end do
print *, f, energy
end
""",
    )[0]
    assert (loop["line"], loop["cause"]) == (3, "call")
    assert loop["limit"] != "call" or steps(loop) == ["math-loop"]
    assert all(hint["id"] != "vector-math" for hint in loop["hints"])


def test_a_subscript_that_follows_the_outer_counter_shows_the_wrong_order(tmp_path):
    loop = fortran_loops(
        tmp_path,
        """subroutine back(f, m, n)
  real(8) :: f(m, n)
  do j = 1, m - 1
    jx = m - j
    do k = 1, n
      f(jx, k) = f(jx, k) - 0.5d0 * f(jx + 1, k)
    end do
  end do
end subroutine
real(8) :: f(100, 100) = 0
do k = 1, 20000
  call back(f, 100 + command_argument_count(), 100)
end do
print *, f(1, 1)
end
""",
        "-fno-tree-vectorize",
    )[0]
    assert any("consecutive along j" in blocker["text"] for blocker in loop["blockers"])


def test_a_short_chain_is_unrolled_at_o2(tmp_path):
    (tmp_path / "k.c").write_text("""short state[8], gain[8];
static int clamp(int x) { return x > 32767 ? 32767 : x < -32768 ? -32768 : x; }
__attribute__((noipa)) int lattice(int x)
{
    int kept = x;
    for (int i = 0; i < 8; i++) {
        const int old = state[i];
        state[i] = kept;
        kept = clamp(old + (gain[i] * x >> 15));
        x = clamp(x + (gain[i] * old >> 15));
    }
    return x;
}
int main(void) { for (int i = 0; i < 20000000; i++) lattice(i & 255); }
""")
    hotloop("cc", "gcc", "-O2", "k.c", "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    assert "#pragma GCC unroll 8" in report(cwd=tmp_path)["loops"][0]["hints"][0]["text"]


def test_freed_memory_is_kept_as_advised(tmp_path):
    need_perf()
    (tmp_path / "k.c").write_text("""#include <stdlib.h>
__attribute__((noipa)) void use(char *p) { p[4096] = p[1 << 20] = p[30 << 20] = 1; }
int main(void)
{
    for (int i = 0; i < 20000; i++) {
        char *p = malloc(40 << 20);
        use(p);
        free(p);
    }
}
""")
    hotloop("cc", "gcc", "-O2", "k.c", "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    loop = report(cwd=tmp_path)["loops"][0]
    if not loop["kernel_samples"]:
        pytest.skip("perf may not sample the kernel")
    (text,) = [hint["text"] for hint in loop["hints"] if hint["id"] == "keep-freed"]
    settings = dict(word.rstrip(",").split("=") for word in text.split() if "=" in word)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
    run("./app", cwd=tmp_path, env=settings)
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt - before < 2000


def test_memory_that_is_mapped_once_gains_only_from_huge_pages(tmp_path):
    need("gcc")
    need_perf()
    (tmp_path / "k.c").write_text("""#include <stdlib.h>
char *rows[100000];
int main(void)
{
    for (int i = 0; i < 100000; i++)
        rows[i] = malloc(4000);
}
""")
    hotloop("cc", "gcc", "-O2", "k.c", "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    loop = report(cwd=tmp_path)["loops"][0]
    if "[always]" in Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text():
        pytest.skip("this kernel gives huge pages unasked")
    if not loop["kernel_samples"]:
        pytest.skip("perf may not sample the kernel")
    assert ids(loop)[0] == "huge-pages" and "keep-freed" not in ids(loop)
