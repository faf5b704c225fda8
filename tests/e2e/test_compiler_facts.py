"""The table of facts by compiler and version, and advice from it, against the real compilers."""

import re
from pathlib import Path

import pytest
from support import BUILD, hotloop, report, run, x86_64_only
from toolchains import CLANG, FLANG, GCC

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

FOR_C = GCC + CLANG
WITH_SUFFIX = [(each, ".c") for each in FOR_C] + [(each, ".f90") for each in GCC + FLANG]
each_for_c = pytest.mark.parametrize("toolchain", FOR_C, ids=str)
each_with_suffix = pytest.mark.parametrize("toolchain, suffix", WITH_SUFFIX, ids=str)


def facts(toolchain, *pragmas):
    lines = run(BUILD / "tools/compiler_facts", *toolchain, *pragmas).stdout.splitlines()
    rows = [line.split("\t") for line in lines]
    return {**dict(rows), "obeys": {value for name, value in rows if name == "obeys"}}


class Program:
    """A file of kernels, each with one loop."""

    def __init__(self, toolchain, suffix, kernels, head=""):
        self.toolchain, self.driver, self.path = toolchain, toolchain.driver(suffix), f"k{suffix}"
        self.owners = [None] * (1 + head.count("\n"))
        for name, text in kernels.items():
            self.owners += [name] * (1 + text.count("\n"))
        Path(self.path).write_text(head + "".join(f"{text}\n" for text in kernels.values()))

    def vectorized(self, *flags):
        ask = "-fopt-info-vec" if self.toolchain.family == "gcc" else "-Rpass=loop-vectorize"
        said = run(self.driver, *flags, ask, "-S", self.path).stderr
        lines = re.findall(r"k\.\w+:(\d+):.*(?:loop vectorized|vectorized loop)", said)
        return {self.owners[int(line)] for line in lines}

    def loops(self, *flags):
        hotloop("cc", self.driver, "-g", *flags, "-c", self.path, "-o", "k.o")
        found = report("k.o", "--source-root", ".")["loops"]
        return {self.owners[loop["line"]]: loop for loop in found if loop["file"] == self.path}


def advised_flags(loop):
    """Those that the first hint adds, if that is all that it asks for."""
    text = loop["hints"][0]["text"] if loop["hints"] else ""
    match = re.match(r"(?:add|compile this file with)((?: -\S*[^\s,;])+)", text)
    return tuple(match[1].split()) if match else ()


def check_flag_hints(program, loops, flags):
    """Sees each hint of flags vectorize its loop, and returns the loops that have one."""
    advised = {name: advised_flags(loop) for name, loop in loops.items() if advised_flags(loop)}
    for more in set(advised.values()):
        promised = {name for name in advised if advised[name] == more}
        assert promised <= program.vectorized(*flags, *more), more
    return set(advised)


@each_with_suffix
def test_flags_are_accepted(toolchain, suffix):
    known = facts(toolchain)
    names = "optimize no_errno no_traps reassociate finite vector_math simd wide lto plain_complex"
    names += " no_packing no_vectors keep_loops partial_sums reciprocals"
    flags = [flag for name in names.split() for flag in (known.get(name) or "").split()]
    Path(f"empty{suffix}").write_text("int x;\n" if suffix == ".c" else "end\n")
    run(toolchain.driver(suffix), "-Werror", *flags, "-c", f"empty{suffix}")


def scaling(suffix, number=0, pragma=""):
    """Each has a factor of its own, since GCC merges equal functions."""
    if suffix == ".c":
        return (
            f"void k{number}(float *restrict a, float *restrict b) {{\n{pragma}\n"
            f"for (int i = 0; i < 1024; i++) a[i] = {number + 2} * b[i]; }}"
        )
    return (
        f"subroutine k{number}(a, b)\nreal a(1024), b(1024)\n{pragma}\n"
        f"do i = 1, 1024\na(i) = {number + 2} * b(i)\nend do\nend"
    )


@each_for_c
def test_levels_that_vectorize(toolchain):
    program = Program(toolchain, ".c", {"plain": scaling(".c")})
    idle = {level for level in ("-O1", "-O2", "-Os") if not program.vectorized(level)}
    assert idle == set(facts(toolchain)["idle_levels"].split()) - {"-O", "-Og", "-Oz"}


FUNCTIONS = (
    "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 "
    "log10 log1p cbrt erf erfc tgamma pow atan2 hypot"
).split()
MATH_H = "#define _GNU_SOURCE\n#include <math.h>\n"


def mapping(function, kind="float"):
    second = ", x[i] + 1" * (function.rstrip("f") in ("pow", "atan2", "hypot"))
    return (
        f"void map_{function}({kind} *restrict o, {kind} *restrict x, int n) "
        f"{{ for (int i = 0; i < n; i++) o[i] = {function}(x[i]{second}); }}"
    )


def glibc_of(toolchain):
    macros = run(toolchain.driver(".c"), "-E", "-dM", "-xc", "-", stdin=MATH_H).stdout
    return int(re.search(r"__GLIBC_MINOR__ (\d+)", macros)[1])


