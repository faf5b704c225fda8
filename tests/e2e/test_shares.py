"""Shares are of all the CPU time, and each part is where it was spent. The oracles are the
program's own clocks and the kernel's account of its CPU time."""

import base64
import json
import os
import re
import resource
import shutil
import zlib
from pathlib import Path

import pytest
from support import FIXTURES, codes, hotloop, line_of, need_perf, report, run

pytestmark = pytest.mark.usefixtures("in_scratch")
SOURCE = FIXTURES / "record/shares.c"
MISSED = "[not sampled]"
PROFILE = Path("hotloop.data/run-1/profile.data")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    path = tmp_path_factory.mktemp("shares") / "app"
    run("gcc", "-O2", "-g", "-fno-omit-frame-pointer", "-pthread", SOURCE, "-o", path)
    return path


@pytest.fixture(params=["builtin", "perf"])
def sampler(request):
    if request.param == "perf":
        need_perf()
    return f"--sampler={request.param}"


def record(*arguments):
    """The seconds that the program measured, by part."""
    lines = hotloop("record", *arguments).stdout.splitlines()
    return {name: float(seconds) for name, seconds in map(str.split, lines)}


def seconds_by_function(document):
    whole = document["profile"]["seconds"]
    return {row["name"]: row["share"] * whole for row in document["functions"]}


def page_data():
    page = hotloop("report", "--format=html").stdout
    packed = re.search(r'<script id="data"[^>]*>([^<]*)<', page)[1]
    return json.loads(zlib.decompress(base64.b64decode(packed)))


@pytest.mark.parametrize("tasks", ["threads", "processes"])
def test_perf_samples_tasks_shorter_than_its_period(app, tasks):
    need_perf()
    truth = record("--sampler=perf", app, tasks)
    document = report()
    assert document["profile"]["event"] == "cpu-clock"
    # A busy machine adds to the threads' own clocks. At the plain period, the ratio is under 0.1.
    assert 0.25 < seconds_by_function(document)["brief"] / truth["brief"] < 1.5
    assert document["profile"]["samples"] < 8000 * document["profile"]["seconds"]


def test_the_builtin_sampler_places_short_threads_or_shows_their_time(app):
    """On a busy machine they may all run between ticks."""
    truth = record("--sampler=builtin", app, "threads")
    found = seconds_by_function(report())
    assert found.get("brief", 0) + found.get(MISSED, 0) > 0.6 * truth["brief"]


def test_the_builtin_sampler_gives_short_threads_no_more_than_their_time(app):
    truth = record("--sampler=builtin", app, "threads")
    assert seconds_by_function(report()).get("brief", 0) < 1.25 * truth["brief"]


def test_missed_time_is_in_the_shares_of_every_format(app):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    truth = record("--sampler=builtin", app, "hiding")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    document = report("--view=functions")
    assert sum(truth.values()) * 0.98 < document["profile"]["seconds"] < used * 1.05
    assert document["profile"]["missed_seconds"] == pytest.approx(truth["brief"], rel=0.3)
    missed = seconds_by_function(document)[MISSED] / document["profile"]["seconds"]
    assert missed * document["profile"]["seconds"] == pytest.approx(truth["brief"], rel=0.3)
    for rows, name, share in [
        ("functions", "name", "share"),
        ("lines", "label", "share"),
        ("function_times", "name", "self_share"),
    ]:
        assert sum(row[share] for row in document[rows]) == pytest.approx(1, abs=1e-3)
        [row] = (row for row in document[rows] if row[name] == MISSED)
        assert row[share] == pytest.approx(missed, abs=1e-3)
    assert sum(row["samples"] for row in document["lines"]) == document["profile"]["samples"]
    Path("saved.json").write_text(json.dumps(document))
    for inputs in (), ("saved.json",), ("--format=html",):
        said = re.search(r"(\d+)% of the time was not\s+sampled", hotloop("report", *inputs).stdout)
        assert int(said[1]) == pytest.approx(100 * missed, abs=1)
    [part] = (part for part in page_data()["split"] if part["label"] == "Not sampled")
    assert part["share"] == pytest.approx(missed, abs=1e-3)
    assert "was not sampled" in hotloop("report", "--thread=0").stdout


def test_a_given_frequency_is_kept_and_the_gap_is_a_problem(app):
    need_perf()
    truth = record("--sampler=perf", "-F", "99", app, "processes")
    document = report()
    assert document["profile"]["samples"] <= 99 * document["profile"]["seconds"] + 5
    found = seconds_by_function(document)
    assert found.get("brief", 0) + found.get(MISSED, 0) + found.get("[kernel]", 0) > (
        0.7 * truth["brief"]
    )
    assert ("missed-time" in codes(document)) == (found.get(MISSED, 0) > 0.1)


