"""The whole commands that `hotloop cc` keeps on the building machine, as `try` finds them."""

import json
import os
import shutil
import struct
import time
import zlib
from pathlib import Path

import pytest
from support import BUILD, hotloop, need, run, x86_64_only

pytestmark = x86_64_only

# Neither compiles without its command's -I and -D.
FILES = {
    "inc/sum.h": "float total(const float *x, long n);\n",
    "src/sum.c": '#include "sum.h"\nfloat total(const float *x, long n)\n{\n'
    "    float sum = START;\n    for (long i = 0; i < n; i++)\n        sum += x[i] * x[i];\n"
    "    return sum;\n}\n",
    "src/main.c": '#include "sum.h"\nfloat x[64];\n'
    "int main(int argc, char **argv) { return total(x, 63 + argc) != START; }\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(p C)\n"
    "include_directories(inc)\nadd_compile_definitions(START=0)\nadd_subdirectory(src)\n",
    "src/CMakeLists.txt": "add_executable(app main.c sum.c)\n",
    "build/Makefile": "VPATH = ../src\nCPPFLAGS = -I../inc -DSTART=0\n"
    "app: main.o sum.o\n\t$(CC) $^ -o $@\n",
}


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_text(text)
    for name, place in ("HOME", "home"), ("TMPDIR", "tmp"):
        (tmp_path / place).mkdir()
        monkeypatch.setenv(name, str(tmp_path / place))
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path / "tree")
    return tmp_path / "tree"


def store():
    return Path(os.environ["HOME"]) / ".local/state/hotloop/commands"


def entries():
    return set(store().glob("*/*"))


def build(*flags, compiler=("gcc",), output="app", start=0):
    need(*compiler)
    for name in "sum", "main":
        done = hotloop("cc", *compiler, "-O3", f"-I{os.getcwd()}/inc", f"-DSTART={start}", *flags,
                       "-c", f"src/{name}.c")
        assert done.stderr == ""
    hotloop("cc", *compiler, "sum.o", "main.o", "-o", output)


def plan(*inputs):
    return hotloop("try", "--dry-run", *inputs).stdout


def check_proven(*inputs):
    """That a fix was compiled, linked and run."""
    timing = "--run", "{} && echo took 1", "--metric", r"took (\d)", "--rounds=2"
    done = hotloop("try", "--format=json", *timing, *inputs)
    assert "did not" not in done.stdout and "not known" not in done.stdout, done.stdout
    loops = json.loads(done.stdout)["loops"]
    trials = [trial for loop in loops for trial in loop.get("trials", [])]
    assert any(trial["proof"]["speedup"] for trial in trials), done.stdout


def test_only_the_owner_can_read_them(root):
    before = os.umask(0)
    try:
        build()
    finally:
        os.umask(before)
    assert len(entries()) == 3
    assert not any(path.stat().st_mode & 0o077 for path in [store(), *store().rglob("*")])
    assert {path.name for path in root.iterdir() if path.is_file()} == {
        "CMakeLists.txt", "sum.o", "main.o", "app"
    }


def test_a_binary_can_be_moved_and_renamed(root):
    build()
    shutil.move("app", "../tmp/renamed")
    check_proven("../tmp/renamed")


def test_a_tree_can_be_moved(root, monkeypatch):
    build(f"-ffile-prefix-map={root}=.")
    monkeypatch.chdir(root.rename(root.parent / "moved"))
    check_proven("app")


def test_of_two_trees_with_the_same_objects_each_has_its_own(root, monkeypatch):
    trees = root, shutil.copytree(root, root.parent / "other")
    for tree in trees:
        monkeypatch.chdir(tree)
        build(f"-ffile-prefix-map={tree}=.", f"-DTREE={tree.name}")
    assert (trees[0] / "app").read_bytes() == (trees[1] / "app").read_bytes()
    for tree in trees:
        monkeypatch.chdir(tree)
        assert f"-DTREE={tree.name} " in plan("app")


@pytest.mark.parametrize("flag", ["-fno-lto", "-flto"])
def test_each_build_keeps_the_value_that_made_its_code(flag):
    build(flag, output="old", start=1)
    build(flag, output="new", start=2)
    assert "-DSTART=1 " in plan("old") and "-DSTART=2 " in plan("new")


def test_a_value_that_changes_no_code_replaces_the_old_one():
    build("-DTOKEN=old")
    before = entries()
    build("-DTOKEN=new")
    assert entries() == before and "-DTOKEN=new " in plan("app")


def test_a_file_that_is_compiled_in_two_ways_is_not_guessed_at():
    build()
    hotloop("cc", "gcc", "-O3", "-Iinc", "-DSTART=1", "-Dtotal=other", "-c", "src/sum.c", "-o2.o")
    hotloop("cc", "gcc", "sum.o", "main.o", "2.o", "-o", "app")
    done = hotloop("try", "app", status=None)
    assert "more than one way" in done.stdout + done.stderr
    assert "-Dtotal=other" in plan("2.o")


def test_a_cache_hit_keeps_the_command_too():
    build(compiler=("ccache", "gcc"))
    shutil.rmtree(store())
    build(compiler=("ccache", "gcc"))
    assert "direct_cache_hit\t2" in run("ccache", "--print-stats").stdout
    assert "-DSTART=0 " in plan("app")


