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
    """The kernels that these compilers need a fix for: its ID, and whether it vectorizes."""
    found, kernel = {}, None
    for line in source.read_text().splitlines():
        if match := re.match(r"\s*(?:KERNEL|subroutine) (\w+)", line, re.I):
            kernel = match[1]
        match = re.search(r"(?://|!) ((?:gcc|clang| )+): ([\w+-]+)( vector)?$", line)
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
    # GCC gathers the one lane by lane, and gfortran calls a vector pow in the other.
    assert vectorized(tmp_path) & set(wanted) <= {"upwind", "cubes"}
    more = apply(tmp_path, *first.values())
    hotloop("cc", compiler, *flags, *more, name, "-lm", "-o", "app", cwd=tmp_path)
    assert {kernel for kernel in wanted if wanted[kernel][1]} - vectorized(tmp_path) == set()
    if compiler == "gfortran":  # its new locals belong to the procedure, and must not be shared
        text = (tmp_path / name).read_text()
        assert "PARALLEL DO FIRSTPRIVATE(low_local)" in text
        assert "b_near, b_far) private(near" in text
        run(compiler, *flags, "-fopenmp", name, "-o", "app", cwd=tmp_path)
    for kernel, values in results(tmp_path).items():
        tolerance = 1e-5 if "rounding" in first.get(kernel, {}).get("safety", "") else 0
        same = [math.isclose(*pair, rel_tol=tolerance) for pair in zip(values, before[kernel])]
        assert all(same), kernel


CHECKED = {
    "g++": (
        "k.cpp",
        "#include <vector>\nvoid add(std::vector<float> &a, const std::vector<float> &b)\n{\n"
        "    for (std::size_t i = 0; i < a.size(); ++i)\n        a[i] += b[i];\n}\n",
    ),
    "gfortran": (
        "k.f90",
        "subroutine add(lo, hi, a, b)\n  real, contiguous :: a(:), b(:)\n  do i = lo, hi\n"
        "    a(i) = a(i) + b(i + 1)\n  end do\nend\n",
    ),
    "gcc": (
        "k.c",
        "void add(int *restrict a, const int *b, int n)\n{\n"
        "    for (int i = 0; i < n; i++)\n        a[i] += b[i];\n}\n",
    ),
}


@pytest.mark.parametrize(
    "compiler, flag",
    [
        ("g++", "-D_GLIBCXX_ASSERTIONS"),
        ("gfortran", "-fcheck=bounds"),
        ("gfortran", "-fcheck=all"),
        ("gcc", "-fsanitize=address"),
        ("gcc", "-fsanitize=signed-integer-overflow"),
    ],
)
def test_a_checking_flag_is_named_and_undone(tmp_path, compiler, flag):
    need(compiler)
    name, text = CHECKED[compiler]
    (tmp_path / name).write_text(text)
    hotloop("cc", compiler, "-O3", flag, "-c", name, cwd=tmp_path)
    (fix,) = fixes_of(tmp_path, "--first", binary="k.o")
    assert fix["id"] == "drop-checks" and f"without {flag}," in fix["text"]
    hotloop("cc", compiler, "-O3", flag, *fix["flags"], "-c", name, cwd=tmp_path)
    assert vectorized(tmp_path, "k.o") == {"add"}


def test_a_reciprocal_gets_braces_in_a_bare_nest(tmp_path):
    need("gcc", "patch")
    source = tmp_path / "k.c"
    source.write_text(
        "void scale(double *restrict a, double d, int n, int m)\n{\n"
        "    for (int j = 0; j < m; j++)\n"
        "        for (int i = 0; i < n; i++)\n"
        "            a[j * n + i] = a[j * n + i] / (d + j) + a[j * n + i] / 3;\n}\n"
    )
    hotloop("cc", "gcc", "-O3", "-c", "k.c", cwd=tmp_path)
    fixes = fixes_of(tmp_path, binary="k.o")
    (fix,) = [fix for fix in fixes if fix["id"] == "reciprocal" and fix["line"] == 4]
    assert fix["safety"] == "changes-rounding"
    apply(tmp_path, fix)
    assert "for (int j = 0; j < m; j++) {\n        const double d_j_factor" in source.read_text()
    assert "divpd" not in run("gcc", *STRICT, "-S", "k.c", "-o", "-", cwd=tmp_path).stdout


