"""Addresses to functions and lines, against llvm-symbolizer, llvm-objdump and perf script."""

import collections
import functools
import json
import os
import random
import re
import shutil

import pytest
from support import BUILD, FIXTURES, line_of, need, need_perf, report, run

SOURCES = FIXTURES / "symbols"
SYMBOLIZE = BUILD / "tools/symbolize"
GCC = "gcc -O2 -g"
CLANG = "clang-19 -fuse-ld=lld -O2 -g"
C = "main.c kernels.c -lm"
DROP = "-ffunction-sections -Wl,--gc-sections"
GXX = "g++ -O2 -g -fopenmp names.cpp"
CLANGXX = "clang++-19 -fuse-ld=lld -O2 -g names.cpp"
FORTRAN = "gfortran -O2 -g -fopenmp nested.f90"

Function = collections.namedtuple("Function", "name symbol unit language producer place starts")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Runs a compile command in a copy of the sources, once, and gives its output."""
    need("llvm-symbolizer-19", "llvm-objdump-19")

    @functools.cache
    def compile_once(command):
        need(command.split()[0])
        directory = tmp_path_factory.mktemp("symbols")
        shutil.copytree(SOURCES, directory, dirs_exist_ok=True)
        run(*command.format(here=directory).split(), "-o", "app", cwd=directory)
        return directory / "app"

    return compile_once


def as_input(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


def ask(binary, question, addresses=()):
    """For each answer, its rows of fields."""
    output = run(SYMBOLIZE, binary, question, stdin=as_input(addresses)).stdout
    answers = [[]]
    for line in output.splitlines():
        if line:
            answers[-1].append(line.split("\t"))
        else:
            answers.append([])
    return answers[:-1]


def place(file, line, column):
    return (os.path.normpath(file) if file else "", int(line), int(column))


def functions(binary):
    """Those of the debug info, and those of the symbol table."""
    return [
        [Function(*row[:5], place(*row[5:8]), [int(at, 16) for at in row[8:]]) for row in rows]
        for rows in ask(binary, "functions")
    ]


def by_name(found):
    return {function.name: function for function in found}


def instructions(binary):
    """Each address with its text."""
    listing = run("llvm-objdump-19", "-d", "--no-show-raw-insn", binary).stdout
    found = re.findall(r"^ *([0-9a-f]+):\s+(\S.*)$", listing, re.M)
    return {int(address, 16): text for address, text in found}


def symbols(binary):
    """Each name with its address and size."""
    listing = run("llvm-nm-19", "-S", "--defined-only", binary).stdout
    rows = (line.split() for line in listing.splitlines())
    return {row[3]: (int(row[0], 16), int(row[1], 16)) for row in rows}


def llvm_stacks(binary, addresses):
    command = ("llvm-symbolizer-19", "--output-style=JSON", "--no-debuginfod", "--obj", binary)
    answers = run(*command, stdin=as_input(addresses)).stdout.splitlines()
    return [
        [place(at["FileName"], at["Line"], at["Column"]) for at in json.loads(answer)["Symbol"]]
        for answer in answers
    ]


def stacks(binary, addresses):
    return [[place(*row[1:]) for row in rows] for rows in ask(binary, "locate", addresses)]


def names(binary):
    """The inline stacks, innermost first, that occur anywhere in the code."""
    answers = ask(binary, "locate", instructions(binary))
    return {tuple(row[0] for row in rows) for rows in answers}


def without_bare_files(stack):
    """For code without lines, llvm-symbolizer takes a file name from the symbol table."""
    return [at if at[1] else ("", 0, 0) for at in stack]


@pytest.mark.parametrize(
    "command",
    [
        f"{GCC} {C}",
        f"{GCC} -gdwarf-4 -no-pie -gz {C}",
        f"{GCC} -gdwarf64 {C}",
        f"{GCC} -g1 -shared -fPIC {C}",
        f"{GCC} -flto {C}",
        f"{CLANG} {C}",
        f"{CLANG} -gdwarf-4 -no-pie -flto {C}",
        f"{CLANG} -gline-tables-only {C}",
        f"{CLANG} --target=aarch64_be-linux-gnu -nostdlib -shared -fPIC bare.c",
        GXX,
        CLANGXX,
        FORTRAN,
    ],
)
def test_every_instruction_has_the_stack_that_llvm_gives(build, command):
    binary = build(command)
    addresses = list(instructions(binary))
    ours, theirs = stacks(binary, addresses), llvm_stacks(binary, addresses)
    assert any(len(stack) > 1 for stack in theirs)
    for address, found, expected in zip(addresses, ours, theirs, strict=True):
        assert without_bare_files(found) == without_bare_files(expected), hex(address)


@pytest.mark.parametrize("packing", ["zlib-gnu", "zstd"])
def test_compressed_debug_info_gives_the_same_stacks(build, packing):
    need("objcopy")
    binary = build(f"{GCC} {C}")
    packed, addresses = binary.with_name(packing), instructions(binary)
    if run("objcopy", f"--compress-debug-sections={packing}", binary, packed, status=None).stderr:
        pytest.skip(f"objcopy cannot write {packing}")
    assert packed.stat().st_size < binary.stat().st_size
    assert stacks(packed, addresses) == stacks(binary, addresses)


@pytest.mark.parametrize("compiler", [GCC, CLANG])
def test_line_counts_equal_those_of_perf_script(build, compiler):
    need_perf()
    binary = build(f"{compiler} {C}")
    profile = binary.parent / "perf.data"
    run("perf", "record", "-N", "-e", "cpu-clock", "-F", "5000", "-o", profile, binary)
    script = run("perf", "script", "-i", profile, "-F", "ip,sym,symoff,dso").stdout
    starts = symbols(binary)
    hits = re.findall(rf"(\S+)\+0x([0-9a-f]+) \({re.escape(str(binary))}\)", script)
    addresses = [starts[name][0] + int(offset, 16) for name, offset in hits if name in starts]
    expected = collections.Counter(
        (os.path.relpath(file, binary.parent), line)
        for (file, line, _), *_ in llvm_stacks(binary, addresses)
        if line
    )
    document = report(profile, "--source-root", binary.parent)
    found = {
        (row["file"], row["line"]): row["samples"]
        for row in document["lines"]
        if row["line"] and row["file"] in ("main.c", "kernels.c", "include/mix.h")
    }
    assert len(expected) > 3 and found == expected
    assert document["profile"]["samples"] == len(script.splitlines())


@pytest.mark.parametrize("compiler", [GCC, f"{GCC} -gdwarf-4", CLANG])
def test_dropped_code_does_not_shadow_real_code(build, compiler):
    """llvm-symbolizer is misled here, so the oracle is the same code with nothing dropped."""
    dropped, kept = build(f"{compiler} {DROP} {C}"), build(f"{compiler} -ffunction-sections {C}")
    before, after = symbols(kept), symbols(dropped)
    assert "unused" not in after and before["unused"][1] > after["checksum"][0]

    def lines(found):
        return [[(os.path.basename(file), *rest) for file, *rest in stack] for stack in found]

    for name in ("main", "checksum", "roots"):
        (old, size), (new, _) = before[name], after[name]
        expected = llvm_stacks(kept, range(old, old + size))
        assert lines(stacks(dropped, range(new, new + size))) == lines(expected)
    assert "unused" not in by_name(functions(dropped)[0])
    assert stacks(dropped, [after["_start"][0]]) == [[("", 0, 0)]]


@pytest.mark.parametrize(
    "compiler, directory",
    [(GCC, "build"), (f"{GCC} -gdwarf-4", "."), (CLANG, "."), (f"{CLANG} -gdwarf-4", "build")],
)
def test_a_relative_compilation_directory_is_joined_once(build, compiler, directory):
    binary = build(f"{compiler} -fdebug-prefix-map={{here}}={directory} {C}")
    files = {at[0] for stack in stacks(binary, instructions(binary)) for at in stack} - {""}
    expected = ("main.c", "kernels.c", "include/mix.h")
    assert files == {os.path.normpath(f"{directory}/{name}") for name in expected}


@pytest.mark.parametrize("flags, listing", [("", 0), (" -g0", 1)])
def test_clones_and_cold_parts_belong_to_their_function(build, flags, listing):
    binary = build(f"{GCC} {C}{flags}")
    found, table = by_name(functions(binary)[listing]), symbols(binary)
    assert found["checksum"].starts == [table["checksum"][0], table["checksum.cold"][0]]
    assert found["cloned"].symbol.startswith("cloned.")
    assert ask(binary, "locate", [table["checksum.cold"][0]])[0][0][0] == "checksum"


@pytest.mark.parametrize("compiler", [GCC, CLANG, f"{CLANG} -gline-tables-only", f"{GCC} -flto"])
def test_a_function_has_the_unit_that_it_was_written_in(build, compiler):
    described = functions(build(f"{compiler} {C}"))[0]
    found = by_name(described)
    assert len(found) == len(described)
    slack = 2 if "tables-only" in compiler else 0  # only its first instruction has a line
    for name, file in (("main", "main.c"), ("checksum", "kernels.c")):
        assert (found[name].unit, found[name].language) == (file, "C")
        assert re.search("GNU C|clang", found[name].producer)
        assert os.path.basename(found[name].place[0]) == file
        assert 0 <= found[name].place[1] - line_of(SOURCES / file, f" {name}(") <= slack


@pytest.mark.parametrize("command", [GXX, f"{GXX} -flto", CLANGXX])
def test_cxx_names_are_qualified(build, command):
    found = names(build(command))
    grid = "geometry::(anonymous namespace)::Grid<float>"
    assert (f"{grid}::touch", f"{grid}::fill") in found
    assert ("geometry::hidden", "geometry::scale<double>") in found
    local = r"geometry::run(\(int\))?::(Local::p...|(\{lambda.*\}|\$_\d)::operator\(\))"
    inlined = [stack for stack in found if stack[1:] == ("geometry::run",)]
    kept = [stack for stack in found if len(stack) == 1]
    for group in (inlined, kept):
        assert sum(bool(re.fullmatch(local, stack[0])) for stack in group) == 2, group
    assert not [stack for stack in found if re.search("_Z|omp_fn|unnamed", "".join(stack))]


def test_fortran_names_are_those_of_the_source(build):
    found = functions(build(FORTRAN.replace("-O2", "-O0")))[0]
    assert {function.language for function in found} == {"Fortran"}
    assert sorted(f.name for f in found) == ["blend", "heat", "heat", "main", "outside", "relax"]
    assert by_name(found)["relax"].symbol == "__fields_MOD_relax"
    assert ("blend", "relax") in names(build(FORTRAN))


@pytest.mark.parametrize(
    "command",
    [
        f"{GCC} {C}",
        f"{GCC} -fcf-protection -Wl,-z,ibtplt,-z,now {C}",
        f"{GCC} -fno-plt {C}",
        f"{GCC} -g1 -shared -fPIC {C}",
        f"{CLANG} {C}",
        f"aarch64-linux-gnu-{GCC} {C}",
    ],
)
def test_calls_are_named_through_the_plt_and_got(build, command):
    binary = build(command)
    start, size = symbols(binary)["roots"]
    calls = [
        re.search(r"0x([0-9a-f]+)( <.*>)?$", text)[1]
        for address, text in instructions(binary).items()
        if start <= address < start + size and re.match(r"callq|bl\s", text)
    ]
    target = int(calls[0], 16)
    answers = ask(binary, "peek", [target, start, start + 1])
    assert [rows[0][0] for rows in answers] == ["sqrtf", "roots", ""]
    if "-fno-plt" not in command:
        answers = ask(binary, "locate", [target, target + 4])
        assert [rows[0][0] for rows in answers] == ["sqrtf@plt", "sqrtf@plt"]


def test_only_constant_data_has_bytes(build):
    binary = build(f"{GCC} {C}")
    table = symbols(binary)
    (seeds,), (sink,), (nowhere,) = ask(
        binary, "peek", [table["seeds"][0] + 4, table["sink"][0], 1 << 40]
    )
    assert seeds[1] == "seeds" and seeds[2].startswith("2222222233333333")
    assert sink == ["", "sink", ""] and nowhere == ["", "", ""]


def test_a_stripped_file_names_nothing_past_a_symbol(build):
    whole = build(f"{GCC} -g1 -shared -fPIC {C}")
    run("llvm-strip-19", whole, "-o", whole.with_name("stripped"))
    table = symbols(whole)
    start, size = table["checksum"]
    static = next(at for name, (at, _) in table.items() if name.startswith("cloned"))
    answers = ask(whole.with_name("stripped"), "locate", [start + size - 1, static])
    assert [rows[0][0] for rows in answers] == ["checksum", ""]


@pytest.mark.parametrize("compiler", [GCC, f"{GCC} -fno-plt -gz", "clang-19 -O2 -g -fno-pic"])
def test_an_object_reads_like_a_linked_file(build, compiler):
    binary = build(f"{compiler} -ffunction-sections -c kernels.c")
    described, table = map(by_name, functions(binary))
    start, size = described["roots"].starts[0], symbols(binary)["roots"][1]
    assert table["roots"].starts == [start] != table["checksum"].starts[:1]
    lines = {stack[0][1] for stack in stacks(binary, range(start, start + size))}
    assert line_of(SOURCES / "kernels.c", "sqrtf") in lines
    assert min(lines - {0}) >= line_of(SOURCES / "kernels.c", "float roots")
    code = b"".join(
        bytes.fromhex(rows[0][2]) for rows in ask(binary, "peek", range(start, start + size, 256))
    )
    targets = [
        start + call.end(1) + int.from_bytes(call[1], "little", signed=True)
        for call in re.finditer(rb"(?:\xe8|\xff\x15)(?=(....))", code, re.S)
    ]
    assert "sqrtf" in {rows[0][0] for rows in ask(binary, "peek", [t for t in targets if t > 0])}


def test_what_is_no_binary_is_refused(build, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "empty").touch()
    (tmp_path / "cut").write_bytes(build(f"{GCC} {C}").read_bytes()[:5000])
    for name, message in {
        "fifo": "not a regular file",
        ".": "not a regular file",
        "missing": "No such file",
        "empty": "not an ELF file",
        "cut": "ends before its section table",
    }.items():
        assert message in run(SYMBOLIZE, tmp_path / name, "locate", status=2).stderr


@pytest.mark.parametrize("command", [f"{CLANG} {C}", FORTRAN, f"{GCC} -c kernels.c"])
def test_a_damaged_binary_gets_an_answer_or_an_error(build, command, tmp_path):
    binary, chance = build(command), random.Random(1)
    whole = binary.read_bytes()
    starts = [start for function in functions(binary)[1] for start in function.starts]
    addresses = as_input(start + step for start in starts for step in range(0, 64, 8))
    for _ in range(8):
        damaged = bytearray(whole)
        for _ in range(40):
            damaged[chance.randrange(64, len(whole))] = chance.choice((0, 1, 0x7F, 0x80, 0xFF))
        (tmp_path / "app").write_bytes(damaged)
        for question in ("functions", "locate", "peek"):
            done = run(SYMBOLIZE, tmp_path / "app", question, stdin=addresses, status=None)
            assert done.returncode == 0 or (done.returncode == 2 and done.stderr)
