"""hotloop record. The real `perf script` says what is in each profile."""

import collections
import fcntl
import os
import pty
import re
import shutil
import signal
import subprocess
import tempfile
import termios
import time
from pathlib import Path

import pytest
from support import BUILD, FIXTURES, HOTLOOP, hotloop, need, need_perf, perf_works, report, run

pytestmark = pytest.mark.usefixtures("in_scratch")
SOURCES = FIXTURES / "record"
PROFILE = "hotloop.data/run-1/profile.data"
Sample = collections.namedtuple("Sample", "tid period symbol module")


@pytest.fixture(scope="module")
def habits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("habits")
    for name in ("first", "second"):
        run("gcc", "-shared", "-fPIC", SOURCES / "plugin.c", "-o", folder / f"lib{name}.so")
    flags = ("-g", "-O1", "-fno-omit-frame-pointer", "-Wl,--build-id,-rpath,$ORIGIN", "-pthread")
    run("gcc", *flags, SOURCES / "habits.c", "-o", folder / "habits")
    return folder / "habits"


@pytest.fixture(params=["builtin", "perf"])
def sampler(request):
    if request.param == "perf":
        need_perf()
    return f"--sampler={request.param}"


def builtin(*command, **options):
    return hotloop("record", "--sampler=builtin", *command, **options)


def samples(profile=PROFILE):
    need("perf")
    text = run("perf", "script", "-f", "-G", "-F", "tid,period,ip,sym,dso", "-i", profile).stdout
    rows = re.findall(r"^ *(\d+) +(\d+) +\w+ (.*) \((.*)\)$", text, re.M)
    return [Sample(int(tid), int(period), name, Path(dso).name) for tid, period, name, dso in rows]


def burners(profile=PROFILE):
    """The seconds that each thread spent in burn()."""
    seconds = collections.Counter()
    for sample in samples(profile):
        if (sample.symbol, sample.module) == ("burn", "habits"):
            seconds[sample.tid] += sample.period / 1e9
    return list(seconds.values())


def install(program_folder, library_folder):
    for source, folder in (HOTLOOP, program_folder), (BUILD / "hotloop-sampler.so", library_folder):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder)
    return program_folder / "hotloop"


@pytest.mark.parametrize(
    "habit, threads, status",
    [
        ("plain", 1, 0),
        ("threads", 2, 0),
        ("main_ends_first", 1, 0),
        ("many_threads", 1, 0),
        ("forks", 2, 0),
        ("spawns_without_environment", 4, 0),
        ("sleeps", 1, 0),
        ("closes_descriptors", 1, 0),
        ("replaces_descriptors", 1, 0),
        ("blocks_signals", 2, 0),
        ("resets_handlers", 1, 0),
        ("uses_signals", 1, 0),
        ("limits_file_size", 1, 0),
        ("has_wild_frames", 1, 0),
        ("is_killed", 1, 137),
        ("crashes", 1, 139),
    ],
)
def test_builtin_sampler_survives(habits, habit, threads, status):
    done = builtin("-g", "--", habits, habit, status=status)
    assert len(done.stderr.splitlines()) == 1
    assert len(burners()) == threads


def test_periods_add_up_to_cpu_time_above_the_kernels_tick_rate(habits):
    builtin("--frequency=10000", habits, "plain")
    assert 0.1 < sum(sample.period for sample in samples()) / 1e9 < 0.5


def test_libraries_at_one_address_are_told_apart(habits):
    builtin(habits, "loads_plugins")
    modules = [sample.module for sample in samples() if sample.symbol == "work"]
    assert set(modules) == {"libfirst.so", "libsecond.so"} and modules == sorted(modules)


@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", "-no-pie"), ("gcc", "-pie"), ("clang-19", "-fuse-ld=lld")],
)
def test_mappings_carry_build_ids(compiler, flags):
    need(compiler, "perf")
    build_id = "0123456789abcdef" * 2
    run(compiler, flags, f"-Wl,--build-id=0x{build_id}", SOURCES / "habits.c", "-o", "habits")
    builtin("./habits", "plain")
    events = run("perf", "script", "--show-mmap-events", "-i", PROFILE).stdout
    assert re.search(f"<{build_id}>.*/habits$", events, re.M)
    assert burners()


