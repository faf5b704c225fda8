"""The source against the real GLib 2.68, which RHEL 9 has."""

import os
import re
import shutil
import sys

from roots import KEPT
from support import ROOT, need, run


def test_it_builds_without_warnings_and_passes_the_tests_of_its_commands():
    need("micromamba")
    build = KEPT / "glib-2.68"
    libraries = build / "glib/lib"
    if not (libraries / "pkgconfig/glib-2.0.pc").exists():
        shutil.rmtree(build, ignore_errors=True)
        channel = "--override-channels", "-c", "conda-forge"
        run("micromamba", "create", "-y", "-p", libraries.parent, *channel, "glib=2.68")
    settings = f"LDFLAGS=-Wl,-rpath,{libraries}", "CFLAGS=-O0", "WERROR=-Werror"
    found = {"PKG_CONFIG_PATH": f"{libraries}/pkgconfig"}
    run("make", f"BUILD={build}", *settings, cwd=ROOT, env=found)
    loaded = re.search(r"libglib\S+ => (.*) \(", run("ldd", build / "hotloop").stdout)[1]
    assert os.path.realpath(loaded).startswith(f"{libraries.resolve()}/libglib-2.0.so.0.68")
    tests = [f"tests/e2e/test_{name}.py" for name in ("command_line", "ccff_xml", "report")]
    pytest = sys.executable, "-m", "pytest", "-c", "tests/pytest.ini"
    run(*pytest, *tests, cwd=ROOT, env={"HOTLOOP_BUILD": str(build)})
