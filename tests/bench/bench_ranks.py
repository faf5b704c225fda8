"""A report on 1,024 rank files against one on 128. All are copies of one real profile."""

import shutil
import subprocess

from compare import FIXTURES, HOTLOOP, Bench


def run(bench: Bench) -> None:
    program = bench.scratch / "steady"
    subprocess.check_call(["gcc", "-O2", "-g", FIXTURES / "record/steady.c", "-o", program])
    record = [str(HOTLOOP), "record", "--sampler=builtin", "--", str(program), "800"]
    subprocess.check_call(record, cwd=bench.scratch, stderr=subprocess.DEVNULL)
    profile = bench.scratch / "hotloop.data/run-1/profile.data"
    for size in (128, 1024):
        folder = bench.scratch / f"job-{size}"
        folder.mkdir()
        (folder / "hotloop-run-1").touch()
        for rank in range(size):
            shutil.copyfile(profile, folder / f"rank-{rank}.host.data")
    bench.compare(
        f"1,024 against 128 files of {profile.stat().st_size // 1024} KiB",
        [HOTLOOP, "report", "job-1024"],
        [HOTLOOP, "report", "job-128"],
        time_limit=9,
        memory_limit=1.5,
    )