def test_stacks_reach_main(habits, sampler):
    need("perf")
    hotloop("record", sampler, "-g", habits, "plain")
    stacks = run("perf", "script", "-F", "ip,sym", "-i", PROFILE).stdout
    assert re.search(r"burn\n.* plain\n.* main\n", stacks)
    assert "burn" in run("perf", "report", "--stdio", "-i", PROFILE).stdout


def test_children_and_threads_are_followed(habits, sampler):
    hotloop("record", sampler, "sh", "-c", '"$0" threads; "$0" forks', habits)
    assert len(burners()) == 4


def test_openmp():
    run("gcc", "-fopenmp", SOURCES / "openmp.c", "-o", "openmp")
    builtin("./openmp")
    assert len({sample.tid for sample in samples() if "_omp_fn" in sample.symbol}) == 2


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_sanitized_programs(sanitizer):
    run("gcc", f"-fsanitize={sanitizer}", SOURCES / "habits.c", "-o", "habits")
    if subprocess.run(["./habits", "blocks_signals"], capture_output=True).returncode:
        pytest.skip(f"-fsanitize={sanitizer} does not work on this kernel")
    builtin("-g", "./habits", "blocks_signals")
    assert len(burners()) == 2


def test_streams_and_status_are_the_programs(sampler, tmp_path):
    script = "cat; echo warning >&2; exit 42"
    home = {"HOME": str(tmp_path)}
    done = hotloop("record", sampler, "--", "sh", "-c", script, stdin="in", status=42, env=home)
    assert done.stdout == "in"
    assert re.fullmatch(r"warning\nhotloop: .*hotloop.data/run-1.*\n", done.stderr)
    assert os.listdir() == ["hotloop.data"]


def test_signal_state_is_inherited_unchanged(sampler):
    show = ("grep", "-E", "Sig(Blk|Ign)", "/proc/self/status")
    ignoring = ("env", "--ignore-signal=CHLD,HUP")
    assert run(*ignoring, HOTLOOP, "record", sampler, *show).stdout == run(*ignoring, *show).stdout


def test_users_preload_is_kept(habits):
    library = str(habits.parent / "libfirst.so")
    done = builtin("env", f"LD_PRELOAD={library}", "cat", "/proc/self/maps")
    assert library in done.stdout and "hotloop-sampler.so" in done.stdout
    env = {"LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert library in builtin("cat", "/proc/self/maps", env=env).stdout


def start_waiting(habits, sampler, **options):
    command = [HOTLOOP, "record", sampler, habits, "waits_for_signal"]
    recorder = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True, **options)
    assert recorder.stdout.readline() == b"ready\n"
    return recorder


def test_ctrl_c_keeps_the_data(habits, sampler):
    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    keyboard, terminal = pty.openpty()
    with start_waiting(habits, sampler, stdin=terminal, preexec_fn=take_terminal) as recorder:
        os.write(keyboard, b"\x03")
        assert recorder.wait(30) == -signal.SIGINT
    os.close(keyboard)
    os.close(terminal)
    assert burners()


def test_a_signal_for_the_recorder_reaches_the_program(habits, sampler):
    with start_waiting(habits, sampler) as recorder:
        recorder.terminate()
        assert recorder.wait(30) == 128 + signal.SIGTERM
    assert burners()


def test_a_killed_recorder_leaves_a_profile(habits, sampler):
    need("perf")
    with start_waiting(habits, sampler) as recorder:
        os.killpg(recorder.pid, signal.SIGKILL)
    for _ in range(100):  # perf completes its file by itself
        if "burn" in run("perf", "script", "-i", PROFILE, status=None).stdout:
            break
        time.sleep(0.1)
    assert burners()


@pytest.mark.parametrize(
    "command, status, words",
    [
        ("absent", 127, "command not found"),
        ("./absent", 127, "no such file"),
        ("orphan", 127, "write ./orphan"),
        ("./orphan", 127, "interpreter"),
        ("./text", 126, "not executable"),
        ("./foreign", 126, "format"),
        ("/", 126, "directory"),
    ],
)
def test_commands_that_cannot_run(sampler, command, status, words):
    Path("text").write_text("true\n")
    Path("orphan").write_text("#!/no/such/shell\n")
    Path("foreign").write_bytes(b"\x7fELF" + bytes(60))
    run("chmod", "+x", "orphan", "foreign")
    (line,) = hotloop("record", sampler, command, status=status).stderr.splitlines()
    assert words in line and not Path("hotloop.data/run-1").exists()


