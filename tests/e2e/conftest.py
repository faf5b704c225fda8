"""Programs that several test modules share, each built and sampled once."""

import functools
import shutil
import signal

import pytest
from support import FIXTURES, TEXT_REMARKS, hotloop, need, run


def pytest_configure():
    """A job in the background ignores these, and so would each program that a test interrupts."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def sampled(tmp_path_factory):
    """sampled(fixture, compiler, form, flag...): a directory with `app`, `src/`, the feedback in
    `feedback/` as "text" or "record", and hotloop.data."""

    @functools.cache
    def build(fixture, compiler, form, *flags, arguments=()):
        need(compiler)
        root = tmp_path_factory.mktemp("sampled")
        (root / "src").mkdir()
        (root / "feedback").mkdir()
        source = f"src/{(FIXTURES / fixture).name}"
        shutil.copy(FIXTURES / fixture, root / source)
        text = TEXT_REMARKS["clang-19" if "clang" in compiler else "gcc"]
        asked = text if form == "text" else ["-fsave-optimization-record"]
        done = run(
            compiler, "-O3", "-g", *flags, *asked, "-c", source, "-o", "feedback/app.o", cwd=root
        )
        if form == "text":
            (root / "feedback/build.log").write_text(done.stderr)
        run(compiler, *flags, "feedback/app.o", "-lm", "-o", "app", cwd=root)
        hotloop("record", "--", "./app", *arguments, cwd=root)
        return root

    return build


@pytest.fixture
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tuned(tmp_path_factory):
    """A git checkout with columns.c, and the plan.json and hotloop.patch of `tune` for it."""
    need("git")
    root = tmp_path_factory.mktemp("tuned")
    shutil.copy(FIXTURES / "html/columns.c", root)
    run("git", "init", "-q", cwd=root)
    hotloop("cc", "gcc", "-O2", "columns.c", "-o", "app", cwd=root)
    hotloop("tune", "--format", "json", "-o", "plan.json", "--", "./app", cwd=root)
    return root