@each_for_c
def test_vector_functions(toolchain):
    known = facts(toolchain)
    program = Program(toolchain, ".c", {name: mapping(f"{name}f") for name in FUNCTIONS}, MATH_H)
    program.vectorized("-O3", *known["vector_math"].split())
    expected = set(known["vector_functions"].split())
    if toolchain.family == "gcc" and glibc_of(toolchain) < 35:
        expected &= {"sin", "cos", "exp", "log", "pow"}
    assert set(re.findall(r"_ZGV\w+?_(\w+)f\b", Path("k.s").read_text())) == expected


@each_for_c
def test_only_vector_functions_are_promised(toolchain):
    kernels = {name: mapping(name) for name in ("expf", "tanhf")}
    kernels |= {"log": mapping("log", "double"), "expl": mapping("expl", "long double")}
    program = Program(toolchain, ".c", kernels, MATH_H)
    loops = program.loops("-O3")
    tanh = loops.pop("tanhf")["hints"][0]["text"]
    assert check_flag_hints(program, loops, ["-O3"]) == {"expf", "log"}
    if toolchain.family == "gcc":
        assert "-ffast-math" in tanh and "glibc has from 2.35 on" in tanh
        return
    formula, flags = re.search(r"write it as (.*), which .* and add (.*)", tanh).groups()
    rewritten = mapping("tanhf").replace("tanhf(x[i])", re.sub(r"\bx\b", "x[i]", formula))
    assert Program(toolchain, ".c", {"tanhf": rewritten}, MATH_H).vectorized("-O3", *flags.split())


@pytest.mark.parametrize("toolchain", [each for each in GCC if each.major >= 12] + FLANG, ids=str)
def test_vector_functions_of_fortran(toolchain):
    kernels = {
        name: f"subroutine map_{name}(o, x, n)\nreal o(n), x(n)\n"
        f"do i = 1, n\no(i) = {name}(x(i))\nend do\nend"
        for name in ("exp", "gamma")
    }
    program = Program(toolchain, ".f90", kernels)
    loops = program.loops("-O2")
    assert check_flag_hints(program, loops, ["-O2"]) == {"exp"}
    assert "-ffast-math" not in advised_flags(loops["exp"])
    assert "_ZGV" in Path("k.s").read_text()


FORBIDDING = {
    ".c": ["GCC novector", "novector", "clang loop vectorize(disable)", "loop(no_vector)"],
    ".f90": ["GCC$ novector", "dir$ novector"],
}


@each_with_suffix
def test_pragmas_that_forbid(toolchain, suffix):
    pragmas = [*FORBIDDING[suffix], "omp simd simdlen(1)", "omp simd safelen(1)"]
    kernels = {}
    for number, pragma in enumerate(pragmas):
        mark = "#pragma " if suffix == ".c" else "!$" if pragma.startswith("omp") else "!"
        kernels[pragma] = scaling(suffix, number, mark + pragma)
    known = facts(toolchain, *pragmas)
    program = Program(toolchain, suffix, kernels)
    assert set(pragmas) - program.vectorized("-O3", known["simd"]) == known["obeys"]


@each_for_c
def test_only_an_obeyed_pragma_is_blamed(toolchain):
    pragmas = [*FORBIDDING[".c"], "omp simd simdlen(1)"]
    kernels = {
        pragma: scaling(".c", number, f"#pragma {pragma}").replace("b[i]", "sqrtf(b[i])")
        for number, pragma in enumerate(pragmas)
    }
    attribute = '__attribute__((optimize("no-tree-vectorize"))) '
    kernels[attribute] = attribute + scaling(".c", 9).replace("b[i]", "sqrtf(b[i])")
    program = Program(toolchain, ".c", kernels, MATH_H)
    causes = {name: loop["cause"] for name, loop in program.loops("-O3").items()}
    free = program.vectorized("-O3", "-fno-math-errno")
    assert causes == {name: "math-errno" if name in free else "not-enabled" for name in kernels}


@each_for_c
def test_an_ignored_pragma_is_put_right(toolchain):
    arrays = [f"p{number}" for number in range(20)]
    body = " ".join(f"{to}[i] += {source}[i];" for to, source in zip(arrays, arrays[10:]))
    body += " ".join(f"{to}[i] *= 2;" for to in arrays[10:])
    many = (
        f"void NAME({', '.join(f'float *{name}' for name in arrays)}, int n) {{\n"
        f"PRAGMA\nfor (int i = 0; i < n; i++) {{ {body} }} }}"
    )
    total = (
        "float total(float *a, int n) { float s = 0;\n#pragma omp simd reduction(+ : s)\n"
        "for (int i = 0; i < n; i++) s += a[i]; return s; }"
    )
    intel = many.replace("NAME", "intel").replace("PRAGMA", "#pragma ivdep")
    loops = Program(toolchain, ".c", {"intel": intel, "total": total}).loops("-O3")
    assert advised_flags(loops["total"]) == ("-fopenmp-simd",)
    hint = loops["intel"]["hints"][0]["text"]
    own = re.match(r"put '(.*?)' .* ignores the '#pragma ivdep'", hint)[1]
    mended = {"intel": intel.replace("ivdep", f"ivdep\n{own}")}
    assert Program(toolchain, ".c", mended).vectorized("-O3") == {"intel"}


