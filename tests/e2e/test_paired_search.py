"""Where the unchanged program's time varies, `tune` samples each fix beside it on one CPU."""

import os

import pytest
from support import hotloop, need, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

# Each run takes its amount of work from one pipe, and writes to another whether it has the fix (F)
# or not (U), in lower case if it is held to one CPU. Unlike files, pipes outlast an isolated run.
SOURCE = """#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>
#ifdef __NO_MATH_ERRNO__
#define MARKS "Ff"
#define TURNS 60000 /* so that it gains nothing, and no plan has to be timed */
#else
#define MARKS "Uu"
#define TURNS 12000 /* long beside the cost of starting it, or it does not look serial */
#endif
float a[4096], b[4096];
__attribute__((noipa)) void roots(int n)
{
    for (int i = 0; i < n; i++)
        b[i] = sqrtf(a[i]);
}
int main(void)
{
    cpu_set_t cpus;
    char work;
    if (sched_getaffinity(0, sizeof cpus, &cpus) || read(open("work", O_RDONLY), &work, 1) != 1)
        return 2;
    const int is_held = CPU_COUNT(&cpus) == 1;
    for (int turn = 0; turn < TURNS * (is_held ? 2 : work); turn++)
        roots(4096);
    return write(open("log", O_WRONLY), &MARKS[is_held], 1) != 1;
}
"""


def pipe(name):
    os.mkfifo(name)
    return open(os.open(name, os.O_RDWR | os.O_NONBLOCK), "r+b", buffering=0)


def test_a_fix_is_first_run_beside_the_unchanged_program(tmp_path):
    need("gcc")
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("every run is held to one CPU here")
    (tmp_path / "a.c").write_text(SOURCE)
    hotloop("cc", "gcc", "-O3", "a.c", "-lm", "-o", "app")
    with pipe("work") as work, pipe("log") as log:
        work.write(bytes([4, 2]) * 500)
        hotloop("tune", "--", "./app")
        runs = log.read(4096).decode()
    assert sorted(runs.lstrip("U")[:2]) == ["f", "u"], runs
