"""Limits, trip counts and strides, on kernels for which they are known by construction.

As a script, it prints each answer and the totals: test_limits.py [MILLISECONDS [FILE...]]."""

import json
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

from support import FIXTURES, hotloop, report

LABEL = re.compile(r"// (\w+)(?: (\d+))?(?: (\[.*\]))?$")


def labels(source):
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if match := LABEL.search(line):
            strides = json.loads(match[3]) if match[3] else None
            yield number, match[1], int(match[2] or 0), strides


def measure(root, name, compiler, flags, sampler, milliseconds):
    for file in name, "harness.h":
        shutil.copy(FIXTURES / "limits" / file, root)
    hotloop("cc", compiler, *flags, name, "-lm", "-pthread", "-o", "app", cwd=root)
    hotloop("record", "--sampler", sampler, "--", "./app", str(milliseconds), cwd=root)
    loops = report("--source-root", ".", cwd=root)["loops"]
    return {loop["line"]: loop for loop in reversed(loops) if loop["file"] == name}


def grade(loop, limit, trips, strides):
    """Each of the three is "right", "unknown" or "wrong"; None if it is not labelled."""
    grades = {"limit": {limit: "right", "unknown": "unknown"}.get(loop["limit"], "wrong")}
    if trips and loop["self_samples"] >= 50:
        found = loop["trips"]
        if found and abs(found["median"] - trips) <= trips / 10:
            grades["trips"] = "right"
        else:
            holds = not found or 0.9 * found["low"] <= trips <= 1.1 * found["high"]
            grades["trips"] = "unknown" if holds else "wrong"
    if strides is not None and loop["self_samples"] >= 50:
        found = [access["stride"] for access in loop["accesses"]]
        differ = any(a is not None and a != b for a, b in zip(found, strides))
        grades["strides"] = "right" if found == strides else "wrong" if differ else "unknown"
    return grades


def tally(root, name, *how, say=None):
    loops, counts = measure(root, name, *how), Counter()
    for line, *label in labels(root / name):
        loop = loops[line]
        grades = grade(loop, *label)
        counts.update(grades.items())
        if say and set(grades.values()) != {"right"}:
            strides = [access["stride"] for access in loop["accesses"]]
            found = loop["limit"], loop["trips"], strides, loop["self_samples"]
            say(f"  {loop['function']}: {label}, not", *found)
    return counts


BUILDS = [("gcc", ["-O3", "-march=x86-64-v3"], "perf"), ("clang-19", ["-O3"], "perf")]

if __name__ == "__main__":
    for name in sys.argv[2:] or ["kernels.c"]:
        for how in BUILDS:
            root = Path("/tmp/my/lim-" + how[0])
            root.mkdir(exist_ok=True)
            print(name, *how)
            print(sorted(tally(root, name, *how, int(sys.argv[1]), say=print).items()))
