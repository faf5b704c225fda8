"""The source against the real GLib 2.68, which RHEL 9 has."""

import shutil
import sys

from roots import KEPT
from support import ROOT, need, run


def test_it_builds_without_warnings_and_passes_the_tests_of_its_commands():
    need("micromamba")
    build = KEPT / "glib-2.68"
    tools = build / "toolchain/bin"
    if not (tools / "cc").exists():
        shutil.rmtree(build, ignore_errors=True)
        run("sh", "report/cli/package/toolchain.sh", tools.parent, "glib=2.68", cwd=ROOT)
    assert run(tools / "pkg-config", "--modversion", "glib-2.0").stdout.startswith("2.68.")
    settings = f"CC={tools}/cc", f"PKG_CONFIG={tools}/pkg-config", "CFLAGS=-O0", "WERROR=-Werror"
    run("make", f"BUILD={build}", *settings, cwd=ROOT)
    tests = [f"tests/e2e/test_{name}.py" for name in ("command_line", "ccff_xml", "report")]
    pytest = sys.executable, "-m", "pytest", "-c", "tests/pytest.ini"
    run(*pytest, *tests, cwd=ROOT, env={"HOTLOOP_BUILD": str(build)})
