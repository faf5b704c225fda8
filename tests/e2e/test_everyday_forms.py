"""Bounds, subscripts, reductions and operations in forms that stop a compiler: each is named, and
its first hint gives vector code with the same results."""

import json

import pytest
from entries import ids, marked_loop, output_with, patches, trials
from support import BUILD, hotloop, need, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

C_PROGRAM = """#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#define EACH(i, n) for (int i = 0; i < (n); i++)
bool on[4096];
struct tally {{ int n, count; double sums[2]; }} tally, *volatile shared = &tally;
double a[4096], b[4096], c[4096];
unsigned char u[4096], v[4096];
long wide[4096];
int p[4096], q[4096];
volatile double result; /* or the calls of a pure kernel are dropped */
__attribute__((noinline)) double kernel(double *a, double *b, double *c, unsigned char *u,
                                        unsigned char *v, int n, int m, double t)
{{
    {}
}}
int main(void)
{{
    for (int i = 0; i < 4096; i++) {{
        b[i] = i * 37 % 64 / 16.0, c[i] = i * 11 % 32 / 8.0;
        wide[i] = p[i] = u[i] = (unsigned char)(i * 73);
        on[i] = i * 7 % 5 > 1;
    }}
    for (volatile int n = -2; n < 1100; n += n < 20 ? 1 : 271) {{
        double all = kernel(a, b, c, u, v, n, n / 7 + 3, 1.5 + n % 3 * 0.25);
        for (int i = 0; i < 4096; i++)
            all += (a[i] + v[i] + q[i]) * (i % 7);
        printf("%a\\n", all);
    }}
    for (volatile int turn = 0; turn < {turns}; turn++)
        result = kernel(a, b, c, u, v, 1000, 100, 1.5);
}}
"""
FORTRAN_PROGRAM = """subroutine kernel(a, b, c, n, m, s, t)
  integer :: n, m, i
  real(8) :: a(4096), b(4096), c(4096), s, t, least, most
  logical :: on(4096), found
  common /masks/ on
  {}
end
integer :: i, n
logical :: on(4096)
common /masks/ on
real(8) :: a(4096) = 0, b(4096), c(4096), s = 0
b = [(mod(i * 37, 64) / 16d0, i = 1, 4096)]
c = [(mod(i * 11, 32) / 8d0, i = 1, 4096)]
on = b > 1
do n = -1, 40
  call kernel(a, b, c, n, 2, s, 1.5d0)
  print *, s, sum(a * b)
end do
do n = 1, {turns}
  call kernel(a, b, c, 1000, 2, s, 1.5d0)
end do
end
"""


def c_loop(body, head="int i = 0; i < n; i++", before="", result="0"):
    lines = "\n        ".join(body.split("\n"))
    loop = f"for ({head}) {{ /* this */\n        {lines}\n    }}"
    return f"{before}\n    {loop}\n    return {result};"


def fortran_loop(body, before="", after=""):
    return f"{before}\n  do i = 1, n ! this\n{body}\n  end do\n  {after}"


FIVE_WAYS = """const double x = b[i], y = c[i];
double r;
if (x > t) r = x + y;
else if (x < 0.5) r = y * 3;
else if (x > y) r = x - y;
else if (y > 3) r = y + 2;
else r = x * y;
a[i] = r;"""
EXTREMA = "if (b[i] < least)\n least = b[i];\nelse if (b[i] > most)\n most = b[i];"
FORTRAN_EXTREMA = (
    "if (b(i) < least) then\nleast = b(i)\nelse if (b(i) > most) then\nmost = b(i)\nend if"
)
SPLIT_SUM = "const int d = u[i] - v[i] - m;\nif (d < 0)\n sum -= d;\nelse\n sum += d;"
COPY = "a[i] = b[i] * 2 + 1;"

