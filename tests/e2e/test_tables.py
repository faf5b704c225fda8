"""Loops that fill tables, scan text or wait in a callee get a hint aimed at their time."""

import shutil

import pytest
from entries import first_hint, record, trials
from support import FIXTURES, hotloop, line_of, need, report, run, x86_64_only
from test_idioms import check_first_hints
from test_rewrites import fixes_of

pytestmark = x86_64_only
SOURCE = FIXTURES / "entries/tables.cpp"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return record(SOURCE, tmp_path_factory.mktemp("tables"), "g++", "-O3", "-fno-ipa-cp")


def test_each_loop_gets_its_first_hint(program):
    check_first_hints(program.root, SOURCE)


@pytest.mark.parametrize(
    "function, words",
    [
        ("scramble", "the divisor modulus is the same in every iteration"),
        ("is_prime", "the divisor d changes"),
        ("shout", "store to text in every iteration, the old value or the new; and copy"),
        ("doubled", "resize() the container"),
        ("roots", "x starts anew for each i"),
        ("descend_all", f"mostly at tables.cpp:{line_of(SOURCE, 'return path < 2')}"),
    ],
)
def test_advice_in_words_names_the_user_s_own_terms(program, function, words):
    loop = next(x for x in program.loops if x["function"] == function)
    assert words in loop["hints"][0]["text"]


def test_the_edits_keep_the_results_and_give_vector_code(program, tmp_path):
    vectorized = {"pack", "tabulate", "smooth"}
    first = fixes_of(program.root, "--first", binary="hotloop.data")
    fixes = [fix for fix in first if fix["function"] in {"sweep", "sweep_back", *vectorized}]
    assert len(fixes) == 5
    shutil.copy(SOURCE, tmp_path)
    run("patch", "-p1", stdin="".join(fix["patch"] for fix in fixes), cwd=tmp_path)
    hotloop("cc", *program.build, cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == program.output
    loops = report("app", "--top", "0", cwd=tmp_path)["loops"]
    assert vectorized <= {x["function"] for x in loops if x["ran"] == "vector"}


COLUMNS = """subroutine sweep(d, twice, a, n, j)
  integer :: n, i, j
  real(8), pointer :: d(:, :), twice(:), a(:)
  do i = 2, n
    d(i, j) = 0.25d0 - a(i) * d(i - 1, j)
    twice(i) = a(i) * 2
  end do
end subroutine
interface
  subroutine sweep(d, twice, a, n, j)
    real(8), pointer :: d(:, :), twice(:), a(:)
  end subroutine
end interface
real(8), pointer :: d(:, :), twice(:), a(:)
allocate (d(2000, 2), twice(2000), a(2000))
a = 0.5
d = 1
do k = 1, 20000
  call sweep(d, twice, a, 2000, 1 + mod(k, 2))
end do
print *, d(3, 1), sum(d), sum(twice(2:))
end
"""


def test_fortran_keeps_the_carried_element_in_a_local(tmp_path):
    need("patch")
    build = ["gfortran", "-O2", "-fno-inline"]
    assert first_hint(tmp_path, "k.f90", COLUMNS, *build)["id"] == "carry-local"
    before = run("./app", cwd=tmp_path).stdout
    (patch,) = [fix["patch"] for fix in trials(tmp_path) if fix["id"] == "carry-local"]
    assert "+  d_last = d(1, j)" in patch
    run("patch", "-p1", stdin=patch, cwd=tmp_path)
    run(*build, "k.f90", "-o", "app", cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == before


RAMP = """subroutine ramp(y, n, step)
  integer(8) :: n, i
  real(8) :: y(n), step
  do i = 1, n
    y(i) = step * real(i, 8) + i
  end do
end
"""


@pytest.mark.parametrize("march, is_blocked", [("x86-64", 1), ("x86-64-v3", 1), ("x86-64-v4", 0)])
def test_only_avx_512_makes_reals_of_wide_integers(tmp_path, march, is_blocked):
    need("gfortran", "patch")
    (tmp_path / "k.f90").write_text(RAMP)
    build = ["cc", "gfortran", "-O3", f"-march={march}", "-c", "k.f90"]
    hotloop(*build, cwd=tmp_path)
    if is_blocked:
        (fix,) = fixes_of(tmp_path, "--first", binary="k.o")
        assert fix["id"] == "narrow-conversion"
        run("patch", "-p1", stdin=fix["patch"], cwd=tmp_path)
        hotloop(*build, cwd=tmp_path)
    assert [x["ran"] for x in report("k.o", "--top", "0", cwd=tmp_path)["loops"]] == ["vector"]
