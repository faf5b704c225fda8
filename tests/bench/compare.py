"""What the benchmarks share: running hotloop and a peer, and printing the ratios."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "fixtures"
HOTLOOP = ROOT / os.environ.get("HOTLOOP_BUILD", "build") / "hotloop"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    elapsed: float
    seconds: float  # user and system time, with that of all child processes
    mebibytes: float  # peak resident size of the largest process


def measure(command: Command, directory: Path) -> Cost:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        start = time.monotonic()
        # GNU time gives the memory: a child of this process would start with this one's peak.
        child = subprocess.Popen(
            ["time", "--format=\\n%M", *words],
            cwd=directory, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors,
        )
        _, status, usage = os.wait4(child.pid, 0)
        elapsed = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said, _, kibibytes = errors.read().rstrip().rpartition("\n")
    if child.returncode:
        sys.exit(f"{said}{shlex.join(words)} ended with status {child.returncode}")
    return Cost(elapsed, usage.ru_utime + usage.ru_stime, int(kibibytes) / 1024)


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
        pairs = self._rounds(title, ours, peer)
        self.ratio("CPU time", "s", [(a.seconds, b.seconds) for a, b in pairs], time_limit)
        self.ratio("memory", "MiB", [(a.mebibytes, b.mebibytes) for a, b in pairs], memory_limit)

    def race(
        self, title: str, ours: Command, peer: Command,
        time_limit: float | None = None, memory_limit: float | None = None,
    ) -> Cost:
        """As `compare`, by the time that a user waits. Returns our median cost."""
        pairs = self._rounds(title, ours, peer)
        self.ratio("elapsed", "s", [(a.elapsed, b.elapsed) for a, b in pairs], time_limit)
        self.ratio("CPU time", "s", [(a.seconds, b.seconds) for a, b in pairs], None)
        self.ratio("memory", "MiB", [(a.mebibytes, b.mebibytes) for a, b in pairs], memory_limit)
        return Cost(*map(statistics.median, zip(*(astuple(ours) for ours, _ in pairs))))

    def scale(self, what: str, large: Command, small: Command) -> None:
        self.race(f"ten times {what}, against once", large, small, 10, 10)

    def figure(self, what: str, value: float, unit: str, target: str, met: bool) -> None:
        print(f"  {what:<20} {value:6.0f} {unit:<42}  target {target}: {self._judge(what, met)}")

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
            line += f"  target {limit:.2f}: {self._judge(what, median <= limit)}"
        print(line.rstrip(), flush=True)

    def _judge(self, what: str, met: bool) -> str:
        if not met:
            self.missed.append(what)
        return "met" if met else "MISSED"

    def _rounds(self, title: str, ours: Command, peer: Command) -> list[tuple[Cost, Cost]]:
        print(title, flush=True)
        return [self._round(ours, peer, number) for number in range(self.rounds)]

    def _round(self, ours: Command, peer: Command, number: int) -> tuple[Cost, Cost]:
        # The sides take turns at going first, so that neither always finds the caches warm.
        step = -1 if number % 2 else 1
        with ThreadPoolExecutor(2 if self.together else 1) as pool:
            costs = list(pool.map(lambda side: measure(side, self.scratch), [ours, peer][::step]))
        our_cost, peer_cost = costs[::step]
        return our_cost, peer_cost
