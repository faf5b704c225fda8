"""How often `try --run` misjudges a change's speed, beside two busy processes."""

import json
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from compare import HOTLOOP, Bench

TRIALS = 100
# The loop that is tried never runs. Its fix, -fno-math-errno, cuts the other work by a known part.
SOURCE = """#include <math.h>
#include <stdio.h>
#ifndef __NO_MATH_ERRNO__
#undef SPEEDUP
#define SPEEDUP 1
#endif
float a[4096], b[4096];
void roots(int n)
{
    for (int i = 0; i < n; i++)
        b[i] = sqrtf(a[i]);
}
int main(void)
{
    unsigned hash = 1;
    for (long i = 0; i < (long)(15e6 / SPEEDUP); i++)
        hash = hash * hash + 12345;
    volatile unsigned kept = hash;
    puts("done");
}
"""


def verdicts(bench: Bench, speedup: float) -> Counter[str]:
    root = bench.scratch / str(speedup)
    root.mkdir()
    (root / "a.c").write_text(SOURCE)
    build = ["gcc", "-O3", f"-DSPEEDUP={speedup}", "a.c", "-lm", "-o", "app"]
    subprocess.check_call([HOTLOOP, "cc", *build], cwd=root)
    counts: Counter[str] = Counter()
    for _ in range(TRIALS):
        words = ["try", "app", "--loop", "a.c:10", "--run", "{}", "--format", "json"]
        loops = json.loads(subprocess.check_output([HOTLOOP, *words], cwd=root))["loops"]
        proof = next(loop["trials"] for loop in loops if loop.get("trials"))[0]["proof"]
        counts[proof["speed"]] += 1
    return counts


def run(bench: Bench) -> None:
    busy = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(2)]
    try:
        with ThreadPoolExecutor(2) as pool:
            none, real = pool.map(lambda speedup: verdicts(bench, speedup), [1.0, 1.1])
    finally:
        for process in busy:
            process.kill()
            process.wait()
    wrong, found = none["faster"] + none["slower"], real["faster"]
    print(f"no change: {dict(none)}; a gain of 10%: {dict(real)}")
    bench.figure("false changes", wrong, f"of {TRIALS} trials", "at most 1", wrong <= 1)
    bench.figure("gains found", found, f"of {TRIALS} trials", "at least 90", found >= 90)
