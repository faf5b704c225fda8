"""The portable tarball, unpacked by an ordinary user on old systems that have only a compiler."""

import json
import platform
import re
import shlex
import shutil

import pytest
from roots import KEPT, debian, enter, fresh
from support import BUILD, FIXTURES, commands, hotloop, line_of, run

MACHINE = platform.machine()
NAME = f"hotloop-{hotloop('--version').stdout.split()[1]}-linux-{MACHINE}"
TOOLCHAIN = BUILD / "portable/toolchain"
HOME = "/home/user"
GLIBC = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread)\.so\.\d")
SIGNAL = FIXTURES / "demo/signal.c"


def unpack(place):
    place.mkdir(exist_ok=True)
    run("tar", "-xf", BUILD / f"{NAME}.tar.gz", "-C", place, "--strip-components=1")
    return place


def debian_11():
    return debian("bullseye", "--variant=essential", "--include=gcc,libc6-dev")


def glibc_2_28():
    """The toolchain's glibc, which is a build for RHEL 8, with its compiler and a shell."""
    root = fresh(KEPT / "glibc-2.28")
    target = f"{MACHINE}-conda-linux-gnu"
    run("cp", "-al", TOOLCHAIN, root / "opt")
    for name in "lib", "lib64":
        (root / name).symlink_to(f"opt/{target}/sysroot/lib64")
    (root / "bin").mkdir()
    (root / "bin/gcc").symlink_to(f"/opt/bin/{target}-gcc")
    for program in "bin/dash", "bin/cat", "usr/bin/env":
        shutil.copy(debian_11() / program, root / "bin")
    (root / "bin/sh").symlink_to("dash")
    return root


class User:
    def __init__(self, root, folder):
        self.root = root
        self.home = fresh(root / HOME[1:])
        self.prefix = f"{HOME}/{folder}"
        unpack(self.home / folder)
        shutil.copy(SIGNAL, self.home)
        run("chown", "-R", "1000:1000", self.home)

    def __call__(self, script, **options):
        words = enter(self.root, "--userspec=1000:1000", "--groups=1000")
        clean = ["env", "-i", f"HOME={HOME}", f"PATH={self.prefix}/bin:/usr/bin:/bin"]
        return run("unshare", "--mount", *words, *clean, "sh", "-ec", f"cd; {script}", **options)


@pytest.fixture(
    scope="module",
    params=[(debian_11, "my tools", "2.31"), (glibc_2_28, "hotloop", "2.28")],
    ids=["debian-11", "glibc-2.28"],
)
def user(request):
    make_root, folder, glibc = request.param
    user = User(make_root(), folder)
    user("[ ! -w / ]")
    assert f"libc-{glibc}.so" in user("cat /proc/self/maps").stdout
    user("hotloop cc gcc -O3 signal.c -lm -o signal")
    return user


def test_nothing_needs_a_newer_glibc_or_another_library(tmp_path):
    top = unpack(tmp_path)
    carried = {file.name for file in (top / "lib/hotloop").iterdir()}
    binaries = [file for file in top.rglob("*") if file.is_file() and is_elf(file)]
    assert len(binaries) > len(carried) > 10
    for file in binaries:
        text = run("readelf", "--wide", "--dynamic", "--version-info", file).stdout
        versions = re.findall(r"Name: GLIBC_(\S+)", text)
        assert versions and max(tuple(map(int, one.split("."))) for one in versions) <= (2, 28)
        needed = {name for name in re.findall(r"NEEDED.*\[(.*)\]", text) if not GLIBC.match(name)}
        paths = re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text)
        assert needed <= carried and all(re.fullmatch(r"\$ORIGIN[^:]*", path) for path in paths)
        assert file.name != "hotloop-sampler.so" or not (needed or paths)
        assert bytes(TOOLCHAIN) not in file.read_bytes(), file


def is_elf(file):
    return file.read_bytes().startswith(b"\x7fELF")


