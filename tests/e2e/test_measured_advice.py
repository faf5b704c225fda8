"""Loops on which the obvious fix was measured to gain nothing, or to lose. `make bench BENCH=hints`
times them; here, each gets the fix that did gain, and that keeps its results."""

import json
import re

import pytest
from entries import ids, marked_loop, output_with, patches
from grid_kernels import sources
from support import BUILD, hotloop, need, need_perf, report, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]


def result(root, name):
    return float(run("./app", name, 0, cwd=root).stdout.split()[0])


def build(root, files, *command):
    for path, text in files.items():
        if not (root / path).exists():
            (root / path).write_text(text)
    hotloop("cc", *command, *files, "-lm", "-o", "app", cwd=root)


def follow(root, files, name, command, profiled=False):
    """Returns the first hint's fix, having checked what it does."""
    need(command[0], "patch")
    build(root, files, *command)
    if profiled:
        need_perf()
        hotloop("record", "-F", 5000, "./app", name, 0.3, cwd=root)
    made = json.loads(run(BUILD / "tools/fixes", "--first", "hotloop.data" if profiled else "app",
                          cwd=root).stdout)  # fmt: skip
    fix = max((each for each in made if each["function"].endswith(f"k_{name}")),
              key=lambda each: each["line"])  # fmt: skip
    before = result(root, name)
    if fix["patch"]:
        run("patch", "-p1", stdin=fix["patch"], cwd=root)
    build(root, files, *command, *fix["flags"])
    assert result(root, name) == pytest.approx(before, rel=1e-9)
    loops = report("--top", 0, "app", cwd=root)["loops"]
    assert "vector" in [loop["ran"] for loop in loops if loop["file"].startswith("kernels")]
    return fix


@pytest.mark.parametrize(
    "style, name, command, step",
    [
        ("assumed", "dot", "gfortran -O2", "simd-reduction"),
        ("assumed", "dot", "gfortran -O3", "reassociate"),
        ("type", "jacobi", "gfortran -O3", "reassociate"),
        ("flat", "guarded_sum", "gcc -O3", "reassociate"),
        ("vectors", "distance", "g++ -O3", "finite-math"),
        ("rows", "jacobi", "clang-19 -O2", "reassociate"),
        ("explicit", "largest", "flang-22 -O3", "finite-math"),
    ],
)
def test_a_directive_gives_way_to_flags_where_it_falls_short(tmp_path, style, name, command, step):
    fix = follow(tmp_path, sources(style, [name]), name, command.split())
    assert step in fix["id"].split("+")


def test_gcc_is_told_o3_to_keep_a_maximum_in_a_register(tmp_path):
    fix = follow(tmp_path, sources("flat", ["largest"]), "largest", ["gcc", "-O2"])
    assert fix["id"] == "simd-reduction" and "-O3" in fix["flags"]
    code = run("gcc", "-O2", *fix["flags"], "-S", "kernels.c", "-o-", cwd=tmp_path).stdout
    inner = re.search(r"(\.L\d+):\n((?:\t[^j].*\n)*?\tmaxpd.*\n(?:\t[^j].*\n)*)\tjne\t\1", code)
    assert "rsp" not in inner[2]


@pytest.mark.parametrize("name", ["stencil", "dot"])
def test_flang_is_told_o3_for_assumed_shapes(tmp_path, name):
    assert "-O3" in follow(tmp_path, sources("assumed", [name]), name, ["flang-22", "-O2"])["flags"]


@pytest.mark.parametrize(
    "style, name, step",
    [
        ("flat", "guarded_store", "select"),
        ("flat", "guarded_sum", "select"),
        ("flat", "clamp", "load-first"),
        ("rows", "upwind", "load-first"),
    ],
)
def test_a_branch_becomes_a_choice_for_clang(tmp_path, style, name, step):
    fix = follow(tmp_path, sources(style, [name]), name, ["clang-19", "-O2"])
    assert step in fix["id"].split("+")
    assert "if (" not in (tmp_path / "kernels.c").read_text()


@pytest.mark.parametrize("style, command", [("flat", "gcc -O3"), ("explicit", "gfortran -O3"),
                                            ("class", "g++ -O3 -march=x86-64-v3")])  # fmt: skip
def test_both_arms_share_one_store_for_gcc(tmp_path, style, command):
    fix = follow(tmp_path, sources(style, ["upwind"]), "upwind", command.split())
    assert "store the result once" in fix["text"]


@pytest.mark.parametrize("level", ["-O2", "-O3"])
@pytest.mark.parametrize("attribute", ["pointer", "pointer, contiguous"])
def test_pointer_arrays_become_dummies_of_a_subroutine(tmp_path, attribute, level):
    files = sources("pointers", ["stencil"])
    files["kernels.f90"] = files["kernels.f90"].replace("pointer", attribute)
    files["main.f90"] = files["main.f90"].replace("a => x", "a(-1:, 0:) => x").replace(
        "n = size(x, 1)", "n = size(x, 1) - 2")  # fmt: skip
    assert "dummy-arrays" in follow(tmp_path, files, "stencil", ["gfortran", level])["id"]


def test_pointer_components_get_names_as_dummies(tmp_path):
    files = sources("type", ["stencil"])
    files["kernels.f90"] = files["kernels.f90"].replace("allocatable", "pointer").replace(
        "end subroutine", "contains\nsubroutine other\nend subroutine\nend subroutine")  # fmt: skip
    for array in "xyz":
        files["main.f90"] = files["main.f90"].replace(f" = {array};", f" => {array};")
    assert "dummy-arrays" in follow(tmp_path, files, "stencil", ["gfortran", "-O3"])["id"]


