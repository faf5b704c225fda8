"""campaign.py BUILD SECONDS TARGET...: fuzzes each target in turn, and prints its figures."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
KEPT = HERE.parents[1] / "fixtures/fuzz"
# Longer inputs are slower, and reach nothing new in most formats.
LONGEST = {"binary": 16384, "containers": 8192, "gcc_json": 32768, "perf_data": 32768,
           "saved": 16384, "machine_code": 1024, "path": 512}


def words(target: str, home: Path) -> list[str]:
    """The option for a dictionary, made from a file with the words side by side."""
    source = HERE / "words" / f"{target}.txt"
    if not source.exists():
        return []
    entries = re.findall(r'"(?:[^"\\]|\\.)+"', source.read_text())
    (home / "dictionary").write_text("\n".join(entries))
    return [f"-dict={home}/dictionary"]


def fuzz(build: Path, target: str, seconds: int) -> int:
    """Goes on from the corpus of earlier runs, and past faults. Returns how many there were."""
    home = build / "runs" / target
    for name in "corpus", "findings":
        (home / name).mkdir(parents=True, exist_ok=True)
    subprocess.run(["sh", HERE / "seeds.sh", target, home / "seeds"], check=True)
    command = [
        build / "fuzzers" / target, home / "corpus", home / "seeds", *KEPT.glob(f"{target}/"),
        *words(target, home), f"-max_total_time={seconds}", f"-max_len={LONGEST.get(target, 4096)}",
        f"-artifact_prefix={home}/findings/", "-timeout=10", "-rss_limit_mb=2048",
        "-malloc_limit_mb=512", "-fork=1", "-ignore_crashes=1", "-ignore_timeouts=1",
        "-ignore_ooms=1",
    ]
    start = time.monotonic()
    with open(home / "log", "w") as log:
        child = subprocess.Popen(command, stdout=log, stderr=log,
                                 env={**os.environ, "G_SLICE": "always-malloc"})
        usage = os.wait4(child.pid, 0)[2]
    progress = re.findall(r"^#(\d+): cov: (\d+).* oom/timeout/crash: (\d+)/(\d+)/(\d+)",
                          (home / "log").read_text(errors="replace"), re.MULTILINE)
    if not progress:
        sys.exit(f"{target} did not run; see {home}/log")
    runs, edges, *faults = map(int, progress[-1])
    print(f"{target}: {time.monotonic() - start:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of "
          f"CPU, {runs} inputs, {edges} edges, {sum(faults)} faults"
          + (f"; see {home}/findings" if sum(faults) else ""), flush=True)
    return sum(faults)


if __name__ == "__main__":
    counts = [fuzz(Path(sys.argv[1]), target, int(sys.argv[2])) for target in sys.argv[3:]]
    sys.exit(any(counts))
