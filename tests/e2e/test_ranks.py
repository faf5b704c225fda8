"""hotloop record under a launcher: real MPICH and Open MPI jobs, and the variables of Slurm."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import BUILD, FIXTURES, HOTLOOP, codes, hotloop, line_of, need, need_perf, report, run

pytestmark = pytest.mark.usefixtures("in_scratch")
RECORD = ("record", "--sampler=builtin")
# Open MPI keeps to this host, has more ranks than cores, and may run as root.
MPIEXEC = {
    "mpich": "-launcher fork",
    "openmpi": "--oversubscribe --allow-run-as-root --mca btl self,vader --mca pml ob1"
    " --mca oob_tcp_if_include lo",
}
both = pytest.mark.parametrize("mpi", MPIEXEC)
LAUNCHERS = {
    "open-mpi": "OMPI_COMM_WORLD_RANK={rank} OMPI_COMM_WORLD_SIZE=3 PMIX_NAMESPACE=job{job}",
    "slurm": "SLURM_PROCID={rank} SLURM_NTASKS=3 SLURM_JOB_ID=7 SLURM_STEP_ID={job}",
}


def runs():
    return [
        sorted(int(file.name.split(".")[0][5:]) for file in folder.glob("rank-*.data"))
        for folder in sorted(Path("hotloop.data").glob("run-*"))
    ]


def variables(text):
    return dict(word.split("=") for word in text.split())


def mpiexec(mpi, size, *words):
    need(f"mpiexec.{mpi}")
    if mpi == "openmpi" and BUILD.name == "sanitize":
        pytest.skip("the plain build has Open MPI's jobs; here its variables stand for them")
    return run(f"mpiexec.{mpi}", *MPIEXEC[mpi].split(), "-n", size, HOTLOOP, *words)


def messages(document, code):
    return " ".join(item["message"] for item in document["problems"] if item["code"] == code)


@both
@pytest.mark.parametrize("sampler", ["builtin", "perf"])
def test_a_real_job_merges_and_survives_damage(mpi, sampler):
    need(f"mpicc.{mpi}")
    if sampler == "perf":
        need_perf()
    run(f"mpicc.{mpi}", "-g", "-O1", FIXTURES / "record/ranks.c", "-o", "app")
    done = mpiexec(mpi, 4, "record", "--sampler", sampler, "--", "./app")
    assert done.stdout == "6\n" and done.stderr.count("next: hotloop report") == 1
    assert runs() == [[0, 1, 2, 3]]
    assert not codes(report()) & {"missing-rank", "truncated-input", "unreadable-input"}

    _, torn, empty, gone = sorted(Path("hotloop.data/run-1").glob("rank-*"))
    os.truncate(torn, torn.stat().st_size // 2 | 1)
    os.truncate(empty, 0)
    gone.unlink()
    document = report()
    assert torn.name in messages(document, "truncated-input")
    assert empty.name in messages(document, "truncated-input")
    assert "rank 3 " in messages(document, "missing-rank")
    assert document["loops"]


@both
def test_two_ranks_from_the_launcher_to_the_report(mpi):
    need(f"mpicc.{mpi}")
    source = FIXTURES / "record/ranks.c"
    hotloop("cc", f"mpicc.{mpi}", "-O3", source, "-o", "app")
    for _ in range(2):
        assert mpiexec(mpi, 2, *RECORD, "./app").stdout == "1\n"
    assert runs() == [[0, 1]] * 2
    document = report("--source-root", FIXTURES)
    assert document["loops"][0]["line"] == line_of(source, "i < 10000000")
    assert not codes(document) & {"missing-rank", "truncated-input", "no-feedback"}


@both
def test_jobs_at_the_same_time_stay_apart(mpi):
    def job(name):
        mpiexec(
            mpi, 3, *RECORD, "sh", "-c", f'echo {name} >> "$(dirname "$HOTLOOP_CONTROL")/names"'
        )

    with ThreadPoolExecutor() as pool:
        list(pool.map(job, "abc"))
    assert runs() == [[0, 1, 2]] * 3
    names = sorted("".join(file.read_text().split()) for file in Path().glob("*/run-*/names"))
    assert names == ["aaa", "bbb", "ccc"]


@both
def test_ranks_that_are_not_picked_run_and_are_not_missing(mpi):
    assert mpiexec(mpi, 4, *RECORD, "--ranks=0", "true").stderr.count("recorded") == 1
    done = mpiexec(mpi, 4, *RECORD, "--ranks=1,2-2", "sh", "-c", "echo $PMI_RANK$PMIX_RANK")
    assert sorted(done.stdout.split()) == list("0123") and done.stderr.count("recorded") == 1
    assert runs() == [[0], [1, 2]]
    assert "no profile of rank" not in str(hotloop("report", status=None))


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_second_job_does_not_fill_the_gaps_of_the_first(launcher):
    for job, rank in [(0, 0), (1, 1), (0, 2), (1, 0), (1, 2)]:
        hotloop(*RECORD, "true", env=variables(LAUNCHERS[launcher].format(job=job, rank=rank)))
    assert runs() == [[0, 2], [0, 1, 2]]


@pytest.mark.parametrize(
    "step", ["", "SLURM_STEP_ID=4294967290", "SLURM_STEPID=0 SLURM_PTY_PORT=1"]
)
def test_a_batch_script_or_shell_is_no_rank(step):
    hotloop(*RECORD, "true", env=variables(f"SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_JOB_ID=7 {step}"))
    assert Path("hotloop.data/run-1/profile.data").exists()


@pytest.mark.parametrize("ranks", ["", "x", "2-1", "0,", "-1", "9"])
def test_bad_lists_are_refused(ranks):
    env = variables("PMI_RANK=0 PMI_SIZE=2")
    assert "--ranks" in hotloop(*RECORD, f"--ranks={ranks}", "true", env=env, status=2).stderr
