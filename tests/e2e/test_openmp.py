"""Loops in which OpenMP's own work has most of the time."""

import pytest
from entries import ids, record, trials
from support import FIXTURES, hotloop, report, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

SOURCE = FIXTURES / "entries/openmp.c"


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Threads that spin would take the time on a busy machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture(scope="module", params=["gcc", "clang-19"])
def program(request, tmp_path_factory):
    return record(SOURCE, tmp_path_factory.mktemp("openmp"), request.param, "-O3", "-fopenmp")


@pytest.mark.parametrize(
    "mark, cause, fix_id, added",
    [
        ("two collapsed", "control-flow", "uncollapse", "+#pragma omp parallel for\n"),
        ("three collapsed", "control-flow", "uncollapse", "collapse(2) private(k) schedule"),
        ("collapsed across", "strided-access", "interchange", "+    for (int i = 0; i < n; i++)"),
        ("within a collapse", "strided-access", "interchange", "j_tile += 1024"),
        ("dealt singly", "short-trip-count", "static-schedule", "for schedule(static)\n"),
        ("critical sum", "volatile-or-atomic", "omp-reduction", "for reduction(+:sum)\n"),
        ("atomic sum", "volatile-or-atomic", "omp-reduction", "for reduction(+:sum)\n"),
    ],
)
def test_the_first_hint_mends_the_directive(
    program, tmp_path, monkeypatch, mark, cause, fix_id, added
):
    loop = program.loop_at(mark)
    assert (loop["cause"], ids(loop)[0]) == (cause, fix_id)
    fix = next(x for x in trials(program.root) if (x["line"], x["id"]) == (loop["line"], fix_id))
    assert added in fix["patch"]
    (tmp_path / "before").mkdir()
    before = program.results_with("", tmp_path / "before")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    assert float(program.results_with(fix["patch"], tmp_path)) == pytest.approx(float(before))


def test_a_collapsed_nest_is_one_loop_that_does_not_wait_on_memory(program):
    own = [x for x in program.loops if x["function"].startswith("smooth") and x["samples"] > 3]
    loops = [x for x in own if x["cause"] != "outer-loop"]
    assert loops == [program.loop_at("two collapsed")]
    assert loops[0]["limit"] != "memory"


def test_a_region_for_each_short_row_moves_out(program):
    assert ids(program.loop_at("short region"))[0] == "fewer-regions"


def test_directives_count_only_with_openmp(tmp_path):
    hotloop("cc", "gcc", "-O3", "-c", SOURCE, "-o", "k.o", cwd=tmp_path)
    loops = report("k.o", "--top", "0", cwd=tmp_path)["loops"]
    assert loops
    assert not {"uncollapse", "static-schedule"} & {name for x in loops for name in ids(x)}
