"""Short inner loops, and loops whose run says more than their text."""

import pytest
from entries import ids, patches, record
from support import FIXTURES, hotloop, line_of, need, need_perf, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

SOURCE = FIXTURES / "entries/short_loops.c"


@pytest.fixture(scope="module", params=["gcc", "clang-19"])
def program(request, tmp_path_factory):
    return record(SOURCE, tmp_path_factory.mktemp("nests"), request.param, "-O3")


@pytest.mark.parametrize(
    "mark, first",
    [("digits", "closed-form"), ("orbit", "fewer-calls"), ("choice", "unswitch-call")],
)
def test_the_first_hint_fits(program, mark, first):
    assert ids(program.loop_at(mark))[0] == first


def test_a_list_of_blocks_is_not_told_to_become_an_array(program):
    loop = program.loop_at("blocks")
    assert "use-array" not in ids(loop)
    assert not loop["trips"] or loop["trips"]["median"] == pytest.approx(2048, rel=0.1)


def test_an_index_that_no_store_takes_packs_nothing(program):
    assert not any("packing" in hint["text"] for hint in program.loop_at("both ends")["hints"])


def test_a_count_that_varies_gets_no_copy(program):
    assert "fixed-count" not in ids(program.loop_at("ragged"))


def test_a_copy_for_the_usual_count_keeps_every_count_right(program, tmp_path):
    hint = program.loop_at("dimensions")["hints"][0]
    assert (hint["id"], hint["safety"]) == ("fixed-count", "safe") and "dim is 3" in hint["text"]
    (patch,) = patches(program.root, "fixed-count", "if (dim == 3) {")
    assert program.results_with(patch, tmp_path) == program.output
    assert "for (int k = 0; k < 3; k++)" in (tmp_path / SOURCE.name).read_text()


def test_a_loop_that_was_unrolled_too_early_is_vector_code_with_restrict(program, tmp_path):
    loop = program.loop_at("panel")
    assert (loop["cause"], ids(loop)[0]) == ("inner-loop", "restrict")
    assert loop["blockers"][0]["line"] == line_of(SOURCE, "/* lost */")
    (patch,) = patches(program.root, "restrict", "double out[restrict N]")
    assert program.results_with(patch, tmp_path) == program.output
    assert "mulpd" not in run("objdump", "--disassemble=panel", "app", cwd=program.root).stdout
    assert "mulpd" in run("objdump", "--disassemble=panel", "app", cwd=tmp_path).stdout


def test_data_that_a_nest_uses_again_is_not_taken_to_come_from_memory(tmp_path):
    loop = record(SOURCE, tmp_path, "gcc", "-O2").loop_at("used again")
    most = 1 / loop["hints"][0]["gain"]["high"]
    assert loop["limit"] != "memory" and 1 - most > loop["share"] / 2


def fortran(root, text):
    need("gfortran", "patch")
    need_perf()
    (root / "k.f90").write_text(text)
    build = ["gfortran", "-O3", "-fno-inline", "k.f90", "-o", "app"]
    hotloop("cc", *build, cwd=root)
    output = hotloop("record", "-F", 5000, "./app", cwd=root).stdout
    return build, output, report(cwd=root)["loops"]


def test_array_sections_get_the_usual_count(tmp_path):
    build, output, loops = fortran(
        tmp_path,
        """subroutine spread_of(x, nd, n, total)
  real(8) :: x(nd, n), total
  do j = 2, n
    total = max(total, sum((x(1:nd, j) - x(:nd, j - 1))**2))
  end do
end subroutine
real(8) :: x(4000), total
x = [(sqrt(real(i, 8)), i = 1, 4000)]
do k = 1, 80000
  total = 0
  call spread_of(x, merge(k, 3, k <= 4), 1000, total)
  if (k <= 4 .or. total < 0) print *, total
end do
end
""",
    )
    assert ids(loops[0])[0] == "fixed-count"
    (patch,) = patches(tmp_path, "fixed-count", "if (nd == 3) then")
    run("patch", "-p1", stdin=patch, cwd=tmp_path)
    assert "sum((x(1:3, j) - x(:3, j - 1))**2)" in (tmp_path / "k.f90").read_text()
    run(*build, cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == output


@pytest.mark.parametrize(
    "array, fits", [("real(8) :: work(n)", True), ("real(8), allocatable :: work(:)", False)]
)
def test_only_an_automatic_array_is_sent_to_the_stack(tmp_path, array, fits):
    build, _, loops = fortran(
        tmp_path,
        f"""subroutine halve(x, n)
  real(8) :: x(n)
  {array}
  work = x
  call last(work, n, x(1))
end subroutine
subroutine last(work, n, x)
  real(8) :: work(n), x
  x = work(n) / 2
end subroutine
real(8) :: x(4) = 1
do k = 1, 10000000
  call halve(x, 2 + command_argument_count())
end do
print *, x
end
""",
    )
    assert ("stack-arrays" in ids(loops[0])) == fits
    run(*build, "-fstack-arrays", cwd=tmp_path)
    assert ("malloc" not in run("nm", "app", cwd=tmp_path).stdout) == fits
