"""Advice fits what the run shows: where a call's time goes, how long a loop runs, and which of its
lines do."""

import pytest
from support import FIXTURES, HOTLOOP, hotloop, line_of, need, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

SOURCE = FIXTURES / "entries/habits.c"


def recorded(root, compiler, source, *flags):
    """The loops of a program; of a loop's copies, the hottest, by its first line."""
    need(compiler)
    run(HOTLOOP, "cc", compiler, "-O3", *flags, source, "-lm", "-o", "app", cwd=root)
    hotloop("record", "-F", 5000, "./app", cwd=root)
    loops = report(cwd=root)["loops"]
    return lambda mark: max(
        (
            loop
            for loop in loops
            if loop["file"] == str(source) and loop["line"] == line_of(source, mark)
        ),
        key=lambda loop: loop["samples"],
    )


@pytest.fixture(scope="module", params=["gcc", "clang-19"])
def loop_at(request, tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("habits"), request.param, SOURCE)


def ids(loop):
    return [hint["id"] for hint in loop["hints"]]


def advice(loop):
    return " ".join(hint["text"] for hint in loop["hints"])


def test_short_rows_are_not_told_to_gather(loop_at):
    loop = loop_at("/* short rows */")
    assert loop["cause"] == "fp-reduction"
    assert not loop["trips"] or "simd-reduction" not in ids(loop)


def test_a_sum_in_memory_needs_a_local_besides_the_flag(loop_at):
    loop = loop_at("/* stored sums */")
    assert "aliasing" in [blocker["cause"] for blocker in loop["blockers"]]
    assert {"vector-math", "local-sum"} <= set(ids(loop)[0].split("+"))


def test_a_wrapper_is_not_inlined_for_the_time_of_what_it_calls(loop_at):
    assert "allocate once" in advice(loop_at("/* wrapper */"))
    assert "collect the output" in advice(loop_at("/* output */"))


def test_random_numbers_are_made_cheaper_and_not_moved(loop_at):
    assert "generator" in advice(loop_at("/* random */"))


def test_a_recursive_function_is_not_told_to_inline(loop_at):
    assert ids(loop_at("/* recursive */")) in (["leave"], ["relieve-callee"])  # it divides


def test_a_decoder_is_held_by_its_state_and_not_by_its_error_path(loop_at):
    loop = loop_at("/* decoder */")
    assert loop["cause"] == "recurrence"
    assert not any("masked store" in blocker["text"] for blocker in loop["blockers"])


def test_a_search_that_was_seen_to_run_long_gets_no_if(loop_at):
    loop = loop_at("/* long search */")
    assert not loop["trips"] or "it runs long" in advice(loop)


def test_an_update_that_seldom_runs_is_skipped_in_blocks(loop_at):
    loop = loop_at("/* best so far */")
    assert not loop["trips"] or ids(loop)[0] == "skip-blocks"


def test_a_step_that_is_set_at_run_time_is_no_recurrence(loop_at):
    loop = loop_at("/* run-time step */")
    assert loop["cause"] == "strided-access"
    assert all(not access["stride"] for access in loop["accesses"]) or "constant-step" in ids(loop)


def test_a_pivot_is_no_reason_to_leave_a_loop(loop_at):
    assert ids(loop_at("/* pivot */"))[0] in ("split-range", "hoist-read")


def test_a_guarded_sum_needs_an_edit_only_with_clang(loop_at, request):
    loop = loop_at("/* guarded sum */")
    is_clang = request.node.callspec.id != "gcc"
    assert any("add to sum" in blocker["text"] for blocker in loop["blockers"]) == is_clang
    first = ids(loop)[0]
    assert first in ("zero-weight", "simd-reduction") or ("select" in first) == is_clang


def test_a_load_behind_a_test_takes_a_mask_or_an_earlier_place(loop_at):
    loop = loop_at("/* skipped load */")
    assert any("factor[i], which takes a masked load" in each["text"] for each in loop["blockers"])
    assert "load-first" in ids(loop)[0] or ids(loop)[:2] == ["march", "load-first"]


def test_a_test_for_the_first_element_is_split_off(loop_at):
    loop = loop_at("/* edges */")
    assert loop["ran"] == "vector" or loop["limit"] != "throughput" or "split-edges" in ids(loop)


def test_a_last_value_is_a_cause(loop_at):
    assert loop_at("/* last value */")["cause"] in ("recurrence", "none")


