"""`hotloop cc` with the real compilers, against the same commands run without it."""

import hashlib
import os
import pty
import re
import shutil
import signal
import subprocess
import time

import pytest
from support import FIXTURES, HOTLOOP, hotloop, line_of, need, report, run

SOURCES = FIXTURES / "launcher"
SCALE = ("scale.h", line_of(SOURCES / "scale.h", "/* scale */"))
CARRIED = ("kernel.c", line_of(SOURCES / "kernel.c", "/* carried */"))
STEPS = ("kernel.c", line_of(SOURCES / "kernel.c", "/* steps */"))
FILL = ("main.c", line_of(SOURCES / "main.c", "/* fill */"))
KERNEL = {SCALE: {"vectorized"}, CARRIED: {"not-vectorized"}, STEPS: {"not-vectorized"}}
PROGRAM = {**KERNEL, FILL: {"vectorized"}}
BOTH = ["gcc", "clang-19"]
ROUTES = [*BOTH, "ccache gcc", "ccache clang-19"]


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """Runs a test in a copy of the sources, and checks that it leaves no temporary file."""
    shutil.copytree(SOURCES, tmp_path / "work")
    (tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "cache"))
    yield tmp_path / "work"
    assert not list((tmp_path / "tmp").iterdir())


def words(command):
    need(*(word for word in command.split()[:2] if re.fullmatch(r"[a-z][\w+-]+(\.mpich)?", word)))
    return command.split()


def cc(command, **options):
    return hotloop("cc", *words(command), **options)


def verdicts(binary):
    found = {}
    for remark in report(binary)["remarks"]:
        if remark["role"] in ("vectorized", "not-vectorized"):
            place = os.path.basename(remark["file"]), remark["line"]
            found.setdefault(place, set()).add(remark["role"])
    return found


def stored(binary):
    """The XML in the section, read without hotloop."""
    need("zstd")
    run("objcopy", "--dump-section", ".debug.ccff=../section", binary, "../copy")
    return run("zstd", "-dc", "../section").stdout


def commands(binary):
    builds = re.findall(r"<build .*?</build>", stored(binary), re.S)
    return [" ".join(re.findall(r"<h:(?:word|shown)>(.*?)</h:", build)) for build in builds]


def hashes(binary):
    return dict(re.findall(r'<h:hash h:file="(?:\./)?(.*?)" h:sha256="(\w+)"', stored(binary)))


def sections(binary):
    return run("readelf", "-SW", binary).stdout


def code(binary):
    return run("objdump", "-dr", binary).stdout


def files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def both_ways(work, command, **options):
    """Runs a command alone and then in the launcher, and compares all but the code it makes."""
    before, results = files(work), []
    for launcher in [], [HOTLOOP, "cc"]:
        for name in files(work).keys() - before.keys():
            (work / name).unlink()
        done = run(*launcher, *words(command), status=None, **options)
        made = {n: data[:4] == b"\x7fELF" or data for n, data in files(work).items()}
        results.append((done.returncode, done.stdout, done.stderr, made))
    assert results[1] == results[0]
    return done


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.mark.parametrize("compiler", [*ROUTES, "cc", "g++", "mpicc.mpich"])
def test_an_object_gets_feedback_and_keeps_its_code(work, compiler):
    command = f"{compiler} -O3 -Werror -MMD -c kernel.c"
    run(*words(command))
    plain = code("kernel.o")
    both_ways(work, command)
    assert code("kernel.o") == plain
    assert verdicts("kernel.o") == KERNEL
    assert commands("kernel.o") == [command.removeprefix("ccache ")]
    assert f"<sourcedir>{work}<" in stored("kernel.o")
    assert hashes("kernel.o") == {
        name: hashlib.sha256((work / name).read_bytes()).hexdigest()
        for name in ("kernel.c", "scale.h", "twice.h")
    }


@pytest.mark.parametrize("compiler", [*BOTH, "mpicc.mpich"])
def test_compile_and_link_several_sources(work, compiler):
    both_ways(work, f"{compiler} -O3 -Werror kernel.c main.c")
    run("./a.out")
    assert verdicts("a.out") == PROGRAM
    assert hashes("a.out").keys() == {"kernel.c", "main.c", "scale.h", "twice.h"}


