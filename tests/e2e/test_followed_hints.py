"""A hint names all that its loop needs, and is not given again once it is followed."""

import pytest
from entries import ids, marked_loop
from support import hotloop, report, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

PLANES = """#include <stdio.h>
float planes[9][1000];
KERNEL float *row(int k) { return planes[k]; }
static inline float ratio(float x) { return x == 0 ? 1 : (x + 2) / x; }
KERNEL void mix(int n)
{
    const float *restrict a = row(0), *restrict b = row(1), *restrict c = row(2);
    const float *restrict d = row(3), *restrict e = row(4), *restrict f = row(5);
    float *restrict x = row(6), *restrict y = row(7), *restrict z = row(8);
    for (int i = 0; i < n; i++) { /* this */
        const float s = ratio(a[i] + b[i] + c[i] + 1);
        x[i] = s * d[i], y[i] = s * e[i], z[i] = s * f[i];
    }
}
int main(void)
{
    for (int turn = 0; turn < 200000; turn++)
        mix(1000);
}
"""


def test_gcc_needs_more_than_restrict_on_locals(tmp_path):
    hint = marked_loop(tmp_path, PLANES)["hints"][0]
    assert "-fno-trapping-math" in hint["text"] and "ivdep" in hint["text"]
    assert marked_loop(tmp_path, PLANES, "-fno-trapping-math")["ran"] == "scalar"
    followed = PLANES.replace("    for (int i", "#pragma GCC ivdep\n    for (int i")
    assert marked_loop(tmp_path, followed, "-fno-trapping-math")["ran"] == "vector"


CALLER = """#include <stdio.h>
double noise(double x, double y);
double out[1000];
int main(void)
{
    for (int turn = 0; turn < 500; turn++)
        for (int i = 0; i < 1000; i++)
            out[i] = noise(i, turn) + noise(2 * i, turn) + noise(4 * i, turn) + noise(i, 3 * i);
    printf("%g\\n", out[5]);
}
"""


def test_link_time_optimization_is_not_advised_twice(tmp_path):
    steps = "".join(f"x = x * {k}.5e-3 + y; y = y * 0.{k} - x * 1e-3;\n" for k in range(1, 60))
    (tmp_path / "noise.c").write_text(f"double noise(double x, double y) {{\n{steps}return x; }}\n")
    (tmp_path / "a.c").write_text(CALLER)
    for flags, advised in (["-O2"], True), (["-O2", "-flto"], False):
        hotloop("cc", "gcc", *flags, "a.c", "noise.c", "-o", "app", cwd=tmp_path)
        hotloop("record", "-F", 5000, "./app", cwd=tmp_path)
        loop = report(cwd=tmp_path)["loops"][0]
        assert loop["line"] == 7 and ("lto" in ids(loop)) == advised
        assert not advised or "too long to be sure" in loop["hints"][0]["text"]
