"""The rules of docs/architecture.md on who may include what, and who may print or exit."""

import re

import pytest
from support import ROOT

# What the files under each directory may not include.
FORBIDDEN = {
    "ccff/": r"correlate/|report/",
    "ccff/base/": r"ccff/(?!base/)",
    "ccff/path/": r"ccff/(read|embed)/",
    "ccff/read/": r"ccff/embed/",
    "correlate/": r"report/",
    "correlate/source/": r"correlate/(?!source/|model/)",
    "correlate/binary/": r"correlate/(?!binary/)",
    "correlate/profile/": r"correlate/(?!profile/|binary/)",
}
FORBIDDEN_TO_WRITERS = r"report/cli/|ccff/(read|embed)/|correlate/(profile|record)/"

PRINTS_OR_EXITS = re.compile(
    r"\b(?:(?:v?printf|puts|putchar|perror|g_print|g_printerr|g_message|g_warning|_?exit|_Exit)\("
    r"|stdout\b|stderr\b|\w*(?:write|dprintf)\w*\(STD(?:OUT|ERR)_FILENO\b)"
)
EXCEPTIONS = {
    "ccff/embed/launcher/compile.c",  # passes the compiler's own diagnostics on
    "correlate/record/child.c",  # a forked child ends if it cannot exec
}

COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""", re.S)


@pytest.fixture(scope="module")
def sources():
    """The text of each C file outside report/cli/, to which none of the rules apply."""
    found = {
        str(path.relative_to(ROOT)): path.read_text()
        for top in ("ccff", "correlate", "report")
        for path in (ROOT / top).rglob("*.[ch]")
    }
    assert all(any(name.startswith(directory) for name in found) for directory in FORBIDDEN)
    return {name: text for name, text in found.items() if not name.startswith("report/cli/")}


def test_includes_point_one_way(sources):
    rules = {**FORBIDDEN, "report/": FORBIDDEN_TO_WRITERS, "": r"(?!ccff/|correlate/|report/)"}
    wrong = [
        (name, header)
        for name, text in sources.items()
        for header in re.findall(r'^#include "(.*)"', text, re.M)
        for directory, forbidden in rules.items()
        if name.startswith(directory) and re.match(forbidden, header)
    ]
    assert wrong == []


def test_only_commands_print_or_exit(sources):
    code = {name: COMMENT_OR_LITERAL.sub("", text) for name, text in sources.items()}
    assert {name for name, text in code.items() if PRINTS_OR_EXITS.search(text)} == EXCEPTIONS