@pytest.mark.parametrize("compiler", BOTH)
def test_several_objects_an_archive_and_the_link_command(work, compiler):
    both_ways(work, f"{compiler} -O3 -MD -c kernel.c main.c")
    run("ar", "rc", "libkernel.a", "kernel.o")
    link = f"{compiler} -Werror main.o -L . -l kernel -o app"
    both_ways(work, link)
    assert verdicts("app") == PROGRAM
    assert commands("app") == [f"{compiler} -O3 -MD -c {name}.c" for name in ("main", "kernel")] + [
        f"{compiler} -Werror -o app"
    ]


@pytest.mark.parametrize("compiler", ["gfortran", "flang-new-19"])
def test_fortran(work, compiler):
    shutil.copy(FIXTURES / "examples/heat.f90", work)
    cc(f"{compiler} -O3 -c heat.f90")
    assert {"vectorized"} in verdicts("heat.o").values()
    assert "heat.f90" in hashes("heat.o")


def test_mingw(work):
    cc("x86_64-w64-mingw32-gcc -O3 -c kernel.c")
    assert cc("x86_64-w64-mingw32-gcc -O3 main.c kernel.o -o app").stderr == ""
    assert verdicts("app.exe") == PROGRAM


def test_clang_names_each_template_instance(work):
    (work / "t.cpp").write_text(
        "template <class T> void add(T *x, int n) { for (int i = 0; i < n; i++) x[i] += 2; }\n"
        "template void add(int *, int);\ntemplate void add(long double *, int);\n"
    )
    cc("clang++-19 -O2 -c t.cpp")
    said = {(r["role"], "<int>" in r["function"]) for r in report("t.o")["remarks"]}
    assert {("vectorized", True), ("not-vectorized", False)} <= said


@pytest.mark.parametrize("compiler", ROUTES)
def test_of_inlining_only_refusals_in_loops_are_kept(work, compiler):
    (work / "calls.c").write_text(
        '#include <stdio.h>\nvoid hello(void) { puts("hello"); }\n#include "kernel.c"\n'
    )
    cc(f"{compiler} -O3 -c calls.c")
    # Clang's text says nothing of a callee without a body.
    expected = set() if compiler == "ccache clang-19" else {("missed", "step")}
    inlining = [r for r in report("calls.o")["remarks"] if r["topic"] == "inline"]
    assert {(r["kind"], r["callee"]) for r in inlining} == expected


@pytest.mark.parametrize("compiler", BOTH)
@pytest.mark.parametrize(
    "rest",
    [
        "-E kernel.c",
        "-O3 -S kernel.c",
        "-MM kernel.c",
        "-fsyntax-only -Wall warns.c",
        "--version",
        "-print-search-dirs",
        "-O3 -c kernel.c -o /dev/null",
        "-c missing.c",
        "-c kernel.c -o",
        "-c kernel.c main.c -o one.o",
        "-O3 -c kernel.c -fno-such-flag",
        "missing.o",
        "",
    ],
)
def test_what_makes_no_code_is_untouched(work, compiler, rest):
    both_ways(work, f"{compiler} {rest}")


@pytest.mark.parametrize("rest", ["-c a.s", "-c a.S", "-E scale.h", "-s kernel.c"])
def test_assembler_and_stripped_links_are_passed_through(work, rest):
    script(work / "gcc-12", 'echo "$@"')
    assert cc(f"./gcc-12 {rest}").stdout == rest + "\n"


@pytest.mark.parametrize(
    "name, version",
    [
        ("gcc-8", ""),
        ("mycc", "tcc version 0.9"),
        ("cc", "cc (GCC) 8.5.0\nCopyright (C) 2018 Free Software Foundation"),
    ],
)
def test_unknown_and_old_compilers_are_passed_through(work, name, version):
    script(work / name, f'[ "$1" = --version ] && echo "{version}" || echo "$@"')
    assert cc(f"./{name} -c kernel.c").stdout == "-c kernel.c\n"


@pytest.mark.parametrize("compiler", BOTH)
def test_a_script_is_asked_what_it_is(work, compiler):
    need(compiler)
    script(work / "wrapper", f'exec {compiler} "$@"')
    cc("./wrapper -O3 -c kernel.c")
    assert verdicts("kernel.o") == KERNEL


def test_a_launcher_inside_another_stands_aside(work):
    script(work / "wrapper", f'exec {HOTLOOP} cc gcc "$@"')
    assert cc("./wrapper -O3 -c kernel.c").stderr == ""
    assert len(commands("kernel.o")) == 1


