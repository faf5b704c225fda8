"""The rewrites within one loop: each is advised where it is needed, compiles without a warning,
keeps the results, and gives the vector code that it promised."""

import json
import math
import re
import shutil
from collections import defaultdict

import pytest
from support import BUILD, FIXTURES, hotloop, need, report, run, x86_64_only

pytestmark = x86_64_only
STRICT = ["-O3", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
# So that no kernel is specialized for its caller.
GCC = [*STRICT, "-fno-ipa-cp", "-fno-ipa-sra", "-fno-inline-functions-called-once"]
PROGRAMS = {
    "gcc": ("kernels.c", "gcc", GCC),
    "clang-19": ("kernels.c", "clang", STRICT),
    "g++": ("kernels.cpp", "gcc", GCC),
    "clang++-19": ("kernels.cpp", "clang", STRICT),
    "gfortran": ("kernels.f90", "gcc", [*GCC, "-fno-inline"]),
}


def owner(loop):
    return re.search(r"\w+(?=$|[.(])", loop["inlined_into"] or loop["function"])[0]


def expectations(source, family):
    """Each kernel that this family of compilers needs a fix for: its ID, and whether it vectorizes."""
    found, kernel = {}, None
    for line in source.read_text().splitlines():
        if match := re.match(r"\s*(?:KERNEL|subroutine) (\w+)", line, re.I):
            kernel = match[1]
        match = re.search(r"(?://|!) ((?:gcc|clang| )+): ([\w-]+)( vector)?$", line)
        if match and family in match[1]:
            found[kernel] = match[2], bool(match[3])
    return found


def fixes_of(root, *options, binary="app"):
    return json.loads(run(BUILD / "tools/fixes", *options, binary, cwd=root).stdout)


def results(root):
    values = defaultdict(list)
    for line in run("./app", cwd=root, env={"OMP_NUM_THREADS": "2"}).stdout.splitlines():
        values[line.split()[1]].append(float(line.split()[0]))
    return values


def vectorized(root, binary="app"):
    loops = report(binary, "--top", "0", "--source-root", ".", cwd=root)["loops"]
    return {owner(loop) for loop in loops if loop["ran"] == "vector"}


def apply(root, *fixes):
    run("patch", "-p1", stdin="".join(fix["patch"] or "" for fix in fixes), cwd=root)
    return [flag for fix in fixes for flag in fix["flags"]]


@pytest.mark.parametrize("compiler", PROGRAMS)
def test_each_kernel_gets_its_rewrite(tmp_path, compiler):
    need(compiler, "patch")
    name, family, flags = PROGRAMS[compiler]
    shutil.copy(FIXTURES / "rewrites" / name, tmp_path)
    hotloop("cc", compiler, *flags, name, "-lm", "-o", "app", cwd=tmp_path)
    wanted, before = expectations(tmp_path / name, family), results(tmp_path)
    first = {owner(fix): fix for fix in fixes_of(tmp_path, "--first") if owner(fix) in wanted}
    assert {k: fix["id"] for k, fix in first.items()} == {k: it[0] for k, it in wanted.items()}
    assert vectorized(tmp_path) & set(wanted) <= {"upwind"}  # which GCC gathers lane by lane
    more = apply(tmp_path, *first.values())
    hotloop("cc", compiler, *flags, *more, name, "-lm", "-o", "app", cwd=tmp_path)
    assert {kernel for kernel in wanted if wanted[kernel][1]} - vectorized(tmp_path) == set()
    if compiler == "gfortran":  # its new locals belong to the procedure, and must not be shared
        text = (tmp_path / name).read_text()
        assert "PARALLEL DO FIRSTPRIVATE(low_local)" in text and "b_near, b_far) private(near" in text
        run(compiler, *flags, "-fopenmp", name, "-o", "app", cwd=tmp_path)
    for kernel, values in results(tmp_path).items():
        tolerance = 1e-5 if "rounding" in first.get(kernel, {}).get("safety", "") else 0
        same = [math.isclose(*pair, rel_tol=tolerance) for pair in zip(values, before[kernel])]
        assert all(same), kernel
