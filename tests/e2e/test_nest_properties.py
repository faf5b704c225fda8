#!/usr/bin/python3
"""No rewrite of a nest that is called legal changes a result. The script runs more nests."""

import argparse
import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
import random_nests
from support import BUILD, hotloop, need, run, x86_64_only

NESTS = 80
COMPILERS = {"c": "gcc", "c++": "g++", "fortran": "gfortran"}
KINDS = {"interchange", "tile", "unroll-and-jam", "reorder", "early-load", "fission", "split-range"}


def results(root, language, source):
    """Without optimization, so that the order of the source decides."""
    run(COMPILERS[language], "-w", source.name, "caller.o", "-o", "app", cwd=root)
    return dict(line.split() for line in run("./app", cwd=root).stdout.splitlines())


def is_legal(fix, kernel):
    """Whether the fix keeps results, and its caller keeps any promise that it asks for."""
    if fix["id"] not in KINDS or "rounding" in fix["text"]:
        return False
    if fix["safety"] == "safe":
        return True
    return not kernel.overlaps and not (kernel.short_rows and "rows of" in fix["text"])


def check(root, language, seed, verbose=False):
    """Returns how many rewrites of each kind were applied, and the faults."""
    kernels = random_nests.kernels(language, seed, NESTS)
    text = random_nests.source(language, kernels)
    source = root / f"k{random_nests.SUFFIXES[language]}"
    source.write_text(text)
    (root / "caller.c").write_text(random_nests.caller(kernels))
    run("gcc", "-O2", "-c", "caller.c", cwd=root)
    hotloop("cc", COMPILERS[language], "-O1", "-w", "-c", source.name, cwd=root)
    expected = results(root, language, source)
    assert len(expected) == NESTS
    by_name, offered = {kernel.name: kernel for kernel in kernels}, defaultdict(dict)
    for fix in json.loads(run(BUILD / "tools/fixes", "k.o", cwd=root).stdout):
        if is_legal(fix, by_name[fix["function"]]):
            offered[fix["function"]][fix["patch"]] = fix
    applied, faults = Counter(), []
    while any(offered.values()):
        # From the last kernel up, so that each patch finds its lines where they were.
        chosen = [offered[k.name].popitem()[1] for k in reversed(kernels) if offered[k.name]]
        source.write_text(text)
        run("patch", "-p1", "--fuzz=0", stdin="".join(fix["patch"] for fix in chosen), cwd=root)
        found = results(root, language, source)
        applied.update(fix["id"] for fix in chosen)
        for fix in chosen:
            if found[fix["function"]] != expected[fix["function"]]:
                detail = f"\n{by_name[fix['function']].text}{fix['patch']}" if verbose else ""
                faults.append(f"{language} {seed} {fix['function']}: {fix['text']}{detail}")
    return applied, faults


@x86_64_only
@pytest.mark.parametrize("language", COMPILERS)
def test_legal_rewrites_keep_results(tmp_path, language):
    need(COMPILERS[language], "patch")
    applied, faults = check(tmp_path, language, 0)
    assert not faults
    assert applied["interchange"] and len(applied) >= 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=int, help=f"for each language, of {NESTS} nests each")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    chosen = parser.parse_args()
    failed = False
    for language in COMPILERS:
        total = Counter()
        for seed in range(chosen.first, chosen.first + chosen.programs):
            with tempfile.TemporaryDirectory() as scratch:
                applied, faults = check(Path(scratch), language, seed, verbose=True)
            total += applied
            failed |= bool(faults)
            print(*faults, sep="\n", end="\n" if faults else "", flush=True)
        count = chosen.programs * NESTS
        print(f"{language}: {count} nests, {total.total()} rewrites: {dict(total)}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
