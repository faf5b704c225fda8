"""The suite's own rule for tests that rest on a sample."""

import shutil
import sys

from support import ROOT, run

TESTS = """
from pathlib import Path
import support

def fails_once(name, error=AssertionError):
    if not Path(name).exists():
        Path(name).touch()
        raise error

def test_without_a_sample():
    fails_once("a")

def test_by_chance():
    support.run("true", "record")
    fails_once("b")

def test_every_time():
    assert support.run("true", "record").stdout

def test_with_a_crash():
    fails_once("c", support.Fault)
"""


def test_only_chance_is_forgiven(tmp_path):
    for name in "conftest.py", "resampling.py", "pytest.ini", "e2e/support.py":
        shutil.copy(ROOT / "tests" / name, tmp_path)
    (tmp_path / "test_it.py").write_text(TESTS)
    said = run(sys.executable, "-m", "pytest", cwd=tmp_path, status=1).stdout
    assert "RESAMPLED test_it.py::test_by_chance" in said
    assert said.endswith("1 passed, 3 failed\n")
