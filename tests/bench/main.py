"""Runs benchmarks. Each is a file bench_NAME.py here, with a function `run(bench: Bench)`."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from compare import Bench

HERE = Path(__file__).parent
NAMES = sorted(file.stem.removeprefix("bench_") for file in HERE.glob("bench_*.py"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Measures hotloop against its peers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--together", action="store_true", help="run both sides at once, on one CPU"
    )
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in NAMES:
            parser.error(f"there is no benchmark '{name}'; choose from: {', '.join(NAMES)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    if arguments.together:
        # Sharing a CPU, both sides suffer alike from whatever else the machine is doing.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"hotloop / peer: median (range) of {arguments.rounds} rounds")
    status = 0
    for name in arguments.names or NAMES:
        benchmark = importlib.import_module(f"bench_{name}")
        print(f"\n{name}: {benchmark.__doc__}")
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_STATE_HOME"] = f"{scratch}/state"
            bench = Bench(Path(scratch), arguments.rounds, arguments.together)
            benchmark.run(bench)
        status |= bool(bench.missed)
    return status


if __name__ == "__main__":
    sys.exit(main())
