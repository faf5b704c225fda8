"""Debug info that is kept apart from the binary gives the report that the whole binary gives."""

import http.server
import re
import shutil
import threading

import pytest
from support import HOTLOOP, codes, hotloop, need, need_perf, report, run

SOURCE = """\
#include "shared.h"
static float data[4096];
static inline float total(const float *v, int n)
{
    float s = 0;
    for (int i = 0; i < n; i++)
        s += v[i];
    return s;
}
int main(int argc, char **argv)
{
    struct shared all = {0};
    for (int r = 0; r < ROUNDS; r++) {
        data[r & 4095] = r;
        all.sum += total(data, 4095 + argc);
    }
    return all.sum == 1;
}
"""
HEADER = "struct shared { float sum; int %s; };\n" % ", ".join(f"field_{i}" for i in range(40))


def build(directory, *flags, compiler="gcc", rounds=40000):
    need(compiler)
    for name in "obj", "bin":
        (directory / name).mkdir(parents=True, exist_ok=True)
    (directory / "sum.c").write_text(SOURCE)
    (directory / "shared.h").write_text(HEADER)
    options = ("-O2", "-g", f"-DROUNDS={rounds}", *flags)
    run(HOTLOOP, "cc", compiler, *options, "-c", "sum.c", "-o", "obj/sum.o", cwd=directory)
    links = [flag for flag in flags if flag.startswith("-Wl")]
    run(compiler, "-Wl,--build-id", *links, "obj/sum.o", "-o", "bin/app", cwd=directory)
    return directory / "bin/app"


def separate(app, debug, link=True):
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", app, debug)
    run("strip", app)
    if link:
        run("objcopy", f"--add-gnu-debuglink={debug}", app)


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def problem(document, code):
    (message,) = [each["message"] for each in document["problems"] if each["code"] == code]
    return message


def view(directory, *arguments, **options):
    """The loops and the problems."""
    document = report(*arguments, cwd=directory, **options)
    return document["loops"], codes(document)


