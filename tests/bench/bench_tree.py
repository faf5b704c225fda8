"""A report on a log from another machine, whose sources are among 100,000 files."""

from pathlib import Path

from compare import Bench
from inputs import report

LOOP = """void f{0}(float *a, int n)
{{
    for (int i = 1; i < n; i++)
        a[i] += a[i - 1];
}}
"""


def make_project(here: Path, files: int) -> str:
    """Each directory has the same hundred names, and the log has a loop in every tenth file."""
    root = here / f"tree{files}"
    with open(root.with_suffix(".log"), "w") as log:
        for number in range(files):
            name = f"part{number // 10_000}/module{number // 100}/file{number % 100}.c"
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(LOOP.format(number))
            if number % 10 == 0:
                log.write(f"/ci/work/{name}:3:23: missed: couldn't vectorize loop\n")
    return root.name


def run(bench: Bench) -> None:
    small, large = (make_project(bench.scratch, files) for files in (10_000, 100_000))
    ours = {tree: report("--strict", f"{tree}.log", "--source-root", tree)
            for tree in (small, large)}
    bench.race("10,000 loops, against find", ours[large], ["find", large, "-name", "file0.c"])
    bench.scale("the files and the loops", ours[large], ours[small])
