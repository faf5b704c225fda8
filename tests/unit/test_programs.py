"""Runs each C unit test program, one GLib test case at a time."""

import pytest
from support import BUILD, ROOT, run


def cases():
    for source in sorted((ROOT / "tests/unit").glob("test_*.c")):
        listing = run(BUILD / "unit" / source.stem, "-l").stdout
        yield from ((source.stem, line) for line in listing.splitlines() if line.startswith("/"))


@pytest.mark.parametrize("program, case", list(cases()))
def test_unit(program, case):
    output = run(BUILD / "unit" / program, "-p", case, cwd=ROOT).stdout
    if "# SKIP" in output:
        pytest.skip(output.split("# SKIP")[1].splitlines()[0].strip())
    assert f"ok 1 {case}" in output
