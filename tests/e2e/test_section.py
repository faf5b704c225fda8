"""The .debug.ccff section through real linkers and binary tools, and `embed` and `extract`."""

import json
import os
import random
import re
import shutil
import struct
import zlib

import pytest
from support import FIXTURES, HOTLOOP, hotloop, need, run

SOURCES = FIXTURES / "section"
MINGW = "x86_64-w64-mingw32-"
BOTH = {"main.c", "scale.c"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Bare objects and a bare program, their logs, and objects with their log embedded."""
    path = tmp_path_factory.mktemp("section")
    for name in ("main", "scale"):
        shutil.copy(SOURCES / f"{name}.c", path)
        log = f"-fopt-info-vec-optimized-missed={name}.log"
        run("gcc", "-O3", "-g", "-fPIC", "-ffunction-sections", "-c", f"{name}.c", log, cwd=path)
        shutil.copy(path / f"{name}.o", path / f"bare-{name}.o")
        hotloop("embed", f"{name}.o", f"{name}.log", cwd=path)
    run("gcc", "bare-main.o", "bare-scale.o", "-Wl,--build-id", "-o", "bare", cwd=path)
    run("gcc", "main.o", "scale.o", "-o", "app", cwd=path)
    return path


@pytest.fixture
def here(built, tmp_path, monkeypatch):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def extract(binary):
    done = hotloop("extract", binary, "--format", "json")
    assert done.stderr == ""
    return json.loads(done.stdout)


def files(binary):
    return {remark["file"] for remark in extract(binary)["remarks"]}


def refused(*arguments):
    done = hotloop(*arguments, status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def dump(here, binary, objcopy="objcopy"):
    name = ".debug_weaknames" if objcopy.startswith(MINGW) else ".debug.ccff"
    run(objcopy, "--dump-section", f"{name}=dump.zst", binary, "scratch")
    return (here / "dump.zst").read_bytes()


def with_section(here, data, name=".debug.ccff"):
    (here / "section").write_bytes(data)
    run("objcopy", "--add-section", f"{name}=section", "bare", "made")
    return "made"


def blocks(data):
    """The blocks of a section, read as docs/section.md specifies them."""
    while data:
        magic, skip, tag, version, length, crc = struct.unpack_from("<II4sIII", data)
        assert (magic, tag, version) == (0x184D2A5C, b"CCFF", 1)
        assert crc == zlib.crc32(data[:20] + data[24:8 + skip])
        yield data[:8 + skip + length]
        data = data[8 + skip + length:]


def unpacked_by_zstd(here, binary, objcopy="objcopy"):
    need("zstd")
    dump(here, binary, objcopy)
    return run("zstd", "-dc", "dump.zst").stdout


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("flags", [["-Wl,--gc-sections"], ["-shared"], ["-r", "-nostdlib"]])
def test_linkers_join_the_blocks(here, linker, flags):
    need("clang-19", "ld.lld-19" if linker == "lld" else f"ld.{linker}")
    run("clang-19", f"-fuse-ld={linker}", *flags, "main.o", "scale.o", "-o", "out")
    assert files("out") == BOTH
    assert unpacked_by_zstd(here, "out") == hotloop("extract", "out").stdout


@pytest.mark.parametrize(
    "command, keeps",
    [
        ("strip app", False),
        ("strip -g app", False),
        ("strip --strip-unneeded app", False),
        ("strip --keep-section=.debug.ccff app", True),
        ("objcopy --only-keep-debug app", True),
        ("objcopy --compress-debug-sections app", True),
        ("objcopy -R .debug.ccff app", False),
        ("llvm-strip-19 app", False),
        ("llvm-strip-19 -g app", False),
        ("llvm-objcopy-19 --compress-debug-sections app", True),
        ("eu-strip app", False),
        ("eu-strip -g app", True),
        ("eu-strip -g -R .debug.ccff app", False),
        ("dwz app", True),
    ],
)
def test_stripping_does_what_the_manual_says(here, command, keeps):
    need(command.split()[0])
    run(*command.split())
    if keeps:
        assert files("app") == BOTH
    else:
        assert "no .debug.ccff section" in refused("extract", "app")
        assert b"CCFF" not in (here / "app").read_bytes()
        hotloop("embed", "app", "main.log")
        assert files("app") == {"main.c"}


def test_eu_strip_moves_the_section_to_the_debug_file(here):
    need("eu-strip")
    run("eu-strip", "-f", "app.debug", "app")
    assert files("app.debug") == BOTH


@pytest.mark.parametrize("ar", ["ar rcs", "ar rcsT", "llvm-ar-19 --format=bsd rcs"])
def test_archives(here, ar):
    need(ar.split()[0])
    (here / "lib").mkdir()
    os.rename("scale.o", "a name longer than sixteen bytes.o")
    run(*ar.split(), "lib/x.a", "main.o", "scale.log", "a name longer than sixteen bytes.o")
    assert files("lib/x.a") == BOTH
    assert "it is an archive" in refused("embed", "lib/x.a", "main.log")


def test_a_thin_archive_with_an_archive_and_a_lost_member(here):
    run("ar", "rc", "inner.a", "main.o", "bare-main.o")
    run("ar", "rcT", "thin.a", "inner.a", "scale.o")
    assert files("thin.a") == BOTH
    os.remove("scale.o")
    done = hotloop("extract", "thin.a")
    assert "main.c" in done.stdout and "thin.a(scale.o): cannot open it" in done.stderr


def loaded(path):
    """The bytes of each segment of a 64-bit file, but for where its section table is."""
    data = bytearray(path.read_bytes())
    data[40:48], data[58:64] = bytes(8), bytes(6)
    (table,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
    spans = [struct.unpack_from("<8xQ16xQ", data, table + 56 * i) for i in range(count)]
    return [data[start:start + size] for start, size in spans]


def test_embedding_keeps_the_program_its_mode_and_links_to_it(here):
    before, names = loaded(here / "bare"), set(os.listdir())
    os.chmod("bare", 0o511)
    os.symlink("bare", "link")
    for log in ("main.log", "scale.log"):
        assert hotloop("embed", "link", log).stderr == ""
    assert os.path.islink("link") and os.stat("bare").st_mode & 0o7777 == 0o511
    assert loaded(here / "bare") == before and set(os.listdir()) == names | {"link"}
    table = run("readelf", "-SW", "bare").stdout
    assert re.search(r"\.debug\.ccff +PROGBITS +0+ \w+ \w+ 00 +0 ", table)
    assert files("bare") == BOTH
    run("./bare")


def test_embedding_keeps_extended_attributes(here):
    try:
        os.setxattr("bare", "user.origin", b"here")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    hotloop("embed", "bare", "main.log")
    assert os.getxattr("bare", "user.origin") == b"here"


def test_a_file_without_a_section_table_and_with_a_payload(here):
    data = bytearray((here / "bare").read_bytes()) + b"payload"
    data[40:48], data[58:64] = bytes(8), bytes(6)
    (here / "bare").write_bytes(data)
    hotloop("embed", "bare", "main.log")
    assert (here / "bare").read_bytes()[64:len(data)] == data[64:]
    assert unpacked_by_zstd(here, "bare") == hotloop("extract", "main.o").stdout
    run("./bare")


@pytest.mark.parametrize("target", ["x86_64", "i686", "powerpc", "powerpc64", "aarch64"])
def test_each_class_and_byte_order(here, target):
    need("clang-19", "ld.lld-19", "llvm-objdump-19")
    (here / "x.cc").write_text("inline int f(int x) { return x; } int g(int x) { return f(x); }")
    run("clang-19", f"--target={target}-linux-gnu", "-fPIC", "-c", "x.cc")
    show = ("llvm-objdump-19", "-drt", "x.o")
    before = run(*show).stdout
    hotloop("embed", "x.o", "main.log")
    assert run(*show).stdout == before
    run("ld.lld-19", "-shared", "--fatal-warnings", "--icf=safe", "x.o", "-o", "x.so")
    hotloop("embed", "x.so", "scale.log")
    assert files("x.so") == BOTH
    assert unpacked_by_zstd(here, "x.so", "llvm-objcopy-19") == hotloop("extract", "app").stdout


@pytest.mark.parametrize("total", [0xFEFF, 0xFF20])
def test_more_sections_than_the_file_header_can_count(here, total):
    def assemble(count):
        (here / "x.s").write_text("".join(f'.section .s{i},"a"\n' for i in range(count)))
        run("as", "x.s", "-o", "x.o")

    def sections():
        shown = run("readelf", "-h", "x.o").stdout
        return int(re.search(r"Number of section headers:.*?(\d+)\)?\n", shown)[1])

    assemble(0)
    assemble(total - sections())
    hotloop("embed", "x.o", "main.log")
    assert sections() == total + 1
    assert unpacked_by_zstd(here, "x.o") == hotloop("extract", "x.o").stdout


def windows_objects(*flags):
    need(MINGW + "gcc")
    for name in ("main", "scale"):
        run(MINGW + "gcc", "-O2", "-g", *flags, "-c", f"{name}.c", "-o", f"{name}.obj")
        before = run(MINGW + "objdump", "-drt", f"{name}.obj").stdout
        hotloop("embed", f"{name}.obj", f"{name}.log")
        assert run(MINGW + "objdump", "-drt", f"{name}.obj").stdout == before


@pytest.mark.parametrize("flags", [[], ["-Wa,-mbig-obj"]])
def test_mingw_objects_archives_and_programs(here, flags):
    windows_objects(*flags)
    run(MINGW + "ar", "rcs", "x.a", "scale.obj")
    run(MINGW + "gcc", "main.obj", "x.a", "-Wl,--gc-sections,--fatal-warnings", "-o", "app.exe")
    assert files("x.a") == {"scale.c"} and files("app.exe") == BOTH
    assert unpacked_by_zstd(here, "app.exe", MINGW + "objcopy") == hotloop("extract", "app").stdout
    hotloop("embed", "main.obj", "scale.log")
    assert files("main.obj") == BOTH


def pe_checksum_holds(data):
    at = struct.unpack_from("<I", data, 0x3C)[0] + 88
    words = data[:at] + data[at + 4:] + bytes(len(data) % 2)
    total = sum(struct.unpack(f"<{len(words) // 2}H", words))
    return (total % 0xFFFF or 0xFFFF) + len(data) == struct.unpack_from("<I", data, at)[0]


# With four more sections, the table fills the 1,024 bytes of a stripped program's headers.
@pytest.mark.parametrize("extra", [0, 3, 4])
def test_embedding_into_a_pe_image(here, extra):
    need(MINGW + "gcc", "llvm-readobj-19")
    (here / "x.s").write_text("".join(f'.section .s{i},"dr"\n.byte 1\n' for i in range(extra)))
    run(MINGW + "gcc", "main.c", "scale.c", "x.s", "-s", "-Wl,--build-id", "-o", "app.exe")
    assert pe_checksum_holds((here / "app.exe").read_bytes())

    def state():
        shown = run("llvm-readobj-19", "--coff-imports", "-x", ".text", "-x", ".s0", "app.exe")
        return shown.stdout, re.findall("RSDS.*", run(MINGW + "objdump", "-p", "app.exe").stdout)

    before = state()
    for log in ("main.log", "scale.log"):
        hotloop("embed", "app.exe", log)
    assert before[1] and state() == before and pe_checksum_holds((here / "app.exe").read_bytes())
    assert unpacked_by_zstd(here, "app.exe", MINGW + "objcopy") == hotloop("extract", "app").stdout


def test_extending_a_section_in_the_middle_of_a_pe_image(here):
    windows_objects()
    run(MINGW + "gcc", "main.obj", "scale.c", "-o", "app.exe")
    hotloop("embed", "app.exe", "scale.log")
    assert unpacked_by_zstd(here, "app.exe", MINGW + "objcopy") == hotloop("extract", "app").stdout
    assert (here / "app.exe").read_bytes().count(b"CCFF") == 2


def test_linking_with_mingw_and_s_drops_the_section(here):
    windows_objects()
    run(MINGW + "gcc", "main.obj", "scale.obj", "-s", "-o", "app.exe")
    assert b"CCFF" not in (here / "app.exe").read_bytes()


def test_a_log_is_stored_once_however_it_is_given(here):
    hotloop("embed", "bare", "scale.log", "main.log")
    once = (here / "bare").read_bytes()
    (here / "logs/deep").mkdir(parents=True)
    shutil.copy("main.log", "logs/deep")
    shutil.copy("scale.log", "logs")
    shutil.copy("main.c", "logs")
    for feedback in (["main.log"], ["main.log", "scale.log", "main.log"], ["logs"], ["app"]):
        assert hotloop("embed", "bare", *feedback).stderr == ""
    hotloop("embed", "../../bare", "main.log", "..", cwd="logs/deep")
    hotloop("embed", "bare", "-", stdin=(here / "main.log").read_text().replace("\n", "\r\n"))
    assert (here / "bare").read_bytes() == once
    assert [unit["hashes"] for unit in extract("bare")["units"]] == [[], []]


@pytest.mark.parametrize("through", ["all.xml", "made"])
def test_extract_embed_extract_gives_the_same_bytes(here, through):
    stored = (SOURCES / "version-1.ccff").read_bytes()
    (here / "old").write_bytes((here / with_section(here, stored + stored, ".ccff")).read_bytes())
    shutil.copy("app", "made")
    hotloop("embed", "made", "old")
    hotloop("extract", "made", "-o", "all.xml")
    hotloop("embed", "bare", through)
    assert hotloop("extract", "bare").stdout == (here / "all.xml").read_text()
    assert extract("bare") == extract("made")
    names = {block[24:block.index(b"\x28\xb5\x2f\xfd")] for block in blocks(dump(here, "bare"))}
    assert names == {b"", b"/src/main.c", b"/src/scale.c"}


def test_a_section_of_version_1_stays_readable(here):
    document = extract(with_section(here, (SOURCES / "version-1.ccff").read_bytes(), ".ccff"))
    unit = next(unit for unit in document["units"] if unit["file"] == "scale.c")
    assert document["schema"] == 1 and unit["directory"] == "/src"
    assert unit["command"][0] == "gcc" and "-O3" in unit["command"]
    digest = run("sha256sum", SOURCES / "scale.c").stdout.split()[0]
    assert unit["hashes"] == [{"file": "scale.c", "sha256": digest}]
    fields = ("file", "line", "column", "compiler", "kind", "topic", "message", "count")
    message = "loop vectorized using 16 byte vectors"
    assert ("scale.c", 3, 23, "gcc", "passed", "vectorize", message, 1) in [
        tuple(remark[field] for field in fields) for remark in document["remarks"]
    ]


def test_and_so_does_its_old_name_in_a_pe_image(here):
    need(MINGW + "gcc")
    run(MINGW + "gcc", "main.c", "scale.c", "-o", "app.exe")
    run(MINGW + "objcopy", "--add-section", f".ccff={SOURCES}/version-1.ccff", "app.exe")
    assert files("app.exe") == BOTH


def test_a_damaged_compressed_section_is_named(here):
    made = with_section(here, b"ZLIB" + struct.pack(">Q", 99) + bytes(20), ".zdebug.ccff")
    assert "is damaged" in refused("extract", made)


def test_a_newer_version_is_named_and_skipped(here):
    first, second = blocks(dump(here, "app"))
    done = hotloop("extract", with_section(here, first[:12] + b"\2" + first[13:] + second))
    assert "version 2, which is newer" in done.stderr and done.stderr.count("\n") == 1
    assert done.stdout == hotloop("extract", "scale.o").stdout


def test_a_damaged_block_is_reported_and_not_passed_on(here):
    first, second = blocks(dump(here, "app"))
    made = with_section(here, first[:-9] + bytes(5) + first[-4:] + second)
    assert re.fullmatch("hotloop: made: .* is damaged .*\n", hotloop("embed", "bare", made).stderr)
    assert files("bare") == {"scale.c"}
    hotloop("embed", made, "main.log")
    assert hotloop("extract", made).stdout == hotloop("extract", "app").stdout


def test_damaged_headers_never_crash(here):
    windows_objects()
    run(MINGW + "gcc", "main.obj", "scale.obj", "-s", "-o", "app.exe")
    run("ar", "rcs", "x.a", "main.o")
    generator = random.Random(1)
    for name in ("app", "main.o", "main.obj", "app.exe", "x.a") * 12:
        data = bytearray((here / name).read_bytes())
        for _ in range(generator.randrange(1, 30)):
            data[generator.randrange(-1000, generator.choice([64, 600]))] = generator.randrange(256)
        (here / "bad").write_bytes(data[:generator.choice([None, None, len(data) // 2, 30])])
        assert hotloop("extract", "bad", status=None).returncode in (0, 2)
        if hotloop("embed", "bad", "scale.log", status=None).returncode != 2:
            assert "scale.c" in hotloop("extract", "bad").stdout


def test_a_failed_write_leaves_everything_as_it_was(here):
    before, names = (here / "bare").read_bytes(), set(os.listdir())
    script = 'trap "" XFSZ; ulimit -f 1; exec "$0" embed bare main.log'
    assert "bare: File too large" in run("sh", "-c", script, HOTLOOP, status=2).stderr
    assert (here / "bare").read_bytes() == before and set(os.listdir()) == names


def test_one_bad_input_costs_that_input_only(here):
    assert "lost.log" in hotloop("embed", "bare", "lost.log", "main.log").stderr
    assert files("bare") == {"main.c"}


@pytest.mark.parametrize(
    "arguments, says",
    [
        ("extract bare", "bare: no feedback is embedded"),
        ("extract main.c", "not an ELF, PE or COFF file"),
        ("extract .", "not a regular file"),
        ("extract lost", "No such file"),
        ("extract app bare", "takes one binary"),
        ("extract app --format html", "use xml or json"),
        ("extract app -o ./app", "would overwrite"),
        ("embed app", "needs a binary and feedback"),
        ("embed main.log app", "cannot embed into main.log: not an ELF"),
        ("embed app main.c", "main.c"),
        ("embed app bare", "bare: it holds no compiler feedback"),
    ],
)
def test_wrong_use_is_one_line(here, arguments, says):
    assert says in refused(*arguments.split())