@pytest.mark.parametrize("compiler", ROUTES)
@pytest.mark.parametrize(
    "flags", ["", "-DLATE", "-Werror", "-fdiagnostics-color=always", "-DLATE -fno-show-column"]
)
def test_diagnostics_come_through_byte_for_byte(work, compiler, flags):
    done = both_ways(work, f"{compiler} -O3 -g -Wall {flags} -c warns.c")
    assert "unused" in done.stderr
    assert flags == "-Werror" or verdicts("warns.o")[SCALE] == {"vectorized"}


def on_terminal(*command):
    ours, theirs = pty.openpty()
    subprocess.run(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return shown


@pytest.mark.parametrize("compiler", ROUTES)
def test_a_terminal_gets_colour(compiler):
    command = words(f"{compiler} -O3 -g -Wall -c warns.c")
    plain = on_terminal(*command)
    assert b"\x1b[" in plain
    assert on_terminal(HOTLOOP, "cc", *command) == plain


@pytest.mark.parametrize(
    "command",
    [
        "gcc -fopt-info-vec",
        "gcc -fopt-info-vec-missed=own.log",
        "ccache gcc -fopt-info",
        "clang-19 -Rpass=inline -Rpass-missed=loop-vectorize",
        "clang-19 -fsave-optimization-record",
        "clang-19 -foptimization-record-file=own.yaml -foptimization-record-passes=inline",
        "ccache clang-19 -Rpass=loop-vectorize",
    ],
)
def test_the_users_own_remarks_are_as_they_asked(work, command):
    done = both_ways(work, f"{command} -O3 -g -MMD -c kernel.c")
    assert done.stderr or [*work.glob("*.log"), *work.glob("*.yaml")]
    assert verdicts("kernel.o") == KERNEL


@pytest.mark.parametrize("command", ["gcc", "clang-19", "gcc -fopt-info-vec"])
def test_standard_input(work, command):
    both_ways(work, f"{command} -O3 -x c -c - -o in.o", stdin=(work / "main.c").read_text())
    assert verdicts("in.o") == {("<stdin>", FILL[1]): {"vectorized"}}


@pytest.mark.parametrize("compiler", BOTH)
def test_response_files_and_forced_languages(work, compiler):
    shutil.copy("kernel.c", "my kernel.txt")
    (work / "outer").write_text("-O3 @inner -oout.o\n")
    (work / "inner").write_text("-c -xc 'my kernel.txt'\n")
    both_ways(work, f"{compiler} @outer")
    assert verdicts("out.o")[SCALE] == {"vectorized"}
    assert commands("out.o") == [f"{compiler} -O3 -c -xc my kernel.txt -oout.o"]


@pytest.mark.parametrize("compiler", BOTH)
def test_the_level_of_debug_info_is_the_users(compiler):
    def variables(flags):
        cc(f"{compiler} -O3 {flags} -c kernel.c")
        assert verdicts("kernel.o") == KERNEL
        return "DW_TAG_variable" in run("readelf", "-wi", "kernel.o").stdout

    assert variables("") and variables("-gz=none")
    assert not variables("-g1")
    assert not variables("-g0") and ".debug_info" not in sections("kernel.o")


@pytest.mark.parametrize("compiler", BOTH)
@pytest.mark.parametrize("masquerade", [False, True])
def test_a_cache_hit_still_hits_and_has_feedback(work, compiler, masquerade):
    need("ccache", compiler)
    (work / compiler).symlink_to(shutil.which("ccache"))
    command = f"{'./' if masquerade else 'ccache '}{compiler} -O3 -c kernel.c"
    cc(command)
    first = (work / "kernel.o").read_bytes()
    (work / "kernel.o").unlink()
    assert cc(command).stderr == ""
    counts = dict(line.split() for line in run("ccache", "--print-stats").stdout.splitlines())
    assert int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]) == 1
    assert (work / "kernel.o").read_bytes() == first
    assert verdicts("kernel.o") == KERNEL


