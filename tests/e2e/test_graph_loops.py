"""Loops over neighbours and other lists of indices, and the generators that make their data."""

import pytest
from entries import ids, marked_loop, trials
from support import hotloop, need, report, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

GRAPH = """#include <cstdio>
#include <vector>
typedef int Node;
enum {{ N = {size}, EDGES = 1 << 20 }};
std::vector<Node> edges(EDGES);
std::vector<double> weight(N, 2), flow(N, 3);
std::vector<int> depth(N), found;
std::vector<char> marks(EDGES, 1);
template <typename T> bool replace(T &cell, const T &old, const T &fresh)
{{
    if (cell == old) {{
        cell = fresh;
        return true;
    }}
    return false;
}}
KERNEL void note(Node v) {{ found.assign(1, v); }}
KERNEL double kernel(const Node *first, int turn)
{{
    double total = 0;
{body}
    return total;
}}
int main()
{{
    for (unsigned i = 0; i < EDGES; i++)
        edges[i] = (i * 2654435761u >> 4) % N;
    double sum = 0;
    for (int turn = 0; turn < {turns}; turn++)
        sum += kernel(edges.data(), turn);
    std::printf("%g\\n", sum);
}}
"""


def graph_loop(root, body, size=1024, turns=200):
    return marked_loop(root, GRAPH.format(body=body, size=size, turns=turns), compiler="g++")


def said(loop):
    return " ".join(blocker["text"] for blocker in loop["blockers"])


@pytest.mark.parametrize("declared", ["Node &v", "auto &v", "const Node &v"])
def test_the_address_of_a_range_variable_varies(tmp_path, declared):
    body = f"""for ({declared} : edges) /* this */
        if (marks[&v - first])
            total += weight[v];"""
    loop = graph_loop(tmp_path, body)
    assert "total" in said(loop) and "the same in every iteration" not in said(loop)
    assert "unswitch" not in {fix["id"] for fix in trials(tmp_path)}


def test_a_reference_is_named_by_its_argument(tmp_path):
    body = """for (Node &v : edges) /* this */
        replace(depth[v], turn, turn + 1);"""
    text = said(graph_loop(tmp_path, body))
    assert "depth[v]" in text and "cell" not in text and "previous iteration" not in text


def test_a_directive_that_the_build_ignores_is_not_blamed(tmp_path):
    body = """for (Node v : edges) { /* this */
        if (depth[v] < 0)
            note(v);
#pragma omp atomic
        flow[v] += turn;
    }"""
    loop = graph_loop(tmp_path, body)
    assert "note" in said(loop) and "atomic" not in said(loop)


def test_arrays_that_miss_by_one_index_are_to_be_merged(tmp_path):
    body = """for (Node v : edges) /* this */
        total += weight[v] * flow[v];"""
    loop = graph_loop(tmp_path, body, size=1 << 24, turns=60)
    advice = [hint["text"] for hint in loop["hints"] if hint["id"] == "reorder-data"]
    assert advice and "weight[v] and flow[v] miss the cache one by one" in advice[0]


@pytest.mark.parametrize("target, can_split", [("flow", True), ("weight", False)])
def test_work_that_feeds_the_inner_loop_stays_beside_it(tmp_path, target, can_split):
    body = f"""for (int u = 0; u < N; u++) {{ /* this */
        double sum = 0;
        for (int k = u; k < u + marks[u]; k++)
            sum += weight[edges[k]];
        const double x = u * 1e-4, y = (x + 1) * (x + 2) * (x + 3) * (x + 4) * (x + 5) * (x + 6);
        {target}[u] = sum * 1e-3 + (y + 1) * (y + 2) * (y + 3) * (y + 4) * (y + 5) * (y + 6);
    }}"""
    loop = graph_loop(tmp_path, body, turns=60000)
    assert ("split-loop" in " ".join(ids(loop))) == can_split


TWISTER = """#include <cstdio>
#include <random>
int main()
{
    std::mt19937 source(1);
    unsigned long sum = 0;
    for (long i = 0; i < 60000000; i++)
        sum += source();
    std::printf("%lu\\n", sum);
}
"""


@pytest.mark.parametrize("level", ["-O2", "-O3"])
def test_the_twister_gets_vector_code_and_keeps_its_numbers(tmp_path, level):
    def refills(*flags):
        hotloop("cc", "g++", level, *flags, "a.cpp", "-o", "app", cwd=tmp_path)
        output = hotloop("record", "./app", cwd=tmp_path).stdout
        loops = report(cwd=tmp_path)["loops"]
        return output, [loop for loop in loops if "_M_gen_rand" in loop["function"]]

    need("g++")
    (tmp_path / "a.cpp").write_text(TWISTER)
    before, loops = refills()
    assert {ids(loop)[0] for loop in loops} == {"vector-twister"}
    assert "of the library's loops summed" in hotloop("report", cwd=tmp_path).stdout
    flags = [word for word in loops[0]["hints"][0]["text"].split() if word.startswith("-")]
    after, loops = refills(*flags)
    assert after == before and {loop["ran"] for loop in loops} == {"vector"}
