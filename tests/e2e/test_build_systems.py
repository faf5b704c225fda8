"""The recipes of docs/launcher.md, run as they are written, with the real build systems."""

import functools
import os
import re
import shutil
from pathlib import Path

import pytest
from support import BUILD, FIXTURES, ROOT, codes, hotloop, line_of, need, report, run

PROJECT = FIXTURES / "project"
GOOGLETEST = Path("/usr/src/googletest")
PAGE = (ROOT / "docs/launcher.md").read_text()
RECIPES = dict(re.findall(r"^### ([^\n]+)\n(?:(?!^##).)*?^```sh\n(.*?)^```", PAGE, re.M | re.S))

# Each recipe's tools, and where it leaves the program and the libraries.
SYSTEMS = {
    "make": (["make"], "app", "libkernels.a", "libblend.so"),
    "autotools": (["automake", "libtoolize"], ".libs/app", "libkernels.a", ".libs/libblend.so"),
    "CMake": (["cmake"], "build/app", "build/libkernels.a", "build/libblend.so"),
    "CMake with Ninja": (
        ["cmake", "ninja"], "build/app", "build/libkernels.a", "build/libblend.so"
    ),
    "Meson": (["meson", "ninja"], "build/app", "build/libkernels.a", "build/libblend.so"),
    "ccache": (["ccache"], "app", "libkernels.a", "libblend.so"),
}
INHERITED = "MAKEFLAGS MAKELEVEL CC CXX FC CPPFLAGS CFLAGS CXXFLAGS LDFLAGS".split()
LOOPS = {"main.c": "for (", "roots.c": "for (", "relax.f90": "do i", "blend.cpp": "for ("}


def shell(commands, root, **variables):
    """Runs commands as a user who has hotloop on the path would, outside our own make."""
    path = f"{BUILD}{os.pathsep}{os.environ['PATH']}"
    environment = {
        "PATH": path,
        "CCACHE_DIR": str(root.parent / "cache"),
        "CONFIG_SHELL": "/bin/sh",  # quicker than bash, which configure would choose
        **variables,
    }
    forget = " ".join(name for name in INHERITED if name not in variables)
    return run("sh", "-ec", f"unset {forget}\n{commands}", cwd=root, env=environment)


def split(recipe):
    """A recipe's commands that configure, and its last, which builds."""
    configure, _, build = recipe.strip().rpartition("\n")
    return configure, build


def loop_verdicts(binary, root):
    """Whether each source's loop was vectorized, by the binary's own feedback."""
    document = report("--source-root", root, binary)
    assert not document["problems"]
    places = {(name, line_of(PROJECT / name, text)) for name, text in LOOPS.items()}
    return {
        loop["file"]: loop["compiler_says"]
        for loop in document["loops"]
        if (loop["file"], loop["line"]) in places
    }


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """sources(system): the project as it would be unpacked."""

    @functools.cache
    def prepare(system):
        need("gcc", "g++", "gfortran", *SYSTEMS[system][0])
        root = shutil.copytree(PROJECT, tmp_path_factory.mktemp("sources") / "project")
        if system == "autotools":
            run("autoreconf", "--install", cwd=root)
        return root

    return prepare


@pytest.fixture(scope="module")
def built(sources, tmp_path_factory):
    """built(system): the project's directory after the recipe, and what the recipe printed."""

    @functools.cache
    def build(system):
        root = shutil.copytree(sources(system), tmp_path_factory.mktemp("built") / "a-project")
        return root, shell(RECIPES[system], root)

    return build


def test_every_recipe_is_tested():
    assert RECIPES.keys() == SYSTEMS.keys()


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_program_works_and_the_build_is_quiet(built, system):
    root, done = built(system)
    assert run(root / SYSTEMS[system][1].removeprefix(".libs/")).stdout == "9\n"
    assert not re.search(r"hotloop:|optimized:|missed:|note:", done.stdout + done.stderr)


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_output_holds_the_feedback_of_its_own_sources(built, system):
    root, _ = built(system)
    app, static, shared = (loop_verdicts(root / name, root) for name in SYSTEMS[system][1:])
    # At autoconf's -O2, GCC vectorizes only loops whose count is known.
    simple = "not-vectorized" if system == "autotools" else "vectorized"
    assert static == {"roots.c": "not-vectorized", "relax.f90": simple}
    assert shared == {"blend.cpp": simple}
    assert app == {"main.c": "vectorized", **static}


