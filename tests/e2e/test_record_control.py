"""Pausing, limiting and repeating a recording. `perf script` says what is in each profile."""

from pathlib import Path

import pytest
from support import BUILD, FIXTURES, codes, hotloop, need, need_perf, report, run

pytestmark = pytest.mark.usefixtures("in_scratch")
PROFILE = Path("hotloop.data/run-1/profile.data")
FLAGS = ("-g", "-O1", "-Wall", "-Wextra", "-Werror", "-I", BUILD / "include")
SOURCE = FIXTURES / "record/phases.c"


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    program = tmp_path_factory.mktemp("phases") / "phases"
    run("gcc", "-std=c99", "-pedantic", *FLAGS, SOURCE, "-o", program)
    return program


@pytest.fixture(params=["builtin", "perf"])
def record(request):
    if request.param == "perf":
        need_perf()
    return lambda *words, **options: hotloop(
        "record", f"--sampler={request.param}", *words, **options
    )


def test_the_header_is_cxx_and_does_nothing_alone():
    run("g++", "-Wold-style-cast", *FLAGS, "-x", "c++", SOURCE, "-o", "app")
    assert run("./app", 2, 1).stdout == "finished\n"


@pytest.mark.parametrize("cycles, microseconds", [(1, 200000), (300, 900)])
def test_only_resumed_stretches_are_sampled(record, phases, cycles, microseconds):
    need("perf")
    assert "saw only" not in record("--start-paused", phases, cycles, microseconds).stderr
    names = run("perf", "script", "-f", "-F", "ip,sym", "-i", PROFILE).stdout.split()
    assert "wanted" in names and "unwanted" not in names


def test_the_data_limit_lets_the_program_finish(record, phases, request):
    # The built-in sampler takes at most one sample a tick.
    limit = "1K" if request.node.callspec.id == "builtin" else "32K"
    done = record(f"--data-limit={limit}", "-F", 10000, phases, 2, 150000)
    assert done.stdout == "finished\n" and "data limit" in done.stderr
    assert "incomplete" not in done.stderr and PROFILE.stat().st_size < 150000
    assert "truncated-input" not in str(hotloop("report", "--format=json", status=None))


def test_repeats_go_into_one_run(record, phases):
    assert record("--repeat=3", phases, 1, 50000).stdout == "finished\n" * 3
    assert len(list(PROFILE.parent.glob("*.data"))) == 3
    assert not codes(report()) & {"truncated-input", "unreadable-input"}


def test_repeats_stop_at_a_failure(record):
    done = record("--repeat=5", "sh", "-c", "test -e once && kill $$; touch once", status=143)
    assert "stopped after run 2 of 5" in done.stderr
    assert len(list(PROFILE.parent.glob("*.data"))) == 2


def test_the_estimate_picks_the_rate():
    done = hotloop(
        "record", "--sampler=builtin", "--duration-estimate=600", "printenv", "HOTLOOP_SAMPLER"
    )
    assert done.stdout.startswith(f"{10**9 // 101},")


@pytest.mark.parametrize(
    "options",
    [
        "--duration-estimate=5 --frequency=99",
        "--duration-estimate=5 --repeat=2",
        "--duration-estimate=nan",
        "--repeat=0",
        "--data-limit=lots",
        "--ranks=0",
    ],
)
def test_bad_options_are_refused(options):
    assert options.split("=")[0] in hotloop("record", *options.split(), "true", status=2).stderr
    assert not Path("hotloop.data").exists()
