"""The facts of real compilers' loops, against those that the kernels have by construction.

The comment above a kernel lists facts as tests/tools/machine_facts.c prints them; trailing parts
may be left off. `a|b` is either, and `?a` may be absent. Any other fact fails the test, except
that consecutive and fixed accesses need no mention. The copies of a loop count together.
"""

import re

import pytest
from support import BUILD, FIXTURES, need, run

V3 = "-march=x86-64-v3"
SCALAR = {"gcc": "-fno-tree-vectorize", "clang": "-fno-vectorize -fno-slp-vectorize"}
OPTIMIZED = ["-O1", "-O2", "-O3", f"-O3 {V3}"]
BUILDS = [
    (compiler, source, f"{level} {SCALAR['clang' if 'clang' in compiler else 'gcc']}")
    for compiler, source, levels in [
        ("gcc", "kernels.c", ["-O0", *OPTIMIZED]),
        ("clang-19", "kernels.c", ["-O0", *OPTIMIZED]),
        ("g++", "kernels.cpp", ["-O2"]),
        ("clang++-19", "kernels.cpp", ["-O2"]),
        ("gfortran", "kernels.f90", ["-O0", "-O2", f"-O3 {V3}"]),
    ]
    for level in levels
]


def expectations(source):
    text = (FIXTURES / "machine_facts" / source).read_text()
    found = re.findall(r"^(?://|!) (\S+-exit.*)\n[^(\n]*?(\w+)\(", text, re.MULTILINE)
    return {function: facts.split() for facts, function in found}


def loops_of(tmp_path, compiler, source, flags):
    """Each loop's function and facts."""
    need(compiler)
    binary = tmp_path / "kernels.so"
    path = FIXTURES / "machine_facts" / source
    run(compiler, *flags.split(), "-shared", "-fPIC", path, "-o", binary)
    lines = run(BUILD / "tools/machine_facts", binary).stdout.splitlines()
    rows = [line.split("\t") for line in lines]
    return [(row[0], row[2:]) for row in rows]


def matches(fact, wanted):
    return any(f"{fact}:".startswith(f"{choice}:") for choice in wanted.lstrip("?").split("|"))


def surplus(facts, wanted):
    allowed = [*wanted, "unit", "fixed"]
    return {fact for fact in facts if not any(matches(fact, each) for each in allowed)}


@pytest.mark.parametrize("compiler, source, flags", BUILDS)
def test_scalar_loops_have_exactly_their_facts(tmp_path, compiler, source, flags):
    loops = loops_of(tmp_path, compiler, source, flags)
    faults = []
    for function, wanted in expectations(source).items():
        wanted += ["unoptimized"] * ("-O0" in flags)
        facts = [fact for name, copy in loops if name == function for fact in copy]
        lacking = [w for w in wanted if w[0] != "?" and not any(matches(h, w) for h in facts)]
        if lacking or surplus(facts, wanted):
            faults.append(f"{function}: lacks {lacking}, has {surplus(facts, wanted)}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("flags", ["-O3", f"-O3 {V3}", "-O3 -march=x86-64-v4", "-Os"])
def test_vectorized_loops_gain_no_false_fact(tmp_path, compiler, flags):
    wanted = expectations("kernels.c")
    loops = loops_of(tmp_path, compiler, "kernels.c", flags)
    assert len(loops) >= len(wanted)
    faults = [
        f"{function}: has {surplus(facts, wanted[function])}"
        for function, facts in loops
        if surplus(facts, wanted[function])
    ]
    assert not faults, "\n".join(faults)
