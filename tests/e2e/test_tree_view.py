"""The tree and functions views, on real recordings."""

import re

import pytest

from support import FIXTURES, codes, hotloop, line_of, need_perf, report, run

SOURCE = FIXTURES / "views" / "calls.c"


def record(home, sampler, *options, frames="-fno-omit-frame-pointer"):
    if sampler == "perf":
        need_perf()
    run("gcc", "-O2", "-g", frames, SOURCE, "-o", home / "app", "-lm")
    data = home / "app.data"
    if sampler == "perf":
        run("perf", "record", "-N", "-e", "cpu-clock:u", *options, "-o", data, home / "app")
    else:
        hotloop("record", "--sampler", sampler, *options, "-o", data, "--", home / "app")
    return data


@pytest.fixture(scope="module", params=["perf", "builtin"])
def data(request, tmp_path_factory):
    return record(tmp_path_factory.mktemp(request.param), request.param, "-g")


def paths(tree):
    """Each node under its path, as 'main/loop/decay'."""
    names = []
    for node in tree:
        above = "" if node["parent"] is None else names[node["parent"]]
        names.append(f"{above}/{'loop' if node['kind'] == 'loop' else node['name']}")
    return dict(zip(names, tree))


def total(tree, ending):
    return sum(node["total_share"] for path, node in paths(tree).items() if path.endswith(ending))


@pytest.mark.parametrize("options", [("--view", "tree"), ("--callers",)])
def test_every_sample_counts_once(data, options):
    document = report(data, *options)
    tree, samples = document["tree"], document["profile"]["samples"]
    assert sum(node["self_samples"] for node in tree) == samples
    assert sum(node["total_samples"] for node in tree if node["parent"] is None) == samples
    assert "short-stacks" not in codes(document)


def test_inlined_frames_loops_and_recursion(data):
    assert total(report(data, "--view", "tree")["tree"], "/descend/leaf/chain/loop") > 0.05
    assert total(report(data, "--callers")["tree"], "/loop/chain/leaf/descend") > 0.05
    rows = {row["name"]: row for row in report(data, "--view", "functions")["function_times"]}
    assert 0.5 < rows["descend"]["total_share"] / rows["leaf"]["total_share"] < 1.5
    assert rows["leaf"]["scalar_share"] > 0.5 * rows["leaf"]["self_share"]


def test_a_loop_owns_its_time_in_exp(data):
    document = report(data, "--view", "tree")
    tree = document["tree"]
    library = [node for node in tree if node["module"].startswith("libm")]
    line = line_of(SOURCE, "calls exp")
    inside = [
        node
        for node in library
        if node["parent"] is not None and tree[node["parent"]]["line"] == line
    ]
    spent = sum(node["self_samples"] for node in library)
    assert sum(node["total_samples"] for node in inside) > 0.7 * spent > 0


def test_text_sums_up_what_it_prunes(data):
    text = hotloop("report", data, "--view", "tree", "--top", "1").stdout
    assert re.search(r"% +\.\.\. \d+ more", text) and "main" in text
    assert "leaf" in hotloop("report", data, "--view", "functions").stdout


def test_totals_agree_with_perf(tmp_path):
    data = record(tmp_path, "perf", "-g")
    listing = run("perf", "report", "-i", data, "--children", "--stdio", "-g", "none",
                  "--no-inline", "--sort", "symbol").stdout
    rows = re.findall(r"([\d.]+)% +[\d.]+% +\[\.\] (\S+)", listing)
    theirs = {name: float(share) for share, name in rows}
    tree = report(data, "--view", "tree")["tree"]
    for name in ("main", "leaf"):
        assert 100 * total(tree, f"/{name}") == pytest.approx(theirs[name], abs=0.1)


def test_missing_frame_pointers_are_named(tmp_path):
    data = record(tmp_path, "perf", "-g", frames="-fomit-frame-pointer")
    assert "short-stacks" in codes(report(data))


def test_without_stacks(tmp_path):
    text = hotloop("report", record(tmp_path, "builtin"), "--view", "tree").stdout
    assert "record -g" in text and "chain  inlined at" in text
    assert "needs a profile" in hotloop("report", tmp_path / "app", "--callers", status=None).stderr


def test_a_loop_in_main_gets_the_time_of_its_math_calls(tmp_path):
    (tmp_path / "m.c").write_text(
        "#include <math.h>\n#include <stdio.h>\nint main(void)\n{\n    double s = 0;\n"
        "    for (int i = 0; i < 40000000; i++)\n        s += pow(1 + i * 1e-7, 0.3);\n"
        '    printf("%g\\n", s);\n}\n'
    )
    run("gcc", "-O2", "-g", "-fno-omit-frame-pointer", "m.c", "-lm", "-o", "m", cwd=tmp_path)
    hotloop("record", "-g", "--", "./m", cwd=tmp_path)
    loop = report(cwd=tmp_path)["loops"][0]
    assert loop["line"] == 6 and loop["samples"] > 2 * loop["self_samples"]
