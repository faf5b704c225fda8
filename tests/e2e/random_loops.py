"""Seeded random loops, each with a caller that runs it on all that the language allows."""

import random
from typing import NamedTuple

SIGNED = ["signed char", "short", "int", "long"]
UNSIGNED = ["unsigned char", "unsigned short", "unsigned", "unsigned long"]
REALS = ["float", "double"]
GAP = "\n" * 8  # so that no patch has another kernel's lines as its context

C_CALLER = """#include <stdio.h>
#include <string.h>
static _Alignas(64) unsigned char memory[2][16000];
static unsigned long seed;
static long next(long range)
{
    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (long)(seed >> 24) % range - range / 2;
}
static void show(const char *name, const void *result, size_t size)
{
    unsigned long hash = 0;
    for (size_t i = 0; i < sizeof memory + size; i++)
        hash = hash * 31 + (i < size ? ((unsigned char *)result)[i] : memory[0][i - size]);
    printf("%s %lx\\n", name, hash);
}
#define FILL(T, at) \\
    for (int i = 0; i < 2000; i++) \\
        ((T *)memory[at])[i] = (T)0.5 ? (T)(next(4001) / 700.0) \\
                                      : (T)next(sizeof(T) == 8 ? 1L << 36 : 2001)
#define RUN(name, R, A, B, C, mode, n, step) do { \\
    R name(A *, const B *, C, int); \\
    FILL(A, 0); FILL(B, 1); \\
    A *a = (A *)memory[0] + 700; \\
    const B *b = mode == 9 ? (B *)memory[1] + 700 : (B *)a + mode; \\
    R result = name(n ? a : 0, n ? b : 0, n, step); \\
    show(#name, &result, sizeof result); \\
} while (0)
static const int counts[] = {0, 1, 3, 17, 64, 120};
"""


class Program(NamedTuple):
    suffix: str
    kernels: str
    caller: str


def c_statement(pick: random.Random, a: str, b: str, total: str) -> str:
    """Nothing overflows, and no conversion is out of range."""
    at = pick.choice(["i"] * 6 + ["i + 1", "i - 1", "2 * i", "i * step", "i / 2", "i & 3", "0"])
    read = f"b[{pick.choice(['i'] * 4 + ['i + 1', 'i - 2'])}]"
    if b in REALS:
        read = pick.choice([read, read, f"{read} * 0.7f", f"sqrtf(fabsf({read}))"])
    fed = f"(int){read}" if b in REALS and total in [*UNSIGNED, "_Bool"] else read
    stored = f"(int){read}" if b in REALS and a not in REALS else read
    whole = total not in REALS and b not in REALS
    statement = pick.choice(
        [
            f"s += {fed};",
            f"s += {fed};",
            f"s = s - {fed};",
            f"if ({fed} > s) s = {fed};",
            f"s = {fed} < s ? {fed} : s;",
            f"s {pick.choice('^|&')}= {read};" if whole else f"s += {read} > 0;",
            f"s = s {pick.choice(['&&', '||'])} {read};",
            f"{{ {pick.choice(SIGNED[1:])} t = s + {fed}; s = t; }}" if whole else "s++;",
            f"a[{at}] = {stored} + 1;",
            f"a[{at}] += {stored};",
            f"a[{at}] = a[{pick.choice(['i', 'i + 1', 'i - 1'])}] / 2 + {stored};",
            f"a[k++] = {stored};",
            f"{{ u = {stored}; a[i] = u / 2; }}",
            f"{{ unsigned char c = i * 64; a[c] += {stored}; }}",
            "a[i] = s > 0;",
        ]
    )
    test = pick.choice([None] * 4 + [f"{read} > 1", "i & 1", "step"])
    return f"if ({test}) {{ {statement} }}" if test else statement


def c_kernel(pick: random.Random, name: str, puns: bool) -> tuple[str, str]:
    numbers = SIGNED + UNSIGNED + REALS
    a = pick.choice(numbers)
    b = pick.choice([a, pick.choice(numbers)])
    total = pick.choice([b, b, pick.choice([*numbers[1:], "_Bool"])])
    counter, count = (pick.choice(["int", "int", "long", "unsigned long"]) for _ in range(2))
    restrict = pick.choice(["", "restrict "])
    body = "".join(f"        {c_statement(pick, a, b, total)}\n" for _ in range(pick.randint(1, 2)))
    outside = pick.random() < 0.2
    declared = "" if outside else f"{counter} "
    header = pick.choice(["i = 0; i < n; i++"] * 3 + ["i = 2; i <= n; i += 2", "i = n; i > 0; i--"])
    text = (
        f"{total} {name}({a} *{restrict}a, const {b} *{restrict}b, {count} n, int step)\n{{\n"
        f"    {total} s = 5;\n    {a} u = 0;\n    int k = 0;\n"
        + (f"    {counter} i = 9;\n" if outside else "")
        + f"    for ({declared}{header}) {{\n{body}    }}\n"
        + f"    return s{' + (int)i' if outside and pick.random() < 0.5 else ''};\n}}\n"
    )
    may_pun = a not in REALS and b not in REALS and (puns or "char" in a + b)
    modes = [9, *([0, 1, -1] if not restrict and (a == b or may_pun) else [])]
    calls = "".join(
        f"RUN({name}, {total}, {a}, {b}, {count}, {mode}, counts[c], c != 4);\n" for mode in modes
    )
    return text, calls


