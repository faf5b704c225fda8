"""hotloop built for AArch64, with AArch64's own GCC, in a Debian root that qemu-user runs."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from roots import KEPT, aarch64, enter, fresh
from support import FIXTURES, line_of, need, run

SIGNAL = FIXTURES / "demo/signal.c"
FORMAT = Path("/usr/lib/binfmt.d/qemu-aarch64.conf")

# From Linux 6.7, a user namespace has its own binfmt_misc, so the system's is not touched.
EMULATE = f'mount -t binfmt_misc none "$0" && cat {FORMAT} >"$0/register" && exec "$@"'


@pytest.fixture(scope="module")
def arm():
    need("qemu-aarch64-static")
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 7):
        pytest.skip("before Linux 6.7, the emulator would have to be registered for the system")
    root = aarch64()
    shutil.copy(SIGNAL, fresh(root / "demo"))
    formats = fresh(KEPT / "binfmt")

    def in_root(script, **options):
        emulated = "unshare", "--map-root-user", "--mount", "sh", "-c", EMULATE, formats
        clean = "/usr/bin/env", "-i", "HOME=/demo", "PATH=/usr/local/bin:/usr/bin:/bin"
        return run(*emulated, *enter(root), *clean, "sh", "-ec", f"cd; {script}", **options)

    assert in_root("uname -m").stdout == "aarch64\n"
    in_root("hotloop cc gcc -O3 signal.c -lm -o signal")
    in_root("hotloop record -- ./signal 128")
    return in_root


def causes(document):
    return {loop["line"]: loop["cause"] for loop in document["loops"]}


def test_the_demo_is_sampled_and_reported(arm):
    found = causes(json.loads(arm("hotloop report --format=json").stdout))
    assert found[line_of(SIGNAL, "out[i] = sqrtf") - 1] == "math-errno"
    assert found[line_of(SIGNAL, "sum += x[i]") - 1] == "fp-reduction"


def test_a_fix_is_tried_with_the_native_compiler(arm):
    shown = arm(f"hotloop try --loop signal.c:{line_of(SIGNAL, 'out[i] = sqrtf') - 1}").stdout
    assert "-fno-math-errno" in shown and "A fix vectorizes 1 of 1 loop" in shown


def test_nothing_runs_without_ptrace(arm):
    assert "kept from your files" in arm("hotloop tune -- ./signal 16", status=2).stderr
