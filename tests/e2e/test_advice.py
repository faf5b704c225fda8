"""Hints name the user's own things, and work when followed."""

import re

import pytest
from support import FIXTURES, TEXT_REMARKS, hotloop, line_of, need, report, run, x86_64_only

pytestmark = x86_64_only
COMPILERS = ["gcc", "clang-19"]


def check(directory, compiler, text, *flags, others=(), name="k.c"):
    """The loops of a library built from `text`, from its binary and remarks."""
    need(compiler)
    (directory / name).write_text(text)
    remarks = TEXT_REMARKS["clang-19" if "clang" in compiler else "gcc"]
    command = [compiler, "-g", *flags, *remarks, "-shared", "-fPIC", name, *others, "-o", "k.so"]
    (directory / "k.log").write_text(run(*command, cwd=directory).stderr)
    return report("k.so", "k.log", cwd=directory)["loops"]


def flags_in(hint):
    return re.findall(r"(?<= )-[fOmD][\w=-]+", hint["text"].split(" (")[0])


def kernel(body, parameters="float *restrict y, const float *restrict x", result="void"):
    return f"#include <math.h>\n{result} f({parameters}, long n)\n{{\n{body}\n}}\n"


def each(statement):
    return f"for (long i = 0; i < n; i++)\n{statement}"


SUM = kernel("float total = 0;\n" + each("total += x[i] * y[i];\nreturn total;"), result="float")


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("level", ["-O2", "-O3"])
@pytest.mark.parametrize(
    "text, cause, hint_id",
    [
        (kernel(each("y[i] = sqrtf(x[i]);")), "math-errno", "no-math-errno"),
        (kernel(each("y[i] = expf(x[i]);")), "math-errno", "vector-math"),
        (kernel(each("y[i] = floorf(x[i]);")), "unsupported-operation", "march"),
        (SUM, "fp-reduction", "reassociate"),
    ],
    ids=["sqrt", "exp", "floor", "sum"],
)
def test_flags_work(tmp_path, compiler, level, text, cause, hint_id):
    [before] = check(tmp_path, compiler, text, level)
    assert (before["ran"], before["cause"]) == ("scalar", cause)
    [hint] = [hint for hint in before["hints"] if hint["id"] == hint_id]
    [after] = check(tmp_path, compiler, text, level, *flags_in(hint))
    assert (after["ran"], after["cause"]) == ("vector", "none")


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("level", ["-O2", "-O3"])
def test_reduction_pragma_comes_first_and_works(tmp_path, compiler, level):
    hint = check(tmp_path, compiler, SUM, level)[0]["hints"][0]
    pragma = re.search(r"'(#pragma[^']*)'", hint["text"])[1]
    assert (pragma, hint["safety"]) == ("#pragma omp simd reduction(+:total)", "changes-rounding")
    mended = SUM.replace("for (", f"{pragma}\nfor (")
    loops = check(tmp_path, compiler, mended, level, *flags_in(hint))
    assert [loop["ran"] for loop in loops] == ["vector"]


def test_fortran_spelling(tmp_path):
    text = (
        "real function f(x, n)\nreal :: x(n), acc\nacc = 0\ndo i = 1, n\n"
        "acc = acc + x(i) * x(i)\nend do\nf = acc\nend\n"
    )
    [loop] = check(tmp_path, "gfortran", text, "-O3", name="k.f90")
    assert "'!$omp simd reduction(+:acc)'" in loop["hints"][0]["text"]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "statement",
    ["y[i + 1] = y[i] * x[i];", "y[(int)x[i]] += 1;", "{ y[i + 1] = y[i] + 1; *x += y[i]; }"],
)
def test_no_promise_against_a_dependence(tmp_path, compiler, statement):
    for loop in check(tmp_path, compiler, kernel(each(statement), "float *y, float *x"), "-O3"):
        for hint in loop["hints"] if loop["ran"] == "scalar" else []:
            assert not re.search("restrict|ivdep|simd|assume_safety", hint["text"])


