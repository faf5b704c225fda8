#!/usr/bin/python3
"""Runs `hotloop try` on fixtures/corpus. The script prints misses, faults and the score."""

import argparse
import json
import math
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import corpus
import pytest
from corpus import COMPILERS, CORPUS, Case, Configuration
from support import HOTLOOP, hotloop, run

GCC_O2 = Configuration("gcc", "O2", "base")
GCC_O3 = Configuration("gcc", "O3", "base")
CLANG_O2 = Configuration("clang", "O2", "base")
PROMISES = {"restrict", "ivdep", "simd", "simd-reduction"}
ROUNDS = 3


class Score(NamedTuple):
    proven: list[str]
    missed: list[str]
    dependent: list[str]
    checked: list[str]  # the fixes that were built and run
    faults: list[str]


def name_of(case: Case) -> str:
    copy = f" in {case.function}" if case.function else ""
    return f"{case.source.name}:{case.line}{copy} {case.configuration}"


def is_fixable(case: Case) -> bool:
    """By fixable.txt, or because -O3 or a removed flag is all that it lacks."""
    if case.ran != "scalar" or is_dependent(case):
        return False
    if case.cause == "not-enabled" and at_o3(case).ran == "vector":
        return True
    rows = (line.partition("#")[0].split() for line in (CORPUS / "fixable.txt").open())
    place = f"{case.source.name}:{case.line}"
    return any(row[:1] == [place] and set(row[1:]) <= set(case.configuration) for row in rows)


def at_o3(case: Case) -> Case:
    others = corpus.cases(case.source, case.configuration._replace(level="O3"))
    return next(each for each in others if (each.line, each.function) == (case.line, case.function))


def is_dependent(case: Case) -> bool:
    """Every indirect access in the corpus is a store that may conflict."""
    return at_o3(case).cause in ("recurrence", "indirect-access", "overlap-at-run-time")


def build(source: Path, configuration: Configuration, directory: Path, extra: list[str]) -> None:
    """Compiles the harness too with the configuration's compiler, so that LTO can be tried."""
    flags = [f"-{configuration.level}", corpus.TARGETS[configuration.target], "-g", *extra]
    flags = [flag for flag in flags if flag != corpus.TARGETS["base"]]
    names = [str(part.relative_to(CORPUS)) for part in corpus.companions(source)]
    names = ["harness/harness.c", *names[:1], source.name, *names[1:]]
    objects = [f"{number}.o" for number in range(len(names))]
    wrapper = [] if directory.name == "fixed" else [HOTLOOP, "cc"]
    for name, output in zip(names, objects):
        compiler = COMPILERS[Path(name).suffix][configuration.family]
        run(*wrapper, compiler, *flags, "-c", name, "-o", output, cwd=directory)
    linker = COMPILERS[source.suffix][configuration.family]
    lld = ["-fuse-ld=lld"] if "clang" in linker and any("-flto" in flag for flag in extra) else []
    run(*wrapper, linker, *flags, *lld, *objects, "-lm", "-o", "app", cwd=directory)


def checksums(directory: Path) -> dict[str, float]:
    lines = run("./app", "rounds", ROUNDS, cwd=directory).stdout.splitlines()
    return {f"{at} {line.split()[0]}": float(line.split()[-1]) for at, line in enumerate(lines)}


def tried(source: Path, configuration: Configuration, directory: Path) -> list[dict]:
    """The loops of `try` on a sampled run. An earlier result in the directory is reused."""
    result = directory / "try.json"
    if not result.exists():
        shutil.copytree(CORPUS, directory, dirs_exist_ok=True)
        build(source, configuration, directory, [])
        corpus.sample(directory)
        options = ["--top", 0, "--source-root", ".", "--format", "json", "--patch", "all.diff"]
        result.write_text(hotloop("try", *options, "hotloop.data", cwd=directory).stdout)
    return json.loads(result.read_text())["loops"]


def fix_of(loop: dict) -> dict | None:
    proven = (hint for hint in loop["hints"] if (hint.get("proof") or {}).get("recommended"))
    return next((hint for hint in proven if hint["proof"]["vectorized"]), None)


