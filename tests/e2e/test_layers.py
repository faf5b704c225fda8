"""The rules of docs/architecture.md on who may include what, and who may print or exit."""

import graphlib
import re
from posixpath import dirname

import pytest
from support import ROOT

# Each folder may include those before it. One that is not listed has the place of its parent.
ORDER = [
    *(f"ccff/{name}" for name in "base path read embed".split()),
    *(f"correlate/{name}" for name in "model profile record binary machine".split()),
    *(f"correlate/source/{name}" for name in "scan parse dependence facts patterns".split()),
    *(f"correlate/{name}" for name in "source input join advice rewrite".split()),
    *(f"correlate/{name}" for name in "trial compare views".split()),
    "correlate",
    *(f"report/{name}" for name in "common json text html review cli".split()),
]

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
    """The text of each C file, by its path from the root."""
    return {
        str(path.relative_to(ROOT)): path.read_text()
        for top in ("ccff", "correlate", "report")
        for path in (ROOT / top).rglob("*.[ch]")
    }


@pytest.fixture(scope="module")
def includes(sources):
    """Each pair of a file and a header of the project that it includes."""
    pairs = [
        (name, header)
        for name, text in sources.items()
        for header in re.findall(r'^# *include "(.*)"', text, re.M)
    ]
    assert pairs and [pair for pair in pairs if pair[1] not in sources] == []
    return pairs


def files_with(sources, pattern):
    return {
        name
        for name, text in sources.items()
        if re.search(pattern, COMMENT_OR_LITERAL.sub("", text))
    }


def place(name):
    folder = dirname(name)
    while folder not in ORDER and folder.count("/") > 1:
        folder = dirname(folder)
    assert folder in ORDER, f"{folder} has no place in the order"
    return ORDER.index(folder)


def test_includes_follow_the_order(includes):
    assert [(name, header) for name, header in includes if place(header) > place(name)] == []


def test_no_includes_between_folders_form_a_circle(includes):
    graph = graphlib.TopologicalSorter()
    for name, header in includes:
        if dirname(name) != dirname(header):
            graph.add(dirname(name), dirname(header))
    graph.prepare()  # raises a CycleError that names the folders


def test_writers_include_no_readers(includes):
    readers = ("ccff/read/", "ccff/embed/", "correlate/record/")
    assert [
        (name, header)
        for name, header in includes
        if re.match("report/(?!cli/)", name) and header.startswith(readers)
    ] == []


def test_report_headers_declare_no_function_of_a_later_folder(sources):
    """That would be a circle that no include shows."""
    defined = {
        function: name
        for name, text in sources.items()
        for function in re.findall(r"^(?!static)\w.*?\b(hl_\w+)\([^;{]*\)\n\{", text, re.M)
    }
    assert defined
    assert [
        (name, function)
        for name, text in sources.items()
        if name.startswith("report/") and name.endswith(".h")
        for function in re.findall(r"\bhl_\w+", COMMENT_OR_LITERAL.sub("", text))
        if place(defined.get(function, name)) > place(name)
    ] == []


def test_zydis_stays_in_its_folder(sources):
    users = files_with(sources, r"(?i)zydis")
    assert {dirname(name) for name in users} == {"correlate/machine/x86"}


@pytest.mark.parametrize("top", ["correlate", "report"])
def test_few_files_are_loose(top):
    assert len(list((ROOT / top).glob("*.c"))) <= 3


def test_pcre2_is_the_only_regex_engine(sources):
    assert files_with(sources, r"\b(GRegex|g_regex_|regcomp)") == set()


def test_only_commands_print_or_exit(sources):
    printers = files_with(sources, PRINTS_OR_EXITS)
    assert {name for name in printers if not name.startswith("report/cli/")} == EXCEPTIONS


def test_isl_stays_in_one_file(sources):
    assert files_with(sources, r"\bisl_") == {"correlate/source/dependence/system.c"}
