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


def marked_loop(root, text, *flags, compiler="gcc", mark="this"):
    """The hottest loop on the line that is marked `/* this */`, or in Fortran `! this`."""
    need(compiler)
    need_perf()  # the other sampler would need longer runs
    is_fortran = compiler == "gfortran"
    source = root / ("a.f90" if is_fortran else "a.cpp" if "++" in compiler else "a.c")
    barrier = "noinline" if "clang" in compiler else "noipa"
    source.write_text(text if is_fortran else f"#define KERNEL __attribute__(({barrier}))\n{text}")
    hotloop("cc", compiler, "-O3", *flags, source.name, "-lm", "-o", "app", cwd=root)
    hotloop("record", "-F", 5000, "./app", cwd=root)
    return loop_marked(root, mark)


def loop_marked(root, mark):
    """Another loop of the program that `marked_loop` recorded."""
    source = next(path for path in root.glob("a.*") if path.suffix in (".c", ".cpp", ".f90"))
    line = line_of(source, f"! {mark}" if source.suffix == ".f90" else f"/* {mark} */")
    return next(loop for loop in report(cwd=root)["loops"] if loop["line"] == line)


def output_with(root, patch, *command):
    """What that program prints before and after a patch."""
    before = run("./app", cwd=root).stdout
    run("patch", "-p1", stdin=patch, cwd=root)
    run(*command, "-lm", "-o", "patched", cwd=root)
    return before, run("./patched", cwd=root).stdout