def changed_results(
    source: Path, configuration: Configuration, directory: Path, fixes: list[dict]
) -> list[str]:
    """Applies the whole patch with all flags. Only a kernel under a rounding label may move."""
    fixed = directory / "fixed"
    shutil.rmtree(fixed, ignore_errors=True)
    shutil.copytree(CORPUS, fixed)
    patch = directory / "all.diff"
    if any(fix["proof"]["patch"] for fix in fixes):
        run("git", "init", "-q", cwd=fixed)
        run("git", "apply", patch, cwd=fixed)
    exact = [fix for fix in fixes if "rounding" not in fix["text"]]
    before, faults = checksums(directory), []
    rounded = {fix["kernel"] for fix in fixes if fix not in exact and fix["proof"]["patch"]}
    for chosen in [exact] if exact == fixes else [exact, fixes]:
        flags = dict.fromkeys(flag for fix in chosen for flag in fix["proof"]["flags"])
        build(source, configuration, fixed, list(flags))
        after = checksums(fixed)
        assert after.keys() == before.keys() and before
        for kernel, old in before.items():
            loose = chosen is not exact or any(kernel.split()[1] in name for name in rounded)
            if not math.isclose(old, after[kernel], rel_tol=1e-5 if loose else 0):
                faults.append(f"{directory.name}: kernel {kernel} gave {old}, now {after[kernel]}")
    return faults


def score(source: Path, configuration: Configuration, root: Path) -> Score:
    directory = root / f"{source.name}-{configuration}"
    loops = tried(source, configuration, directory)
    result = Score([], [], [], [], [])
    for case in corpus.cases(source, configuration):
        rows = [loop for loop in loops if corpus.is_row_of(case, loop)]
        trials = [trial["id"] for row in rows for trial in row.get("trials") or []]
        if is_dependent(case):
            result.dependent.append(name_of(case))
            forced = [each for each in trials if PROMISES & set(each.split("+"))]
            result.faults.extend(f"{name_of(case)}: forced by {each}" for each in forced)
        elif is_fixable(case) and any(map(fix_of, rows)):
            result.proven.append(name_of(case))
        elif is_fixable(case):
            why = trials or [row.get("untried") for row in rows]
            result.missed.append(f"{name_of(case)} ({case.cause}): {why}")
    fixes = [
        {**fix_of(loop), "kernel": f"{loop['function']} {loop['inlined_into']}"}
        for loop in loops
        if fix_of(loop)
    ]
    result.checked.extend(fix["id"] for fix in fixes)
    result.faults.extend(changed_results(source, configuration, directory, fixes))
    return result


@pytest.mark.parametrize(
    "name, configuration",
    [("misleading.c", GCC_O3), ("misleading.c", CLANG_O2), ("later.f90", GCC_O3)],
    ids=str,
)
def test_fixable_loops_get_a_fix_that_keeps_the_results(name, configuration, tmp_path):
    if reason := corpus.obstacle(CORPUS / name, configuration):
        pytest.skip(reason)
    result = score(CORPUS / name, configuration, tmp_path)
    assert not result.faults
    assert result.proven and result.dependent and not result.missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE", help="default: the whole corpus")
    parser.add_argument("-k", "--keep", type=Path, metavar="DIR", help="keep and reuse trials here")
    chosen = parser.parse_args()
    programs = [
        (source, configuration)
        for source in corpus.sources()
        for configuration in [GCC_O3, CLANG_O2, *([GCC_O2] if source.suffix == ".c" else [])]
        if source.name in (chosen.files or [source.name])
        and configuration in corpus.configurations_of(source)
        and not corpus.obstacle(source, configuration)
    ]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        root = (chosen.keep or Path(scratch)).resolve()
        scores = list(pool.map(lambda program: score(*program, root), programs))
    total = Score(*(sum(lists, []) for lists in zip(*scores)))
    for line in [*(f"missed {each}" for each in total.missed), *total.faults]:
        print(line)
    fixable = len(total.proven) + len(total.missed)
    print(f"{len(total.proven)} of {fixable} fixable loops proven in {len(programs)} builds")
    print(f"{len(total.checked)} fixes built and run, {len(total.dependent)} true dependences")
    print(f"{len(total.faults)} faults")
    return 0 if len(total.proven) >= 0.9 * fixable and not total.faults else 1


if __name__ == "__main__":
    sys.exit(main())
