"""Rewrites of expressions, made in a function that the hot loop calls or inlines."""

import json

import pytest
from entries import ids, loop_marked, marked_loop, output_with, patches
from support import hotloop, need_perf, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

FUNCTION = """#include <math.h>
{barrier} {type} f({type} x, {type} y)
{{
    {body}
}}
"""
CALLER = """#include <stdio.h>
int main(void)
{{
    double sum = 0;
    for (int i = 1; i < 15000000; i++) /* this */
        sum += f(({type})(i & 1023) / 256 + 1, ({type})(i & 255) + 2);
    printf("%.17g\\n", sum);
}}
"""
BODIES = {
    "single-precision": ("float", "return 1 / (y + exp(-x));"),
    "float-literals": ("float", "x = x * 0.3 + y * 0.7;\n    y = x * 0.1 + y * 0.9;\n    " * 8
                       + "return x * 0.1 + y * 1.3;"),
    "plain-root": ("double", "if (x < 0)\n        return 0;\n    return 2 * hypot(x, y);"),
    "plain-remainder": ("double", "const double rest = fmod(x * y, 4.0);\n    return rest + 1;"),
    "integer-power": ("double", "double terms = pow(x, 3) + y;\n    return terms * 2;"),
    "truncate-exactly": ("double", "return x + (double)lround(x * y);"),
    "reciprocal": ("double", "x = (x / 3 + y / 7) / 1.1;\n    y = (x / 5 - y / 9) / 1.3;\n    " * 2
                   + "return x + y;"),
    "shared-divisor": ("double", "const double d = x + y, a = x / d;\n    double b = y / d;\n"
                       + "    b = ((a + b) / d + y) / d;\n" * 8 + "    return (b + x) / d;"),
}  # fmt: skip


def program(hint, barrier):
    kind, body = BODIES[hint]
    return (FUNCTION.format(barrier=barrier, type=kind, body=body),
            CALLER.format(type=kind))  # fmt: skip


def check_edit(root, loop, hint, *command):
    text = next(each["text"] for each in loop["hints"] if each["id"] == hint)
    assert text.startswith("in f (a.")
    before, after = output_with(root, min(patches(root, hint, "")), *command)
    assert float(after) == pytest.approx(float(before), rel=1e-5)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("hint", BODIES)
def test_a_called_function_is_rewritten(tmp_path, hint, compiler):
    loop = marked_loop(tmp_path, "".join(program(hint, "KERNEL")), compiler=compiler)
    check_edit(tmp_path, loop, hint, compiler, "-O3", "a.c")


@pytest.mark.parametrize("hint", ["single-precision", "plain-root", "plain-remainder"])
def test_an_inlined_function_is_rewritten_in_its_own_text(tmp_path, hint):
    loop = marked_loop(tmp_path, "".join(program(hint, "static")))
    assert ids(loop).count(hint) == 1
    check_edit(tmp_path, loop, hint, "gcc", "-O3", "a.c")


def test_a_result_that_stays_double_keeps_its_precision(tmp_path):
    text = "".join(program("single-precision", "KERNEL")).replace("float f(", "double f(")
    assert "single-precision" not in ids(marked_loop(tmp_path, text))


def test_a_fortran_procedure_gets_its_local_after_its_own_declarations(tmp_path):
    text = """module m
contains
  subroutine f(x, y, r)
    interface
      subroutine unused(z)
        real(8) :: z
      end subroutine
    end interface
    real(8), intent(in) :: x, y
    real(8) :: r, d
    d = x + y
    r = (x / d) * (1 / d) + (y / d) * (3 / d) + (x - y) / d + (x + 7) / d
    r = (((((r / d + x) / d + y) / d + x) / d + y) / d + x) / d
  contains
    subroutine inner()
      r = 1 / d + 2 / d
    end subroutine
  end subroutine
end module
use m
real(8) :: total = 0, r
do i = 1, 30000000 ! this
  call f(1d0 + iand(i, 1023), 2d0 + iand(i, 255), r)
  total = total + r
end do
print *, total
end
"""
    loop = marked_loop(tmp_path, text, "-fno-inline", compiler="gfortran")
    check_edit(tmp_path, loop, "shared-divisor", "gfortran", "-O3", "a.f90")
    assert "r = 1 / d + 2 / d" in (tmp_path / "a.f90").read_text()


def test_tune_edits_a_function_of_another_unit(tmp_path):
    need_perf()
    function, caller = program("integer-power", "")
    (tmp_path / "f.c").write_text(function)
    (tmp_path / "a.c").write_text(f"double f(double x, double y);\n{caller}")
    for name in "af":
        hotloop("cc", "gcc", "-O2", "-c", f"{name}.c", cwd=tmp_path)
    hotloop("cc", "gcc", "a.o", "f.o", "-lm", "-o", "app", cwd=tmp_path)
    hotloop("record", "./app", cwd=tmp_path)
    assert loop_marked(tmp_path, "this")["hints"][0]["text"].startswith("in f (f.c:2), write pow")
    done = hotloop("tune", "--allow", "rounding", "--rounds", 3, "--format", "json", "--", "./app",
                   cwd=tmp_path)  # fmt: skip
    assert "__builtin_powi(x, 3)" in json.loads(done.stdout)["plan"]["patch"]
    run("patch", "-p1", "-i", "hotloop.patch", cwd=tmp_path)


@pytest.mark.parametrize("holder", ["auto", "std::function<double(double)>"])
def test_a_lambda_is_rewritten(tmp_path, holder):
    text = """#include <cmath>
#include <cstdio>
#include <functional>
template <class F> KERNEL double total(const F &f)
{
    double sum = 0;
    for (int i = 1; i < 12000000; i++) /* this */
        sum += f(i * 1e-7);
    return sum;
}
int main(int count, char **)
{
    const double scale = std::pow(count, 3);
    HOLDER cubic = [scale](double x) { return scale * x - std::pow(x, 3); };
    std::printf("%.17g\\n", total(cubic));
}
""".replace("HOLDER", holder)
    hint = marked_loop(tmp_path, text, compiler="g++")["hints"][0]
    assert hint["text"].startswith("in the lambda (a.cpp:15), write std::pow(x, 3) with")
    before, after = output_with(tmp_path, min(patches(tmp_path, hint["id"], "")), "g++", "a.cpp")
    assert float(after) == pytest.approx(float(before), rel=1e-9)
