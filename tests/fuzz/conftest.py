"""The inputs of each fuzz target, made once."""

import functools

import pytest
from support import FIXTURES, ROOT, need, run

TOOLS = {
    "log": ["g++", "clang-19"], "llvm_yaml": ["clang-19"], "lines": ["clang-19"],
    "ccff_xml": ["zstd"], "containers": ["clang-19", "llvm-ar-19", "x86_64-w64-mingw32-gcc"],
    "binary": ["clang-19"], "machine_code": ["clang-19"], "callgrind": ["valgrind"],
    "launcher": ["clang-19"],
}


@pytest.fixture(scope="session")
def seeds(tmp_path_factory):
    """seeds(target): the files that seeds.sh makes, and the seeds that are kept."""

    @functools.cache
    def make(target):
        need(*TOOLS.get(target, []))
        home = tmp_path_factory.mktemp(target) / "seeds"
        run("sh", ROOT / "tests/fuzz/seeds.sh", target, home)
        return sorted(home.iterdir()) + sorted(FIXTURES.glob(f"fuzz/{target}/seed-*"))

    return make
