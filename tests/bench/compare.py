"""What the benchmarks share: running hotloop and a peer, and printing the ratios."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
HOTLOOP = ROOT / os.environ.get("HOTLOOP_BUILD", "build") / "hotloop"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float  # user and system time, with that of all child processes
    mebibytes: float  # peak resident size of the largest process


def measure(command: Command, directory: Path) -> Cost:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        child = subprocess.Popen(
            words, cwd=directory, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{errors.read()}{shlex.join(words)} ended with status {child.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@dataclass
class Bench:
    """Given to each benchmark's `run`."""

    scratch: Path  # an empty directory, in which the commands run
    rounds: int
    together: bool
    missed: list[str] = field(default_factory=list)

    def compare(
        self, title: str, ours: Command, peer: Command,
        time_limit: float | None = None, memory_limit: float | None = None,
    ) -> None:
        """Prints our cost over the peer's. The limits are the highest ratios that meet a target."""
        print(title, flush=True)
        pairs = [self._round(ours, peer, number) for number in range(self.rounds)]
        self.ratio("CPU time", "s", [(a.seconds, b.seconds) for a, b in pairs], time_limit)
        self.ratio("memory", "MiB", [(a.mebibytes, b.mebibytes) for a, b in pairs], memory_limit)

    def ratio(
        self, what: str, unit: str, pairs: Sequence[tuple[float, float]], limit: float | None
    ) -> None:
        """Prints the median and the range of the pairs' ratios, and each side's median."""
        ratios = [ours / peer for ours, peer in pairs]
        median = statistics.median(ratios)
        spread = f"({min(ratios):.3f} to {max(ratios):.3f})" if len(pairs) > 1 else ""
        ours, peer = (statistics.median(side) for side in zip(*pairs))
        line = f"  {what:<20} {median:6.3f} {spread:<18} {ours:8.2f} / {peer:8.2f} {unit:<3}"
        if limit is not None:
            line += f"  target {limit:.2f}: {'met' if median <= limit else 'MISSED'}"
            if median > limit:
                self.missed.append(what)
        print(line.rstrip(), flush=True)

    def _round(self, ours: Command, peer: Command, number: int) -> tuple[Cost, Cost]:
        # The sides take turns at going first, so that neither always finds the caches warm.
        step = -1 if number % 2 else 1
        with ThreadPoolExecutor(2 if self.together else 1) as pool:
            costs = list(pool.map(lambda side: measure(side, self.scratch), [ours, peer][::step]))
        our_cost, peer_cost = costs[::step]
        return our_cost, peer_cost