@pytest.mark.parametrize("compiler", ROUTES)
@pytest.mark.parametrize("to", [".", "/project"])
def test_prefix_maps_give_the_same_bytes_anywhere(work, compiler, to):
    programs = []
    for top in work / "one", work / "another":
        shutil.copytree(SOURCES, top / "src")
        build = top / "build"
        build.mkdir()
        flags = f"-O3 -ffile-prefix-map={top}={to} -I{top}/src"
        for name in "kernel", "main":
            done = cc(f"{compiler} {flags} -c {top}/src/{name}.c -o {build}/{name}.o", cwd=build)
            assert done.stderr == ""
        cc(f"{compiler} {build}/kernel.o main.o -o app", cwd=build)
        programs.append((build / "app").read_bytes())
    assert programs[0] == programs[1]
    assert str(work.parent) not in stored(build / "app")
    assert verdicts(build / "app") == PROGRAM
    assert {os.path.basename(path) for path in hashes(build / "app")} == {
        "kernel.c", "main.c", "scale.h", "twice.h"
    }  # fmt: skip


@pytest.mark.parametrize("compiler", BOTH)
def test_sources_outside_the_build_directory_are_found(work, compiler):
    (work / "build").mkdir()
    cc(f"{compiler} -O3 -c {work}/kernel.c", cwd=work / "build")
    document = report("--source-root", work, "build/kernel.o")
    assert {remark["file"] for remark in document["remarks"]} == {"kernel.c", "scale.h"}
    assert not document["problems"]


@pytest.mark.parametrize(
    "compiler, link",
    [
        ("gcc -flto", "gcc -flto"),
        ("gcc -flto", "gcc"),
        ("gcc -flto -ffat-lto-objects", "gcc -flto=4 -flto-partition=max"),
        ("clang-19 -flto", "clang-19 -flto -fuse-ld=lld"),
        ("clang-19 -flto=thin", "clang-19 -flto=thin -fuse-ld=lld"),
        ("clang-19 -flto=thin", "clang-19 -fuse-ld=lld"),
    ],
)
def test_lto_stores_the_verdicts_of_the_link(work, compiler, link):
    assert cc(f"{compiler} -O3 -Werror -c kernel.c main.c").stderr == ""
    both_ways(work, f"{link} -O3 -Werror kernel.o main.o -o app")
    run("./app")
    assert verdicts("app")[STEPS] == {"vectorized"}  # only the link can inline its call
    assert "kernel.c" in {os.path.basename(path) for path in hashes("app")}
    assert f"{compiler} -O3 -Werror -c kernel.c" in commands("app")


@pytest.mark.parametrize(
    "steps",
    [
        ["-c kernel.c main.c", "-fuse-ld=lld kernel.o main.o -o app"],
        ["-c kernel.c main.c", "ar", "-fuse-ld=lld main.o -L. -lkernel -o app"],
        ["-fuse-ld=lld kernel.c main.c -o app"],
    ],
)
def test_full_lto_keeps_the_verdicts_from_before_the_link(steps):
    for step in steps:
        if step == "ar":
            run(*words("llvm-ar-19 -rc libkernel.a kernel.o"))
        else:
            assert cc(f"clang-19 -flto -O3 {step}").stderr == ""
    run("./app")
    assert verdicts("app") == {**PROGRAM, STEPS: {"vectorized"}}


def test_bitcode_with_feedback_is_the_same_module():
    need("llvm-dis-19", "llvm-bcanalyzer-19")
    run(*words("clang-19 -flto -O3 -g -c kernel.c"))
    plain = run("llvm-dis-19", "kernel.o", "-o", "-").stdout
    cc("clang-19 -flto -O3 -g -c kernel.c")
    assert run("llvm-dis-19", "kernel.o", "-o", "-").stdout == plain
    assert "<UnknownBlock99" in run("llvm-bcanalyzer-19", "-dump", "kernel.o").stdout
    assert "scale.h" in hotloop("extract", "kernel.o").stdout


@pytest.mark.parametrize("library", ["-L. -lkernel", "-L . -l :libkernel.a"])
def test_lto_carries_the_units_of_a_library(library):
    cc("gcc -flto -O3 -c kernel.c main.c")
    run("gcc-ar", "rc", "libkernel.a", "kernel.o")
    cc(f"gcc -flto -O3 main.o {library} -o app")
    assert "gcc -flto -O3 -c kernel.c" in commands("app")


@pytest.mark.parametrize("command", ["gcc -flto", "clang-19 -flto=thin -fuse-ld=lld"])
def test_lto_in_one_command(work, command):
    both_ways(work, f"{command} -O3 kernel.c main.c -o app")
    assert verdicts("app")[STEPS] == {"vectorized"}
    assert os.environ["TMPDIR"] not in stored("app")