def test_all_that_it_carries_has_its_licence(tmp_path):
    top = unpack(tmp_path)
    licences = top / "share/doc/hotloop/licences"
    rows = dict(re.findall(r"^\| (.*?) \| (\S+) \| \d", (licences / "README.md").read_text(), re.M))
    carried = {file.name for file in (top / "lib/hotloop").glob("lib*")}
    assert rows.keys() == carried | {"part of bin/hotloop"}
    for package in rows.values():
        texts = [file.read_text() for file in (licences / package).rglob("*") if file.is_file()]
        assert any(len(text) > 600 and "copyright" in text.lower() for text in texts), package
    libiberty = licences / rows["part of bin/hotloop"]
    assert "GNU LIBRARY GENERAL PUBLIC LICENSE" in (libiberty / "COPYING.LIB").read_text()
    assert "permission to link" in (libiberty / "NOTICE").read_text()


def test_it_loads_its_own_libraries_whatever_the_user_has(user):
    other = fresh(user.home / "other")
    for name in "libz.so.1", "libglib-2.0.so.0", "libelf.so.1":
        (other / name).write_text("not a library")
    trace = user(f"LD_LIBRARY_PATH={HOME}/other LD_TRACE_LOADED_OBJECTS=1 hotloop").stdout
    loaded = dict(re.findall(r"(\S+) => (.*) \(", trace))
    outside = [name for name, path in loaded.items() if not path.startswith(user.prefix)]
    assert len(loaded) > 10 and all(GLIBC.match(name) for name in outside)


def test_record_and_every_command_that_reads(user):
    user("hotloop record -- ./signal 16384")
    loops = json.loads(user("hotloop report --format=json").stdout)["loops"]
    causes = {(loop["file"], loop["line"]): loop["cause"] for loop in loops}
    assert causes["signal.c", line_of(SIGNAL, "sum += x[i]") - 1] == "fp-reduction"
    user("hotloop report --format=json -o saved.json")
    user("gcc -O3 -g -fopt-info-vec-all=plain.log signal.c -lm -o plain")
    uses = {
        "report": ("--format=html", "magnitude"),
        "annotate": ("--function magnitude", "sqrtf"),
        "explain": ("math-errno", "errno"),
        "doctor": ("", "signal"),
        "diff": ("saved.json saved.json", "No changes"),
        "embed": ("plain plain.log && hotloop extract plain", "<ccff"),
        "extract": ("signal", "<ccff"),
        "try": ("--top 3", "vectorizes"),
    }
    assert set(commands()) - uses.keys() == {"cc", "record", "tune"}
    for command, (arguments, shown) in uses.items():
        output = user(f"hotloop {command} {arguments}").stdout
        assert shown in output, command


def test_tune_runs_and_compares(user):
    done = user("hotloop tune --format=json --allow rounding --top 2 -- ./signal 4096")
    plan = json.loads(done.stdout)["plan"]
    assert plan["speedup"] > 1 and plan["output"] in ("same", "rounded")


def test_the_launcher_in_one_word(user):
    assert "magnitude" in user("hotloop-gcc -O3 -c signal.c -o one.o; hotloop extract one.o").stdout


def test_nothing_that_it_carries_reaches_a_child(user):
    look = "env >seen; cat /proc/self/maps >maps"
    spy = fresh(user.home / "spy") / "gcc"
    spy.write_text(f'#!/bin/sh\n{look}\nexec gcc "$@"\n')
    spy.chmod(0o755)

    def seen(command):
        user(f": >seen; {command}")
        lines = (user.home / "seen").read_text().splitlines()
        mapped = re.findall(re.escape(user.prefix) + ".*/(.*)", (user.home / "maps").read_text())
        return dict(line.split("=", 1) for line in lines), set(mapped)

    plain, _ = seen(look)
    variables, mapped = seen("hotloop cc spy/gcc -O3 -c signal.c")
    assert not mapped and variables == {**plain, "HOTLOOP_LAUNCHED": variables["HOTLOOP_LAUNCHED"]}

    variables, mapped = seen(f"hotloop record -o spied -- sh -c {shlex.quote(look)}")
    assert mapped == {"hotloop-sampler.so"} and plain.items() <= variables.items()
    added = {"HOTLOOP_SAMPLER", "HOTLOOP_CONTROL", "LD_PRELOAD", "ASAN_OPTIONS"}
    assert variables.keys() - plain.keys() == added