# The kernel, words of its first blocker, and its first hint.
FORMS = {
    "real bound": (c_loop(COPY, "int i = 0; i < n * t; i++"), "with a real", "integer-bound"),
    "real bound included": (
        c_loop("a[i + 9] = b[i + 9] + 1;", "int i = -9; i <= (n - 8) * t; i++"),
        "with a real",
        "integer-bound",
    ),
    "two bounds": (
        c_loop(COPY, "int i = 0; i < n && i <= m * 5; i++"), "each bound", "integer-bound",
    ),
    "split sum": (
        c_loop(SPLIT_SUM, before="int sum = 0;", result="sum"), "each side", "one-update",
    ),
    "extrema": (
        c_loop(EXTREMA, before="double least = b[3], most = b[3];", result="most - 3 * least"),
        "one if-else",
        "drop-else+finite-math",
    ),
    "five ways": (c_loop(FIVE_WAYS), "5 paths meet", "simd+no-trapping-math"),
    "reversed bytes": (c_loop("v[i] = u[n - 1 - i];"), "bytes in another order", "march"),
    "pixels": (
        c_loop("v[i] = (u[3 * i] + u[3 * i + 1] + u[3 * i + 2]) >> 2;"), "bytes in", "march",
    ),
    "swapped bytes": (c_loop("q[i] = __builtin_bswap32(p[i]) >> 8;"), "bytes in another", "march"),
    "wide maximum": (
        c_loop("if (wide[i] > most)\n most = wide[i];", before="long most = 0;", result="most"),
        "64-bit integers",
        "march",
    ),
    "threshold": (c_loop("q[i] = b[i] > t;"), "comparison of doubles", "march"),
    "truncation": (c_loop("wide[i] = (long)(b[i] * t);\na[i] = 1;"), "integer of 64 bits",
                   "narrow-conversion"),
    "quotient": (
        c_loop("q[i] = (p[i] - 127) * 16777213 / (m - 300) + (p[i] - 70) % m;"),
        "integer division",
        "real-quotient",
    ),
    "fortran remainder": (
        fortran_loop("a(i) = mod(i * 7 - 50, m + 3) + i / m"), "integer division", "real-quotient",
    ),
    "fortran extrema": (
        fortran_loop(FORTRAN_EXTREMA, "least = b(3); most = b(3)", "s = most - 3 * least"),
        "one if-else",
        "drop-else+finite-math",
    ),
    "where": (
        "where (b(1:n) > t) ! this\na(1:n) = c(1:n) / b(1:n)\nelsewhere\na(1:n) = 0\nend where",
        "",
        "no-trapping-math+march",
    ),
    "changed": (
        c_loop("if (a[i] != b[i])\n any = true;\na[i] = b[i];", before="bool any = m > 5;",
               result="any"),
        "any is a truth value",
        "integer-flag",
    ),
    "all bytes": (
        c_loop("all &= u[i] != 9;", before="bool all = true;", result="all"),
        "all is a truth value",
        "integer-flag",
    ),
    "short circuit": (
        c_loop("all = all && u[i] != 146;", before="int all = 1;", result="all"),
        "what the earlier ones left in all",
        "integer-flag",
    ),
    "fortran flag": (
        fortran_loop("found = found .or. b(i) > 3.5d0", "found = .false.",
                     "s = merge(1, 0, found)"),
        "found is a truth value",
        "integer-flag",
    ),
    "bool mask": (c_loop("q[i] = on[i] && m ? 3 : 7;"), "on[i] is a truth value", "integer-mask"),
    "logical mask": (
        fortran_loop("if (.not. on(i)) then\na(i) = 1\nelse\na(i) = 2\nend if"),
        "on(i) is a truth value",
        "integer-mask",
    ),
    "continue": (
        c_loop("if (p[i] < m)\n continue;\nconst int x = p[i] + 1;\nq[i] += x;"),
        "only some iterations store",
        "select",
    ),
    "cycle": (
        fortran_loop("if (b(i) <= 0) cycle\na(i) = a(i) + 1 / b(i)"),
        "only some iterations",
        "select",
    ),
    "counted member": (
        c_loop("if (p[i] > m)\n own->count++;", before="struct tally *own = shared;",
               result="own->count"),
        "only some iterations store",
        "local-sum",
    ),
    "macro with a bound in memory": (
        "struct tally *own = shared;\n    own->n = n;\n    EACH(i, own->n)\n"
        "        v[i] = u[i] + 1;\n    return 0;",
        "may change own->n",
        "local-copy",
    ),
    "macros across rows": (
        "if (m > 60)\n        return 0;\n    EACH(j, m)\n        EACH(i, m)\n"
        "            a[i * m + j] += 1;\n    return 0;",
        "consecutive along j",
        "interchange",
    ),
}  # fmt: skip