def test_no_edit_where_it_would_change_the_meaning(tmp_path):
    """Also, what only looks like a pattern is not named as one."""
    need("clang++-19", "g++")
    (tmp_path / "k.cpp").write_text(
        "#include <algorithm>\n#include <cmath>\n"
        "void zero_peak(int *a, int n) { *std::max_element(a, a + n) = 0; }\n"
        "void in_place(float *a, int n)\n{\n    float before = 0;\n"
        "    for (int i = 0; i < n; i++) {\n        const float now = a[i];\n"
        "        a[i] = now - before;\n        before = now;\n    }\n}\n"
        "void chain(double *a, int n, double t)\n{\n    for (int i = 0; i < n; i++) {\n"
        "        a[i] *= std::exp(t);\n        t = a[i];\n    }\n}\n"
    )
    for compiler in "clang++-19", "g++":
        hotloop("cc", compiler, "-O3", "-c", "k.cpp", cwd=tmp_path)
        made = {fix["id"] for fix in fixes_of(tmp_path, binary="k.o")}
        assert not made & {"by-value", "previous-value", "hoist-call"}
    loops = {owner(loop): loop for loop in report("k.o", cwd=tmp_path)["loops"]}
    assert "separate array" in loops["in_place"]["hints"][0]["text"]
    assert not any("same arguments" in blocker["text"] for blocker in loops["chain"]["blockers"])


def test_too_many_overlap_tests_are_a_blocker_beside_a_sum(tmp_path):
    need("gcc")
    terms = " + ".join(f"g->in[{k} * g->n + i + {k}]" for k in range(12))
    (tmp_path / "k.c").write_text(
        "struct grid { float *in, *out; long n; };\n"
        "float sweep(struct grid *g, int n)\n{\n    float sum = 0;\n"
        f"    for (int i = 0; i < n; i++) {{\n        const float s = {terms};\n"
        "        sum += s * s;\n        g->out[i] = s;\n    }\n    return sum;\n}\n"
    )
    hotloop("cc", "gcc", "-O3", "-c", "k.c", cwd=tmp_path)
    (loop,) = report("k.o", cwd=tmp_path)["loops"]
    assert {blocker["cause"] for blocker in loop["blockers"]} == {"aliasing", "fp-reduction"}
    (fix,) = fixes_of(tmp_path, "--first", binary="k.o")
    assert fix["id"] == "simd-reduction"
    hotloop("cc", "gcc", "-O3", *apply(tmp_path, fix), "-c", "k.c", cwd=tmp_path)
    assert vectorized(tmp_path, "k.o") == {"sweep"}


def test_more_overlap_tests_need_no_promise(tmp_path):
    need("gcc")
    names = [f"in{k}" for k in range(12)]
    (tmp_path / "k.c").write_text(
        f"void add(float *out, int n, {', '.join(f'float *{name}' for name in names)})\n{{\n"
        "    for (int i = 0; i < n; i++)\n"
        f"        out[i] = {' + '.join(f'{name}[i]' for name in names)};\n}}\n"
    )
    hotloop("cc", "gcc", "-O3", "-c", "k.c", cwd=tmp_path)
    (fix,) = [fix for fix in fixes_of(tmp_path, binary="k.o") if fix["id"] == "more-tests"]
    assert fix["safety"] == "safe"
    hotloop("cc", "gcc", "-O3", *fix["flags"], "-c", "k.c", cwd=tmp_path)
    assert vectorized(tmp_path, "k.o") == {"add"}


def test_contiguous_follows_the_declarations(tmp_path):
    need("gfortran", "patch")
    (tmp_path / "k.f90").write_text(
        "subroutine copy(to, from)\n  implicit none\n  real :: to(:, :), from(:, :)\n"
        "  to = from\nend\n"
    )
    hotloop("cc", "gfortran", "-O2", "-c", "k.f90", cwd=tmp_path)
    (fix,) = [fix for fix in fixes_of(tmp_path, binary="k.o") if fix["id"] == "contiguous"]
    apply(tmp_path, fix)
    assert "from(:, :)\n  contiguous :: to, from\n" in (tmp_path / "k.f90").read_text()
    run("gfortran", "-c", "k.f90", cwd=tmp_path)


def test_a_walk_along_a_row_is_not_blamed_on_the_level(tmp_path):
    need("gfortran")
    (tmp_path / "k.f90").write_text(
        "subroutine edge(n, a)\n  real :: a(n, n)\n  do j = 1, n\n    a(1, j) = j\n  end do\nend\n"
    )
    hotloop("cc", "gfortran", "-O2", "-c", "k.f90", cwd=tmp_path)
    (loop,) = report("k.o", cwd=tmp_path)["loops"]
    assert loop["cause"] == "strided-access" and loop["hints"][0]["id"] != "optimize"


def test_fixed_point_products_need_more_than_sse2(tmp_path):
    need("gcc")
    (tmp_path / "k.c").write_text(
        "void gain(int *restrict out, const int *a, const int *b, int n)\n{\n"
        "    for (int i = 0; i < n; i++)\n"
        "        out[i] = (int)((long)a[i] * (long)b[i] >> 32);\n}\n"
    )
    hotloop("cc", "gcc", "-O2", "-c", "k.c", cwd=tmp_path)
    (fix,) = fixes_of(tmp_path, "--first", binary="k.o")
    assert fix["id"] == "march" and "such products" in fix["text"]
    hotloop("cc", "gcc", "-O2", *fix["flags"], "-c", "k.c", cwd=tmp_path)
    assert vectorized(tmp_path, "k.o") == {"gain"}
