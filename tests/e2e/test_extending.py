"""The examples of docs/extending.md that are whole files compile against today's headers."""

import re

from support import ROOT, need, run


def test_examples_compile():
    need("gcc", "pkg-config")
    page = (ROOT / "docs/extending.md").read_text()
    examples = re.findall(r"```c\n(/\* \S+\.c \*/.*?)```", page, re.S)
    assert len(examples) == 4
    flags = ["-std=gnu11", "-Wall", "-Wextra", "-Werror", "-DHL_COMPILER_ACME=HL_COMPILER_UNKNOWN"]
    flags += run("pkg-config", "--cflags", "glib-2.0").stdout.split()
    for example in examples:
        run("gcc", *flags, "-I", ROOT, "-fsyntax-only", "-xc", "-", stdin=example)
