"""A recorded program from fixtures/entries, whose loops have marks in comments."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from support import BUILD, hotloop, line_of, need, need_perf, report, run


@dataclass
class Program:
    source: Path
    root: Path
    build: list
    output: str
    loops: list

    def loop_at(self, mark):
        line = line_of(self.source, f"/* {mark} */")
        rows = [x for x in self.loops if x["line"] == line]
        return max(rows, key=lambda x: (x["cause"] != "outer-loop", x["samples"]))

    def results_with(self, patch, where, *flags):
        """What it prints once patched and built in another directory."""
        shutil.copy(self.source, where)
        run("patch", "-p1", stdin=patch, cwd=where)
        run(*self.build, *flags, cwd=where)
        return run("env", "RESULTS_ONLY=1", "./app", cwd=where).stdout


def record(source, root, *flags):
    need(flags[0], "patch")
    need_perf()  # the other sampler would need longer runs
    shutil.copy(source, root)
    build = [*flags, "-Wall", "-Wextra", "-Werror", source.name, "-lm", "-o", "app"]
    hotloop("cc", *build, cwd=root)
    output = hotloop("record", "-F", 5000, "./app", cwd=root).stdout
    return Program(source, root, build, output, report(cwd=root)["loops"])


def ids(loop):
    return [hint["id"] for hint in loop["hints"]]


def trials(root):
    return json.loads(run(BUILD / "tools/fixes", "hotloop.data", cwd=root).stdout)


def patches(root, fix_id, having):
    made = {fix["patch"] for fix in trials(root) if fix["id"] == fix_id and fix["patch"]}
    return {patch for patch in made if having in patch}


def first_hint(root, name, text, *flags):
    need(flags[0])
    (root / name).write_text(text)
    hotloop("cc", *flags, name, "-o", "app", "-lm", cwd=root)
    hotloop("record", "-F3000", "./app", "-F", cwd=root)
    return report(cwd=root)["loops"][0]["hints"][0]
