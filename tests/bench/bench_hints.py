"""What the first hint of each everyday loop gains, once it is followed."""

import json
import shutil
import statistics
import subprocess
from pathlib import Path

from compare import HOTLOOP, Bench
from grid_kernels import KERNELS, STYLES, sources

BUILDS = {
    "c": [("gcc", "-O2"), ("gcc", "-O3"), ("clang-19", "-O2")],
    "cpp": [("g++", "-O2"), ("g++", "-O3"), ("clang++-19", "-O2")],
    "f90": [("gfortran", "-O2"), ("gfortran", "-O3")],
}
# So short a loop can take twice as long where it crosses a line of the instruction cache.
ALIGNED = "-falign-loops=64"


def output(root: Path, *command: str | Path, text: str = "") -> str:
    done = subprocess.run(command, cwd=root, input=text, capture_output=True, text=True, check=True)
    return done.stdout


def speedup(bench: Bench, root: Path, name: str) -> float:
    ratios = []
    for _ in range(bench.rounds):
        (old, before), (new, after) = (
            map(float, output(root, each, name, "0.03").split()) for each in ("./app", "./new")
        )
        if abs(new - old) > 1e-9 * abs(old):
            bench.missed.append(f"the result of {name} in {root.name}")
        ratios.append(before / after)
    return statistics.median(ratios)


def speedups(bench: Bench, style: str, compiler: str, level: str) -> dict[str, float]:
    """For the loops whose first hint can be followed mechanically."""
    root = bench.scratch / f"{style} {compiler} {level}"
    root.mkdir()
    files = sources(style, list(KERNELS))
    for name, text in files.items():
        (root / name).write_text(text)
        output(root, HOTLOOP, "cc", compiler, level, ALIGNED, "-c", name)
    output(root, HOTLOOP, "cc", compiler, "kernels.o", "main.o", "-lm", "-o", "app")
    output(root, HOTLOOP, "record", "-F", "4000", "./app", "all", "0.1")
    loops = json.loads(output(root, HOTLOOP, "report", "--format", "json", "--top", "0"))["loops"]
    fixes = json.loads(output(root, HOTLOOP.parent / "tools/fixes", "--first", "hotloop.data"))
    found = {}
    original = next(iter(files))
    for name in KERNELS:
        loop = max((each for each in loops if str(each["function"]).endswith(f"k_{name}")),
                   key=lambda each: each["self_samples"] + each["library_samples"])  # fmt: skip
        for fix in [each for each in fixes if each["line"] == loop["line"]
                    and each["function"] == loop["function"]][:1]:  # fmt: skip
            copy = f"edited_{original}"
            shutil.copy(root / original, root / copy)
            output(root, "patch", copy, text=fix["patch"] or "")
            output(root, compiler, level, ALIGNED, *fix["flags"], copy, "main.o", "-lmvec", "-lm",
                   "-o", "new")  # fmt: skip
            found[f"{root.name} {name}: {fix['id']}"] = speedup(bench, root, name)
    return found


def run(bench: Bench) -> None:
    builds = [(name, *each) for name, style in STYLES.items() for each in BUILDS[style.suffix]]
    found = {key: gain for each in builds for key, gain in speedups(bench, *each).items()}
    idle = {key: gain for key, gain in found.items() if gain < 1.1}
    print(f"{len(found)} first hints followed, of {len(builds) * len(KERNELS)} loops")
    for key, gain in idle.items():
        print(f"  {gain:.2f}  {key}")
    print(f"  geometric mean of the speed-ups: {statistics.geometric_mean(found.values()):.2f}")
    share = 100 * len(idle) / len(found)
    bench.figure("under 1.1 times", share, "%", "at most 5", share <= 5)