@pytest.mark.parametrize("old, new", [("s = 0", "block\nend block\ns = 0"),
                                      ("do j", "!$omp parallel do\ndo j")])  # fmt: skip
def test_a_nest_stays_where_an_internal_subroutine_would_differ(tmp_path, old, new):
    need("gfortran")
    files = sources("type", ["stencil"])
    text = files["kernels.f90"].replace("allocatable", "pointer").replace(old, new)
    (tmp_path / "kernels.f90").write_text(text)
    hotloop("cc", "gfortran", "-O3", "-fPIC", "-shared", "kernels.f90", "-o", "app", cwd=tmp_path)
    assert any("dummy-arrays" in ids(loop) for loop in report("app", cwd=tmp_path)["loops"])
    made = json.loads(run(BUILD / "tools/fixes", "app", cwd=tmp_path).stdout)
    assert "dummy-arrays" not in [fix["id"] for fix in made]


def test_vectors_that_are_filled_by_lane_get_contiguous(tmp_path):
    fix = follow(tmp_path, sources("assumed", ["root"]), "root", ["gfortran", "-O3"])
    assert fix["id"] == "contiguous" and "-march=x86-64-v3" in fix["flags"]


def test_a_total_in_a_parallel_region_needs_a_local(tmp_path):
    files = sources("assumed", ["product"])
    files["kernels.f90"] = files["kernels.f90"].replace("do j", "!$omp parallel do\ndo j")
    need("gfortran")
    build(tmp_path, files, "gfortran", "-O3", "-fopenmp")
    loops = report("app", cwd=tmp_path)["loops"]
    assert any("reassociate+local-sum" in ids(loop) for loop in loops)


def test_a_swap_within_the_caches_brings_the_flags_for_its_sum(tmp_path):
    name = "crosswise_sum"
    files = sources("flat", [name])
    files["main.c"] = files["main.c"].replace("N 130", "N 42")
    fix = follow(tmp_path, files, name, ["gcc", "-O2"], profiled=True)
    assert fix["id"] == "interchange" and "-O3" in fix["flags"]


def test_a_sum_beside_divisions_is_told_wider_vectors(tmp_path):
    need("gfortran")
    need_perf()
    files = sources("explicit", ["potential"])
    build(tmp_path, files, "gfortran", "-O3")
    hotloop("record", "-F", 5000, "./app", "potential", 0.3, cwd=tmp_path)
    assert ids(report(cwd=tmp_path)["loops"][0])[0] == "march"


MAGNITUDES = {
    "gfortran": """complex(8) :: z(1000)
real(8) :: total = 0
z = [(cmplx(i, 2, 8), i = 1, 1000)]
do k = 1, 20000
  z(7) = k
  do i = 1, 1000 ! this
    total = total + abs(z(i))**2 / abs(z(i) + 1)
  end do
end do
print *, total
end
""",
    "gcc": """#include <complex.h>
#include <stdio.h>
double complex z[1000];
int main(void)
{
    double total = 0;
    for (int k = 0; k < 20000; k++) {
        z[k % 1000] = k + 2 * I;
        for (int i = 0; i < 1000; i++) /* this */
            total += 1 / (1 + cabs(z[i]) * cabs(z[i])) - cabs(z[i] + 1);
    }
    printf("%.17g\\n", total);
}
""",
}


@pytest.mark.parametrize("compiler", MAGNITUDES)
def test_the_abs_of_a_complex_number_is_written_out(tmp_path, compiler):
    assert ids(marked_loop(tmp_path, MAGNITUDES[compiler], compiler=compiler))[0] == "plain-root"
    source = "a.c" if compiler == "gcc" else "a.f90"
    (patch,) = patches(tmp_path, "plain-root", "")
    before, after = output_with(tmp_path, patch, compiler, source)
    assert float(after) == pytest.approx(float(before), rel=1e-9)
    assert "abs" not in (tmp_path / source).read_text()


CHECKED = """#include <cstdio>
#include <iostream>
#include <vector>
struct Row {
    std::vector<int> cells;
    KERNEL int &at(unsigned i)
    {
        if (i % 7919 % 4099 % 1021 >= cells.size())
            std::cout << "WORDS " << i << std::endl;
        return cells[i];
    }
};
int main()
{
    Row row{std::vector<int>(1000, 1)};
    long total = 0;
    for (int turn = 0; turn < 50000; turn++)
        for (unsigned i = 0; i < 1000; i++) /* this */
            total += row.at(i);
    std::printf("%ld\\n", total);
}
"""


@pytest.mark.parametrize("words, is_error", [("error: index", True), ("now at", False)])
def test_only_a_check_that_reports_an_error_is_dropped(tmp_path, words, is_error):
    loop = marked_loop(tmp_path, CHECKED.replace("WORDS", words), compiler="g++")
    assert ("drop-guard" in ids(loop)) == is_error
    for patch in patches(tmp_path, "drop-guard", ""):
        before, after = output_with(tmp_path, patch, "g++", "a.cpp")
        assert before == after and "cout" not in (tmp_path / "a.cpp").read_text()


@pytest.mark.parametrize("name, gains", [("dot", False), ("sweep", False), ("guarded_store", True)])
def test_a_short_loop_is_not_unrolled_where_a_chain_sets_its_pace(tmp_path, name, gains):
    need_perf()
    files = sources("flat", [name])
    files["kernels.c"] = files["kernels.c"].replace("i < n - 1", "i < n - 123")
    build(tmp_path, files, "gcc", "-O2")
    hotloop("record", "-F", 5000, "./app", name, 0.4, cwd=tmp_path)
    inner = max((loop for loop in report(cwd=tmp_path)["loops"] if loop["file"] == "kernels.c"),
                key=lambda loop: loop["line"])  # fmt: skip
    assert ("fixed-count" in ids(inner)) == gains
