"""A program under each sampler against the same program alone."""

import shlex
import subprocess

from compare import FIXTURES, HOTLOOP, Bench


def run(bench: Bench) -> None:
    program = bench.scratch / "steady"
    subprocess.check_call(["gcc", "-O2", "-g", FIXTURES / "record/steady.c", "-o", program])
    work = [str(program), "800"]
    ours = [str(HOTLOOP), "record", "--sampler=builtin", "--", *work]
    bench.compare("an arithmetic loop", ours, work, time_limit=1.02)

    # perf reads the kernel's symbols before the command starts, however long that runs.
    perf = [str(HOTLOOP), "record", "--sampler=perf", "--"]
    if subprocess.call([*perf, "true"], cwd=bench.scratch, stderr=subprocess.DEVNULL):
        print("perf may not record here")
        return
    peer = ["sh", "-c", f"{shlex.join(perf)} true && {shlex.join(work)}"]
    bench.compare("the same under perf, beyond its start", [*perf, *work], peer, time_limit=1.05)
