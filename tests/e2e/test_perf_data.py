"""Real recordings of each form, with `perf script` as the oracle."""

import gzip
import json
import shutil
import subprocess
from collections import Counter

import pytest
from support import FIXTURES, HOTLOOP, codes, hotloop, need_perf, report, run

SPINNERS = {f"spin_{name}" for name in ("main", "thread", "child", "exec", "first", "second")}
RECORD = ("perf", "record", "-q", "-N", "--no-bpf-event")


@pytest.fixture(scope="module")
def workload(tmp_path_factory):
    need_perf()
    directory = tmp_path_factory.mktemp("workload")
    build = ("gcc", "-O1", "-g", "-fno-omit-frame-pointer", FIXTURES / "perf-data/workload.c")
    run(*build, "-pthread", "-ldl", "-o", directory / "workload")
    for name in ("first", "second"):
        run(*build, "-shared", "-fPIC", f"-DPLUGIN=spin_{name}", "-o", directory / f"{name}.so")
    return [directory / name for name in ("workload", "first.so", "second.so")]


def record(path, workload, *options):
    events = () if "-e" in options else ("-e", "cpu-clock")
    done = run(*RECORD, *events, *options, "-o", path, "--", *workload, status=None)
    if done.returncode and options:
        pytest.skip(f"this perf cannot record with {' '.join(options)}")
    assert done.returncode == 0, done.stderr
    return path


@pytest.fixture(scope="module")
def plain(workload):
    return record(workload[0].with_name("plain.data"), workload)


@pytest.fixture(scope="module")
def piped(workload):
    path = workload[0].with_name("piped.data")
    with path.open("wb") as output:
        command = (*RECORD, "-e", "cpu-clock", "-o", "-", "--", *workload)
        subprocess.run(command, stdout=output, check=True)
    return path


def script(path, event="cpu-clock"):
    """(pid, tid, period, symbol) for each sample of one event."""
    fields = "pid,tid,period,event,ip,sym"
    text = run("perf", "script", "-G", "-F", fields, "-i", path).stdout
    rows = (line.split() for line in text.splitlines())
    return [
        (*task.split("/"), int(period), symbol)
        for task, period, name, _, symbol, *_ in rows
        if name.startswith(event)
    ]


def spinners(document):
    return {row["name"]: row["samples"] for row in document["functions"] if row["name"] in SPINNERS}


def assert_agrees(document, samples, event="cpu-clock"):
    profile = document["profile"]
    assert profile["event"] == event
    assert profile["samples"] == len(samples) > 0
    assert profile["processes"] == len({pid for pid, *_ in samples})
    assert profile["threads"] == len({tid for _, tid, *_ in samples})
    assert sum(row["samples"] for row in document["functions"]) == len(samples)
    assert spinners(document) == Counter(name for *_, name in samples if name in SPINNERS)
    if event.endswith("-clock"):
        nanoseconds = sum(period for _, _, period, _ in samples)
        assert profile["seconds"] == pytest.approx(nanoseconds / 1e9, abs=1e-3)
    assert not codes(document) & {"truncated-input", "unreadable-input", "build-id-mismatch"}


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-z",
        "-g",
        "--call-graph dwarf,1024",
        "-z --call-graph dwarf -m 2M",
        "--threads",
        "--threads -z -g",
        "--buildid-mmap",
        "-e cpu-clock:u -c 500000",
        "-d --sample-cpu --switch-events -s",
    ],
)
def test_recording_agrees_with_perf_script(workload, tmp_path, options):
    path = record(tmp_path / "perf.data", workload, *options.split())
    document = report(path)
    assert_agrees(document, script(path))
    assert set(spinners(document)) == SPINNERS


def test_pipe_form_on_disk(piped):
    assert_agrees(report(piped), script(piped))


@pytest.mark.parametrize("form", ["plain", "piped"])
def test_standard_input(form, request):
    path = request.getfixturevalue(form)
    command = (HOTLOOP, "report", "--format", "json", "-")
    done = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True)
    assert_agrees(json.loads(done.stdout), script(path))


def test_gzip(plain, tmp_path):
    (tmp_path / "perf.data.gz").write_bytes(gzip.compress(plain.read_bytes()))
    assert_agrees(report(tmp_path / "perf.data.gz"), script(plain))


@pytest.mark.parametrize(
    "events",
    [
        "page-faults/period=1/,dummy,task-clock,cpu-clock/freq=999/u",
        "{cpu-clock,task-clock,page-faults}:S",
    ],
)
def test_events_are_counted_apart(workload, tmp_path, events):
    path = record(tmp_path / "perf.data", workload, "-e", events)
    assert_agrees(report(path), script(path))
    for event in ("task-clock", "page-faults"):
        assert_agrees(report("--event", event, path), script(path, event), event)


def test_absent_event_names_the_recorded_one(plain):
    assert "cpu-clock" in hotloop("report", "--event", "cycles", plain, status=None).stderr


def test_files_merge_in_any_order(plain, piped):
    merged = report(plain, piped)
    assert_agrees(merged, script(plain) + script(piped))
    assert merged == report(piped, plain)


def test_killed_recorder(workload, tmp_path):
    path = tmp_path / "perf.data"
    # A small buffer makes perf write as it goes. The shell's parent is this perf.
    shell = ("sh", "-c", '"$@"; kill -KILL $PPID', "sh", *workload)
    run(*RECORD, "-e", "cpu-clock", "-m", "2", "-o", path, "--", *shell, status=-9)
    document = report(path)
    assert "truncated-input" in codes(document)
    assert {"spin_main", "spin_thread"} <= set(spinners(document))


def test_cut_file_keeps_its_samples(plain, tmp_path):
    data, path = plain.read_bytes(), tmp_path / "cut.data"
    start, size = (int.from_bytes(data[at:at + 8], "little") for at in (40, 48))
    counts = []
    for end in (start + size // 2, start + size, len(data) // 2 + (start + size) // 2):
        path.write_bytes(data[:end])
        document = report(path)
        assert "truncated-input" in codes(document)
        counts.append(document["profile"]["samples"])
    assert 0 < counts[0] < counts[1] == counts[2] == len(script(plain))


def test_cut_header_is_an_error(plain, tmp_path):
    (tmp_path / "cut.data").write_bytes(plain.read_bytes()[:50])
    assert "ends before" in hotloop("report", tmp_path / "cut.data", status=2).stderr


@pytest.mark.parametrize("options", ["", "--buildid-mmap"])
def test_rebuilt_program_is_noticed(workload, tmp_path, options):
    program = shutil.copy(workload[0], tmp_path)
    path = record(tmp_path / "perf.data", [program], *options.split())
    run("gcc", "-O2", "-g", FIXTURES / "perf-data/workload.c", "-pthread", "-ldl", "-o", program)
    assert "build-id-mismatch" in codes(report(path))
