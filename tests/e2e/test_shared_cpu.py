"""Timing two programs at once on one CPU, where runs in turn leave a change open."""

import json
import os

import pytest
from support import hotloop, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

# Its work varies from run to run, unless it is held to one CPU. The fix takes off a quarter.
SOURCE = """#define _GNU_SOURCE
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <sys/random.h>
#ifdef __NO_MATH_ERRNO__
#define WORK 15e6
#else
#define WORK 20e6
#endif
float a[4096], b[4096];
void roots(int n)
{
    for (int i = 0; i < n; i++)
        b[i] = sqrtf(a[i]);
}
int main(void)
{
    cpu_set_t cpus;
    unsigned char chance;
    if (sched_getaffinity(0, sizeof cpus, &cpus) || getrandom(&chance, 1, 0) != 1)
        return 2;
    const int is_held = CPU_COUNT(&cpus) == 1;
    unsigned hash = 1;
    for (long i = (long)(WORK * (is_held ? 1 : 0.5 + chance / 80.0)); i > 0; i--)
        hash = hash * hash + 12345;
    volatile unsigned kept = hash;
    puts(is_held && OBJECTS ? "another copy is running" : "done");
}
"""


def proof_of(root, objects):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("every run is held to one CPU here")
    (root / "a.c").write_text(SOURCE)
    hotloop("cc", "gcc", "-O3", f"-DOBJECTS={objects}", "a.c", "-lm", "-o", "app", cwd=root)
    words = ["try", "app", "--loop", "a.c:14", "--run", "{}", "--format", "json"]
    loops = json.loads(hotloop(*words, "--time-limit", 20, cwd=root).stdout)["loops"]
    return next(loop["trials"] for loop in loops if loop.get("trials"))[0]["proof"]


def test_an_open_change_is_decided_on_one_cpu(tmp_path):
    proof = proof_of(tmp_path, 0)
    assert proof["speed"] == "faster" and proof["rounds"] < 15


def test_what_only_a_shared_run_prints_is_not_blamed_on_the_fix(tmp_path):
    assert proof_of(tmp_path, 1)["output"] == "same"
