#!/usr/bin/python3
"""Builds, samples and scores the loops in fixtures/corpus. Prints each miss, then the scores."""

import argparse
import functools
import hashlib
import itertools
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import emulation
from support import FIXTURES, hotloop, perf_works, report, run

CORPUS = FIXTURES / "corpus"
COMPILERS = {
    ".c": {"gcc": "gcc", "clang": "clang-19"},
    ".cpp": {"gcc": "g++", "clang": "clang++-19"},
    ".f90": {"gcc": "gfortran"},
}
FEEDBACK = {
    "gcc": ["-fopt-info-vec-optimized-missed"],
    "clang": [f"-Rpass{kind}=loop-vectorize" for kind in ("", "-missed", "-analysis")],
}
TARGETS = {"base": "-march=x86-64", "v3": "-march=x86-64-v3"}
V3_FEATURES = {"avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"}
WITNESSES = {
    "profile": ["hotloop.data", "build.log"],
    "binary": ["app", "build.log"],
    "log": ["build.log"],
}


class Configuration(NamedTuple):
    family: str
    level: str
    target: str

    def __str__(self) -> str:
        return "-".join(self)

    @property
    def is_emulated(self) -> bool:
        return self.target in emulation.TARGETS

    @property
    def words(self) -> set[str]:
        return {*self, "arm" if self.is_emulated else "x86"}


CONFIGURATIONS = [
    Configuration(*words) for words in itertools.product(FEEDBACK, ("O2", "O3"), TARGETS)
]
AARCH64 = [
    Configuration(*words) for words in itertools.product(FEEDBACK, ("O2", "O3"), emulation.TARGETS)
]
WORDS = {word for configuration in CONFIGURATIONS + AARCH64 for word in configuration.words}


class Case(NamedTuple):
    """What one loop, or one copy of it, does in one configuration."""

    source: Path
    line: int
    configuration: Configuration
    function: str | None
    exactly: bool
    in_header: bool
    cause: str
    ran: str


class Result(NamedTuple):
    case: Case
    grade: str  # right, unknown or wrong
    answer: str

    def __str__(self) -> str:
        case = self.case
        copy = f" in {case.function}" if case.function else ""
        return (
            f"{self.grade:7} {case.source.name}:{case.line}{copy} {case.configuration}: "
            f"expected {case.cause} {case.ran}, got {self.answer}"
        )


def sources() -> list[Path]:
    found = (path for path in CORPUS.iterdir() if path.suffix in COMPILERS)
    return sorted(path for path in found if ".main." not in path.name)


def configurations_of(source: Path, among: list = CONFIGURATIONS) -> list[Configuration]:
    return [each for each in among if each.family in COMPILERS[source.suffix]]


def obstacle(source: Path, configuration: Configuration) -> str | None:
    """Why this program cannot be built or run here, if it cannot."""
    compiler = COMPILERS[source.suffix][configuration.family]
    if configuration.is_emulated:
        tool = emulation.missing_tool(compiler)
        return tool and f"{tool} is not installed"
    if not shutil.which(compiler):
        return f"{compiler} is not installed"
    features = set(Path("/proc/cpuinfo").read_text().split())
    if "sse2" not in features:
        return "the expectations are for x86-64"
    if configuration.target == "v3" and not V3_FEATURES <= features:
        return "this CPU cannot run x86-64-v3 code"
    return None


def parse(source: Path, line: int, text: str, configuration: Configuration) -> Case:
    head, *overrides = text.split(";")
    match = re.fullmatch(r"( exactly)?( header)?(?: in (\S+))?: (\S+) (\S+) *", head)
    assert match, f"{source.name}:{line}: cannot read the expectation '{head}'"
    exactly, header, function, cause, ran = match.groups()
    for override in overrides:
        when, then = (part.split() for part in override.split(":"))
        assert set(when) <= WORDS, f"{source.name}:{line}: no configuration is '{' '.join(when)}'"
        if set(when) <= configuration.words:
            cause, ran = then
    return Case(source, line, configuration, function, bool(exactly), bool(header), cause, ran)


