#!/usr/bin/python3
"""No fix that is called safe changes a result. The script runs more programs, and gives counts."""

import argparse
import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from random_loops import c_program, fortran_program
from support import BUILD, hotloop, need, run, x86_64_only

LOOPS = 40
HAS_AVX2 = "avx2" in Path("/proc/cpuinfo").read_text()
WIDE = ["-march=x86-64-v3"] if HAS_AVX2 else []
BUILDS = [
    ["-O2"],
    ["-O2", "-fno-strict-aliasing", "-fwrapv"],
    ["-O3", "-fno-tree-vectorize"],
    ["-O2", *WIDE],
    ["-O3", *WIDE],
    ["-O1", "-fstrict-aliasing"],
]
PATTERN_BUILDS = [["-O3"], ["-O2"], ["-O3", "-ffp-contract=off", *WIDE]]


def results(root, compiler, source, flags):
    """Each kernel's output."""
    run(compiler, *flags, "-w", source, "caller.o", "-lm", "-o", "app", cwd=root)
    lines = defaultdict(list)
    for line in run("./app", cwd=root).stdout.splitlines():
        lines[line.split()[0]].append(line)
    return lines


def check(root, compiler, seed, patterns=False):
    """Returns how many safe fixes of each kind were applied, and the faults."""
    builds = PATTERN_BUILDS if patterns else BUILDS
    flags = builds[seed % len(builds)]
    puns = "-fno-strict-aliasing" in flags
    program = (
        fortran_program(seed, LOOPS, patterns)
        if compiler == "gfortran"
        else c_program(seed, LOOPS, puns, patterns)
    )
    source, caller = root / f"k{program.suffix}", root / f"caller{program.suffix}"
    source.write_text(program.kernels)
    caller.write_text(program.caller)
    run(compiler, "-w", "-c", caller.name, cwd=root)
    hotloop("cc", compiler, *flags, "-w", "-c", source.name, cwd=root)
    expected = results(root, compiler, "k.o", flags)
    assert len(expected) == LOOPS
    groups = defaultdict(dict)
    for fix in json.loads(run(BUILD / "tools/fixes", "k.o", cwd=root).stdout):
        if fix["safety"] == "safe":
            groups[fix["id"], *fix["flags"]][fix["function"], fix["patch"]] = fix
    applied, faults = Counter(), []
    for (kind, *more), fixes in groups.items():
        source.write_text(program.kernels)
        patches = [patch for _, patch in fixes if patch]
        if patches:
            run("patch", "-p1", "--fuzz=0", stdin="".join(patches), cwd=root)
        found = results(root, compiler, source.name, [*flags, *more])
        applied[kind] += len(fixes)
        faults += [f"{compiler} {seed} {kind}: {k}" for k in expected if found[k] != expected[k]]
    return applied, faults


@x86_64_only
@pytest.mark.parametrize("compiler", ["gcc", "clang-19", "gfortran"])
@pytest.mark.parametrize("seed", [0, 1])
def test_safe_fixes_keep_results(tmp_path, compiler, seed):
    need(compiler, "patch")
    applied, faults = check(tmp_path, compiler, seed + 1)
    assert not faults
    assert applied["simd"] + applied["simd-reduction"] > 0


@x86_64_only
@pytest.mark.parametrize("compiler", ["gcc", "clang-19", "gfortran"])
def test_safe_rewrites_within_a_loop_keep_results(tmp_path, compiler):
    need(compiler, "patch")
    applied, faults = check(tmp_path, compiler, 0, patterns=True)
    assert not faults
    assert applied["no-modulo"] and applied["by-value"] and applied["truncate-exactly"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=int, help=f"for each compiler, of {LOOPS} loops each")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--patterns", action="store_true", help="for the rewrites within a loop")
    chosen = parser.parse_args()
    failed = False
    for compiler in "gcc", "clang-19", "gfortran":
        total = Counter()
        for seed in range(chosen.first, chosen.first + chosen.programs):
            with tempfile.TemporaryDirectory() as scratch:
                applied, faults = check(Path(scratch), compiler, seed, chosen.patterns)
            total += applied
            failed |= bool(faults)
            print(*faults, sep="\n", end="\n" if faults else "", flush=True)
        print(f"{compiler}: {chosen.programs * LOOPS} loops, {total.total()} fixes: {dict(total)}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
