"""The speed-up from tune's patch, beside Polly's and that of -Ofast -march=native."""

import json
import shutil
import statistics
import subprocess
from pathlib import Path

from compare import FIXTURES, HOTLOOP, Bench, measure

BASE = ["-O3", "-march=x86-64-v3"]
PEERS = {
    "Polly": ["clang-19", *BASE, "-mllvm", "-polly", "-mllvm", "-polly-vectorizer=stripmine"],
    "-Ofast": ["gcc", "-Ofast", "-march=native"],
}


def tuned_command(source: str, root: Path) -> list[str]:
    """Applies the plan's patch, and returns the compiler with the plan's flags."""
    subprocess.check_call([HOTLOOP, "cc", "gcc", *BASE, source, "-o", "app"], cwd=root)
    words = ["tune", "--allow", "promise", "--source-root", ".", "--format", "json", "./app"]
    plan = json.loads(subprocess.check_output([HOTLOOP, *words], cwd=root))["plan"]
    if plan and plan["patch"]:
        subprocess.check_call(["patch", "-s", "-p1", "-i", "hotloop.patch"], cwd=root)
    flags = [flag for entry in plan["flags"] for flag in entry["flags"]] if plan else []
    return ["gcc", *BASE, *flags]


def speedups(bench: Bench, source: Path) -> dict[str, float]:
    root = bench.scratch / source.stem
    root.mkdir()
    shutil.copy(source, root)
    for name, command in {"plain": ["gcc", *BASE], **PEERS}.items():
        subprocess.check_call([*command, source.name, "-o", f"app{name}"], cwd=root)
    command = tuned_command(source.name, root)
    subprocess.check_call([*command, source.name, "-o", "apptune"], cwd=root)
    old, new = (subprocess.check_output([root / f"app{name}"]) for name in ("plain", "tune"))
    if old != new:
        bench.missed.append(f"the results of {source.name}")
    names = ["plain", "tune", *PEERS]
    rounds = [
        {name: measure([f"./app{name}"], root).seconds for name in names}
        for _ in range(bench.rounds)
    ]
    return {
        name: statistics.median(times["plain"] / times[name] for times in rounds)
        for name in names[1:]
    }


def run(bench: Bench) -> None:
    results = {path.name: speedups(bench, path) for path in sorted(FIXTURES.glob("tune/*.c"))}
    means = {
        name: statistics.geometric_mean(each[name] for each in results.values())
        for name in ["tune", *PEERS]
    }
    for title, each in {**results, "geometric mean": means}.items():
        print(f"  {title:<20}", *(f"{name} {value:6.2f}x " for name, value in each.items()))
    bench.ratio("Polly's over ours", "x", [(means["Polly"], means["tune"])], 1.25)