def cases(source: Path, configuration: Configuration) -> Iterator[Case]:
    for line, text in enumerate(source.read_text().splitlines(), 1):
        if match := re.search(r"(?://|!) expect\b(.*)", text):
            for copy in match[1].split("|"):
                yield parse(source, line, copy, configuration)


def companions(source: Path) -> list[Path]:
    """What else is compiled with a source file, in order."""
    if source.suffix != ".f90":
        return []
    return [CORPUS / "harness/harness.f90", source.with_suffix(".main.f90")]


def build(source: Path, configuration: Configuration, directory: Path) -> None:
    """Leaves a copy of the source, `app` and `build.log` in the directory."""
    command = emulation.cross_compiler if configuration.is_emulated else lambda name: [name]
    compiler = command(COMPILERS[source.suffix][configuration.family])
    shutil.copytree(CORPUS / "harness", directory / "harness")
    for part in [source, *CORPUS.glob(f"{source.stem}.h")]:
        shutil.copy(part, directory)
    flags = [f"-{configuration.level}", (TARGETS | emulation.TARGETS)[configuration.target], "-g"]
    flags += FEEDBACK[configuration.family]
    flags += ["-isystem", "harness/aarch64"] * configuration.is_emulated
    done = run(*compiler, *flags, "-c", source.name, "-o", "kernels.o", cwd=directory)
    (directory / "build.log").write_text(done.stderr)
    run(*command("gcc"), "-O1", "-c", "harness/harness.c", cwd=directory)
    parts = [*companions(source), "kernels.o", "harness.o"]
    parts += ["-no-pie"] * configuration.is_emulated
    run(*compiler, *parts, "-lm", "-o", "app", cwd=directory)


def sample(directory: Path) -> None:
    # The built-in sampler is held to the kernel's tick rate, so it needs longer.
    frequency, milliseconds = (10000, 25) if perf_works() else (1000, 120)
    hotloop("record", "-F", frequency, "--", "./app", "time", milliseconds, cwd=directory)


def trace(directory: Path) -> None:
    app, kernels = directory / "app", directory / "kernels.o"
    emulation.profile(app, ["rounds", 1], [kernels], directory / "hotloop.data")


def prepare(source: Path, configuration: Configuration, root: Path, sampled: bool) -> Path:
    """The program's directory under root. What is there is reused until its sources change."""
    directory = root / f"{source.name}-{configuration}"
    parts = [source, *companions(source), *sorted((CORPUS / "harness").glob("*.*"))]
    digest = hashlib.sha256(b"".join(part.read_bytes() for part in parts)).hexdigest()
    built, recorded = directory / f"built-{digest[:16]}", directory / "recorded"
    if not built.exists():
        shutil.rmtree(directory, ignore_errors=True)
        build(source, configuration, directory)
        built.touch()
    if sampled and not recorded.exists():
        (trace if configuration.is_emulated else sample)(directory)
        recorded.touch()
    return directory


def is_row_of(case: Case, loop: dict) -> bool:
    names = f"{loop['function']} {loop['inlined_into']}"
    if case.function and case.function not in names:
        return False
    if loop["file"] == case.source.name:
        return loop["line"] == case.line
    return case.in_header


def cause_of(row: dict, expected: str) -> str:
    """With several expected, as in `call+recurrence`: all of its blockers', in that order."""
    if "+" not in expected:
        return row["cause"]
    causes = {blocker["cause"] for blocker in row["blockers"]}
    return expected if causes == set(expected.split("+")) else "+".join(sorted(causes)) or "unknown"


def judge(case: Case, loops: list[dict], witness: str) -> Result:
    rows = [loop for loop in loops if is_row_of(case, loop)]
    if not rows:
        return Result(case, "wrong", "no loop on that line")
    answers = sorted({(cause_of(row, case.cause), row["ran"]) for row in rows})
    expected_ran = "unknown" if witness == "log" else case.ran
    misses = [
        cause for cause, ran in answers if cause != case.cause or expected_ran not in (ran, "any")
    ]
    grade = "right" if not misses else "unknown" if set(misses) == {"unknown"} else "wrong"
    return Result(case, grade, " and ".join(f"{cause} {ran}" for cause, ran in answers))


