"""Draws a new sample for a test that failed on a sampled or timed run.

Such a test fails now and then by chance, so it gets two more draws, each in a new process that
makes its fixtures anew. The summary lists every test that needed one. A crash or a sanitizer's
finding is no matter of chance, and always fails.
"""

import os
import re
import subprocess
import sys

import pytest
import support

DRAWS = 2
IS_REDRAW = "HOTLOOP_TEST_REDRAW"
SAMPLING_FIXTURES = {"sampled", "tuned"}


def rests_on_a_sample(item):
    return item.path.name in support.SAMPLING_MODULES or SAMPLING_FIXTURES & set(item.fixturenames)


def passes_anew(item):
    name = f"{item.path}::{item.nodeid.partition('::')[2]}"
    command = [sys.executable, "-m", "pytest", "-c", str(item.config.inipath), name]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    done = subprocess.run(command, cwd=item.config.invocation_params.dir, capture_output=True,
                          env={**environment, IS_REDRAW: "1"}, text=True)
    return bool(re.search(r"^1 passed, 0 failed$", done.stdout, re.M))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if (report.failed and call.when == "call" and IS_REDRAW not in os.environ
            and not call.excinfo.errisinstance(support.Fault) and rests_on_a_sample(item)
            and any(passes_anew(item) for _ in range(DRAWS))):
        report.user_properties.append(("first draw", call.excinfo.exconly()[:300]))
        report.outcome, report.longrepr = "passed", None


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.stats.get("passed", []):
        for name, text in report.user_properties:
            if name == "first draw":
                terminalreporter.line(f"RESAMPLED {report.nodeid} - {text!r}")
