"""AArch64 code from cross compilers. Nothing here needs an Arm processor, or tells its speed."""

import json
import re

import aarch64
import corpus
import emulation
import pytest
from disassembly import check_switches, disassemble
from support import FIXTURES, hotloop, need, report, run

COMPILERS = ["gcc", "clang-19"]
SVE = emulation.TARGETS["sve"]


def compiler_for(name):
    if tool := emulation.missing_tool(name):
        pytest.skip(f"{tool} is not installed")
    return emulation.cross_compiler(name)


def build(directory, compiler, statement, *flags, element="float"):
    """The one loop of a library."""
    (directory / "k.c").write_text(
        f"#include <math.h>\ntypedef {element} T;\n"
        "T f(T *restrict y, const T *restrict x, T k, long n)\n{\n    T sum = 0;\n"
        f"    for (long i = 0; i < n; i++)\n        {statement}\n    return sum;\n}}\n"
    )
    command = [*compiler_for(compiler), "-g", "-O3", *flags, "-shared", "-fPIC", "k.c"]
    hotloop("cc", *command, "-o", "k.so", cwd=directory)
    [loop] = report("k.so", cwd=directory)["loops"]
    return loop


def test_random_words_read_as_llvm_reads_them(tmp_path):
    need("llvm-mc-19", "llvm-objdump-19")
    result = aarch64.compare(aarch64.random_words(40000), tmp_path)
    assert result.total > 10000 and not result.different and not result.misjudged, result
    left_out = re.compile(r"ldra[ab]|ld1ro.|m(sr|rs) .*S[01]_|sysl?|dcps|pacga|rmif|setf")
    assert [text for text in result.undecoded if not left_out.match(text)] == []


@pytest.mark.parametrize("target", emulation.TARGETS)
def test_the_loops_of_stb_are_decoded(tmp_path, target):
    need("llvm-mc-19", "llvm-objdump-19")
    family = {"neon": "gcc", "sve": "clang"}[target]
    compiler_for("gcc" if family == "gcc" else "clang-19")
    only = "-O2", "-DSTBI_ONLY_JPEG"
    result, forms, _ = aarch64.measure_library("stb", family, target, tmp_path, *only)
    assert result.total > 3000 and result[1:] == ([], [], []), "\n".join(result.examples())
    assert forms["vector"] and forms["scalar"]


@pytest.mark.parametrize("name", ["misleading.c", "styles.c", "idioms.cpp", "arrays.f90"])
@pytest.mark.parametrize("words", ["gcc-O3-neon", "gcc-O3-sve", "clang-O2-neon", "clang-O2-sve"])
def test_the_corpus(tmp_path, name, words):
    source, configuration = corpus.CORPUS / name, corpus.Configuration(*words.split("-"))
    if configuration not in corpus.configurations_of(source, corpus.AARCH64):
        source = corpus.CORPUS / "combined.c"
    if reason := corpus.obstacle(source, configuration):
        pytest.skip(reason)
    results = corpus.score(source, configuration, tmp_path)
    assert corpus.passes(results), [str(each) for each in results if each.grade != "right"]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -c", "-Os"])
def test_every_case_of_a_switch_is_in_the_loop(tmp_path, compiler, flags):
    source = FIXTURES / "code/switches.c"
    run(*compiler_for(compiler), *flags.split(), source, "-o", tmp_path / "app")
    assert any(check_switches(tmp_path / "app").values())


def test_a_word_of_a_newer_extension_stays_in_its_loop(tmp_path):
    (tmp_path / "f.s").write_text(
        ".type f, %function\nf: .inst 0x80812000\nsubs x0, x0, 1\nb.ne f\nret\n.size f, .-f\n"
    )
    run(*compiler_for("gcc"), "-c", "f.s", cwd=tmp_path)
    function = disassemble(tmp_path / "f.o")["f"]
    assert [
        text.split()[0] for _, _, text in function.instructions
    ] == "(bad) subs b.ne ret".split()
    assert len(function.loops) == 1


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_width_of_sve_is_the_least(tmp_path, compiler):
    loop = build(tmp_path, compiler, "y[i] = k * x[i];")
    assert (loop["vector_bits"], loop["scalable"], loop["hints"]) == (128, False, [])
    loop = build(tmp_path, compiler, "y[i] = k * x[i];", SVE)
    assert (loop["ran"], loop["vector_bits"], loop["scalable"]) == ("vector", 128, True)
    hotloop("report", "k.so", "--format", "json", "-o", "saved.json", cwd=tmp_path)
    assert "128 bits or more" in hotloop("annotate", "saved.json", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "compiler, element, statement, given, advised",
    [
        ("gcc", "float", "if (x[i] > k) y[i] = k;", [], SVE),
        ("gcc", "int", "y[i] = x[i] / k;", [], SVE),
        ("gcc", "long", "y[i] = x[i] * x[i];", ["-march=armv8.4-a"], "-march=armv8.4-a+sve"),
        ("clang-19", "float", "y[i] = sqrtf(x[i]);", [], "-fno-math-errno"),
        ("clang-19", "float", "sum += x[i];", [SVE], "-fassociative-math"),
    ],
)
def test_the_targets_flags_and_try_work(tmp_path, compiler, element, statement, given, advised):
    loop = build(tmp_path, compiler, statement, *given, element=element)
    assert loop["ran"] == "scalar" and "x86" not in json.dumps(loop)
    [text] = [hint["text"] for hint in loop["hints"] if advised in hint["text"]]
    assert "+sve" not in advised or "needs a CPU with SVE" in text
    tried = json.loads(hotloop("try", "k.so", "--format", "json", cwd=tmp_path).stdout)
    assert tried["loops"][0]["hints"][0]["proof"]["vectorized"]
    flags = re.findall(r"(?<= )-[fm]\S+", re.split(r" \(| in place", text)[0])
    assert build(tmp_path, compiler, statement, *given, *flags, element=element)["ran"] == "vector"


@pytest.mark.parametrize(
    "compiler, statement, flags",
    [
        ("gcc", "if (x[i] > k) y[i] = k;", ["-mcpu=neoverse-n1"]),
        ("clang-19", "y[i] = expf(x[i]);", []),
    ],
)
def test_no_flag_that_the_processor_or_compiler_lacks(tmp_path, compiler, statement, flags):
    loop = build(tmp_path, compiler, statement, *flags)
    assert loop["ran"] == "scalar" and not re.search("-march|libmvec", json.dumps(loop["hints"]))


def test_gcc_may_fuse_at_a_higher_level(tmp_path):
    loop = build(tmp_path, "gcc", "y[i] = k * x[i] + 1;", "-O2")
    assert loop["cause"] == "not-enabled"
    assert {hint["safety"] for hint in loop["hints"]} == {"changes-rounding"}
