"""Source is read as its compiler saw it: with headers, the command's macros, the debug info's
types, the bodies of small functions, and Fortran modules in other files."""

import functools
import json
import os
import re
import shutil

import pytest
from support import BUILD, FIXTURES, hotloop, need, report, run

PROGRAMS = FIXTURES / "headers"
FLAGS = ["-O2", "-g", "-Iinclude", "-DSINGLE", "-DNDEBUG"]
MARK = re.compile(r"(?://|!) sees: (.*)")


def seen(root, binary="app"):
    """The lines that the `trees` tool prints, by file and line."""
    lines = {}
    for line in run(BUILD / "tools/trees", "-v", "--built", binary, cwd=root).stdout.splitlines():
        if match := re.match(r"(\S+):(\d+): (.*)", line):
            lines.setdefault((match[1], int(match[2])), []).append(match[3])
    return lines


def marks(root, *names):
    """Each `sees:` comment: its place, and what must be printed there, or with `no`, must not."""
    for name in names:
        for number, line in enumerate((root / name).read_text().splitlines(), 1):
            if match := MARK.search(line):
                yield (name, number), [item.strip() for item in match[1].split(";")]


def unmet(root, *names):
    lines = seen(root)
    expected = list(marks(root, *names))
    assert expected
    return [
        (place, item, lines.get(place))
        for place, items in expected
        for item in items
        if (
            place not in lines or any(line.startswith(item[3:]) for line in lines[place])
            if item.startswith("no ")
            else item not in lines.get(place, [])
        )
    ]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @functools.cache
    def build(compiler, *sources, launcher=True):
        need(compiler)
        root = tmp_path_factory.mktemp("headers") / "program"
        shutil.copytree(PROGRAMS, root)
        words = [compiler, *FLAGS, *sources, "-lm", "-o", "app"]
        hotloop("cc", *words, cwd=root) if launcher else run(*words, cwd=root)
        return root

    return build


def copy_of(root, tmp_path):
    return shutil.copytree(root, tmp_path / "moved")


@pytest.mark.parametrize("launcher", [True, False], ids=["command", "debug-info"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_c_is_read_with_its_headers(built, compiler, launcher):
    root = built(compiler, "src/grid.c", launcher=launcher)
    assert unmet(root, "src/grid.c", "include/grid.h") == []


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_small_functions_are_looked_through(built, compiler):
    assert unmet(built(compiler, "src/matrix.cpp"), "src/matrix.cpp") == []


def test_fortran_is_read_with_its_modules_and_includes(built):
    root = built("gfortran", "src/state.f90", "src/step.F90")
    assert unmet(root, "src/step.F90") == []


def test_a_moved_tree_finds_its_own_headers(built, tmp_path):
    root = built("gcc", "src/grid.c", launcher=True)
    moved = copy_of(root, tmp_path)
    root.rename(root.with_name("away"))
    try:
        assert unmet(moved, "src/grid.c") == []
    finally:
        root.with_name("away").rename(root)


def test_debug_info_gives_the_types_of_a_header_that_has_changed(tmp_path):
    root = copy_of(PROGRAMS, tmp_path)
    run("gcc", *FLAGS, "src/grid.c", "-lm", "-o", "app", cwd=root)
    header = root / "include/grid.h"
    header.write_text(header.read_text().replace("real *cells", "char *cells"))
    later = (root / "app").stat().st_mtime + 5
    os.utime(header, (later, later))
    lines = [line for at in seen(root).values() for line in at]
    assert "float32 g->cells[i]" in lines and "int8 g->cells[i]" not in lines
    assert "float32 weights[i]" in lines


def test_debug_info_gives_the_types_of_a_module_without_source(tmp_path):
    need("gfortran")
    root = copy_of(PROGRAMS, tmp_path)
    run("gfortran", *FLAGS, "src/state.f90", "src/step.F90", "-o", "app", cwd=root)
    (root / "src/state.f90").unlink()
    lines = [line for at in seen(root).values() for line in at]
    assert {"float64 heat(j, i)", "float64 cells(i)%mass(1)", "float64 total(i)"} <= set(lines)


def test_headers_that_include_each_other_end(tmp_path):
    (tmp_path / "a.h").write_text('#ifdef __SOME_COMPILER\n#else\n#include "a.h"\n#endif\n')
    (tmp_path / "b.h").write_text('#include "c.h"\n#include "c.h"\n')
    (tmp_path / "c.h").write_text('#include "b.h"\n#include "b.h"\n#include "a.h"\n')
    (tmp_path / "a.c").write_text(
        '#ifndef __VERSION__\n#include "b.h"\n#endif\n'
        "void f(float *a, int n) { for (int i = 0; i < n; i++) a[i] *= 2; }\n"
    )
    run("gcc", "-O2", "-g", "-c", "a.c", cwd=tmp_path)
    assert "complete" in seen(tmp_path, "a.o")["a.c", 4]


def loop_in(document, function):
    own = [loop for loop in document["loops"] if re.match(rf"{function}\b", loop["function"])]
    return max(own, key=lambda loop: loop["line"])


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_hints_have_the_users_own_words(built, compiler):
    root = built(compiler, "src/matrix.cpp")
    document = report("app", cwd=root)
    product = loop_in(document, "multiply")
    assert any("swap the j and k loops" in hint["text"] for hint in product["hints"]), product
    assert "b(k, j)" in json.dumps(product)
    assert loop_in(document, "transpose")["cause"] == "strided-access"


def test_a_vector_is_copied_with_its_size(built):
    root = built("g++", "src/matrix.cpp")
    fixes = json.loads(run(BUILD / "tools/fixes", "app", cwd=root).stdout)
    (fix,) = (f for f in fixes if f["id"] == "local-copy" and f["function"].startswith("lighten"))
    assert "pixels.size() and pixels.data()" in fix["text"]
    assert "pixels_data[i] += by" in fix["patch"] and "i < pixels_size" in fix["patch"]
