"""Installed in each way, hotloop does its main job for an ordinary user. Nothing goes into the
system: the package is unpacked, and every prefix is a scratch directory."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from support import BUILD, FIXTURES, ROOT, hotloop, line_of, need, run

pytestmark = pytest.mark.skipif(
    BUILD.name == "sanitize", reason="what is installed is the plain build, which has these tests"
)
NOBODY = 65534
SETTINGS = {"CC": "my-cc", "CPPFLAGS": "-DMINE", "CFLAGS": "-Omine", "LDFLAGS": "-Lmine"}
PAUSED = "#include <hotloop.h>\nint main(void) { hotloop_pause(); }\n"


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in *SETTINGS, "PREFIX", "DESTDIR", "BUILD":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def home():
    """The user's directory. pytest's own are closed to other users."""
    need("gcc", "make")
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        if os.getuid() == 0:
            need("setpriv")
            os.chown(name, NOBODY, NOBODY)
        yield Path(name)


def as_user(home, *command, cwd=None):
    drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    clean = ["env", "-i", f"HOME={home}", f"PATH={home}/bin:/usr/bin:/bin"]
    return run(*drop * (os.getuid() == 0), *clean, *command, cwd=cwd or home)


def make(*arguments, build=BUILD, **options):
    """Uses the build under test as it is."""
    command = ("make", "-s", "-o", "all", f"BUILD={os.path.relpath(build, ROOT)}", *arguments)
    return run("sh", "-c", 'umask 077; exec "$@"', "-", *command, cwd=ROOT, **options)


def files_in(top):
    return {str(path.relative_to(top)) for path in top.rglob("*") if not path.is_dir()}


def version():
    return hotloop("--version").stdout.split()[1]


def does_the_main_job(home, program, sampler="auto"):
    source = Path(shutil.copy(FIXTURES / "demo/signal.c", home))
    source.chmod(0o644)
    as_user(home, program, "cc", "gcc", "-O3", "signal.c", "-lm", "-o", "signal")
    as_user(home, program, "record", "--sampler", sampler, "--", "./signal")
    hottest = json.loads(as_user(home, program, "report", "--format=json").stdout)["loops"][0]
    assert (hottest["file"], hottest["cause"]) == ("signal.c", "math-errno")
    assert hottest["line"] == line_of(source, "out[i] = sqrtf") - 1


def test_a_prefix_can_be_moved_and_linked_to(home):
    make("install", f"PREFIX={home}/first")
    moved = (home / "first").rename(home / "my tools:2")
    (home / "link").symlink_to(moved / "bin/hotloop")
    does_the_main_job(home, home / "link", "builtin")
    maps = as_user(home, "./link", "record", "--sampler=builtin", "cat", "/proc/self/maps").stdout
    assert f"{moved}/lib/hotloop/hotloop-sampler.so" in maps
    (home / "paused.c").write_text(PAUSED)
    run("gcc", "-I", moved / "include", "paused.c", cwd=home)


@pytest.mark.parametrize("through", ["arguments", "environment"])
def test_staging_and_uninstalling(tmp_path, through):
    stage, prefix = tmp_path / 'it\'s  a "stage" *', "/opt/my tools"
    settings = {"DESTDIR": str(stage), "PREFIX": prefix}
    words = [f"{name}={value}" for name, value in settings.items()] * (through == "arguments")
    env = {} if words else settings
    make("install", *words, env=env)
    top = Path(f"{stage}{prefix}")
    table = (ROOT / "docs/install.md").read_text()
    promised = set(re.findall(r"`((?:bin|lib|include|share)/[^`]*[^/`])`", table))
    assert {name for name in files_in(top) if not name.startswith("share/doc/")} == promised
    assert files_in(top / "share/doc/hotloop/docs") == files_in(ROOT / "docs") - {"hotloop.1"}
    for path in top.rglob("*"):
        runs = path.is_dir() or path.parent.name == "bin"
        assert path.stat().st_mode & 0o777 == (0o755 if runs else 0o644), path

    (top / "bin/other").touch()
    for _ in range(2):
        make("uninstall", *words, env=env)
    assert files_in(tmp_path) == {f"{stage.name}{prefix}/bin/other"}
    assert not list(tmp_path.rglob("hotloop"))


@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_the_pages_of_an_older_release_go(tmp_path, action):
    docs = tmp_path / "share/doc/hotloop/docs"
    (docs / "compilers").mkdir(parents=True)
    for name in "loops.md", "compilers/cray.md", "mine.md":
        (docs / name).touch()
    make(action, f"PREFIX={tmp_path}")
    assert set(os.listdir(docs)) - set(os.listdir(ROOT / "docs")) == {"mine.md"}


def test_a_failed_install_says_so(tmp_path):
    (tmp_path / "include").touch()
    assert "include" in make("install", f"PREFIX={tmp_path}", status=2).stderr


@pytest.mark.parametrize("through", ["arguments", "environment"])
def test_the_usual_variables(tmp_path, through):
    words = [f"{name}={value}" for name, value in SETTINGS.items()] * (through == "arguments")
    plan = run("make", "-n", f"BUILD={tmp_path}", *words, cwd=ROOT, env={} if words else SETTINGS)
    lines = plan.stdout.replace("\\\n", "").splitlines()
    steps = [line.split() for line in lines if " -o " in line]
    assert len(steps) > 100
    for step in steps:
        assert step[0] == "my-cc" and "-Omine" in step and "-O2" not in step
        assert ("-DMINE" in step) == any(word.endswith(".c") for word in step)
        assert ("-Lmine" in step) == ("-c" not in step)


@pytest.mark.parametrize(
    "name, change, named, words",
    [
        ("liblzma", None, "libdw", "'liblzma', required by 'libdw'"),
        ("glib-2.0", (r"(?m)^Version:.*", "Version: 2.56.4"), "glib-2.0 >= 2.68", "2.56.4"),
    ],
)
def test_make_names_a_library_that_is_missing_or_too_old(tmp_path, name, change, named, words):
    search = run("pkg-config", "--variable=pc_path", "pkg-config").stdout.strip().split(":")
    for folder in reversed(search):
        for file in Path(folder).glob("*.pc"):
            (tmp_path / file.name).write_bytes(file.read_bytes())
    file = tmp_path / f"{name}.pc"
    if change:
        file.write_text(re.sub(*change, file.read_text()))
    else:
        file.unlink()
    env = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    done = run("make", f"BUILD={tmp_path}/build", cwd=ROOT, env=env, status=2)
    assert words in done.stderr and f"hotloop needs {named}" in done.stderr
    assert "CC " not in done.stdout


def test_make_names_an_old_zydis(tmp_path):
    (tmp_path / "Zydis").mkdir()
    (tmp_path / "Zydis/Zydis.h").write_text("#define ZYDIS_VERSION 0x0003000200010000\n")
    done = run("make", f"BUILD={tmp_path}/build", f"CPPFLAGS=-I{tmp_path}", cwd=ROOT, status=2)
    assert "hotloop needs Zydis >= 4." in done.stderr


@pytest.mark.parametrize("name", ["hotloop", "hotloop-sampler.so"])
def test_the_source_calls_nothing_that_glibc_2_28_lacks(name):
    """Guards `make portable` without its toolchain: glibc keeps each symbol's old versions."""

    def symbols(file):
        found = re.findall(r"GLIBC_2\.(\d+)\S*\s+(\w+)$", run("objdump", "-T", file).stdout, re.M)
        return {(symbol, int(minor)) for minor, symbol in found}

    libraries = re.findall(r"=> (\S+/lib[cm]\.so\S*)", run("ldd", BUILD / name).stdout)
    old = {symbol for file in libraries for symbol, minor in symbols(file) if minor <= 28}
    used = {symbol for symbol, minor in symbols(BUILD / name) if minor > 28}
    # Older headers give these calls other names.
    renamed = re.compile(r"[fl]?stat(at)?(64)?|mknod(at)?|__isoc23_\w+")
    assert old and not {symbol for symbol in used - old if not renamed.fullmatch(symbol)}


