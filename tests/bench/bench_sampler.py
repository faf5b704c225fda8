"""A program under each sampler against the same program alone."""

import subprocess

from compare import FIXTURES, HOTLOOP, Bench


def run(bench: Bench) -> None:
    program = bench.scratch / "steady"
    subprocess.check_call(["gcc", "-O2", "-g", FIXTURES / "record/steady.c", "-o", program])
    work = [str(program), "800"]
    for sampler, limit in ("builtin", 1.02), ("perf", 1.05):
        ours = [str(HOTLOOP), "record", f"--sampler={sampler}", "--", *work]
        bench.compare(f"an arithmetic loop, {sampler}", ours, work, time_limit=limit)
