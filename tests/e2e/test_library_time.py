"""Time in a call belongs to the loop that made it, without -g and without frame pointers."""

import functools
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import FIXTURES, HOTLOOP, codes, hotloop, line_of, need, need_perf, report, run
from support import unpacked, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]
SOURCE = FIXTURES / "calls/calls.c"
FORTRAN = FIXTURES / "calls/intrinsics.f90"
KERNELS = "measure powers ratios decays clear poll_clock order".split()
SECRET = b"SECRETS!"
samplers = pytest.mark.parametrize("sampler", ["builtin", "perf"])


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def built(compiler, *flags, source=SOURCE):
        need(compiler)
        root = tmp_path_factory.mktemp("calls")
        run(compiler, "-O3", "-g", "-fomit-frame-pointer", *flags, source, "-lm", cwd=root)
        return root / "a.out"

    return built


def record(sampler, *command):
    if sampler == "perf":
        need_perf()
    hotloop("record", f"--sampler={sampler}", *command)
    return report()


def loop_at(document, mark, source=SOURCE):
    line = line_of(source, f"/* {mark} */" if source == SOURCE else f"! {mark}")
    loops = [loop for loop in document["loops"] if loop["line"] == line]
    return max(loops, key=lambda loop: loop["samples"])


def assert_spent_in(loop, name, through=None):
    callee = loop["callees"][0]
    assert (callee["name"], callee["through"]) == (name, through)
    assert loop["library_samples"] > 0.3 * loop["samples"]


def assert_adds_up(document):
    loops = document["loops"]
    for loop in loops:
        assert loop["library_samples"] == sum(callee["samples"] for callee in loop["callees"])
    own = sum(loop["self_samples"] + loop["library_samples"] for loop in loops)
    outside = sum(module["outside_loops"]["samples"] for module in document["detail"]["modules"])
    assert own + outside == document["profile"]["samples"]


def assert_saved(document):
    """What is said of calls is the same in a saved report."""
    Path("saved.json").write_text(json.dumps(document))
    live, saved = (hotloop("report", name).stdout for name in ("hotloop.data", "saved.json"))
    about_calls = r"of it in .*|% in \S+ \(through.*|^For .*|^Of that.*"
    assert re.findall(about_calls, saved, re.M) == re.findall(about_calls, live, re.M) != []


def recorded_bytes():
    return b"".join(unpacked(path) for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "sampler, compiler",
    [("builtin", ("gcc",)), ("perf", ("gcc",)), ("perf", ("clang++-19", "-xc++"))],
)
def test_each_loop_has_the_time_of_its_calls(build, sampler, compiler):
    document = record(sampler, build(*compiler), *KERNELS)
    assert SECRET not in recorded_bytes()
    assert "short-stacks" not in codes(document)
    assert_adds_up(document)
    assert_spent_in(loop_at(document, "strlen"), "strlen")
    assert_spent_in(loop_at(document, "own callee"), "ratio")
    assert_spent_in(loop_at(document, "through a callee"), "exp", "decay")
    assert_spent_in(loop_at(document, "vdso"), "clock_gettime")
    most, some = loop_at(document, "most of pow"), loop_at(document, "some of pow")
    assert_spent_in(most, "pow")
    assert most["library_samples"] > some["library_samples"]
    cleared = loop_at(document, "memset")
    assert cleared["cause"] == "library-call"
    assert_spent_in(cleared, "memset")
    sort = loop_at(document, "callback")
    assert (sort["function"], sort["cause"]) == ("order", "call") and sort["share"] > 0.07
    assert "std::sort" in sort["hints"][0]["text"] and len(sort["blockers"]) == 1

    text = hotloop("report", "--top=0").stdout
    assert re.search(r"calls.c:\d+  measure .*, \d+\.\d% of it in strlen\n", text)
    assert "by_value is called through qsort's pointer" in text and "any caller" not in text
    assert "became a library call" in text and "in exp (through decay)" in text
    entries = re.findall(r"^\d+\. +([\d.]+)%", text, re.M)
    rest = re.findall(r"([\d.]+)%", "".join(re.findall("^Elsewhere.*", text, re.M)))
    assert sum(map(float, entries + rest)) == pytest.approx(100, abs=1)
    assert_saved(document)


@samplers
def test_a_sample_with_its_callers_takes_at_most_twice_the_room_of_one_without(build, sampler):
    samples = record(sampler, build("gcc"), *KERNELS)["profile"]["samples"]
    profile = Path("hotloop.data/run-1/profile.data")
    size, flat_sample = profile.stat().st_size, 40
    assert len(unpacked(profile)) - size > flat_sample * samples
    assert size < 2 * flat_sample * samples + os.cpu_count() * 256 + 16384  # events and mappings


