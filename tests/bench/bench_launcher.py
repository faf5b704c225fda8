"""`hotloop cc` against a plain -g build."""

import subprocess
from pathlib import Path

from compare import FIXTURES, HOTLOOP, Bench

CASES = [
    ("gcc", "stb.c"),
    ("clang-19", "stb.c"),
    ("g++", "eigen.cpp"),
    ("clang++-19", "eigen.cpp"),
]


def kibibytes(binary: Path, prefix: str) -> float:
    """The size of the sections whose names start so."""
    table = subprocess.check_output(["size", "-A", binary], text=True).splitlines()
    return sum(int(row.split()[1]) for row in table if row.startswith(prefix)) / 1024


def run(bench: Bench) -> None:
    for compiler, source in CASES:
        plain = [compiler, "-O3", "-g", str(FIXTURES / "drivers" / source), "-lm", "-o"]
        bench.compare(
            f"{compiler} -O3 -g {source}",
            [HOTLOOP, "cc", *plain, "ours"],
            [*plain, "plain"],
            time_limit=1.1,
            memory_limit=1.1,
        )
        section = kibibytes(bench.scratch / "ours", ".debug.ccff")
        if not section:
            raise SystemExit(f"hotloop cc {compiler} stored no feedback for {source}")
        debug = kibibytes(bench.scratch / "plain", ".debug_")
        bench.ratio("section / debug info", "KiB", [(section, debug)], 0.1)
