"""What the benchmarks of reports share: building inputs from Debian's stb and Eigen."""

import shutil
import subprocess
from pathlib import Path

from compare import FIXTURES, HOTLOOP, Command

STB = FIXTURES / "drivers/stb.c"
EIGEN = FIXTURES / "drivers/eigen.cpp"
STB_HEADERS = "/usr/include/stb/"


def call(command: Command, directory: Path) -> bytes:
    """Returns all that the command printed."""
    done = subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        raise SystemExit(f"{done.stdout.decode(errors='replace')}{command[0]} failed")
    return done.stdout


def report(*arguments: str | Path) -> Command:
    return [HOTLOOP, "report", *arguments]


def megabytes(path: Path) -> float:
    return path.stat().st_size / 1e6


def relocated(feedback: bytes, directory: Path, number: int) -> bytes:
    """The same feedback on a new copy of stb's headers, so that its remarks and loops are new."""
    copy = directory / f"stb{number}"
    shutil.copytree(STB_HEADERS, copy, dirs_exist_ok=True)
    return feedback.replace(STB_HEADERS.encode(), f"{copy.name}/".encode())
