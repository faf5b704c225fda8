"""A fix's label and its stated risk are true, and its patch is one that a colleague would write."""

import json

import pytest
from support import BUILD, hotloop, need, report, run, x86_64_only

pytestmark = x86_64_only
COMPILERS = ["gcc", "clang-19"]


def compiled(root, compiler, text, *flags, name="k.c"):
    need(compiler)
    (root / name).write_text(text)
    hotloop("cc", compiler, *flags, "-c", name, "-o", "k.o", cwd=root)


def offered(root, compiler, text, *flags, name="k.c"):
    """What `try` may try for the function f, and what `report` advises, each by its id."""
    compiled(root, compiler, text, *flags, name=name)
    fixes = json.loads(run(BUILD / "tools/fixes", "k.o", cwd=root).stdout)
    loops = [loop for loop in report("k.o", cwd=root)["loops"] if loop["function"][0] == "f"]
    assert loops
    hints = [hint for loop in loops for hint in loop["hints"]]
    return {fix["id"]: fix for fix in hints + [fix for fix in fixes if fix["function"][0] == "f"]}


def loop(parameters, total, statement):
    return (
        f"#include <math.h>\n{total} f({parameters}, int n)\n{{\n    {total} s = 1;\n"
        f"    for (int i = 0; i < n; i++)\n        {statement}\n    return s;\n}}\n"
    )


SUM = loop("const float *x", "float", "s += x[i];")
ROOTS = loop("float *restrict y, const float *restrict x", "int", "y[i] = sqrtf(x[i]);")
POWERS = ROOTS.replace("sqrtf", "expf")
WIDENING = loop("unsigned *y, const unsigned short *x", "int", "{ s += x[i]; y[i] = x[i] + 1; }")


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "text, flags, safety",
    [
        (loop("const int *x", "long", "s += x[i];"), [], "safe"),
        (loop("const double *x", "long", "s += x[i];"), [], None),
        (loop("const int *x", "short", "if (x[i] > s) s = x[i];"), [], None),
        (loop("const unsigned *x", "int", "if (x[i] > s) s = x[i];"), [], None),
        (loop("const int *x", "_Bool", "s += x[i];"), [], None),
        (loop("const int *x", "int", "s = s && x[i];"), [], None),
        (loop("int *restrict y", "int", "{ s += y[i]; y[i / 2] = 1; }"), [], None),
        (loop("int *restrict y, int k", "int", "s += y[i * k]++;"), [], "needs-promise"),
        (WIDENING, ["-fstrict-aliasing"], "safe"),
        (WIDENING, ["-fno-strict-aliasing"], "needs-promise"),
    ],
)
def test_simd_is_safe_only_where_the_code_shows_it(tmp_path, compiler, text, flags, safety):
    fixes = offered(tmp_path, compiler, text, "-O1", *flags)
    assert fixes.get("simd-reduction", {}).get("safety") == safety


@pytest.mark.parametrize(
    "declarations, safety",
    [
        ("integer :: a(99), b(99)", "safe"),
        ("integer :: a(99), b(99)\nequivalence (a(1), b(2))", None),
        ("integer, target :: b(99)\ninteger, pointer :: a(:)\na => b(2:)", "needs-promise"),
    ],
)
def test_fortran_names_that_share_storage(tmp_path, declarations, safety):
    text = f"subroutine f(n)\n{declarations}\ncall use(a, b)\ndo i = 1, n\na(i) = b(i) + 1\n"
    fixes = offered(
        tmp_path, "gfortran", text + "end do\ncall use(a, b)\nend\n", "-O1", name="k.f90"
    )
    assert fixes.get("simd", {}).get("safety") == safety


@pytest.mark.parametrize(
    "parameters, statement, words",
    [
        (
            "float (*restrict d)[999], float (*restrict e)[999]",
            "d[i][j] = e[i - 1][j + 1];",
            "safe",
        ),
        ("float (*d)[999], float (*e)[999]", "d[i][j] = e[i - 1][j + 1];", "d never overlaps e"),
        ("float (*d)[999]", "s += d[i][j];", "changes rounding"),
        ("float (*restrict d)[999], float *restrict t", "*t += d[i][j];", "changes rounding"),
        ("float (*restrict d)[999], float *restrict t", "t[i + 9] = t[i] + d[i][j];", None),
        (
            "float (*restrict d)[999], float *restrict t",
            "t[i + 2 * j] += d[i][j];",
            "changes rounding",
        ),
    ],
)
def test_a_swap_is_allowed_only_where_it_keeps_results(tmp_path, parameters, statement, words):
    text = loop(parameters, "float", statement).replace(
        "    for (int i = 0", "    for (int j = 0; j < n; j++)\n    for (int i = 1"
    )
    swap = offered(tmp_path, "gcc", text, "-O3", "-fno-loop-interchange").get("interchange")
    assert words in swap["safety"] + swap["text"] if words else not swap


MIX = "void f(float *y, float *x, int n)\n{\n"
MIX += "    for (int i = 0; i < n; i++)\n        y[i] += x[i];\n}\n"


