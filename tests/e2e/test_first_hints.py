#!/usr/bin/python3
"""Applies the first hint of each corpus loop, compiles it, and looks for what it promised.

As a script, it takes every configuration, and lists the hints that are left to the user.
"""

import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import corpus
import pytest
from corpus import CORPUS, Configuration
from support import BUILD, report, run
from test_try_corpus import CLANG_O2, GCC_O2, GCC_O3, build, checksums


class Outcome(NamedTuple):
    kept: list[str]
    broken: list[str]
    in_words: list[str]


def loops_of(directory: Path) -> list[dict]:
    return report("app", "--source-root", ".", cwd=directory)["loops"]


def key_of(loop: dict) -> tuple:
    return loop["file"], loop["line"], loop["function"], loop["inlined_into"]


def owner(loop: dict) -> str:
    return (loop["inlined_into"] or loop["function"]).split(".")[0]


def vector_bits(loops: list[dict], function: str) -> int:
    """Edits move lines, so a loop is told by its function."""
    rows = [loop for loop in loops if owner(loop) == function and loop["ran"] == "vector"]
    return sum(loop["vector_bits"] or 0 for loop in rows)


def apply_together(fixes: list[dict], directory: Path) -> tuple[list[dict], list[dict]]:
    """Those that went into a fresh copy, and those that need another."""
    shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(CORPUS, directory)
    applied, rest = [], []
    for fix in fixes:
        same = any(fix["patch"] == other["patch"] for other in applied)
        fits = not applied or fix["flags"] == applied[0]["flags"]
        fits &= all(owner(fix) != owner(other) for other in applied)
        if fits and fix["patch"] and not same:
            command = ["git", "apply", "-"]
            done = subprocess.run(
                command, cwd=directory, input=fix["patch"], text=True, stderr=subprocess.DEVNULL
            )
            fits = not done.returncode
            assert fits or applied, f"the patch does not apply: {fix}"
        (applied if fits else rest).append(fix)
    return applied, rest


def follow(source: Path, configuration: Configuration, root: Path) -> Outcome:
    original, fixed = root / "original", root / "fixed"
    shutil.copytree(CORPUS, original)
    build(source, configuration, original, [])
    before, sums = loops_of(original), checksums(original)
    cases = list(corpus.cases(source, configuration))
    hinted = {
        key_of(loop): loop
        for loop in before
        if loop["hints"] and any(corpus.is_row_of(case, loop) for case in cases)
    }
    made = json.loads(run(BUILD / "tools/fixes", "--first", "app", cwd=original).stdout)
    fixes = [fix for fix in made if key_of(fix) in hinted]
    outcome = Outcome([], [], [])

    def name(loop: dict) -> str:
        return f"{loop['file']}:{loop['line']} {configuration}"

    for key, loop in hinted.items():
        hint = loop["hints"][0]
        if re.search(r"\b(VARIABLE|NAME)\b|\(null\)|\{\d", hint["text"]):
            outcome.broken.append(f"{name(loop)} has a placeholder: {hint['text']}")
        if all(key_of(fix) != key for fix in fixes):
            outcome.in_words.append(f"{name(loop)} {hint['safety']} {hint['id']}")
    while fixes:
        applied, fixes = apply_together(fixes, fixed)
        build(source, configuration, fixed, applied[0]["flags"])
        after = loops_of(fixed)
        exact = all("rounding" not in fix["text"] for fix in applied)
        for kernel, value in checksums(fixed).items():
            if not math.isclose(value, sums[kernel], rel_tol=0 if exact else 1e-4):
                outcome.broken.append(f"{source.name} {configuration}: {kernel} changed")
        for fix in applied:
            wider = vector_bits(after, owner(fix)) > vector_bits(before, owner(fix))
            # A hint to measure promises no more than a fair chance.
            holds = wider or fix["gains_alone"] or "and measure" in fix["text"]
            (outcome.kept if holds else outcome.broken).append(f"{name(fix)}: {fix['text']}")
    return outcome


def programs(configurations: list[Configuration]) -> list[tuple[Path, Configuration]]:
    return [
        (source, configuration)
        for source in corpus.sources()
        for configuration in corpus.configurations_of(source)
        if configuration in configurations
    ]


@pytest.mark.parametrize(
    "source, configuration",
    [
        *programs([GCC_O3, CLANG_O2]),
        (CORPUS / "combined.c", GCC_O2),
    ],
    ids=lambda value: getattr(value, "name", str(value)),
)
def test_a_first_hint_does_what_it_says(source, configuration, tmp_path):
    if reason := corpus.obstacle(source, configuration):
        pytest.skip(reason)
    outcome = follow(source, configuration, tmp_path)
    assert outcome.kept and not outcome.broken


def main() -> int:
    wanted = [set(words.split("-")) for words in sys.argv[1:] if "." not in words]
    files = [corpus.CORPUS / name for name in sys.argv[1:] if "." in name] or corpus.sources()
    total = Outcome([], [], [])
    for source, configuration in corpus.programs(files, wanted):
        with tempfile.TemporaryDirectory() as scratch:
            for lines, more in zip(total, follow(source, configuration, Path(scratch))):
                lines.extend(more)
    print(*(f"in words: {line}" for line in total.in_words), sep="\n")
    print(*(f"broken: {line}" for line in total.broken), sep="\n")
    print(f"{len(total.kept)} kept, {len(total.broken)} broken, {len(total.in_words)} in words")
    return bool(total.broken)


if __name__ == "__main__":
    sys.exit(main())