@pytest.mark.parametrize("compiler", COMPILERS)
def test_bound_is_named(tmp_path, compiler):
    text = "struct s { char *p; long n; };\nvoid f(struct s *b) {\n"
    [loop] = check(tmp_path, compiler, text + "for (long i = 0; i < b->n; i++) b->p[i]++; }", "-O3")
    assert loop["cause"] == "aliasing" and "b->n" in loop["hints"][0]["text"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_unoptimized_build(tmp_path, compiler):
    [loop] = check(tmp_path, compiler, kernel(each("y[i] = x[i] + 1;")), "-O0")
    assert loop["cause"] == "not-enabled" and "without optimization" in loop["evidence"][0]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_narrow_vectors(tmp_path, compiler):
    text = kernel(each("y[i] = x[i] + 1;"))
    [narrow] = check(tmp_path, compiler, text, "-O3")
    [wide] = check(tmp_path, compiler, text, "-O3", *flags_in(narrow["hints"][0]))
    assert (narrow["vector_bits"], wide["vector_bits"], wide["hints"]) == (128, 256, [])


@pytest.mark.parametrize("compiler", COMPILERS)
def test_intrinsics(tmp_path, compiler):
    body = "for (long i = 0; i < n; i += 4) _mm_store_ps(y + i, _mm_sqrt_ps(_mm_load_ps(x + i)));"
    [loop] = check(tmp_path, compiler, "#include <xmmintrin.h>\n" + kernel(body), "-O3")
    assert (loop["ran"], loop["cause"], loop["hints"]) == ("vector", "none", [])


@pytest.mark.parametrize("compiler", COMPILERS)
def test_wrong_loop_order(tmp_path, compiler):
    body = "for (long c = 0; c < n; c++)\nfor (long r = 0; r < n; r++)\n"
    body += "y[r * n + c] += x[r * n + c];"
    loops = check(tmp_path, compiler, kernel(body), "-O2")
    [inner] = [loop for loop in loops if loop["line"] == 5]
    hints = [hint["text"] for hint in inner["hints"]]
    assert inner["ran"] == "vector" or hints[0].startswith("swap the c and r loops")


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "statement, words",
    [
        ("{ *y += 1; y += 20; }", "*y steps by 20 elements, and not to the next one"),
        ("y[-30 * i] += 1;", "y[-30 * i] steps by 30 elements, and not to the next one"),
        ("p[i].x += 1;", "p[i].x does not simply step to the next element"),
        ("p[i].x += y[i * n];", "p[i].x does not simply step to the next element"),
        ("*(char *)(y + 20 * i) += 1;", "an access does not simply step to the next element"),
    ],
)
def test_a_stride_is_the_sources_however_the_loop_is_unrolled(tmp_path, compiler, statement, words):
    parameters = "double *restrict y, struct point *restrict p"
    text = "struct point { double x, rest[22]; };\n" + kernel(each(statement), parameters)
    [loop] = check(tmp_path, compiler, text, "-O3", "-funroll-loops", "-fno-tree-slp-vectorize")
    assert (loop["cause"], loop["evidence"][0]) == ("strided-access", words)
    for loop in report("k.log", cwd=tmp_path)["loops"]:
        assert loop["cause"] != "strided-access" or loop["evidence"][0] == words


def test_a_stride_that_is_set_at_run_time(tmp_path):
    [loop] = check(tmp_path, "gcc", kernel(each("y[i * n] += 1;")), "-O2")
    assert loop["evidence"][0] == "y[i * n] steps by an amount that is set at run time"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_why_a_call_was_not_inlined(tmp_path, compiler):
    loop_text = kernel(each("y[i] = gain(x[i]);"))
    hidden = '__attribute__((visibility("hidden"))) float gain(float v)'
    (tmp_path / "gain.c").write_text(hidden + " { return 2 * v; }\n")
    [apart] = check(tmp_path, compiler, f"{hidden};\n{loop_text}", "-O3", others=["gain.c"])
    assert apart["cause"] == "call" and re.search("gain.* in gain.c.*-flto", str(apart["hints"]))
    marked = "__attribute__((noinline)) static float gain(float v) { return 2 * v; }\n"
    [kept] = check(tmp_path, compiler, marked + loop_text, "-O3")
    assert kept["hints"][0]["text"].startswith("remove noinline from gain")


def test_another_architecture(tmp_path):
    source = kernel(each("y[i] = x[i] + 1;")).replace("#include <math.h>", "")
    flags = "-O3", "--target=powerpc64le-linux-gnu", "-nostdlib", "-fuse-ld=lld"
    [loop] = check(tmp_path, "clang-19", source, *flags)
    assert (loop["line"], loop["compiler_says"], loop["ran"]) == (4, "vectorized", "unknown")
    assert (
        "only x86-64 and AArch64 are decoded"
        in hotloop("report", "k.so", "k.log", cwd=tmp_path).stdout
    )


