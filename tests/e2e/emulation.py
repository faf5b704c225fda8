"""Building for AArch64, and a profile from the instructions that qemu-user executes."""

import bisect
import collections
import random
import re
import shutil
from pathlib import Path

from support import run

TRIPLE = "aarch64-linux-gnu"
TARGETS = {"neon": "-march=armv8-a", "sve": "-march=armv8.2-a+sve"}
QEMU = ["qemu-aarch64", "-L", f"/usr/{TRIPLE}", "-cpu", "max,sve256=on"]
SAMPLES_PER_FUNCTION = 250


def cross_compiler(name: str) -> list[str]:
    return [name, f"--target={TRIPLE}"] if "clang" in name else [f"{TRIPLE}-{name}"]


def missing_tool(compiler: str) -> str | None:
    tools = [cross_compiler(compiler)[0], f"{TRIPLE}-gcc", QEMU[0]]
    return next((tool for tool in tools if not shutil.which(tool)), None)


def functions_of(binary: Path) -> list[tuple[int, int, str]]:
    rows = re.findall(r"^(\w+) (\w+) [tTwW] (\S+)$", run(f"{TRIPLE}-nm", "-S", binary).stdout, re.M)
    return sorted((int(start, 16), int(size, 16), name) for start, size, name in rows)


def executed(app: Path, arguments: list, functions: list) -> collections.Counter:
    """How often each address ran. The log has each block's instructions once, then its runs."""
    log = app.with_suffix(".trace")
    ranges = ",".join(f"{start:#x}+{size:#x}" for start, size, _ in functions)
    run(*QEMU, "-d", "in_asm,exec,nochain", "-dfilter", ranges, "-D", log, app, *arguments)
    text = log.read_text()
    log.unlink()
    runs = collections.Counter(re.findall(r"^Trace \d+: \w+ \[\w+/(\w+)/", text, re.M))
    sizes = {}
    for block in re.findall(r"^IN: .*\n((?:0x.*\n)+)", text, re.M):
        sizes[int(block.split(":")[0], 16)] = block.count("\n")
    counts = collections.Counter()
    for start, times in runs.items():
        for step in range(sizes[int(start, 16)]):
            counts[int(start, 16) + 4 * step] += times
    return counts


def profile(app: Path, arguments: list, objects: list[Path], output: Path) -> None:
    """Writes what `perf script` would, had each function of the objects run equally long and each
    instruction taken the same time. The program must be linked with -no-pie."""
    own = {name for each in objects for _, _, name in functions_of(each)}
    functions = [function for function in functions_of(app) if function[2] in own]
    by_function = collections.defaultdict(dict)
    for address, count in sorted(executed(app, arguments, functions).items()):
        by_function[functions[bisect.bisect(functions, (address + 1,)) - 1]][address] = count
    chance, lines = random.Random(1), []
    for (start, _, name), counts in by_function.items():
        for address in chance.choices(list(counts), list(counts.values()), k=SAMPLES_PER_FUNCTION):
            lines.append(
                f"{app.name} 1 {1 + len(lines) / 1e4:.6f}: 100000 cpu-clock: "
                f"{address:x} {name}+{address - start:#x} ({app})\n"
            )
    output.write_text("".join(lines))