@pytest.mark.parametrize(
    "caller, is_refuted",
    [
        ("void g(float *p, float *q) { f(p, q, 999); }", False),
        ("void g(float *p) { f(p + 999, p, 999); }", False),
        ("void g(float *p, int n) { f(p + n, p, n); }", False),
        ("void g(float *p, int lag) { f(&p[lag], p, 999); }", True),
        ("void g(float *p) { f(&p[1], p, 999); }", True),
        ("void g(float *p) { float *q = p + 2; f(q, p, 999); }", True),
        ("void g(float *p, float *q) { f(p, q, 999); }\nvoid h(float *p) { g(p + 1, p); }", True),
    ],
)
def test_no_promise_that_a_caller_refutes(tmp_path, caller, is_refuted):
    fixes = offered(tmp_path, "gcc", f"__attribute__((noipa)) {MIX}{caller}\n", "-O2")
    assert {"restrict", "ivdep", "simd"} & set(fixes) == (
        set() if is_refuted else {"restrict", "ivdep", "simd"}
    )


def test_a_caller_in_another_file_refutes_too(tmp_path):
    (tmp_path / "k.c").write_text(MIX)
    (tmp_path / "m.c").write_text(
        "void f(float *, float *, int);\nfloat a[99];\nint main(void) { f(a + 1, a, 98); }\n"
    )
    hotloop("cc", "gcc", "-O2", "k.c", "m.c", "-o", "app", cwd=tmp_path)
    ids = {fix["id"] for fix in json.loads(run(BUILD / "tools/fixes", "app", cwd=tmp_path).stdout)}
    assert "optimize" in ids and "restrict" not in ids


@pytest.mark.parametrize(
    "kernel, kind, other, is_broken",
    [
        (SUM, "reassociate", "double g(double x) { return (x + 0x1.8p52) - 0x1.8p52; }", True),
        (SUM, "reassociate", "float g(float s, float y) { float t = s + y; return t - s; }", True),
        (SUM, "reassociate", "float g(float x, float m) { x += m; x -= m; return x; }", True),
        (
            SUM,
            "reassociate",
            "void g(float *s, float y) { float t = *s + y; s[1] = t - *s; }",
            True,
        ),
        (SUM, "reassociate", "float g(float x, float m) { return (x * 9 + m) - m; }", True),
        (SUM, "reassociate", "#define NEAREST(x) ((x + 12582912.f) - 12582912.f)", True),
        (SUM, "reassociate", "long g(char *p, int k) { char *e = p + k; return e - p; }", False),
        (SUM, "reassociate", "int g(int a, int b) { return (a + b) - a; }", False),
        (POWERS, "vector-math", "int g(float x) { return x != x; }", True),
        (POWERS, "vector-math", "int g(float x) { return isinf(x); }", True),
        (POWERS, "vector-math", "double g = 4e-320;", True),
        (POWERS, "vector-math", "double g = 4e-30;", False),
        (ROOTS, "no-math-errno", "int g(double x) { keep = log(x); return errno; }", True),
        (ROOTS, "no-math-errno", "int g(void) { keep = !malloc(9); return errno; }", True),
        (ROOTS, "no-math-errno", "int g(float *x) { f(x, x + 9, 9); return errno; }", True),
    ],
)
def test_no_flag_that_breaks_other_code(tmp_path, kernel, kind, other, is_broken):
    text = f"#include <errno.h>\n#include <stdlib.h>\ndouble keep;\n{kernel}{other}\n"
    fixes = offered(tmp_path, "gcc", text, "-O3")
    assert (kind in fixes, "own-file" in fixes) == (not is_broken, is_broken)


def test_a_header_can_hold_what_a_flag_breaks(tmp_path):
    (tmp_path / "k.h").write_text("double g(double x) { return x + 0x1p52 - 0x1p52; }\n")
    fixes = offered(tmp_path, "gcc", f'#include "k.h"\n{SUM}', "-O3")
    assert "reassociate" not in fixes and "k.h:1" in fixes["own-file"]["text"]


@pytest.mark.parametrize(
    "text, kind, safety, words",
    [
        (ROOTS, "no-math-errno", "safe", ["errno", "malloc"]),
        (
            f"#include <errno.h>\nint g(void) {{ return errno; }}\n{ROOTS}",
            "no-math-errno",
            "needs-promise",
            [],
        ),
        (POWERS, "vector-math", "needs-promise", ["rounding", "NaN", "infinite", "subnormal"]),
        (SUM, "reassociate", "changes-rounding", ["compensated sums", "rounding idioms", "zero"]),
        (
            loop("_Complex float *y", "int", "y[i] /= y[i + n];"),
            "complex-range",
            "needs-promise",
            ["overflow"],
        ),
    ],
)
def test_a_flag_states_its_whole_risk(tmp_path, text, kind, safety, words):
    fix = offered(tmp_path, "gcc", text, "-O3")[kind]
    assert fix["safety"] == safety and all(word in fix["text"] for word in words)