def build(root, kernel):
    is_fortran = "! this" in kernel
    name, compiler = ("a.f90", "gfortran") if is_fortran else ("a.c", "gcc")
    need(compiler, "patch")
    (root / name).write_text((FORTRAN_PROGRAM if is_fortran else C_PROGRAM).format(kernel, turns=0))
    command = [compiler, "-O3", "-fno-inline", "-fno-ipa-cp", name]
    hotloop("cc", *command, "-lm", "-o", "app", cwd=root)
    return command


def in_kernel(rows):
    return [row for row in rows if row["function"].startswith("kernel")]


def made(root, *options):
    return in_kernel(json.loads(run(BUILD / "tools/fixes", *options, "app", cwd=root).stdout))


def follow(root, command, fix):
    """Checks the results, and returns what the kernel's loops became."""
    before = run("./app", cwd=root).stdout
    if fix["patch"]:
        run("patch", "-p1", stdin=fix["patch"], cwd=root)
    strict = ["-Wall", "-Werror"] if "a.c" in command else []
    flags = [*fix["flags"], "-ffp-contract=off", *strict]
    hotloop("cc", *command, *flags, "-lm", "-o", "app", cwd=root)
    assert run("./app", cwd=root).stdout == before
    return [loop["ran"] for loop in in_kernel(report("app", cwd=root)["loops"])]


@pytest.mark.parametrize("form", FORMS)
def test_a_form_is_named_and_lifted(tmp_path, form):
    kernel, words, hint = FORMS[form]
    command = build(tmp_path, kernel)
    loop = next(x for x in in_kernel(report("app", cwd=tmp_path)["loops"]) if x["hints"])
    assert words in loop["blockers"][0]["text"] and ids(loop)[0] == hint
    assert "vector" in follow(tmp_path, command, made(tmp_path, "--first")[0])


PERIODS = {
    "half": c_loop("a[i] = b[i / 2] * c[i];"),
    "shift": c_loop("v[i] = u[(i + 1) >> 1];", "int i = 2; i <= n; i++"),
    "third": c_loop("a[i] = b[(i + 1) / 3] * ((i + 2) % 3);", "int i = 1; i < n - 1; i++"),
    "sign": c_loop("a[i] = sign * b[i];\nsign = -sign;", before="double sign = t;", result="sign"),
    "fortran": fortran_loop("a(i) = a(i) + b((i + 1) / 2) * mod(i, 2) + c(i / 2 + 1)"),
}


@pytest.mark.parametrize("form", PERIODS)
def test_whole_periods_need_no_quotient(tmp_path, form):
    command = build(tmp_path, PERIODS[form])
    fix = next(fix for fix in made(tmp_path) if fix["id"] == "whole-periods")
    assert fix["safety"] == "safe" and "vector" in follow(tmp_path, command, fix)


def test_gcc_is_kept_from_moving_a_load_back_into_its_branch(tmp_path):
    command = build(tmp_path, c_loop("if (b[i] > t)\n a[i] = c[i] / b[i];\nelse\n a[i] = 0;"))
    fix = next(fix for fix in made(tmp_path) if fix["id"] == "load-first")
    fix["flags"].append("-fno-trapping-math")
    assert "-fno-tree-sink" in fix["flags"] and "vector" in follow(tmp_path, command, fix)


def test_two_elements_are_two_totals(tmp_path):
    body = "own->sums[0] += b[i];\nown->sums[1] += c[i];"
    result = "own->sums[0] / own->sums[1]"
    kernel = c_loop(body, before="struct tally *own = shared;", result=result)
    command = build(tmp_path, kernel)
    fix = next(fix for fix in made(tmp_path) if fix["id"] == "local-sum")
    assert "own->sums[0], own->sums[1]" in fix["text"]
    follow(tmp_path, command, fix)


def test_with_masked_stores_only_the_traps_are_in_the_way(tmp_path):
    (tmp_path / "a.f90").write_text(
        FORTRAN_PROGRAM.format(fortran_loop("if (on(i)) a(i) = a(i) + b(i)"), turns=0)
    )
    command = ["gfortran", "-O3", "-fno-inline", "-march=x86-64-v3", "a.f90"]
    need("gfortran")
    hotloop("cc", *command, "-o", "app", cwd=tmp_path)
    assert ids(in_kernel(report("app", cwd=tmp_path)["loops"])[0])[0] == "no-trapping-math"
    hotloop("cc", *command, "-fno-trapping-math", "-o", "app", cwd=tmp_path)
    assert in_kernel(report("app", cwd=tmp_path)["loops"])[0]["ran"] == "vector"