@pytest.mark.parametrize(
    "arguments",
    [[], ["--sampler=x", "true"], ["--frequency=0", "true"], ["-o", "", "true"], ["-x", "true"]],
)
def test_wrong_usage(arguments):
    assert len(hotloop("record", *arguments, status=2).stderr.splitlines()) == 1
    assert not os.listdir()


def test_static_programs_get_a_message():
    run("gcc", "-static", SOURCES / "habits.c", "-o", "habits")
    assert "./habits is statically linked" in builtin("./habits", "plain").stderr
    loader = re.search(r"/\S*/ld-linux\S*", run("ldd", "/bin/sh").stdout)[0]
    assert "statically" not in builtin(loader, "/bin/true").stderr
    assert "saw only" in builtin("sh", "-c", "./habits threads").stderr


@pytest.mark.parametrize("perf", [None, "echo 'Error: no luck' >&2; exit 1"])
def test_fallback_says_why(habits, tmp_path, perf):
    if perf:
        Path("perf").write_text(f"#!/bin/sh\n{perf}\n")
        Path("perf").chmod(0o755)
    env, reason = {"PATH": str(tmp_path)}, "no luck" if perf else "not installed"
    first, _ = hotloop("record", habits, "plain", env=env).stderr.splitlines()
    assert "built-in sampler" in first and reason in first
    assert reason in hotloop("record", "--sampler=perf", habits, env=env, status=2).stderr
    assert not Path("hotloop.data/run-2").exists()
    assert burners()


def test_perf_is_preferred():
    assert ("built-in" not in hotloop("record", "true").stderr) == perf_works()


def test_installed_under_an_awkward_path(habits, tmp_path):
    prefix = tmp_path / "my tools:$LIB"
    program = install(prefix / "bin", prefix / "lib/hotloop")
    options = ("--sampler=builtin", "-o", "a b:c,d")
    done = run(program, "record", *options, "env", "-i", habits, "plain")
    assert done.stderr.endswith("hotloop report 'a b:c,d'\n") and done.stderr.count("\n") == 1
    assert burners("a b:c,d/run-1/profile.data")


def test_as_an_ordinary_user(habits, sampler):
    if os.getuid() != 0:
        pytest.skip("every other test already runs as one")
    need("setpriv")
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        shutil.chown(folder, 65534)
        shutil.copy(habits, folder)
        user = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
        choice = sampler.replace("perf", "auto")
        run(*user, install(folder, folder), "record", choice, "./habits", "forks", cwd=folder)
        assert len(burners(folder / PROFILE)) == 2


def test_the_newest_run_is_reported_and_older_ones_can_be_named(habits):
    builtin(habits, "plain")
    first = Path(PROFILE).read_bytes()
    Path("hotloop.data/run-9").mkdir()
    builtin(habits, "forks")
    Path("hotloop.data/run-11").mkdir()  # as if its recorder had died at once
    assert Path(PROFILE).read_bytes() == first
    assert report()["profile"]["samples"] == len(samples("hotloop.data/run-10/profile.data"))
    assert report()["profile"]["processes"] == 2
    assert report("hotloop.data/run-1")["profile"]["processes"] == 1


def test_simultaneous_recorders_get_a_run_each():
    command = [HOTLOOP, "record", "--sampler=builtin", "true"]
    recorders = [subprocess.Popen(command) for _ in range(8)]
    assert [recorder.wait() for recorder in recorders] == [0] * 8
    assert len(list(Path().glob("hotloop.data/run-*/profile.data"))) == 8


@pytest.mark.parametrize("output", ["mine", "mine/notes", "mine/notes/below"])
def test_other_peoples_files_are_left_alone(output):
    Path("mine").mkdir()
    Path("mine/notes").write_text("precious")
    assert output in builtin("-o", output, "touch", "ran", status=2).stderr
    assert os.listdir() == ["mine"] and os.listdir("mine") == ["notes"]
    assert Path("mine/notes").read_text() == "precious"


def test_sampler_compiles_for_aarch64():
    need("aarch64-linux-gnu-gcc")
    root = FIXTURES.parent
    sources = [*root.glob("correlate/record/sampler/*.c"), root / "correlate/record/call_frames.c"]
    flags = ("-D_GNU_SOURCE", f"-I{root}", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC")
    run("aarch64-linux-gnu-gcc", *flags, "-Wl,-z,defs", *sources, "-pthread", "-o", "sampler.so")
