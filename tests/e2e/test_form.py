"""Whether code is vector code, against the compilers' own remarks and loops of known form."""

import re

import pytest
from disassembly import disassemble
from support import FIXTURES, need, run

SOURCES = FIXTURES / "code"
V3 = "-march=x86-64-v3"
V4 = "-march=x86-64-v4 -mprefer-vector-width=512"


def build(command, source, directory):
    need(command.split()[0])
    done = run(*command.split(), "-c", SOURCES / source, "-o", directory / "code.o")
    return disassemble(directory / "code.o"), done.stderr


def vectorized(remarks):
    """The kernels that the remarks name, each with its widest vector in bits; 0 if not said."""
    lines = (SOURCES / "kernels.c").read_text().splitlines()
    widths = {}
    pattern = r"kernels\.c:(\d+):.*(?:loop vectorized using (\d+)|vectorized loop)"
    for line, size in re.findall(pattern, remarks):
        name = re.search(r"\((\w+)", lines[int(line) - 1])[1]
        widths[name] = max(widths.get(name, 0), int(size or 0) * 8)
    return widths


@pytest.mark.parametrize("target", ["", V3, V4])
@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -O2 -fopt-info-vec-optimized",
        "gcc -O3 -fopt-info-vec-optimized",
        "clang-19 -O2 -Rpass=loop-vectorize",
        "clang-19 -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops",
    ],
)
def test_forms_agree_with_the_remarks(tmp_path, compiler, target):
    functions, remarks = build(f"{compiler} {target}", "kernels.c", tmp_path)
    said = vectorized(remarks)
    packed = {
        name: [loop.form for loop in function.loops if loop.form[0] != "scalar"]
        for name, function in functions.items()
    }
    assert {name for name, forms in packed.items() if forms} == set(said)
    for name, bits in said.items():
        kind = "lanes" if name.startswith("ordered") else "vector"
        if name == "masked" and not target:
            kind = "mixed"  # without masked stores, each lane has its own branch
        assert {form[0] for form in packed[name]} == {kind}, name
        assert bits in (0, max(int(form[1]) for form in packed[name])), name
        is_spread = name.startswith(("gather", "scatter", "strided"))
        assert ("gathers" in packed[name][0]) == is_spread, name
    if not said:
        kinds = {block.form[0] for f in functions.values() for block in f.blocks.values()}
        assert kinds == {"none", "scalar"}


def test_straight_epilogues(tmp_path):
    functions, _ = build(f"gcc -O3 {V3}", "kernels.c", tmp_path)

    def outside_loops(name):
        blocks = functions[name].blocks.values()
        return {tuple(block.form[:2]) for block in blocks if block.header is None}

    assert outside_loops("ordered_dot") == {("none", "0"), ("scalar", "0"), ("lanes", "128")}
    assert outside_loops("axpy") == {("none", "0"), ("scalar", "0"), ("vector", "128")}
    assert "lanes" not in {kind for kind, _ in outside_loops("sum_int")}


@pytest.mark.parametrize("flags", ["-O2", f"-O3 {V3}"])
@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_groups_and_intrinsics(tmp_path, compiler, flags):
    functions, _ = build(f"{compiler} {flags}", "groups.cpp", tmp_path)
    assert {name: " ".join(f.loops[0].form[:2]) for name, f in functions.items()} == {
        "rgba": "vector 128",
        "complex_scale": "vector 128",
        "halves": "vector 64",
        "three_of_a_kind": "mixed 128",
        "mostly_scalar": "scalar 0",
        "insert": "scalar 0",
        "by_hand": "vector 128",
        "find_byte": "vector 128",
    }


@pytest.mark.parametrize("target, bits", [("", 128), (V3, 256), (V4, 512)])
def test_fortran(tmp_path, target, bits):
    functions, _ = build(f"gfortran -O3 {target}", "arrays.f90", tmp_path)
    assert {name: " ".join(f.loops[0].form[:2]) for name, f in functions.items()} == {
        "sines_": f"vector {bits}",
        "ordered_": f"lanes {bits}",
        "rotate_": f"vector {bits}",
        "recur_": "scalar 0",
    }


@pytest.mark.parametrize(
    "code, kind",
    [
        ("rol $8,%eax; nopl (%rax)", "scalar"),
        ("rol $8,%eax; mov (%rax),%ecx", "none"),
        ("fxch; fldcw (%rsp)", "none"),
        ("lea 8(%rsp),%rdi; rep stosq", "scalar"),
        ("push %rbp; mov %rsp,%rbp; mov %eax,-8(%rbp)", "none"),
        ("movups (%rdi),%xmm0; pxor %xmm0,%xmm0; pcmpeqd %xmm1,%xmm1", "none"),
        ("movups (%rdi),%xmm0; mulps %xmm0,%xmm0; movups %xmm0,(%rsp); push %rax;"
         "addss 8(%rsp),%xmm1; addss 12(%rsp),%xmm1", "lanes"),
    ],
)
def test_only_work_on_data_counts(tmp_path, code, kind):
    source = tmp_path / "run.s"
    source.write_text(f".type f,@function; f: {code}; ret; .size f,.-f\n")
    functions, _ = build("gcc", source, tmp_path)
    assert [block.form[0] for block in functions["f"].blocks.values()] == [kind]


def test_a_loop_too_large_for_facts_has_its_form(tmp_path):
    source = tmp_path / "large.s"
    source.write_text(
        ".type f,@function; f: .rept 9000; vaddps (%rdi),%ymm0,%ymm0; .endr\n"
        "dec %rsi; jnz f; ret; .size f,.-f\n"
    )
    functions, _ = build("gcc", source, tmp_path)
    assert [loop.form for loop in functions["f"].loops] == [["vector", "256"]]