@pytest.fixture(scope="module")
def fortran_loop_at(tmp_path_factory):
    root = tmp_path_factory.mktemp("habits")
    return recorded(root, "gfortran", SOURCE.with_suffix(".f90"), "-fno-inline")


def test_the_test_within_maxval_is_not_the_users_branch(fortran_loop_at):
    loop = fortran_loop_at("! maximum")
    assert {blocker["cause"] for blocker in loop["blockers"]} == {"fp-reduction"}


def test_a_flag_that_would_compile_openmp_calls_is_not_advised(fortran_loop_at):
    assert ids(fortran_loop_at("! conditional lines")) == ["reassociate"]


def test_a_result_in_memory_takes_a_local_and_no_mask(fortran_loop_at):
    assert "local-sum" in ids(fortran_loop_at("! result in memory"))[0]


def test_an_array_statement_along_a_row_is_turned(fortran_loop_at):
    assert ids(fortran_loop_at("! along a row"))[0] == "interchange"


def test_interleaved_pairs_are_a_cause(fortran_loop_at):
    assert fortran_loop_at("! pairs")["cause"] in ("strided-access", "none")


@pytest.fixture(scope="module")
def cxx_root(tmp_path_factory):
    return tmp_path_factory.mktemp("habits")


@pytest.fixture(scope="module")
def cxx_loop_at(cxx_root):
    return recorded(cxx_root, "g++", SOURCE.with_suffix(".cpp"))


def test_a_virtual_call_goes_before_code_that_never_ran(cxx_loop_at):
    loop = cxx_loop_at("// virtual")
    assert loop["cause"] == "call" and ids(loop)[0] == "direct-call"


def test_a_tree_is_not_told_to_become_a_list(cxx_root, cxx_loop_at):
    trees = [each for each in report(cwd=cxx_root)["loops"] if "stl_tree" in each["file"]]
    assert "unordered_set" in advice(max(trees, key=lambda each: each["samples"]))


def test_gcc_needs_the_data_of_containers_in_locals_for_its_directive(cxx_loop_at):
    loop = cxx_loop_at("// containers")
    assert "copy a.data(), b.data() into locals, and put" in advice(loop)


def test_flags_alone_are_not_advised_for_records_that_gcc_cannot_take_apart(cxx_loop_at):
    advised = ids(cxx_loop_at("// seven members"))
    assert "reassociate+layout" in advised and "reassociate" not in advised


@pytest.fixture(scope="module")
def particles_at(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("particles"), "gcc", SOURCE.with_name("particles.c"))


def test_each_total_in_memory_gets_a_local_of_its_own(particles_at):
    words = advice(particles_at("/* two totals */"))
    assert "reduction(+:sum1) reduction(+:sum2)" in words and "local 'sum'" not in words


def test_one_product_is_not_moved_to_a_loop_of_its_own(particles_at):
    assert "move the arithmetic" not in advice(particles_at("/* scatter */"))


def test_a_search_that_gathers_is_not_done_in_blocks(particles_at):
    assert "block-search" not in ids(particles_at("/* gathered search */"))


def test_the_limit_on_overlap_tests_is_named(particles_at):
    loop = particles_at("/* many arrays */")
    assert loop["ran"] == "vector" or "pairs" in loop["blockers"][0]["text"]


def test_formatting_is_not_told_to_buffer(particles_at):
    assert "formatting" in advice(particles_at("/* formatted */"))


@pytest.fixture(scope="module")
def fortran_particles_at(tmp_path_factory):
    source = SOURCE.with_name("particles.f90")
    return recorded(tmp_path_factory.mktemp("particles"), "gfortran", source, "-fno-inline")


def test_a_call_that_rounds_is_inlined_though_the_loop_stays_scalar(fortran_particles_at):
    assert ids(fortran_particles_at("! nearest image"))[0] == "inline-rounding"


def test_a_generator_is_seeded_once(fortran_particles_at):
    assert "seed the generator once" in advice(fortran_particles_at("! seeded"))


def test_input_is_not_called_output(fortran_particles_at):
    words = advice(fortran_particles_at("! input"))
    assert "output" not in words and "_gfortran" not in words


def test_a_directive_is_not_put_on_a_loop_that_openmp_rejects(tmp_path):
    loop = recorded(tmp_path, "g++", SOURCE.with_name("cursor.cpp"))("// cursor")
    directives = [hint["text"] for hint in loop["hints"] if "omp simd" in hint["text"]]
    assert all("plain for loop" in text for text in directives)
