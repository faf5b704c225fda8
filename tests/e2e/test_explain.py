"""`hotloop explain`, and whether real compilers bear out each of its examples."""

import json
import platform
import re
import signal
from pathlib import Path

import pytest
from support import FIXTURES, ROOT, hotloop, need, run

# For each cause, how the driver declares and calls its example. Every call has a value.
SCALE = ("void scale(float *, int)", "scale(f, N), 0")
CALLS = {
    "unknown": ("unsigned hash(const char *, int)", "hash(s, N)"),
    "none": SCALE,
    "aliasing": ("void bump(struct buf *)", "bump(&(struct buf){s, N}), 0"),
    "overlap-at-run-time": ("void divide(float *, float *, int)", "divide(f, &f[N - 1], N), 0"),
    "short-trip-count": ("void lighten(char *, int, int)", "lighten(s, N / 3, 3), 0"),
    "fp-reduction": ("float sum(const float *, int)", "sum(f, N)"),
    "math-errno": ("void roots(float *, int)", "roots(f, N), 0"),
    "call": ("void apply(float *, int)", "apply(f, N), 0"),
    "recurrence": ("void decay(float *, float *, int)", "decay(f, g, N), 0"),
    "early-exit": ("int has(int *, int, int)", "2 * has(a, N, a[99]) + has(a, N, 5000)"),
    "control-flow": ("void score(int *, const int *, int)", "score(a, b, N), 0"),
    "unknown-trip-count": ("void shift(char *)", "shift(s), 0"),
    "pointer-chase": ("void scale(struct node *)", "as_list(scale), 0"),
    "indirect-access": ("void boost(float *, const int *, int)", "boost(f, run, N - 5), 0"),
    "strided-access": ("void scale(int, void *)", "scale(SIDE, d), 0"),
    "volatile-or-atomic": ("void count(int *, int); extern _Atomic int total",
                           "count(a, N), total"),
    "cost-model": ("unsigned long product(unsigned long *, int)", "product(u, N)"),
    "unsupported-operation": ("void divide(int *, int, int)", "divide(a, 7, N), 0"),
    "not-enabled": SCALE,
    "outer-loop": ("void scale(float **, int, int)", "scale((float *[]){f, f + 99}, 2, 99), 0"),
    "library-call": ("void clear(int *, int)", "clear(a, N), 0"),
    "inner-loop": ("void shrink(int *, int)", "shrink(a, N), 0"),
}
CALLS_AFTER = {**CALLS, "pointer-chase": SCALE}

# The command, the major version that the lessons quote, and the flags for remarks.
COMPILERS = {
    "gcc": ("gcc", "12", ["-fopt-info-vec-loop-optimized-missed"]),
    "clang": ("clang-19", "19", ["-Rpass=loop", "-Rpass-missed=loop", "-Rpass-analysis=loop"]),
}

# Arithmetic on whole vectors. Moves, shuffles and xor also occur in scalar code.
PACKED = re.compile(r"v?((add|sub|mul|div|sqrt)p[sd]|p(add|sub|mul|cmp)\w+) ")


@pytest.fixture(scope="module")
def lessons():
    document = json.loads(hotloop("explain", "--format", "json").stdout)
    return {lesson["cause"]: lesson for lesson in document["causes"]}


def need_compiler(compiler):
    command, version, _ = COMPILERS[compiler]
    need(command, "gcc", "objdump")
    if platform.machine() != "x86_64":
        pytest.skip("the examples make claims about x86-64")
    if run(command, "-dumpversion").stdout.split(".")[0].strip() != version:
        pytest.skip(f"the examples make claims about {compiler} {version}")


