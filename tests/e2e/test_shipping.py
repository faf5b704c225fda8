"""What `hotloop cc` and `embed` leave in a file that is shipped, against the plain build."""

import json
import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from support import FIXTURES, HOTLOOP, hotloop, need, run

BOTH = ["gcc", "clang-19"]
MINGW = "x86_64-w64-mingw32-"
SECRET = "hunter2"
UNITS = "kernel.c", "main.c"


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "launcher", tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")  # a PE header has the time
    return tmp_path / "work"


def cc(*command):
    need(command[0])
    assert hotloop("cc", *command).stderr == ""


def holds_secret(path):
    """In its bytes or, unpacked, in its feedback."""
    unpacked = hotloop("extract", path, status=None).stdout
    return SECRET.encode() in Path(path).read_bytes() or SECRET in unpacked


def units(path):
    return json.loads(hotloop("extract", "--format=json", path).stdout)["units"]


def files(path):
    return {unit["file"] for unit in units(path)} - {None}


def secret_options(work):
    (work / SECRET).mkdir()
    (work / "options").write_text(f"-DIN_FILE={SECRET}\n")
    return [
        f"-DA={SECRET}", "-D", f"B={SECRET}", f"-D{SECRET}", f"-U{SECRET}", f"-Wp,-DC={SECRET}",
        "-Xpreprocessor", f"-DD={SECRET}", f"--define-macro=E={SECRET}", "@options",
        f"-Wa,-I{SECRET}", f"-frandom-seed={SECRET}", f"-I{SECRET}", "-isystem", SECRET,
        "-MD", "-MF", f"{SECRET}.d", f"-ffile-prefix-map=/{SECRET}=/{SECRET}",
    ]


@pytest.mark.parametrize("compiler", [*BOTH, "gcc -flto", "ccache gcc", MINGW + "gcc"])
def test_no_word_that_may_be_secret_is_stored(work, compiler, monkeypatch):
    monkeypatch.setenv("CCACHE_DIR", str(work.parent / "cache"))
    compiler, options = compiler.split(), secret_options(work)
    cc(*compiler, "-O3", *options, "-c", *UNITS)
    run("ar", "rc", "kernel.a", "kernel.o")
    link = [f"-L{SECRET}", f"-Wl,-Map={SECRET}.map", "-Xlinker", f"-L{SECRET}"]
    link += [f"-frandom-seed={SECRET}"] * ("-flto" in compiler)
    cc(*compiler, "-O3", "main.o", "kernel.a", *link, "-o", work.parent / "work/app.exe")
    assert files("app.exe") == set(UNITS)
    assert not holds_secret("app.exe")
    assert SECRET not in hotloop("extract", "kernel.a").stdout
    # GCC itself keeps the options in an object for LTO.
    assert "-flto" in compiler or not holds_secret("kernel.a")
    assert all(unit["partial"] and "-O3" in unit["command"] for unit in units("app.exe"))


@pytest.mark.parametrize("compiler", ["gfortran", "flang-new-19"])
def test_nor_for_fortran(work, compiler):
    (work / SECRET).mkdir()
    shutil.copy(FIXTURES / "examples/heat.f90", "heat.F90")
    cc(compiler, "-O3", f"-DKEY={SECRET}", "-J", SECRET, "-c", "heat.F90")
    assert files("heat.o") == {"heat.F90"} and not holds_secret("heat.o")


def test_nor_the_paths_of_the_compiler_and_the_output(work):
    (work.parent / SECRET).mkdir()
    (work.parent / SECRET / "gcc").symlink_to(shutil.which("gcc"))
    cc(f"../{SECRET}/gcc", "-O3", "-c", "kernel.c", "-o", f"../{SECRET}/k.o")
    assert not holds_secret(f"../{SECRET}/k.o")


@pytest.mark.parametrize("option", ["-grecord-command-line", "-grecord-gcc-switches"])
def test_the_added_debug_info_wakes_no_option(option):
    cc("clang-19", "-O3", option, "-fdebug-macro", f"-DKEY={SECRET}", "-c", "kernel.c")
    assert not holds_secret("kernel.o")


COMMANDS = ["gcc -c", "gcc -shared", "gcc -c -flto", "gcc -c -gz", "clang-19 -c"]