@pytest.mark.parametrize("toolchain", GCC + FLANG, ids=str)
def test_ivdep_of_fortran(toolchain):
    kernels = {
        pragma: f"subroutine k{number}(a, b, k, n)\nreal a(n), b(n)\ninteger k(n)\n{pragma}\n"
        "do i = 1, n\na(i) = a(k(i)) * b(i) / (b(i) + 3)\nend do\nend"
        for number, pragma in enumerate(["!GCC$ ivdep", "!dir$ ivdep"])
    }
    obeyed = Program(toolchain, ".f90", kernels).vectorized("-O3", "-march=haswell")
    assert obeyed == {facts(toolchain)["fortran_ivdep"]} - {""}


@each_for_c
@pytest.mark.parametrize("default", ["-march=nocona", "-march=x86-64-v2"])
def test_a_distribution_default_does_not_silence_avx2(toolchain, default):
    if toolchain.major < 11:
        default = default.replace("x86-64-v2", "nehalem")
    program = Program(toolchain, ".c", {"plain": scaling(".c")})
    loop = program.loops("-O3", default)["plain"]
    assert loop["vector_bits"] == 128 and default in loop["hints"][0]["text"]
    wider = program.loops("-O3", default, *advised_flags(loop))["plain"]
    assert wider["vector_bits"] == 256 and not wider["hints"]


ARRAYS = "int ints[4096], copy[4096]; long longs[4096]; float floats[4096];\n"
SEARCHES = {
    name: f"long {name}(int *p, long *q, int n, int key) {{ long s = 0; {loop} return s - 1; }}"
    for name, loop in {
        "array": "for (int i = 0; i < 4096; i++) if (ints[i] == key) return i;",
        "wide": "for (int i = 0; i < 4096; i++) if (longs[i] == key) return i;",
        "real": "for (int i = 0; i < 4096; i++) if (floats[i] > key) return i;",
        "part": "for (int i = 0; i < n; i++) if (ints[i] == key) return i;",
        "pointer": "for (int i = 0; i < n; i++) if (q[i] == key) return i;",
        "stores": "for (int i = 0; i < 4096; i++) { if (ints[i] == key) break; copy[i] = i; }",
        "several": "for (int i = 0; i < 4096; i++) "
        "{ if (ints[i] == key) return i; if (ints[i] < 0) return -2; }",
        "uncounted": "while (p[s] != key) s++;",
        "summing": "for (int i = 0; i < n; i++) { if (p[i] == key) break; s += p[i]; }",
        "strided": "for (int i = 0; i < n; i++) if (p[3 * i] == key) return i;",
    }.items()
}


@pytest.mark.parametrize("toolchain", CLANG, ids=str)
def test_the_reasons_of_clang_are_understood(toolchain):
    thrower = "void g(int); void f(int n) { try { while (n--) g(n); } catch (...) {} }"
    for suffix, kernels in (".c", SEARCHES), (".cpp", {"thrower": thrower}):
        Program(toolchain, suffix, kernels, ARRAYS).loops("-O3")
        reasons = [each for each in report("k.o")["remarks"] if each["role"] == "reason"]
        assert reasons and [each["message"] for each in reasons if not each["suggests"]] == []


@each_for_c
@pytest.mark.parametrize("level", ["-O2", "-O3"])
def test_early_exits(toolchain, level):
    """Flags are advised for exactly those searches that flags can vectorize."""
    program = Program(toolchain, ".c", SEARCHES, ARRAYS)
    loops = program.loops(level)
    possible = program.vectorized("-O3", "-march=haswell", "-fno-trapping-math")
    assert bool(possible) == bool(facts(toolchain)["early_exits"])
    already = {name for name, loop in loops.items() if loop["cause"] == "none"}
    assert already == program.vectorized(level)
    scalar = {name: loop for name, loop in loops.items() if loop["cause"] != "not-enabled"}
    assert check_flag_hints(program, scalar, [level]) | already == possible


@each_for_c
def test_truth_values_that_keep_a_loop_scalar(toolchain):
    kernels = {
        "flags": "_Bool flags(int *a, int n) { _Bool all = 1;"
        " for (int i = 0; i < n; i++) all &= a[i] > 0; return all; }",
        "masks": "void masks(int *restrict a, _Bool *on, int n) {"
        " for (int i = 0; i < n; i++) a[i] = on[i] ? 3 : 7; }",
    }
    scalar = set(kernels) - Program(toolchain, ".c", kernels).vectorized("-O3")
    claimed = set((facts(toolchain).get("scalar_booleans") or "").split())
    assert claimed <= scalar
    # GCC 14 takes a logical of Fortran, though still no bool.
    assert claimed == scalar or str(toolchain) == "gcc-14" or toolchain.family != "gcc"
