"""Filters, coders and loops over pixels get edits that keep their results."""

import shutil

import pytest
from entries import patches, record
from support import FIXTURES, hotloop, report, run, x86_64_only
from test_idioms import check_first_hints
from test_rewrites import apply, fixes_of

pytestmark = x86_64_only
SOURCE = FIXTURES / "entries/signals.c"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return record(SOURCE, tmp_path_factory.mktemp("signals"), "gcc", "-O3", "-fno-ipa-cp")


def test_each_loop_gets_its_first_hint(program):
    check_first_hints(program.root, SOURCE)


@pytest.mark.parametrize(
    "function, field, words",
    [
        ("mix_down", "hints", "add up in a local array there, in place of sums"),
        ("energy", "hints", "sum += in[i] > least ? in[i] * in[i] : 0.0f"),
        ("flow", "hints", "in place of left, moved"),
        ("ramp", "blockers", "its step is set at run time"),
        ("align", "blockers", "gap is the result"),
    ],
)
def test_an_entry_names_what_matters(program, function, field, words):
    loop = next(x for x in program.loops if x["function"] == function)
    assert words in loop[field][0]["text"]


def test_a_count_that_fills_no_vector_is_tried_with_each_value(program, tmp_path):
    made = patches(program.root, "fixed-count", "if (channels == 3)")
    assert len(made) == 2
    (patch,) = [x for x in made if "double sums_local[] = {sums[0], sums[1], sums[2]};" in x]
    assert program.results_with(patch, tmp_path) == program.output


def test_conditions_of_one_kind_are_said_once(program):
    (loop,) = [x for x in program.loops if x["function"] == "filter"]
    assert "right unless any of f->first, f->second is part of the data" in loop["hints"][0]["text"]


def test_the_edits_keep_the_results_and_do_what_they_say(program, tmp_path):
    edited = set("filter pack blend quantize shift mask relax energy checker couple".split())
    first = fixes_of(program.root, "--first", binary="hotloop.data")
    fixes = [fix for fix in first if fix["function"] in edited]
    assert {fix["function"] for fix in fixes} == edited
    shutil.copy(SOURCE, tmp_path)
    hotloop("cc", *program.build, *apply(tmp_path, *fixes), cwd=tmp_path)
    assert run("./app", cwd=tmp_path).stdout == program.output
    loops = report("app", "--top", "0", cwd=tmp_path)["loops"]
    vectorized = {x["function"] for x in loops if x["ran"] == "vector"}
    assert {"shift", "relax", "energy", "couple"} <= vectorized
    code = run("objdump", "-d", "--disassemble=blend", "app", cwd=tmp_path).stdout
    assert "mulps" in code and "cvt" not in code
    assert "lrintf" not in run("nm", "-u", "app", cwd=tmp_path).stdout