@pytest.mark.parametrize("compiler", ["gfortran", "flang-new-19"])
def test_intrinsics_have_their_own_names(build, compiler):
    flags = ["-finline-matmul-limit=0"] * (compiler == "gfortran")
    document = record("perf", build(compiler, *flags, source=FORTRAN))
    for name in "NINT", "**", "MOD":
        assert_spent_in(loop_at(document, name, FORTRAN), name)
    product = loop_at(document, "MATMUL", FORTRAN)
    assert_spent_in(product, "MATMUL")
    copy = loop_at(document, "copy", FORTRAN)
    for loop in product, copy, loop_at(document, "section", FORTRAN):
        assert loop["cause"] == "library-call" and loop["share"] > 0.05
    assert [hint["id"] for hint in product["hints"]] == ["external-blas"] * (compiler == "gfortran")
    assert [hint["id"] for hint in copy["hints"]] == ["avoid-copy"]
    text = hotloop("report", "--top=0").stdout
    assert "of it in NINT" in text and "the call to MOD stays" in text and "fmod" not in text
    assert re.search(rf"in RANDOM_NUMBER \(\S+:{line_of(FORTRAN, '! lone')}\)", text)


def test_a_loop_that_also_copies_is_no_memcpy(build):
    document = record("perf", build("gcc"), "shift")
    assert document["loops"][0]["share"] > 0.5
    assert not any(loop["cause"] == "library-call" for loop in document["loops"] if loop["samples"])


@samplers
def test_a_stack_that_ends_early_is_not_guessed(build, sampler):
    document = record(sampler, build("gcc"), "far")
    text = hotloop("report").stdout
    assert_adds_up(document)
    if sampler == "builtin":  # it reads the stack in place
        assert_spent_in(loop_at(document, "beyond a large frame"), "sin", "roomy")
        return
    assert all(loop["share"] < 0.4 for loop in document["loops"])
    assert document["detail"]["unreached"]["share"] > 0.5 and "ends before any loop" in text
    assert_saved(document)


def test_the_kernels_time_ranks_a_loop(build):
    document = record("builtin", build("gcc"), "touch", "touch", "touch", "ratios")
    first = document["loops"][0]
    assert first == loop_at(document, "page faults")
    assert first["kernel_samples"] > first["self_samples"]
    assert "more in the kernel" in hotloop("report").stdout


@samplers
def test_a_teams_calls_count_and_its_waiting_does_not(build, sampler, monkeypatch):
    monkeypatch.setenv("GOMP_SPINCOUNT", "1000")  # or, on a busy machine, it does nothing else
    document = record(sampler, build("gcc", "-fopenmp"), "team", "team")
    assert_adds_up(document)
    callees = {callee["name"] for loop in document["loops"] for callee in loop["callees"]}
    assert "cbrt" in callees and not any("gomp" in name.lower() for name in callees)


def test_a_static_program_needs_no_index_of_its_frames(build):
    document = record("perf", build("gcc", "-static"), "powers")
    assert_spent_in(loop_at(document, "most of pow"), "pow")


@samplers
def test_a_killed_recorder_leaves_callers_and_no_data(build, sampler):
    if sampler == "perf":
        need_perf()
    command = [HOTLOOP, "record", f"--sampler={sampler}", build("gcc"), *["measure"] * 100]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as recorder:
        for _ in range(3):
            recorder.stdout.readline()
            assert SECRET not in recorded_bytes()
        os.killpg(recorder.pid, signal.SIGKILL)
    assert SECRET not in recorded_bytes()
    assert_spent_in(loop_at(report(), "strlen"), "strlen")


def test_a_released_recording_keeps_library_time_apart(build):
    """Its profile is a file that perf itself wrote, without callers."""
    need_perf()
    Path("hotloop.data/run-1").mkdir(parents=True)
    Path("hotloop.data/hotloop-recording-1").touch()
    Path("hotloop.data/run-1/hotloop-run-1").touch()
    perf = ("perf", "record", "-N", "-e", "cpu-clock", "-o", "hotloop.data/run-1/profile.data")
    run(*perf, build("gcc"), "powers")
    document = report()
    assert document["profile"]["samples"] > 100
    assert not any(loop["library_samples"] for loop in document["loops"])
    assert "from any caller" in hotloop("report").stdout

    # The other tests would see the secret in a copy of the stack.
    run(*perf, "--call-graph=dwarf,3072", build("gcc"), "measure")
    assert SECRET in recorded_bytes()