@pytest.mark.parametrize("command", COMMANDS)
def test_nor_does_it_hold_a_string_that_the_code_has_lost(work, command):
    (work / "c.c").write_text(
        'static const char key[] = "is " KEY;\n'
        "int named(void) { const char *a = KEY, *b = NAME; return sizeof key + !a + !b; }\n"
    )
    compiler, *flags = command.split()
    cc(compiler, "-O2", *flags, f'-DKEY="{SECRET}"', '-DNAME="named"', "c.c", "-o", "out")
    if "-flto" in flags:
        cc(compiler, "-O2", "-flto", "-shared", "out", "-o", "out.so")
        os.rename("out.so", "out")
    run("objcopy", "--decompress-debug-sections", "out")
    assert not holds_secret("out")
    assert re.search(r"DW_AT_name.*: named\n", run("readelf", "-wi", "out").stdout)


def test_a_remark_quotes_no_text(work):
    (work / "q.c").write_text(
        "void use(const char *, int);\n"
        'void f(int n) { for (int i = 0; i < n; i++) use("\\"" KEY, i); }\n'
    )
    flags = "-O3", f'-DKEY="{SECRET}"', "-c", "q.c"
    run("gcc", *flags, "-fopt-info-vec-missed=q.log", "-o", "plain.o")
    assert SECRET in (work / "q.log").read_text()
    hotloop("embed", "plain.o", "q.log")
    cc("gcc", *flags)
    for name in "plain.o", "q.o":
        said = hotloop("extract", name).stdout
        assert 'use ("..."' in said and SECRET not in said


@pytest.mark.parametrize("compiler", [*BOTH, "gcc -flto"])
def test_no_guess_at_a_value_can_be_checked(work, compiler):
    """Nothing in the program depends on a value that the code does not use."""
    made = set()
    for value in "1", "2":
        options = f"-DPIN={value}", f"-frandom-seed={value}"
        cc(*compiler.split(), "-O3", *options, "-c", *UNITS)
        cc(*compiler.split(), "-O3", "kernel.o", "main.o", f"-Lpin{value}", "-o", "app")
        made.add(hotloop("extract", "app").stdout)
    assert len(made) == 1


@pytest.mark.parametrize(
    "flags, link", [("-flto", "-flto"), ("-flto -ffat-lto-objects", "-fno-lto")]
)
def test_lto_gives_the_same_feedback_anywhere(work, monkeypatch, flags, link):
    made = set()
    for tree in work, shutil.copytree(work, work.parent / "another"):
        monkeypatch.chdir(tree)
        common = "gcc", "-O3", f"-ffile-prefix-map={tree}=."
        cc(*common, *flags.split(), "-c", *UNITS)
        cc(*common, link, "kernel.o", "main.o", "-o", "app")
        made.add(hotloop("extract", "app").stdout)
    assert len(made) == 1


def test_embed_withholds_from_logs_and_documents(work):
    command = f"gcc -O3 -DKEY={SECRET} -fopt-info-vec -c kernel.c"
    (work / "build.log").write_text(f"TOKEN={SECRET} {command}\n{run(*command.split()).stderr}")
    (work / "other.xml").write_text(
        "<ccff><source><sourcename>main.c</sourcename></source><build><buildcompiler>pgcc"
        f"</buildcompiler><buildoptions>-O2 -DKEY={SECRET}</buildoptions></build></ccff>"
    )
    hotloop("embed", "kernel.o", "build.log", "other.xml")
    assert [unit["command"] for unit in units("kernel.o")] == [[], ["pgcc", "-O2"]]
    assert not holds_secret("kernel.o")


def plain_and_ours(compiler, *link):
    """Links the same program as plain/app.exe and, through the launcher, as ours/app.exe."""
    need(compiler)
    for name, launcher in ("plain", []), ("ours", [HOTLOOP, "cc"]):
        os.mkdir(name)
        run(*launcher, compiler, "-O3", "-DA=1", "-c", *UNITS)
        done = run(*launcher, compiler, "kernel.o", "main.o", *link, "-o", f"{name}/app.exe")
        assert done.stderr == ""
    return Path("plain/app.exe"), Path("ours/app.exe")