CONTAINERS = """#include <cctype>
#include <cstdio>
#include <valarray>
#include <vector>
struct Data {{
    std::vector<std::vector<unsigned char>> rows{{2, std::vector<unsigned char>(100, 3)}};
    std::valarray<float> values = std::valarray<float>(2, 100);
    std::vector<bool> bits = std::vector<bool>(100);
    std::vector<float> list;
    float kernel(unsigned r);
}};
float Data::kernel(unsigned r)
{{
    float sum = 0;
    for (std::size_t i = 0; i < {}.size(); i++)
        {};
    return sum;
}}
int main(int count, char **)
{{
    Data data;
    const float sum = data.kernel(count);
    std::printf("%g %d\\n", sum, data.rows[1][7]);
}}
"""


def container_loop(root, container, statement):
    need("g++", "patch")
    (root / "a.cpp").write_text(CONTAINERS.format(container, statement))
    command = ["g++", "-O3", "a.cpp"]
    hotloop("cc", *command, "-o", "app", cwd=root)
    loops = report("app", cwd=root)["loops"]
    return command, next(loop for loop in loops if loop["function"] == "Data::kernel")


@pytest.mark.parametrize(
    "container, statement, copied",
    [
        ("rows[r]", "rows[r][i] += rows[r - 1][i]", "rows[r].data(), rows[r - 1].data()"),
        ("values", "sum += values[i]", "std::begin(values)"),
    ],
    ids=["nested vectors", "valarray"],
)
def test_the_pointer_that_is_copied_is_the_one_that_is_used(tmp_path, container, statement, copied):
    command, loop = container_loop(tmp_path, container, statement)
    assert copied in loop["hints"][0]["text"]
    fixes = json.loads(run(BUILD / "tools/fixes", "--first", "app", cwd=tmp_path).stdout)
    follow(tmp_path, command, next(fix for fix in fixes if fix["function"] == "Data::kernel"))
    loops = report("app", cwd=tmp_path)["loops"]
    assert [loop["ran"] for loop in loops if loop["function"] == "Data::kernel"] == ["vector"]


def test_packed_bits_are_not_taken_for_elements_that_overlap(tmp_path):
    _, loop = container_loop(tmp_path, "values", "bits[i] = values[i] > r")
    assert "one bit of a std::vector<bool>" in loop["blockers"][0]["text"]
    assert ids(loop) == ["bytes-for-bits"]


def test_a_call_in_a_library_header_has_the_name_that_the_user_wrote(tmp_path):
    _, loop = container_loop(tmp_path, "values", "list.push_back(values[i])")
    assert "the call to push_back" in loop["blockers"][0]["text"]


def test_toupper_is_not_named_by_its_table(tmp_path):
    kernel = c_loop("if (p[i] > m)\n v[i] = toupper(u[i]);")
    (tmp_path / "a.c").write_text("#include <ctype.h>\n" + C_PROGRAM.format(kernel, turns=0))
    hotloop("cc", "gcc", "-O3", "a.c", "-o", "app", cwd=tmp_path)
    said = [b["text"] for b in in_kernel(report("app", cwd=tmp_path)["loops"])[0]["blockers"]]
    assert "the call to toupper stays in the loop" in said


CASES = "switch (u[i] & 7) {\ncase 1: v[i] = 84; break;\ncase 3: v[i] = 71; break;\n"
CASES += "case 4: v[i] = 65; break;\ncase 7: v[i] = 67; break;\ndefault: v[i] = 78;\n}"
MODES = "select case (m)\ncase (1)\na(i) = b(i)\ncase (2)\na(i) = b(i) * c(i)\ncase (5)\n"
MODES += "a(i) = b(i) + c(i)\ncase default\na(i) = 0\nend select"