def checks(output):
    return re.findall(r"^(?:checking|Checking|Has header|Compiler for|-- ).*", output, re.M)


def without_launcher(text):
    return text.replace("hotloop cc ", "").replace("hotloop;cc", "")


@pytest.mark.parametrize("system", ["autotools", "CMake with Ninja", "Meson"])
def test_probes_give_the_same_results_as_without_the_launcher(built, sources, tmp_path, system):
    root, done = built(system)
    plain = shutil.copytree(sources(system), tmp_path / root.name)
    expected = shell(without_launcher(split(RECIPES[system])[0]), plain)

    header = next(root.rglob("config.h")).read_text()
    assert header == next(plain.rglob("config.h")).read_text()
    assert "#define HAVE_PUTS" in header and "#define SIZEOF_SHORT 2" in header
    assert "#define HAVE_ABSENT" not in header

    def neutral(output, directory):
        output = without_launcher(output).replace(str(directory), ".")
        return checks(re.sub(r" \([\d.]+s\)", "", output))

    assert neutral(done.stdout, root) == neutral(expected.stdout, plain) != []


@pytest.mark.parametrize("system", ["make", "CMake", "CMake with Ninja", "Meson"])
def test_dependencies_on_headers_still_work(built, system):
    root, _ = built(system)
    app = root / SYSTEMS[system][1]
    build = split(RECIPES[system])[1]
    before = app.stat().st_mtime_ns
    shell(build, root)
    assert app.stat().st_mtime_ns == before
    (root / "kernels.h").touch()
    shell(build, root)
    assert app.stat().st_mtime_ns > before


def test_cache_hits_yield_the_same_feedback(built):
    root, _ = built("ccache")
    first = [report(root / name) for name in ("app", "libblend.so")]
    shell(f"rm *.o\nccache --zero-stats\n{RECIPES['ccache']}", root)
    counts = dict(line.split() for line in shell("ccache --print-stats", root).stdout.splitlines())
    assert int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]) == 3
    assert counts["cache_miss"] == "0"
    assert [report(root / name) for name in ("app", "libblend.so")] == first


def test_clang_in_place_of_gcc(sources, tmp_path):
    need("clang-19", "clang++-19")
    root = shutil.copytree(sources("ccache"), tmp_path / "project")
    shell(RECIPES["ccache"].replace("gcc", "clang-19").replace("g++", "clang++-19"), root)
    assert {remark["compiler"] for remark in report(root / "libblend.so")["remarks"]} == {"clang"}
    assert loop_verdicts(root / "app", root) == {
        "main.c": "vectorized", "roots.c": "not-vectorized", "relax.f90": "vectorized"
    }


def test_cmake_with_ccache_and_link_time_optimization(sources, tmp_path):
    need("ccache")
    root = shutil.copytree(sources("CMake"), tmp_path / "project")
    recipe = re.sub(r'(_C(XX)?_COMPILER_LAUNCHER="hotloop;cc)', r"\1;ccache", RECIPES["CMake"])
    shell(recipe, root, CXXFLAGS="-flto")
    assert loop_verdicts(root / "build/libblend.so", root) == {"blend.cpp": "vectorized"}


def test_googletest_reports_from_the_binary_alone(tmp_path):
    need("cmake", "g++")
    if not GOOGLETEST.is_dir():
        pytest.skip("the googletest package is not installed")
    configure, build = split(RECIPES["CMake"])
    options = f"-S {GOOGLETEST} -DBUILD_GMOCK=OFF -Dgtest_build_samples=ON"
    shell(f"{configure} {options}\n{build} --target sample6_unittest", tmp_path)
    shutil.copy(next(tmp_path.glob("build/**/sample6_unittest")), tmp_path / "primes")
    shutil.rmtree(tmp_path / "build")

    hotloop("record", "--", "./primes", "--gtest_repeat=1500", "--gtest_brief=1", cwd=tmp_path)
    document = report("--source-root", GOOGLETEST, cwd=tmp_path)
    assert not codes(document) & {"no-feedback", "source-changed", "binary-missing"}
    hot = [loop for loop in document["loops"] if loop["samples"]]
    sieve = [loop for loop in hot if loop["file"] == "googletest/samples/prime_tables.h"]
    assert "not-vectorized" in {loop["compiler_says"] for loop in sieve}

    # The library's units came through its archive.
    remarks = report("--source-root", GOOGLETEST, tmp_path / "primes")["remarks"]
    assert "googletest/src/gtest.cc" in {remark["file"] for remark in remarks}