def test_binary_alone_and_without_source(tmp_path):
    check(tmp_path, "gcc", SUM, "-O3")
    assert [loop["cause"] for loop in report("k.so", cwd=tmp_path)["loops"]] == ["fp-reduction"]
    (tmp_path / "k.c").unlink()
    [loop] = report("k.so", "k.log", cwd=tmp_path)["loops"]
    assert (loop["line"], loop["compiler_says"], loop["cause"]) == (5, "vectorized", "fp-reduction")


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_library_loops_show_the_users_call(tmp_path, compiler):
    text = (
        "#include <algorithm>\n#include <numeric>\n"
        "double f(double *x, long n) { return std::accumulate(x, x + n, 0.0); }\n"
        "void g(double *x, long n) { std::sort(x, x + n); }\n"
    )
    loops = check(tmp_path, compiler, text, "-O3", "-Wl,-Bsymbolic", name="k.cpp")
    for name, line in ("std::accumulate", 3), ("std::__unguarded_partition", 4):
        calls = [loop["user_call"] for loop in loops if loop["function"].startswith(name)]
        assert calls and {(call["file"], call["line"]) for call in calls} == {("k.cpp", line)}


def test_assembly(sampled):
    root = sampled("examples/heat.f90", "gfortran", "text", "-fno-inline")
    text = hotloop("annotate", "--asm", "--function", "smooth", cwd=root).stdout
    assert re.search(r"%  vector-body: \d+ instructions", text)
    assert re.search(r"\d%  +[0-9a-f]+ . (mul|add)ps .* line 11", text)


def test_colour_channels_never_reach_the_vector_body(sampled):
    root = sampled("drivers/stb.c", "clang-19", "record", arguments=("8",))
    line = line_of("/usr/include/stb/stb_image_resize.h", "STBIR__DECODE(STBIR_TYPE_UINT8, ") + 5
    loops = report("hotloop.data", "feedback", cwd=root)["loops"]
    [loop] = [each for each in loops if each["line"] == line and each["samples"]]
    assert (loop["compiler_says"], loop["ran"]) == ("vectorized", "scalar")
    assert loop["cause"] == "short-trip-count"


def test_a_callee_with_loops_is_not_to_be_inlined(tmp_path):
    text = "#define KEEP __attribute__((noinline)) static\n"
    text += "KEEP void step(float *y, long n) { while (n--) y[n] *= 2; }\n"
    text += "KEEP float gain(float v) { return 2 * v; }\n"
    text += kernel(each("step(y, i);") + each("y[i] = gain(x[i]);"))
    loops = check(tmp_path, "gcc", text, "-O3")
    hints = [loop["hints"][0]["text"] for loop in loops if loop["cause"] == "call"]
    assert ": step has loops" in hints[0]
    assert hints[1].startswith("remove noinline")


@pytest.mark.parametrize(
    "log, spelling",
    [
        ("k.c(4) : info C5002: loop not vectorized due to reason '1105'\n", "/fp:fast"),
        ("k.c:\nf:\n      4, Loop not vectorized: data dependency\n", None),
    ],
    ids=["msvc", "nvhpc"],
)
def test_other_compilers_get_their_own_spelling(tmp_path, log, spelling):
    (tmp_path / "k.c").write_text(SUM.replace("#include <math.h>\n", ""))
    (tmp_path / "k.log").write_text(log)
    [loop] = report("k.log", cwd=tmp_path)["loops"]
    hints = " ".join(hint["text"] for hint in loop["hints"])
    assert " -f" not in hints and (not spelling or spelling in hints)


def test_text_and_record_of_one_build_give_one_row():
    loops = report(FIXTURES / "logs/flang.log", FIXTURES / "logs/flang.opt.yaml")["loops"]
    assert [loop["cause"] for loop in loops if loop["line"] == 15] == ["fp-reduction"]


def from_log(directory, compiler, text):
    """The only loop of `text`, judged without the machine code."""
    check(directory, compiler, text, "-O3")
    [loop] = report("k.log", cwd=directory)["loops"]
    return loop


@pytest.mark.parametrize("compiler, cause", [("gcc", "unknown"), ("clang-19", "call")])
@pytest.mark.parametrize("body", ["if (x[i]) y[i] += gain(x[i]);", "if (i % 2) y[i] = gain(1);"])
def test_a_branch_is_not_blamed_where_a_call_may_stay(tmp_path, compiler, cause, body):
    loop = from_log(tmp_path, compiler, "float gain(float);\n" + kernel(each(body)))
    assert loop["cause"] == cause
    assert "select" not in [hint["id"] for hint in loop["hints"]]