# The kernel, words of one of its blockers, and its first hint, which is left to the user.
IN_WORDS = {
    "mask": (c_loop("a[i] = b[(i + m) & 1023];"),
             "wraps around", "split-ring"),
    "reset": (c_loop("a[at] += b[i];\nat++;\nif (at >= m)\n at = 0;", before="int at = 0;"),
              "wraps around", "split-ring"),
    "real counter": (
        c_loop("sum += x * x;", "double x = 0; x < t; x += 0.01", "double sum = 0;", "sum"),
        "x < t", "count-first",
    ),
    "constants": (c_loop(CASES), "switch", "look-up"),
    "modes": (fortran_loop(MODES), "the choice by m", "unswitch"),
    "pixels by table": (
        c_loop("q[i] = p[u[3 * i]] + p[u[3 * i + 1]] + p[u[3 * i + 2]];"), "scattered",
        "reorder-data",
    ),
    "masked gather": (c_loop("if (b[i] > t)\n v[i] = u[p[i]];"), "masked gather", "leave"),
    "nearest": (
        c_loop("q[i] = u[i] + q[i - 64] + q[i - 1];", "int i = 64; i < n; i++"), "i - 1] is", None,
    ),
    "minloc": ("s = minloc(abs(b(1:n) - t), 1) ! this", "minloc keeps the position", "by-value"),
    "variable power": (fortran_loop("a(i) = b(i)**m"), "**", "write-out"),
}  # fmt: skip


@pytest.mark.parametrize("form", IN_WORDS)
def test_a_form_without_an_edit_gets_fitting_words(tmp_path, form):
    kernel, words, hint = IN_WORDS[form]
    build(tmp_path, kernel)
    loop = in_kernel(report("app", cwd=tmp_path)["loops"])[0]
    assert any(words in blocker["text"] for blocker in loop["blockers"])
    assert not hint or ids(loop)[0] == hint


def numbers(text):
    return [float.fromhex(word) if "x" in word else float(word) for word in text.split()]


RUNNING_MEAN = c_loop(
    "const double d = b[i] - mean;\nmean += d / (i + 1);\nspread += d * (b[i] - mean);",
    before="double mean = 0, spread = 0;",
    result="a[0] = spread",
)


@pytest.mark.parametrize(
    "kernel, turns, hint",
    [
        (RUNNING_MEAN, 40000, "early-reciprocal"),
        (c_loop("a[i] = hypot(b[i], (float)c[i]);"), 40000, "plain-root"),
        (fortran_loop("a(i) = (b(i) + 1)**steep", "real(8), parameter :: steep = -16d0"), 30000,
         "integer-power"),
    ],
    ids=["mean", "hypot", "named exponent"],
)  # fmt: skip
def test_cheaper_arithmetic_leads(tmp_path, kernel, turns, hint):
    is_fortran = "! this" in kernel
    compiler, name = ("gfortran", "a.f90") if is_fortran else ("gcc", "a.c")
    text = (FORTRAN_PROGRAM if is_fortran else C_PROGRAM).format(kernel, turns=turns)
    flags = ["-O2", "-fno-inline"]
    assert ids(marked_loop(tmp_path, text, *flags, compiler=compiler)).count(hint) == 1
    before, after = output_with(tmp_path, min(patches(tmp_path, hint, "")), compiler, *flags, name)
    assert numbers(after) == pytest.approx(numbers(before), rel=1e-9)


def test_a_sum_across_columns_is_turned(tmp_path):
    text = FORTRAN_PROGRAM.format("call add_up(a, b, min(n / 2, 32))", turns=100000)
    text += "subroutine add_up(rows, grid, w)\ninteger :: w\n"
    text += "real(8) :: rows(*), grid(2 * w, 2 * w)\nrows(1:2 * w) = sum(grid, dim=2) ! this\nend\n"
    assert "whole-columns" in ids(marked_loop(tmp_path, text, "-fno-inline", compiler="gfortran"))


SCATTERED = c_loop("double d = b[i] - c[i];\ndouble e = exp(-d * d);\na[p[i]] += e * d;")
PACKED = c_loop(
    "const double l = log(b[i] + 1);\nif (l > 1)\n a[at++] = l;", before="int at = 0;", result="at"
)
TURNED = fortran_loop("least = b(i) * t\na(i) = cos(least)\nmost = sin(least)\ns = s / 2 + most")


