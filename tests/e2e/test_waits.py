"""What a loop waits for is named as its source has it, and the advice is for that."""

import pytest
from entries import first_hint, ids, patches, record
from support import FIXTURES, hotloop, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return record(FIXTURES / "entries/waits.cpp", tmp_path_factory.mktemp("waits"), "g++", "-O2")


def test_of_two_operands_the_one_that_misses_is_named(program):
    text = hotloop("report", "--top", 0, cwd=program.root).stdout
    assert "waits for at(row, j)" in text
    assert "waits for sums[j]" not in text


def test_rows_that_end_in_a_mark_are_prefetched_as_one_stream(program, tmp_path):
    assert ids(program.loop_at("marked rows"))[0] == "prefetch-stream"
    (patch,) = patches(program.root, "prefetch-stream", "&entry->column")
    assert program.results_with(patch, tmp_path) == program.output


def test_a_hash_table_is_not_told_to_count_its_probes(program):
    assert ids(program.loop_at("probe")) == ["smaller-table"]


def test_a_wait_is_found_behind_a_function_that_only_passes_the_call_on(program):
    (hint,) = program.loop_at("descents")["hints"]
    assert hint["id"] == "relieve-callee"


def test_a_cheap_call_does_not_hide_a_costly_math_function(program):
    first = program.loop_at("noise and angle")["blockers"][0]
    assert "atan2" in first["text"]


def test_a_table_of_matches_is_no_search_for_a_byte(tmp_path):
    text = """#include <stdlib.h>
unsigned char a[2001], b[2001];
int rows[2][2001];
__attribute__((noinline)) void fill(int *now, const int *up, unsigned char key, int n)
{
    for (int j = 1; j <= n; j++) {
        if (key == b[j])
            now[j] = up[j - 1] + 1;
        else
            now[j] = up[j] > now[j - 1] ? up[j] : now[j - 1];
    }
}
int main(int argc, char **argv)
{
    for (int i = 0; i < 2001; i++)
        a[i] = rand() % 4, b[i] = rand() % 4;
    for (int i = 0; i < 40000; i++)
        fill(rows[i & 1], rows[~i & 1], a[i % 2000], 1990 + argc);
}
"""
    assert first_hint(tmp_path, "k.c", text, "clang-19", "-O2")["id"] != "byte-search"