def test_the_package(home, tmp_path):
    need("dpkg-deb", "dpkg-shlibdeps")
    for name in "hotloop", "hotloop-sampler.so":
        shutil.copy(BUILD / name, tmp_path)
    settings = {"SOURCE_DATE_EPOCH": "1700000000", "TMPDIR": str(tmp_path)}
    make("deb", build=tmp_path, env=settings)
    (package,) = tmp_path.glob(f"hotloop_{version()}_*.deb")
    first = package.read_bytes()
    make("deb", build=tmp_path, env=settings)
    assert package.read_bytes() == first and len(list(tmp_path.iterdir())) == 3

    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    owned = run("dpkg", "-L", *(one.split()[0] for one in depends.split(","))).stdout
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", BUILD / "hotloop").stdout)
    assert needed and all(f"/{library}\n" in owned for library in needed)
    listing = run("dpkg-deb", "--contents", package).stdout
    assert {line.split()[1] for line in listing.splitlines()} == {"root/root"}
    assert "man1/hotloop.1.gz" in listing and "zsh/vendor-completions/_hotloop" in listing
    run("dpkg-deb", "--extract", package, home / "root")
    does_the_main_job(home, home / "root/usr/bin/hotloop", "builtin")


def test_a_fresh_clone_and_its_tarball(home):
    """One build serves both, since they have the same files. Both are of the last commit."""
    need("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this source is not a git checkout")
    clone, unpacked = home / "clone", home / f"hotloop-{version()}"
    run("git", "clone", "-q", "--depth=1", ROOT.as_uri(), clone)
    run("chown", "-R", f"--reference={home}", clone)
    as_user(home, "make", "dist", cwd=clone)
    as_user(home, "tar", "xf", f"clone/build/{unpacked.name}.tar.gz")
    run("diff", "-r", "-x", ".git", "-x", "build", clone, unpacked)

    (home / "bin").mkdir()
    (home / "bin/git").write_text(f"#!/bin/sh\ntouch {home}/used-git\nexit 1\n")
    (home / "bin/git").chmod(0o755)
    as_user(home, "make", "-j2", "install", "CFLAGS=-O0", "PREFIX=~/.local", cwd=clone)
    assert not (home / "used-git").exists()
    for tree in clone, unpacked:
        shutil.rmtree(tree)
    does_the_main_job(home, home / ".local/bin/hotloop")