def test_perfs_own_file_is_said_to_lack_short_threads(app):
    need_perf()
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock", "-F", "99", app, "threads")
    assert "missed-time" in codes(report("perf.data"))


def test_a_profile_cut_between_records_is_noticed(app):
    record("--sampler=builtin", app)
    data, at = PROFILE.read_bytes(), 16
    while at < len(data) // 2:
        at += int.from_bytes(data[at:][6:8], "little")
    os.truncate(PROFILE, at)
    assert "truncated-input" in codes(report())


def test_kernel_time_is_apart_from_a_loops_own(app, sampler):
    record(sampler, "-g", app, "faults")
    document = report("--view=functions")
    kernel = next(row for row in document["functions"] if row["name"] == "[kernel]")
    assert kernel["share"] > 0.2
    if not kernel["samples"]:
        pytest.skip("perf may not sample the kernel here")
    loops = document["loops"]
    [loop] = (loop for loop in loops if loop["line"] == line_of(SOURCE, "/* faults */"))
    assert loop["kernel_samples"] > 0.2 * kernel["samples"]
    assert loop["samples"] == loop["self_samples"] + loop["kernel_samples"]
    assert sum(each["kernel_samples"] for each in loops) <= kernel["samples"]
    in_lines = sum(line["samples"] for line in loop["detail"]["lines"])
    [touch] = (row for row in document["function_times"] if row["name"] == "touch")
    assert in_lines == loop["self_samples"] == touch["scalar_samples"]

    text = hotloop("report", "--top=0").stdout
    scalar = sum(row["scalar_share"] for row in document["function_times"])
    own_code = re.search(r"have (\d+)% in their own code", text) or re.search(r"(\d+)% of", text)
    assert int(own_code[1]) == pytest.approx(100 * scalar, abs=1.5)
    assert "in the kernel on behalf of loops" in text
    Path("saved.json").write_text(json.dumps(document))
    assert hotloop("report", "--top=0", "saved.json").stdout == text
    data = page_data()
    [part] = (part for part in data["split"] if part["tone"] == "system")
    assert part["share"] >= kernel["share"] - 1e-3
    assert any(each["kernel"] for each in data["loops"] if each["line"] == loop["line"])


def test_the_timeline_decides_work_or_waiting_first():
    need_perf()
    run("gcc", "-O2", "-g", FIXTURES / "record/mostly_works.c", "-o", "app")
    hotloop("record", "--sampler=perf", "-F", "9973", "./app")
    [row] = report("--view=timeline")["timeline"]["threads"]
    [thread] = report("--view=threads")["threads"]["threads"]
    assert 0.15 < thread["openmp"] / thread["samples"] < 0.35
    for doing in "work", "openmp", "mpi":
        assert sum(bucket[doing] for bucket in row["buckets"]) == thread[doing]
    for bucket in row["buckets"]:
        assert bucket["work"] <= bucket["openmp"] or bucket["doing"] == "work"
    timeline, threads = (hotloop("report", "--view", v).stdout for v in ("timeline", "threads"))
    assert timeline.splitlines()[1] == threads.splitlines()[1]


def build_without_id(*flags):
    run("gcc", "-g", *flags, "-Wl,--build-id=none", "-pthread", SOURCE, "-o", "app")


def is_used(*inputs):
    document = report(*inputs)
    used = "steady" in seconds_by_function(document)
    assert used != ("build-id-mismatch" in codes(document))
    assert used or not document["loops"]
    return used


def test_a_binary_without_a_build_id_is_known_by_its_code(sampler):
    build_without_id("-O2")
    shutil.copy("app", "unstripped")
    run("strip", "app")
    record(sampler, "./app")
    assert is_used("hotloop.data", "unstripped")
    build_without_id("-O2")
    assert is_used()
    build_without_id("-O1")
    os.utime("app", (1, 1))
    assert not is_used() and not is_used("hotloop.data", "app")
    assert is_used("hotloop.data", "unstripped")


def test_a_binary_that_is_replaced_during_the_run_is_refused(sampler):
    build_without_id("-O1")
    os.rename("app", "next")
    build_without_id("-O2")
    record(sampler, "sh", "-c", "./app; sleep 0.1; cp next app")
    assert not is_used()


def test_a_binary_that_is_built_during_the_run_is_used(sampler):
    build_without_id("-O2")
    record(sampler, "sh", "-c", "cp app fresh; ./fresh")
    assert is_used()


def test_a_binary_newer_than_perfs_own_file_is_refused():
    need_perf()
    build_without_id("-O2")
    run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock", "./app")
    os.mkdir("kept")
    shutil.copy("app", "kept")
    assert is_used("perf.data")
    build_without_id("-O1")
    assert not is_used("perf.data")
    assert is_used("perf.data", "kept/app")