def test_flang_reassociates_without_a_promise_of_finite_values(tmp_path):
    text = "function f(x, n)\nreal :: x(n)\ns = 0\ndo i = 1, n\ns = s + x(i)\nend do\nf = s\nend\n"
    need("flang-new-19")
    (tmp_path / "k.f90").write_text(text)
    hotloop("cc", "flang-new-19", "-O2", "-c", "k.f90", cwd=tmp_path)
    [found] = report("k.o", cwd=tmp_path)["loops"]
    [hint] = [hint for hint in found["hints"] if "-fassociative-math" in hint["text"]]
    assert hint["safety"] == "changes-rounding" and "-ffast-math" not in hint["text"]


@pytest.mark.parametrize("flags, safety", [([], "safe"), (["-mfma"], "changes-rounding")])
def test_inlining_may_fuse_a_multiply_and_an_add(tmp_path, flags, safety):
    text = "__attribute__((noinline)) static float g(float v) { return v * 0.3f; }\n"
    text += loop("float *restrict y", "int", "y[i] = g(y[i]) + 1;")
    assert offered(tmp_path, "gcc", text, "-O3", *flags)["inline"]["safety"] == safety


@pytest.mark.parametrize("place", ["i / 2", "i % 3", "i > 99 ? 99 : i"])
def test_no_directive_is_advised_where_stores_collide(tmp_path, place):
    parameters = "float *restrict y, const float *restrict x"
    text = loop(parameters, "float", f"{{ s += x[i]; y[{place}] += x[i]; }}")
    assert not {"simd", "simd-reduction", "ivdep"} & set(offered(tmp_path, "clang-19", text, "-O2"))


@pytest.mark.parametrize(
    "pragma, words",
    [
        ("omp for nowait", "write 'for simd' for 'for' in the directive on line 5, and add reduc"),
        ("GCC unroll 2", "in place of the directive on line 5"),
    ],
)
def test_a_loop_that_has_a_directive_gets_no_second(tmp_path, pragma, words):
    text = SUM.replace("    for", f"#pragma {pragma}\n    for")
    assert words in offered(tmp_path, "gcc", text, "-O3", "-fopenmp")["simd-reduction"]["text"]


@pytest.mark.parametrize("attributes", ["noinline, aligned(32)", "aligned(32), noinline"])
def test_other_attributes_stay(tmp_path, attributes):
    text = f"__attribute__(({attributes})) static int g(int v) {{ return v * 3; }}\n"
    text += loop("int *restrict y", "int", "y[i] = g(y[i]);")
    patch = offered(tmp_path, "gcc", text, "-O3")["inline"]["patch"]
    assert "+__attribute__((aligned(32))) static int g" in patch


BYTES = """#include <stddef.h>
typedef unsigned char byte;
struct row { byte *cells; size_t count; };
__attribute__((noinline)) void f(struct row *r, size_t some)
{
    size_t i;
    for (i = 0; i < some; i++)
        r->cells[i] ^= 1;
    if (!r)
        return;
    for (i = 0; i < r->count; i++)
        r->cells[i] += 2;
    for (i = 0; i < r->count; i++)
        r->cells[i] *= 3;
}
int main(int argc, char **argv)
{
    static byte cells[99];
    struct row *volatile none = NULL, one = {cells, 99};
    f(none, argc - 1);
    f(&one, 99);
    return cells[98] != 9 || !argv;
}
"""


@pytest.mark.parametrize("compiler", COMPILERS)
def test_local_copies_compile_together_and_read_nothing_new(tmp_path, compiler):
    flags = ["-O3", "-std=gnu89", "-Wdeclaration-after-statement", "-Wshadow", "-Wall", "-Werror"]
    compiled(tmp_path, compiler, BYTES, *flags)
    hotloop("try", "k.o", "--patch", "all.diff", cwd=tmp_path)
    run("patch", "-p1", "-i", "all.diff", cwd=tmp_path)
    patched = (tmp_path / "k.c").read_text()
    assert (
        "byte *r_cells = some > 0 ? r->cells : NULL;" in patched and "size_t r_count2;" in patched
    )
    run(compiler, *flags, "k.c", "-o", "app", cwd=tmp_path)
    run("./app", cwd=tmp_path)


SELDOM = """__attribute__((noipa)) void f(double *restrict y, const double *restrict x, int n)
{
    for (int i = 0; i < n; i++) {
        double v = x[i];
        y[i] = v > 0 ? 1 / (2 + 1 / (3 + 1 / (4 + 1 / v))) : v;
    }
}
double x[2000], y[2000];
int main(int argc, char **argv)
{
    for (int i = 0; i < 2000; i++)
        x[i] = argc - 1.5;
    for (int round = 0; round < (argc > 1 ? 20000 : 200000); round++)
        f(y, x, 2000);
}
"""


@pytest.mark.parametrize("arguments, first", [([], "leave"), (["taken"], "no-trapping-math")])
def test_no_mask_for_work_that_never_runs(tmp_path, arguments, first):
    (tmp_path / "k.c").write_text(SELDOM)
    hotloop("cc", "gcc", "-O3", "k.c", "-o", "app", cwd=tmp_path)
    hotloop("record", "--", "./app", *arguments, cwd=tmp_path)
    assert report(cwd=tmp_path)["loops"][0]["hints"][0]["id"] == first