def c_program(seed: int, count: int, puns: bool, patterns: bool = False) -> Program:
    pick = random.Random(seed)
    names = [f"k{number}" for number in range(count)]
    made = [c_pattern_kernel(pick, k) if patterns else c_kernel(pick, k, puns) for k in names]
    kernels, calls = zip(*made)
    main = f"int main(void)\n{{\nfor (int c = 0; c < 6; c++) {{\n{''.join(calls)}}}\n}}\n"
    return Program(".c", "#include <math.h>\n" + GAP.join(kernels), C_CALLER + main)


def fortran_kernel(pick: random.Random, name: str) -> str:
    types = ["integer(2)", "integer", "integer(8)", "real", "real(8)"]
    data = pick.choice(types)
    total = pick.choice([data, pick.choice(types)])
    shift = pick.choice([1, 2])
    declarations, setup = pick.choice(
        [
            *[(f"{data} :: a(200), b(200)", "")] * 2,
            (f"{data} :: a(200), b(200)\n  equivalence (a(1), b({shift}))", ""),
            (
                f"{data}, target :: b(200)\n  {data}, pointer, contiguous :: a(:)",
                f"a => b({shift}:)",
            ),
        ]
    )
    read = f"b({pick.choice(['i', 'i', 'i + 1'])})"
    statements = [
        f"s = s + {read}",
        f"if ({read} > s) s = {read}",
        f"if ({read} > 2) s = s + 1",
        f"s = ieor(s, {read})" if total == data and "integer" in data else f"s = s - {read}",
        f"a(i) = {read} / 2 + 1",
        f"a(i + 1) = a({pick.choice(['i', 'i + 1', 'i + 2'])}) / 2 + {read} / 4",
    ]
    body = "".join(f"    {pick.choice(statements)}\n" for _ in range(pick.randint(1, 2)))
    return (
        f"subroutine {name}(n)\n  {declarations}\n  {total} :: s\n  {setup}\n"
        f"  a = 1\n  b = [(mod(j * 37, 101) * 0.31 - 9, j = 1, 200)]\n"
        f"  s = 5\n  do i = 1, n\n{body}  end do\n"
        f"  print '(a, 999z17)', '{name} ', s, a(:150), b\nend\n"
    )


def fortran_program(seed: int, count: int, patterns: bool = False) -> Program:
    pick = random.Random(seed)
    names = [f"k{number}" for number in range(count)]
    calls = "".join(f"call {name}({n})\n" for n in (0, 3, 17, 140) for name in names)
    kernel = fortran_pattern_kernel if patterns else fortran_kernel
    return Program(".f90", GAP.join(kernel(pick, name) for name in names), calls + "end\n")


def c_pattern(pick: random.Random, a: str, b: str) -> str:
    """The body of a loop that a rewrite within it is for, or that only looks like one."""
    value = "(int)b[i]" if b in REALS and a not in REALS else "b[i]"
    near = value.replace("[i]", "[i + 1]")
    padding = "".join(f"x = x * 0.5 + b[i + {k}];\n" for k in range(14))
    invariant = pick.choice(["step == 0 || n == 3", "step && n > 2", "b[0] > 1 || !step", "k > 0"])
    length = pick.choice(["n", "m"])
    index = pick.choice(["i", "i", "(i + 1)", f"(i - 1 + {length})"])
    argument = pick.choice(["step * 0.5", "b[0] > 0", "n / 9.0", "k"])
    more, less = pick.choice([(">", "<"), ("<", ">")])
    return pick.choice(
        [
            f"double x = 0;\n{padding}if ({invariant}) {{\nx = 1;\nk ^= {pick.randint(0, 1)};\n}}"
            + pick.choice(["\n", " else\nx += 2;\n"])
            + "a[i] = x > 3;",
            f"double x = 0;\n{padding}if ({invariant}) x = 1;\na[i] = x > 3;",
            f"a[i] = {value};\nif (b[i] > 1)\ns += b[0] > 2;",
            f"a[i] = {value} / 2 + (i * 2654435761u >> 28);",
            f"a[i] = {value} / 2 + (int)exp({argument});",
            f"a[i] = lround(b[i] * {pick.choice(['350', '3.5f', '0.5'])}) & 63;",
            f"if (b[i] {more} v) {{\nv = b[i];\nk = i;\n}}",
            f"if (b[k] {less} b[i])\nk = i;",
            f"a[i] = b[i] > v;\nv = {pick.choice(['b[i]', 'b[i + 1]', 'i & 7'])};",
            f"{b} now = b[i];\na[i] = (now > v) + (v > w);\nw = v;\nv = now;",
            f"{a} now = a[i];\na[i] = now > u;\nu = now;",
            f"a[i] = {value.replace('[i]', f'[{index} % {length}]')};",
            f"a[{index} % {length}] = {near};",
            f"a[{pick.choice(['0', 'step'])}] {'+' if a in REALS else '^'}= {value};",
        ]
    )