def hottest(document):
    loop = document["loops"][0]
    return loop["line"], loop["function"], loop["inlined_into"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def app(tmp_path):
    return build(tmp_path)


@pytest.fixture
def whole(app, tmp_path):
    seen = view(tmp_path, app)
    assert any(loop["inlined_into"] == "main" for loop in seen[0]) and not seen[1]
    return seen


@pytest.mark.parametrize("place", ["bin/x.dbg", "bin/.debug/x.dbg"])
def test_debuglink(app, whole, tmp_path, place):
    separate(app, tmp_path / place)
    assert view(tmp_path, app) == whole


@pytest.mark.parametrize("layout", [".build-id/{head}/{tail}.debug", "{home}/app.debug", "any"])
def test_debug_dir(app, whole, tmp_path, layout):
    number = build_id(app)
    place = layout.format(head=number[:2], tail=number[2:], home=str(app.parent)[1:])
    separate(app, tmp_path / "symbols" / place, link=False)
    assert "no-debug-info" in view(tmp_path, app)[1]
    assert view(tmp_path, app, "--debug-dir", "obj", "--debug-dir", "symbols") == whole


@pytest.mark.parametrize("name", ["a.debug", "z.debug"])
def test_debug_file_as_input(app, whole, tmp_path, name):
    separate(app, tmp_path / name)
    assert name in problem(report(app), "no-debug-info")
    assert view(tmp_path, "bin/app", name) == whole


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
def test_another_build_is_refused(tmp_path, flags):
    app, debug = build(tmp_path, *flags), tmp_path / "bin/app.debug"
    expected = view(tmp_path, app)
    separate(app, debug)
    assert view(tmp_path, app) == expected
    run("objcopy", "--only-keep-debug", build(tmp_path / "other", *flags, rounds=7), debug)
    for inputs in [app], [app, debug]:
        document = report(*inputs, cwd=tmp_path)
        assert "app.debug" in problem(document, "build-id-mismatch")
        assert not any(loop["inlined_into"] for loop in document["loops"])


def test_damaged_debug_file_is_named(app, tmp_path):
    debug = tmp_path / "bin/app.debug"
    separate(app, debug)
    debug.write_bytes(debug.read_bytes()[:500])
    assert "app.debug: the ELF file ends" in problem(report(app), "no-debug-info")


@pytest.mark.parametrize("without", ["bin/app", "bin/app.debug"])
def test_feedback_in_either_file(app, whole, tmp_path, without):
    shutil.copy(app, tmp_path / "bin/app.debug")
    run("strip", "--keep-section=.debug.ccff", app)
    run("objcopy", "--remove-section=.debug.ccff", tmp_path / without)
    assert view(tmp_path, app) == whole


@pytest.mark.parametrize("packing", ["zlib", "zlib-gnu", "zstd"])
def test_compressed(app, whole, tmp_path, packing):
    separate(app, tmp_path / "bin/app.debug", link=False)
    packed = run("objcopy", f"--compress-debug-sections={packing}", f"{app}.debug", status=None)
    if packed.returncode:
        pytest.skip(f"this objcopy lacks {packing}")
    assert view(tmp_path, app) == whole


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_split_dwarf(tmp_path, compiler, version):
    old, new = tmp_path / "old", tmp_path / "new"
    expected = view(old, build(old, version, compiler=compiler))
    assert any(loop["inlined_into"] == "main" for loop in expected[0])
    title = hotloop("report", "bin/app", cwd=old).stdout.splitlines()[0]
    build(old, version, "-gsplit-dwarf", compiler=compiler)
    assert view(old, "bin/app") == expected
    assert hotloop("report", "bin/app", cwd=old).stdout.splitlines()[0] == title
    old.rename(new)
    assert view(new, "bin/app") == expected
    (new / "obj").rename(tmp_path / "kept")
    assert "obj/sum.dwo" in problem(report("bin/app", cwd=new), "no-debug-info")
    assert view(new, "bin/app", "--debug-dir", tmp_path / "kept") == expected


def test_split_dwarf_of_another_build(tmp_path):
    app = build(tmp_path / "one", "-gsplit-dwarf")
    build(tmp_path / "two", "-gsplit-dwarf", "-O0")
    shutil.copy(tmp_path / "two/obj/sum.dwo", tmp_path / "one/obj")
    assert "sum.dwo" in problem(report(app), "build-id-mismatch")


@pytest.mark.parametrize(
    "compiler, version, packer",
    [
        ("gcc", "-gdwarf-4", "dwp"),
        ("clang-19", "-gdwarf-4", "llvm-dwp-19"),
        ("clang-19", "-gdwarf-5", "llvm-dwp-19"),
    ],
)
def test_package(tmp_path, compiler, version, packer):
    need(packer)
    app = build(tmp_path, version, "-gsplit-dwarf", compiler=compiler)
    expected = view(tmp_path, app)
    # With another unit before it, the program's own starts at no section's start.
    (tmp_path / "other.c").write_text("double other(long unrelated) { return unrelated; }\n")
    run(compiler, "-g", version, "-gsplit-dwarf", "-c", "other.c", cwd=tmp_path)
    run(packer, "other.dwo", "obj/sum.dwo", "-o", "bin/app.dwp", cwd=tmp_path)
    (tmp_path / "obj/sum.dwo").unlink()
    assert view(tmp_path, app) == expected
    (tmp_path / "kept").mkdir()
    (tmp_path / "bin/app.dwp").rename(tmp_path / "kept/app.dwp")
    assert view(tmp_path, app, "--debug-dir", "kept") == expected
    run(packer, "other.dwo", "-o", "bin/app.dwp", cwd=tmp_path)
    assert "app.dwp is damaged or of another build" in problem(report(app), "no-debug-info")


def test_a_damaged_package_costs_only_the_inlined_calls(tmp_path):
    need("llvm-dwp-19")
    app = build(tmp_path, "-gsplit-dwarf", compiler="clang-19")
    run("llvm-dwp-19", "obj/sum.dwo", "-o", "whole.dwp", cwd=tmp_path)
    (tmp_path / "obj/sum.dwo").unlink()
    whole = (tmp_path / "whole.dwp").read_bytes()
    listing = run("readelf", "-SW", tmp_path / "whole.dwp").stdout
    found = re.search(r"\.debug_cu_index +\w+ +\w+ (\w+) (\w+)", listing)
    start, size = (int(number, 16) for number in found.groups())
    for at in range(start, start + size, 4):
        (tmp_path / "bin/app.dwp").write_bytes(whole[:at] + b"\xff" * 4 + whole[at + 4:])
        assert report(app)["loops"]


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_remarks_outlast_the_dwo(tmp_path, compiler, version):
    """No sample is in the unit's own file, whose name only the .dwo gives."""
    need(compiler)
    (tmp_path / "walk.h").write_text(
        "__attribute__((noinline)) unsigned walk(unsigned n)\n{\n    unsigned x = 1;\n"
        "    for (unsigned i = 0; i < n; i++)\n        x = x * x + i;\n    return x;\n}\n"
    )
    (tmp_path / "main.c").write_text(
        '#include "walk.h"\nint main(int c, char **v) { return walk(c * 100000000) == 1; }\n'
    )
    hotloop("cc", compiler, "-O3", "-g", version, "-gsplit-dwarf", "-c", "main.c", cwd=tmp_path)
    run(compiler, "main.o", "-o", "app", cwd=tmp_path)
    hotloop("record", "--", "./app", cwd=tmp_path)
    (tmp_path / "main.dwo").unlink()
    loop = report(cwd=tmp_path)["loops"][0]
    assert (loop["file"], loop["line"], loop["compiler_says"]) == ("walk.h", 4, "not-vectorized")


def test_dwz(app, whole, tmp_path):
    need("dwz")
    run("dwz", app)
    assert view(tmp_path, app) == whole


@pytest.mark.parametrize("naming", [(), ("--relative",)])
def test_dwz_multifile(app, whole, tmp_path, naming):
    need("dwz")
    shutil.copy(app, tmp_path / "twin")
    (tmp_path / "dwz").mkdir()
    run("dwz", "-m", tmp_path / "dwz/common", *naming, app, tmp_path / "twin")
    separate(app, tmp_path / "bin/.debug/app.debug")
    (tmp_path / "bin/.debug/app.debug").rename(tmp_path / "bin/app.debug")
    assert view(tmp_path, app) == whole
    (tmp_path / "dwz").rename(tmp_path / "kept")
    assert "dwz/common" in problem(report(app), "no-debug-info")
    assert view(tmp_path, app, "--debug-dir", "kept") == whole


def test_old_profile_resolves_afresh(app, tmp_path):
    separate(app, tmp_path / "symbols/one")
    hotloop("record", "--", app, cwd=tmp_path)
    assert "no-debug-info" in codes(report(cwd=tmp_path))
    expected = report("--debug-dir", "symbols", cwd=tmp_path)
    assert hottest(expected) == (6, "total", "main")
    assert view(tmp_path, "hotloop.data", "symbols/one")[0] == expected["loops"]
    app.rename(tmp_path / "symbols/two")
    assert "binary-missing" in view(tmp_path, "hotloop.data", "symbols/one")[1]
    assert view(tmp_path, "--debug-dir", "symbols")[0] == expected["loops"]


def test_perf_cache_has_the_old_binary(app, tmp_path, home):
    need_perf()
    run("perf", "record", "-e", "cpu-clock", "--no-bpf-event", "-o", "perf.data", app, cwd=tmp_path)
    expected = view(tmp_path)
    assert expected[0][0]["function"] == "total"
    app.unlink()
    assert view(tmp_path) == expected
    build(tmp_path, rounds=7)
    assert view(tmp_path) == expected
    shutil.rmtree(home / ".debug")
    assert "build-id-mismatch" in view(tmp_path)[1]


@pytest.fixture
def server(tmp_path):
    """A debuginfod that serves `served`: the environment to reach it, and the requests made."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=str(tmp_path / "served"))

        def log_request(self, *_):
            requests.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{mock.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
            "no_proxy": "127.0.0.1",
        }, requests
        mock.shutdown()


def test_debuginfod_only_on_request(app, whole, tmp_path, home, server):
    env, requests = server
    wanted = f"/buildid/{build_id(app)}/debuginfo"
    separate(app, tmp_path / f"served{wanted}")
    assert "no-debug-info" in view(tmp_path, app, env=env)[1]
    assert not requests and not (tmp_path / "cache").exists() and not list(home.iterdir())
    if "is not installed" in hotloop("report", app, "--debuginfod", env=env).stderr:
        pytest.skip("libdebuginfod is not installed")
    assert view(tmp_path, app, "--debuginfod", env=env) == whole
    assert requests == [wanted]


def test_bad_options(app):
    assert "not a directory" in hotloop("report", app, "--debug-dir", app, status=2).stderr
    done = hotloop("report", app, "--debuginfod", env={"DEBUGINFOD_URLS": ""}, status=2)
    assert "DEBUGINFOD_URLS" in done.stderr
