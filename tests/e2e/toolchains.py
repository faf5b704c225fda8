"""The versions of GCC, Clang and Flang that tests use where they are installed."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

# Where tests/setup.sh puts those from conda-forge.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hotloop-tests"
DRIVERS = {
    "gcc": {".c": ["gcc"], ".cpp": ["g++"], ".f90": ["gfortran"]},
    "clang": {".c": ["clang"], ".cpp": ["clang++"]},
    "flang": {".f90": ["flang", "flang-new"]},
}


class Toolchain(NamedTuple):
    family: str
    major: int

    def __str__(self):
        return f"{self.family}-{self.major}"

    def find(self, suffix):
        """The driver for a kind of source file, or None."""
        for name in DRIVERS[self.family].get(suffix, []):
            conda = CACHE / str(self) / f"bin/x86_64-conda-linux-gnu-{name}"
            if found := shutil.which(f"{name}-{self.major}") or shutil.which(conda):
                return str(found)
        return None

    def driver(self, suffix):
        return self.find(suffix) or pytest.skip(
            f"{DRIVERS[self.family][suffix][0]} {self.major} is not installed"
        )


def toolchains(family, *usual):
    """The usual versions, and any other that is installed as NAME-MAJOR."""
    every = (Toolchain(family, major) for major in range(10, 40))
    return [each for each in every if each.major in usual or any(map(each.find, DRIVERS[family]))]


GCC = toolchains("gcc", 10, 11, 12, 14, 16)
CLANG = toolchains("clang", 14, 19, 22)
FLANG = toolchains("flang", 19, 22)