def test_an_inlined_call_is_not_blamed_for_a_math_call(tmp_path):
    helper = "static float gain(float v) { return 2 * v; }\n"
    loop = from_log(tmp_path, "clang-19", helper + kernel(each("y[i] = gain(x[i]) + expf(x[i]);")))
    assert loop["cause"] == "math-errno"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_library_function_is_not_the_users_to_inline(tmp_path, compiler):
    text = "#include <unistd.h>\n" + kernel(each("y[i] = usleep(1);"))
    for loop in from_log(tmp_path, compiler, text), *report("k.so", cwd=tmp_path)["loops"]:
        assert re.match("if usleep is your own|usleep is in a shared", loop["hints"][0]["text"])


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_possible_dependence_is_named_beside_the_cause(tmp_path, compiler):
    text = kernel(each("if (d[i - w] > d[i]) d[i] = d[i - w] + 1;"), "int *d, long w")
    check(tmp_path, compiler, text, "-O3")
    shown = hotloop("report", "k.so", "k.log", cwd=tmp_path).stdout
    assert "d[i - w] may be what an earlier iteration wrote" in shown


def test_a_quoted_statement_gets_no_second_semicolon(tmp_path):
    need("gcc")
    (tmp_path / "k.c").write_text(kernel(each("y[i] = (float)((unsigned long)i % 17);")))
    run("gcc", "-O3", "-c", "-fopt-info-vec-missed-internals=k.log", "k.c", cwd=tmp_path)
    shown = hotloop("report", "k.log", cwd=tmp_path).stdout
    assert "% 17; not vectorized" in shown and ";;" not in shown


def test_an_operator_keeps_its_blank(tmp_path):
    text = "int *p[99];\nvoid f(int n) {\n  for (int i = 0; i < n; i++)\n    delete p[i];\n}\n"
    need("g++")
    (tmp_path / "k.cpp").write_text(text)
    hotloop("cc", "g++", "-O3", "-c", "k.cpp", cwd=tmp_path)
    assert "the call to operator delete stays" in hotloop("report", "k.o", cwd=tmp_path).stdout


def hottest(directory, compiler, name, text):
    need(compiler)
    (directory / name).write_text(text)
    hotloop("cc", compiler, "-O3", name, "-o", "app", cwd=directory)
    hotloop("record", "--sampler=builtin", "./app", cwd=directory)
    return report(cwd=directory)["loops"][0]


FLOYD = """#include <algorithm>
#include <vector>
using Table = std::vector<std::vector<int>>;
__attribute__((noinline)) void shorten(Table &d)
{
    const int n = d.size();
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                d[i][j] = std::min(d[i][j], d[i][k] + d[k][j]);
}
int main(int argc, char **)
{
    Table d(700 + argc, std::vector<int>(700 + argc, 3));
    shorten(d);
}
"""
WHOLE_ARRAY = """real(8), allocatable :: a(:, :)
allocate(a(2000 + command_argument_count(), 20))
call random_number(a)
s = 0
do k = 1, 10000
  a(1, 1) = k
  s = s + sum(a * a)
end do
print *, s
end
"""
GROWING = """#include <vector>
__attribute__((noinline)) void squares(std::vector<float> &y, const std::vector<float> &x)
{
    y.clear();
    for (float v : x)
        y.push_back(v * v);
}
int main()
{
    std::vector<float> x(4000, 1), y;
    for (int round = 0; round < 150000; round++)
        squares(y, x);
}
"""


@pytest.mark.parametrize(
    "compiler, name, text, line, causes",
    [
        ("g++", "k.cpp", FLOYD, 9, {"overlap-at-run-time", "unknown"}),
        ("gfortran", "k.f90", WHOLE_ARRAY, 7, {"fp-reduction"}),
    ],
    ids=["versions", "dimensions"],
)
def test_an_innermost_loop_is_no_outer_loop(tmp_path, compiler, name, text, line, causes):
    loop = hottest(tmp_path, compiler, name, text)
    assert loop["line"] == line and loop["cause"] in causes
    unsampled = [each for each in report("app", cwd=tmp_path)["loops"] if each["line"] == line]
    assert unsampled and {each["cause"] for each in unsampled} <= causes | {"none"}


def test_a_growing_container_is_blamed_for_its_allocation(tmp_path):
    assert "resize()" in hottest(tmp_path, "g++", "k.cpp", GROWING)["hints"][0]["text"]