@pytest.mark.parametrize("header", ["scale.h", "-x c-header -c scale.h -o scale.h.gch"])
@pytest.mark.parametrize("compiler", ["gcc", "ccache gcc"])
def test_gcc_uses_a_precompiled_header(work, compiler, header):
    (work / "first.c").write_text('#include "scale.h"\n')
    cc(f"{compiler} -O3 {header}")
    done = cc(f"{compiler} -O3 -H -Winvalid-pch -Werror -c first.c")
    assert done.stderr.startswith("! scale.h.gch")


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_cmake_with_a_precompiled_header(work, compiler):
    need("cmake", compiler)
    (work / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\nadd_library(p OBJECT p.cpp)\n"
        "target_precompile_headers(p PRIVATE p.h)\ntarget_compile_options(p PRIVATE -Werror)\n"
    )
    (work / "p.h").write_text("inline void f(int *x, int n) { while (n--) x[n]++; }")
    (work / "p.cpp").write_text("void g(int *x, int n) { f(x, n); }\n")
    run(
        "cmake",
        "-B",
        "build",
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_CXX_COMPILER={compiler}",
        f"-DCMAKE_CXX_COMPILER_LAUNCHER={HOTLOOP};cc",
    )
    assert run("cmake", "--build", "build").stderr == ""
    assert verdicts("build/CMakeFiles/p.dir/p.cpp.o") == {("p.h", 1): {"vectorized"}}


def test_the_launcher_in_one_word(work):
    (work / "Makefile").write_text("kernel.o: ; `which $(CC)` -O3 -c kernel.c\n")
    run("make", "CC=hotloop-gcc", env={"PATH": f"{HOTLOOP.parent}:{os.environ['PATH']}"})
    assert verdicts("kernel.o") == KERNEL
    (work / "hotloop-0.1").symlink_to(HOTLOOP)
    assert run("./hotloop-0.1", "--version").stdout.startswith("hotloop ")


def test_parallel_builds_agree_with_serial_ones(work):
    rules = ".PHONY: all\nall: 1.o 2.o 3.o 4.o\n%.o: ; $(CC) -O3 -c kernel.c -o $@\n"
    (work / "Makefile").write_text(rules)
    run("make", f"CC={HOTLOOP} cc gcc")
    serial = files(work)
    assert run("make", "-rB", "-j4", f"CC={HOTLOOP} cc gcc").stderr == ""
    assert files(work) == serial


def test_a_failure_to_embed_is_one_warning(work):
    script(work / "gcc-12", "echo text > kernel.o")
    done = cc("./gcc-12 -c kernel.c")
    assert re.fullmatch(r"hotloop: warning: no feedback was stored in kernel.o: .+\n", done.stderr)
    assert (work / "kernel.o").read_text() == "text\n"


def test_the_compilers_end_is_ours(work):
    script(work / "gcc-12", "exit 42")
    cc("./gcc-12 -c kernel.c", status=42)
    script(work / "gcc-12", "kill -USR1 $$")
    cc("./gcc-12 -c kernel.c", status=-signal.SIGUSR1)
    assert "cannot run './absent'" in cc("./absent -c kernel.c", status=127).stderr
    assert "no compiler given" in hotloop("cc", status=2).stderr


def test_a_signal_reaches_the_compiler(work):
    script(work / "gcc-12", "echo $$ > started; mv started pid; exec sleep 60")
    launcher = subprocess.Popen([HOTLOOP, "cc", "./gcc-12", "-c", "kernel.c"])
    while not (work / "pid").exists() and launcher.poll() is None:
        time.sleep(0.01)
    launcher.terminate()
    assert launcher.wait(30) == -signal.SIGTERM
    assert not os.path.exists(f"/proc/{(work / 'pid').read_text().strip()}")


@pytest.mark.parametrize("rest", ["kernel.c", "-flto kernel.c"])
def test_a_signal_does_not_wait_for_the_drivers_children(work, rest):
    """GCC's driver leaves cc1 running, with the stream of remarks open."""
    os.mkfifo("gate")
    script(work / "gcc-12", "cat gate & echo > started; wait")
    launcher = subprocess.Popen([HOTLOOP, "cc", "./gcc-12", *rest.split(), "-o", "out"])
    while not (work / "started").exists() and launcher.poll() is None:
        time.sleep(0.01)
    launcher.terminate()
    try:
        assert launcher.wait(30) == -signal.SIGTERM
    finally:
        (work / "gate").write_text("")
