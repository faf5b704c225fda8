"""A program under the built-in sampler against the same program alone."""

import subprocess

from compare import FIXTURES, HOTLOOP, Bench


def run(bench: Bench) -> None:
    program = bench.scratch / "steady"
    subprocess.check_call(["gcc", "-O2", "-g", FIXTURES / "record/steady.c", "-o", program])
    work = [str(program), "800"]
    ours = [str(HOTLOOP), "record", "--sampler=builtin", "--", *work]
    bench.compare("an arithmetic loop", ours, work, time_limit=1.02)
