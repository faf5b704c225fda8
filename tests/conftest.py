"""Keeps a run apart from its surroundings, and closes it with the one line that CI counts."""

import os
import shutil
import tempfile

from resampling import pytest_runtest_makereport, pytest_terminal_summary  # noqa: F401

# The tests run make themselves, which must not join the make that runs them.
for name in "MAKEFLAGS", "MFLAGS", "MAKELEVEL":
    os.environ.pop(name, None)

# The launcher keeps commands there, and the user's own must stay out of it.
STATE = os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp(prefix="hotloop-state-")


def pytest_unconfigure(config):
    shutil.rmtree(STATE, ignore_errors=True)
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    skipped = f", {count('skipped')} skipped" if count("skipped") else ""
    print(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