@pytest.mark.parametrize("kernel", [SCATTERED, TURNED], ids=["scatter", "fortran"])
def test_a_math_call_gets_a_loop_of_its_own(tmp_path, kernel):
    compiler, name = ("gfortran", "a.f90") if kernel is TURNED else ("gcc", "a.c")
    text = (FORTRAN_PROGRAM if kernel is TURNED else C_PROGRAM).format(kernel, turns=40000)
    assert "math-fission" in ids(marked_loop(tmp_path, text, "-fno-inline", compiler=compiler))
    fix = next(fix for fix in trials(tmp_path) if fix["id"] == "math-fission")
    before, after = output_with(tmp_path, fix["patch"], compiler, "-O3", *fix["flags"], name)
    assert numbers(after) == pytest.approx(numbers(before), rel=1e-9)
    assert "_ZGV" in run("nm", "patched", cwd=tmp_path).stdout


def test_a_packing_loop_whose_time_is_in_a_call_is_told_of_that(tmp_path):
    loop = marked_loop(tmp_path, C_PROGRAM.format(PACKED, turns=40000), "-fno-inline")
    assert ids(loop)[0] == "math-loop" and "branch-free+vector-math" not in ids(loop)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_float_total_of_doubles_gets_both_changes(tmp_path, compiler):
    kernel = c_loop("sum += b[i] * c[i];", before="float sum = 0;", result="sum")
    loop = marked_loop(tmp_path, C_PROGRAM.format(kernel, turns=30000), compiler=compiler)
    assert set(ids(loop)[0].split("+")) == {"float-term", "simd-reduction"}
    first = json.loads(run(BUILD / "tools/fixes", "--first", "hotloop.data", cwd=tmp_path).stdout)
    fix = in_kernel(first)[0]
    before, after = output_with(tmp_path, fix["patch"], compiler, "-O3", *fix["flags"], "a.c")
    assert numbers(after) == pytest.approx(numbers(before), rel=1e-5)
    assert "addps" in run("objdump", "--disassemble=kernel", "patched", cwd=tmp_path).stdout


def test_a_reversal_vectorizes_as_its_hint_says(tmp_path):
    swap = "const int kept = p[{0}];\np[{0}] = p[{1}];\np[{1}] = kept;"
    build(tmp_path, c_loop(swap.format("i", "j"), "int i = 0, j = n - 1; i < j; i++, j--"))
    hint = in_kernel(report("app", cwd=tmp_path)["loops"])[0]["hints"][0]
    assert hint["id"] == "one-counter" and "(j - i + 1) / 2" in hint["text"]
    build(tmp_path, c_loop(swap.format("k", "n - 1 - k"), "int k = 0; k < n / 2; k++",
                           before="\n#pragma GCC ivdep"))  # fmt: skip
    assert in_kernel(report("app", cwd=tmp_path)["loops"])[0]["ran"] == "vector"


RELAXATIONS = {
    "residual": c_loop(
        "const double r = a[i - 1] + a[i + 1] + b[i] - 3 * a[i] - c[i];\n"
        "most = fabs(r) > most ? fabs(r) : most;\na[i] += t * r / 3;",
        "int i = 1; i < n; i++", before="double most = 0;", result="most",
    ),
    "fortran": "do i = 2, n ! this\nleast = (a(i - 1) + a(i + 1) + b(i) + c(i)) / (t + 3)\n"
               "most = least - a(i)\na(i) = a(i) + t * most\nend do",
}  # fmt: skip


@pytest.mark.parametrize("form", RELAXATIONS)
def test_a_chain_through_locals_is_regrouped(tmp_path, form):
    compiler, name = ("gfortran", "a.f90") if form == "fortran" else ("gcc", "a.c")
    program = FORTRAN_PROGRAM if form == "fortran" else C_PROGRAM
    text = program.format(RELAXATIONS[form], turns=20000)
    loop = marked_loop(tmp_path, text, "-fno-inline", compiler=compiler)
    assert ids(loop)[0] == "regroup" and "enter last" in loop["hints"][0]["text"]
    (patch,) = patches(tmp_path, "regroup", "")
    assert "-" + ("a(i) = a(i)" if form == "fortran" else "        a[i] +=") in patch
    before, after = output_with(tmp_path, patch, compiler, "-O3", name)
    assert numbers(after) == pytest.approx(numbers(before), rel=1e-9)