@pytest.mark.parametrize(
    "compiler, link",
    [
        ("gcc", "-s"),
        ("gcc", "-s -fuse-ld=gold"),
        ("gcc", "-Wl,-O1,--strip-all"),
        ("gcc", "-Xlinker -s"),
        ("gcc", "-Wl,@linker-options"),
        ("clang-19", "-s -fuse-ld=lld"),
        (MINGW + "gcc", "-s"),
    ],
)
def test_a_stripped_link_is_the_plain_one(work, compiler, link):
    (work / "linker-options").write_text("-s\n")
    plain, ours = plain_and_ours(compiler, *link.split())
    assert ours.read_bytes() == plain.read_bytes()


@pytest.mark.parametrize("compiler", BOTH)
def test_and_so_is_one_that_compiles_too(work, compiler):
    cc(compiler, "-O3", "-s", *UNITS, "-o", "ours")
    run(compiler, "-O3", "-s", *UNITS, "-o", "plain")
    assert (work / "ours").read_bytes() == (work / "plain").read_bytes()


@pytest.mark.parametrize("compiler, linker", [("gcc", "bfd"), ("gcc", "gold"), ("clang-19", "lld")])
@pytest.mark.parametrize("strip", ["strip", "llvm-strip-19", "eu-strip"])
def test_a_stripped_program_is_the_plain_one(compiler, linker, strip):
    """But for the build ID, which is a hash of the debug info too."""
    need(strip)
    plain, ours = plain_and_ours(compiler, f"-fuse-ld={linker}", "-Wl,--build-id=none")
    run(strip, plain)
    run(strip, ours)
    assert ours.read_bytes() == plain.read_bytes()


@pytest.mark.parametrize("strip", [MINGW + "strip", "llvm-strip-19"])
def test_and_so_is_one_for_windows(strip):
    need(strip)
    plain, ours = plain_and_ours(MINGW + "gcc")
    run(MINGW + "objcopy", "--only-keep-debug", ours, "app.debug")
    assert files("app.debug") == set(UNITS)
    run(strip, plain)
    run(strip, ours)
    assert ours.read_bytes() == plain.read_bytes()


def test_the_sections_of_a_pe_image_leave_no_gap():
    """Windows loads no image that has one."""
    data = plain_and_ours(MINGW + "gcc", "-Wl,--gc-sections")[1].read_bytes()
    header = struct.unpack_from("<I", data, 0x3C)[0]
    count, optional = struct.unpack_from("<H12xH", data, header + 6)
    end = 0x1000
    for index in range(count):
        size, address = struct.unpack_from("<8xII", data, header + 24 + optional + 40 * index)
        assert address == end
        end += size + -size % 0x1000
    assert end == struct.unpack_from("<I", data, header + 80)[0]


@pytest.mark.parametrize(
    "split",
    [
        "objcopy --only-keep-debug app app.debug && strip app",
        "llvm-objcopy-19 --only-keep-debug app app.debug && llvm-strip-19 app",
        "eu-strip -f app.debug app",
        "dwz app && objcopy --only-keep-debug --compress-debug-sections app app.debug && strip app",
    ],
)
def test_a_debug_file_keeps_the_feedback(work, split):
    need(split.split()[0])
    cc("gcc", "-O3", "-Wl,--build-id", *UNITS, "-o", "app")
    before = hotloop("report", "app").stdout
    assert run("sh", "-c", split).stderr == ""
    assert b"CCFF" not in (work / "app").read_bytes()
    assert hotloop("report", "app").stdout == before


@pytest.mark.parametrize(
    "command",
    [
        "gcc -fuse-ld=gold -Wl,--compress-debug-sections=zlib-gabi",
        "gcc -fuse-ld=gold -Wl,--compress-debug-sections=zlib-gnu",
        "gcc -gz",
        "clang-19 -fuse-ld=lld -Wl,--compress-sections=.debug*=zstd",
    ],
)
def test_compressed_debug_info(command):
    cc("gcc", "-O3", "-c", *UNITS)
    cc(*command.split(), "kernel.o", "main.o", "-o", "app")
    assert files("app") == set(UNITS) and any(unit["link"] for unit in units("app"))
    assert re.search(r"\.zdebug|debug\S+ +PROGBITS .* M?S?C ", run("readelf", "-SW", "app").stdout)