def without_profile(case: Case) -> Case:
    """Only samples can show that vector code goes unused, or that an inner loop does."""
    if case.cause in ("overlap-at-run-time", "short-trip-count"):
        return case._replace(cause="none", ran="vector")
    if case.cause == "inner-loop":
        return case._replace(cause="outer-loop")
    return case


def score(
    source: Path, configuration: Configuration, root: Path, witness: str = "profile"
) -> list[Result]:
    directory = prepare(source, configuration, root, sampled=witness == "profile")

    @functools.cache
    def loops(seen: str) -> list[dict]:
        return report(*WITNESSES[seen], "--source-root", ".", cwd=directory)["loops"]

    results = []
    for case in cases(source, configuration):
        # A loop that became a library call has its samples in libc.
        seen = "binary" if witness == "profile" and case.cause == "library-call" else witness
        if witness == "log" and case.function:
            continue  # a text log names no function, so it cannot tell copies apart
        expected = case if seen == "profile" else without_profile(case)
        results.append(judge(expected, loops(seen), seen))
    return results


def summary(results: list[Result]) -> str:
    right, unknown, wrong = (
        sum(result.grade == grade for result in results) for grade in ("right", "unknown", "wrong")
    )
    share = right / max(len(results), 1)
    return f"{right} of {len(results)} right ({share:.1%}), {unknown} unknown, {wrong} wrong"


def passes(results: list[Result]) -> bool:
    grades = [result.grade for result in results]
    return "wrong" not in grades and grades.count("right") >= 0.95 * len(grades) > 0


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE", help="default: the whole corpus")
    parser.add_argument(
        "-c",
        "--configuration",
        action="append",
        metavar="WORDS",
        help="only those with all these words, as in gcc, O3-v3, arm or gcc-sve; repeatable",
    )
    parser.add_argument("-k", "--keep", type=Path, metavar="DIR", help="keep and reuse builds here")
    parser.add_argument(
        "-w",
        "--witness",
        choices=WITNESSES,
        default="profile",
        help="give hotloop everything (the default), no profile, or only the log and source",
    )
    chosen = parser.parse_args()
    known = {source.name: source for source in sources()}
    for name in chosen.files:
        if Path(name).name not in known:
            parser.error(f"{name} is not one of {', '.join(known)}")
    chosen.files = [known[Path(name).name] for name in chosen.files] or sources()
    chosen.configuration = [set(words.split("-")) for words in chosen.configuration or []]
    for word in set().union(*chosen.configuration) - WORDS:
        parser.error(f"{word} is not one of {', '.join(sorted(WORDS))}")
    return chosen


def is_wanted(configuration: Configuration, words: set[str]) -> bool:
    """AArch64 must be asked for."""
    names_arm = bool(words & {"arm", *emulation.TARGETS})
    return words <= configuration.words and names_arm == configuration.is_emulated


def programs(files: list[Path], wanted: list[set[str]]) -> Iterator[tuple[Path, Configuration]]:
    for source in files:
        for configuration in configurations_of(source, CONFIGURATIONS + AARCH64):
            if not any(is_wanted(configuration, words) for words in wanted or [set()]):
                continue
            if reason := obstacle(source, configuration):
                print(f"skipped {source.name} {configuration}: {reason}", file=sys.stderr)
            else:
                yield source, configuration


def main() -> int:
    chosen = options()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        root = (chosen.keep or Path(scratch)).resolve()
        scored = pool.map(
            lambda program: score(*program, root, chosen.witness),
            programs(chosen.files, chosen.configuration),
        )
        results = sorted(itertools.chain.from_iterable(scored), key=lambda each: each.case[:3])
    for result in results:
        if result.grade != "right":
            print(result)
    for source, group in itertools.groupby(results, lambda result: result.case.source):
        print(f"{source.name}: {summary(list(group))}")
    print(f"total: {summary(results)}")
    return 0 if passes(results) else 1


if __name__ == "__main__":
    sys.exit(main())
