"""The threads and timeline views, and the filters, on a real OpenMP program."""

import functools
import shutil

import pytest
from support import FIXTURES, hotloop, line_of, need, need_perf, report, run

SOURCE = FIXTURES / "views" / "uneven.c"
UNEVEN, LEVEL = line_of(SOURCE, "/* uneven */"), line_of(SOURCE, "/* level */")


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    @functools.cache
    def recorded(compiler="gcc", sampler="builtin", policy="active"):
        need(compiler)
        if sampler == "perf":
            need_perf()
        place = tmp_path_factory.mktemp("threads")
        shutil.copy(SOURCE, place)
        run(compiler, "-O2", "-g", "-fopenmp", SOURCE.name, "-o", "app", cwd=place)
        env = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": policy}
        hotloop("record", "--sampler", sampler, "--", "./app", cwd=place, env=env)
        return place

    return recorded


def loop_at(loops, line):
    return next(loop for loop in loops if loop["line"] == line)


@pytest.mark.parametrize(
    "how",
    [(), ("gcc", "perf", "passive"), ("clang-19", "builtin", "passive"), ("clang-19", "perf")],
)
def test_work_in_the_ratio_one_to_three(record, how):
    document = report("--view", "threads", cwd=record(*how))
    loop = loop_at(document["threads"]["loops"], UNEVEN)
    light, heavy = (thread["samples"] for thread in loop["threads"])
    assert 1.7 < heavy / light < 6
    assert loop["function"] == "uneven"
    assert "schedule(dynamic) to the '#pragma omp parallel for'" in loop["hint"]
    assert "omp-schedule" in [hint["id"] for hint in loop_at(document["loops"], UNEVEN)["hints"]]
    assert loop_at(document["threads"]["loops"], LEVEL)["imbalance"] < loop["imbalance"]
    threads = document["threads"]["threads"]
    assert sum(thread["samples"] for thread in threads) == document["profile"]["samples"]
    if "passive" not in how:
        assert threads[0]["openmp"] > 0


def test_threads_that_sleep_throughout_are_counted(tmp_path):
    need_perf()
    (tmp_path / "idle.c").write_text(
        """volatile double x;
        int main(void) {
        #pragma omp parallel for num_threads(4)
            for (int i = 0; i < 4; i++)
                for (long j = 0; j < (i ? 0 : 200000000); j++)
                    x = x * 0.5 + 1;
        }"""
    )
    run("gcc", "-O2", "-g", "-fopenmp", "idle.c", "-o", "app", cwd=tmp_path)
    env = {"OMP_WAIT_POLICY": "passive"}
    hotloop("record", "--sampler", "perf", "-F", "200", "--", "./app", cwd=tmp_path, env=env)
    threads = report("--view", "threads", cwd=tmp_path)["threads"]
    assert threads["sleeping"] + len(threads["threads"]) == 4
    if threads["sleeping"] == 3:
        assert "is 75%" in " ".join(
            hotloop("report", "--view", "threads", cwd=tmp_path).stdout.split()
        )


def test_text_shows_threads_and_the_hint(record):
    text = hotloop("report", "--view", "threads", cwd=record()).stdout
    assert "thread 1" in text and "in OpenMP" in text and "schedule(dynamic)" in text


def test_each_phase_is_selected_by_its_time(record):
    phases = report("--view", "timeline", cwd=record())["timeline"]["phases"]
    lines = [phase["line"] for phase in phases]
    assert lines.index(UNEVEN) < lines.index(LEVEL)
    text = hotloop("report", "--view", "timeline", cwd=record()).stdout
    for phase in (loop_at(phases, UNEVEN), loop_at(phases, LEVEL)):
        window = f"{phase['from']:.3f}..{phase['to']:.3f}"
        assert f"--time {window}" in text
        document = report("--time", window, cwd=record())
        assert document["profile"]["samples"] == phase["samples"]
        assert document["loops"][0]["line"] == phase["line"]


def test_a_thread_is_selected_by_number_or_id(record):
    for thread in report("--view", "threads", cwd=record())["threads"]["threads"]:
        for name in (thread["thread"], thread["tid"]):
            profile = report("--thread", name, cwd=record())["profile"]
            assert (profile["samples"], profile["threads"]) == (thread["samples"], 1)


def test_many_ranks_stay_short_and_can_be_selected(record, tmp_path):
    [data] = (record() / "hotloop.data").rglob("*.data")
    ranks = [shutil.copy(data, tmp_path / f"rank-{rank}.data") for rank in range(40)]
    one = report(cwd=record())["profile"]["samples"]
    assert report("--rank", "3,10-12", *ranks, cwd=record())["profile"]["samples"] == 4 * one
    text = hotloop("report", "--view", "threads", *ranks, cwd=record()).stdout
    assert "74 threads in between" in text and len(text.splitlines()) < 60
    refused = hotloop("report", "--rank", "40", *ranks, cwd=record(), status=2)
    assert "ranks 0-39" in refused.stderr


@pytest.mark.parametrize(
    "option, value, words",
    [
        ("--time", "9000..", "the run spans 0.."),
        ("--time", "2..1", "must end after it starts"),
        ("--time", "5", "takes FROM..TO"),
        ("--thread", "4000000000", "has threads 0-1"),
        ("--thread", "3-1", "numbers and ranges"),
        ("--rank", "0", "has no ranks"),
    ],
)
def test_a_filter_that_cannot_match_says_why(record, option, value, words):
    assert words in hotloop("report", option, value, cwd=record(), status=2).stderr


@pytest.mark.parametrize("view", ["threads", "timeline"])
def test_a_view_needs_a_profile(record, view):
    refused = hotloop("report", "--view", view, "app", cwd=record(), status=2)
    assert f"cannot support the {view} view" in refused.stderr