def test_without_a_home_they_go_to_the_temporary_directory(root, monkeypatch):
    monkeypatch.setenv("HOME", str(root.parent / "absent"))
    build()
    assert "-DSTART=0 " in plan("app") and not (root.parent / "absent").exists()
    [place] = (root.parent / "tmp").iterdir()
    place.chmod(0o777)
    assert "-DSTART" not in hotloop("try", "--dry-run", "app", status=None).stdout


@pytest.mark.parametrize("loss", ["removed", "damaged"])
def test_an_incomplete_command_is_never_run(root, loss):
    build()
    for entry in entries():
        entry.unlink() if loss == "removed" else entry.write_bytes(entry.read_bytes()[:-9])
    done = hotloop("try", "--dry-run", "app", status=None)
    assert "gcc" not in done.stdout
    done = hotloop("try", "app", status=None)
    assert "build it again here" in " ".join((done.stdout + done.stderr).split())

    command = "hotloop-gcc -O3 -Iinc -DSTART=0 -c src/sum.c"
    database = [{"directory": str(root), "file": "src/sum.c", "command": command}]
    (root / "compile_commands.json").write_text(json.dumps(database))
    assert "&& gcc " in plan("app", "compile_commands.json")


def test_a_command_with_nothing_to_withhold_needs_no_store(root):
    (root / "one.c").write_text(FILES["src/sum.c"].replace("START", "0").split("\n", 1)[1])
    hotloop("cc", "gcc", "-O3", "-Wall", "-march=x86-64", "-c", "one.c", "-o", "one.o")
    shutil.rmtree(store())
    assert "-march=x86-64" in plan("one.o")


@pytest.mark.parametrize("product", ["standing", "rebuilt", "gone"])
def test_old_commands_go_once_their_product_has(root, product):
    command = "cc", "gcc", "-Iinc", "-DSTART=0", "-c", "src/sum.c"
    hotloop(*command, "-o", "old.o")
    [old] = entries()
    hotloop(*command)
    [new] = entries() - {old}
    # A folder is pruned when a command is written to it.
    old = old.rename(new.with_name("old"))
    long_ago = time.time() - 40 * 24 * 3600
    for path in [old, root / "old.o"][:1 if product == "rebuilt" else 2]:
        os.utime(path, (long_ago, long_ago))
    if product == "gone":
        os.remove("old.o")
    for number in range(100):
        new.with_name(f"spare-{number}").touch()
    hotloop(*command)
    assert old.exists() == (product == "standing") and new.exists()
    assert len(list(new.parent.glob("spare-*"))) == 64


@pytest.mark.parametrize("system", ["make", "cmake"])
@pytest.mark.parametrize(
    "compiler, option",
    [
        ("gcc", "-ffile-prefix-map={}=."),
        ("clang-19", "-ffile-prefix-map={}=."),
        ("clang-19", "-fdebug-compilation-dir=/proc/self/cwd"),
        ("clang-19", "-fdebug-compilation-dir /proc/self/cwd"),
    ],
)
def test_builds_out_of_the_tree(root, system, compiler, option):
    need(system, compiler)
    (root / f"hotloop-{compiler}").symlink_to(BUILD / "hotloop")
    env = {"CC": str(root / f"hotloop-{compiler}"), "CFLAGS": "-O3 " + option.format(root)}
    if system == "cmake":
        run("cmake", "-B", "build", env=env)
    run("make", "-C", "build", env=env)
    check_proven("build/src/app" if system == "cmake" else "build/app")


def test_a_released_section_with_its_whole_commands_still_serves(root):
    """Version 0.1.0 wrote this XML, in these blocks, to a section named .ccff."""
    need("zstd")
    run("gcc", "-O3", "-g", "-Iinc", "-DSTART=0", "-c", "src/sum.c", "src/main.c")
    run("gcc", "sum.o", "main.o", "-o", "app")

    def block(source, attributes, command):
        words = "".join(f"<h:word>{word}</h:word>" for word in command.split())
        named = f' h:file="{source}"' if source else ""
        (root / "x").write_text(
            f'<ccff version="0.9" xmlns:h="urn:hotloop:ccff" h:format="1"><source{named}>'
            f'<sourcedir>{root}</sourcedir></source><build h:compiler="gcc" {attributes}>'
            f"{words}</build></ccff>"
        )
        run("zstd", "-qf", "x")
        frame, name = (root / "x.zst").read_bytes(), f"{root}/{source}".encode() * bool(source)
        head = struct.pack("<II4sII", 0x184D2A5C, 16 + len(name), b"CCFF", 1, len(frame))
        return head + struct.pack("<I", zlib.crc32(head + name)) + name + frame

    (root / "section").write_bytes(
        block("src/sum.c", 'h:output="sum.o"', "gcc -O3 -Iinc -DSTART=0 -c src/sum.c")
        + block("", 'h:step="link" h:output="app"', "gcc sum.o main.o -o app")
    )
    shutil.copy("app", "new")
    run("objcopy", "--add-section", ".ccff=section", "app")
    check_proven("app")
    assert not store().exists()

    hotloop("embed", "new", "app")
    assert "START" not in hotloop("extract", "new").stdout and "-DSTART=0 " in plan("new")