def c_pattern_kernel(pick: random.Random, name: str) -> tuple[str, str]:
    a = pick.choice(SIGNED + UNSIGNED + REALS)
    b = pick.choice([a, pick.choice(["int", "short", *REALS])])
    counter, count = pick.choice([("int", "int")] * 3 + [("unsigned", "unsigned long")])
    restrict = pick.choice(["", "restrict "])
    header = pick.choice(["i = 0; i < n; i++"] * 4 + ["i = 1; i <= n; ++i", "i = 2; i < n; i += 2"])
    body = "".join(f"        {line}\n" for line in c_pattern(pick, a, b).splitlines())
    text = (
        f"long {name}({a} *{restrict}a, const {b} *{restrict}b, {count} n, int step)\n{{\n"
        f"    int s = 5, k = 0;\n    {count} m = step ? n : 3;\n"
        f"    {a} u = 1;\n    {b} v = 2, w = 3;\n"
        f"    for ({counter} {header}) {{\n{body}    }}\n"
        f"    return s + 7 * k + (u > 9) + 2 * (v > 1) + 4 * (w > 1);\n}}\n"
    )
    modes = [9, *([0, 1, -1] if not restrict and a == b else [])]
    return text, "".join(
        f"RUN({name}, long, {a}, {b}, {count}, {mode}, counts[c], c != 4);\n" for mode in modes
    )


def fortran_pattern_kernel(pick: random.Random, name: str) -> str:
    data = pick.choice(["integer", "integer(8)", "real", "real(8)"])
    declarations, setup = pick.choice(
        [
            *[(f"{data} :: a(200), b(200)", "")] * 3,
            (f"{data} :: a(200), b(200)\n  equivalence (a(1), b(2))", ""),
            (f"{data}, target :: b(200)\n  {data}, pointer, contiguous :: a(:)", "a => b(2:)"),
        ]
    )
    padding = "".join(f"x = x * 0.5 + b(i + {k})\n" for k in range(14))
    invariant = pick.choice(["n == 3 .or. m == 17", "b(5) > 1 .or. n == 0", "n > 3 .and. k == 1"])
    length = pick.choice(["n", "m"])
    body = pick.choice(
        [
            f"x = 0\n{padding}if ({invariant}) x = 1\na(i) = x / 9",
            f"x = 0\n{padding}if ({invariant}) then\n  k = 2\nelse\n  x = 2\nend if\na(i) = x / 9",
            "x = b(i)\nif (x < 0) x = n\na(i) = x",
            f"a(i) = nint(b(i) * {pick.choice(['0.5', '0.5d0', '1.5'])})",
            f"if (b(i) {pick.choice('<>')} v) then\n  v = b(i)\n  k = i\nend if",
            f"if (b(i) {pick.choice('<>')} b(k)) k = i",
            f"a(i) = b(i) - v\nv = b({pick.choice(['i', 'i + 1'])})",
            f"a(i) = b({pick.choice(['mod(i - 1', 'mod(i', 'modulo(i - 2'])}, {length}) + 1)",
        ]
    )
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return (
        f"subroutine {name}(n)\n  {declarations}\n  {data} :: v\n  {setup}\n"
        f"  a = 1\n  b = [(mod(j * 37, 101) * 0.25 - 9, j = 1, 200)]\n"
        f"  v = 5\n  k = 1\n  m = max(mod(n, 100), 2)\n  do i = 1, n\n{lines}  end do\n"
        f"  print '(a, 999z17)', '{name} ', v, k, a(:150), b\nend\n"
    )