class Build:
    """An example, compiled as a user would and disassembled."""

    def __init__(self, directory, compiler, example, *more_flags):
        command, _, remark_flags = COMPILERS[compiler]
        directory.mkdir()
        self.directory = directory
        (directory / "example.c").write_text(example["code"])
        flags = [*example["flags"].split(), *more_flags, *remark_flags, "-Wall", "-Werror"]
        self.remarks = run(command, *flags, "-c", "example.c", cwd=directory).stderr
        self.listing = run("objdump", "-dr", "example.o", cwd=directory).stdout

    def execute(self, declare, call):
        """What the example prints, and how it ran."""
        program = self.directory / "program"
        run("gcc", f"-DDECLARE={declare}", f"-DCALL={call}", FIXTURES / "explain/driver.c",
            self.directory / "example.o", "-lm", "-o", program)
        output = run(program).stdout
        offsets = self.packed_offsets(program)
        if not offsets:
            return output, "library-call" if "memset" in self.listing else "scalar"
        image = bytearray(program.read_bytes())
        for offset in offsets:
            image[offset] = 0xCC  # int3
        program.write_bytes(image)
        status = run("sh", "-c", 'ulimit -c 0; exec "$0"', program, status=None).returncode
        return output, {0: "vector-unused", -signal.SIGTRAP: "vector"}[status]

    def packed_offsets(self, program):
        """Where in the linked file the example's packed arithmetic is."""
        (function,) = re.findall(r"<(\w+)>:", self.listing)
        text = run("objdump", "-F", "--no-show-raw-insn", f"--disassemble={function}",
                   program).stdout
        start, offset = re.search(rf"(\w+) <{function}> \(File Offset: (\w+)\):", text).groups()
        return [int(address, 16) - int(start, 16) + int(offset, 16)
                for address, instruction in re.findall(r"^ *(\w+):\t(.*)", text, re.M)
                if PACKED.match(instruction)]


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("cause", CALLS)
def test_example_does_what_it_claims(lessons, tmp_path, cause, compiler):
    need_compiler(compiler)
    lesson = lessons[cause]
    before = Build(tmp_path / "before", compiler, lesson["before"])
    assert cause == "unknown" or lesson[f"{compiler}_says"] in before.remarks
    output, outcome = before.execute(*CALLS[cause])
    assert outcome == lesson["before"][compiler]
    if not lesson["after"]:
        return
    if "x86-64-v3" in lesson["after"]["flags"] and "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this CPU lacks AVX2")
    after = Build(tmp_path / "after", compiler, lesson["after"])
    assert after.execute(*CALLS_AFTER[cause]) == (output, lesson["after"][compiler])
    if cause == "none":
        assert "%ymm" in after.listing and "%ymm" not in before.listing
    if cause == "unknown":
        assert after.listing == before.listing
        assert list(after.directory.glob("*.opt*"))


@pytest.mark.parametrize("compiler, overrule", [
    ("gcc", "-fvect-cost-model=unlimited"),
    ("clang", "-mllvm -force-vector-width=4"),
])
def test_only_cost_holds_the_cost_model_example_back(lessons, tmp_path, compiler, overrule):
    need_compiler(compiler)
    forced = Build(tmp_path / "forced", compiler, lessons["cost-model"]["before"],
                   *overrule.split())
    assert forced.execute(*CALLS["cost-model"])[1] == "vector"


def test_each_fault_is_shown_and_cured(lessons):
    assert list(lessons) == list(CALLS)
    for cause in set(lessons) - {"unknown", "none", "outer-loop", "library-call"}:
        before, after = lessons[cause]["before"], lessons[cause]["after"]
        assert before["gcc"] in ("scalar", "vector-unused")
        assert after["gcc"] == after["clang"] == "vector"


def test_list_and_manual_have_every_cause(lessons):
    listed = [line.split(None, 1) for line in hotloop("explain").stdout.splitlines()]
    manual = (ROOT / "docs/causes.md").read_text()
    for cause, lesson in lessons.items():
        assert [cause, lesson["summary"]] in listed
        assert f"| `{cause}` | {lesson['summary']} |" in manual


def test_text_has_the_whole_lesson_on_about_one_screen(lessons):
    for cause, lesson in lessons.items():
        text = hotloop("explain", cause).stdout
        lines = text.splitlines()
        assert len(lines) <= 45 and max(map(len, lines)) <= 100, cause
        parts = [lesson[key] for key in ("summary", "meaning", "gcc_says", "clang_says")]
        for fix in lesson["fixes"]:
            assert fix["safety"] in ("safe", "changes-rounding", "needs-promise", "rewrite")
            parts += fix.values()
        for example in filter(None, (lesson["before"], lesson["after"])):
            parts += example["code"], example["flags"]
        for part in filter(None, parts):
            assert " ".join(part.split()) in " ".join(text.split()), cause


def test_one_cause_as_json_in_a_file(lessons, tmp_path):
    hotloop("explain", "FP_Reduction", "--format=json", "-o", tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text())["causes"] == [lessons["fp-reduction"]]


def test_colour_in_a_pipe_only_on_request():
    assert "\x1b" not in hotloop("explain", "call").stdout
    assert "\x1b[" in hotloop("explain", "call", "--color=always").stdout


@pytest.mark.parametrize("arguments, words", [
    (["alaising"], "did you mean 'aliasing'?"),
    (["recurence"], "did you mean 'recurrence'?"),
    (["errno"], "did you mean 'math-errno'?"),
    (["calls"], "did you mean 'call'?"),
    (["banana"], "'hotloop explain' lists them"),
    ([""], "'hotloop explain' lists them"),
    (["x\n\x1b[2J" * 5000], "unknown cause"),
    (["call", "none"], "one cause"),
    (["--format", "html"], "text or json"),
    (["--color", "blue"], "auto, always or never"),
])
def test_wrong_usage_is_one_line(arguments, words):
    done = hotloop("explain", *arguments, status=2)
    assert words in done.stderr and done.stderr.count("\n") == 1
    assert not done.stdout and "\x1b" not in done.stderr
