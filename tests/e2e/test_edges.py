"""Tests and clamps of an index that only the edges of an array need."""

import json
import random

import pytest
from entries import ids, marked_loop, output_with
from support import BUILD, hotloop, need, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

IMAGE = """#include <stdio.h>
enum {{ W = 300, H = 40 }};
float in[W * H], out[W * H], weights[9] = {{1, 2, 1, 2, 4, 2, 1, 2, 1}};
KERNEL void filter(float *to, const float *from, int w, int h)
{{
    for (int y = 0; y < h; y++) {{
        for (int x = 0; x < w; x++) {{ {}
        }}
    }}
}}
int main(void)
{{
    double all = 0;
    for (int i = 0; i < W * H; i++)
        in[i] = (float)(i * 7 % 11);
    for (int turn = 0; turn < {turns}; turn++)
        filter(out, in, W, H);
    for (int i = 0; i < W * H; i++)
        all += out[i] * (float)(i % 5);
    printf("%a\\n", all);
}}
"""
BORDER = """/* this */
            const int at = y * w + x;
            if (x == 0 || y == 0 || x == w - 1 || y == h - 1)
                to[at] = 0;
            else
                to[at] = from[at - 1] + from[at + 1] + from[at - w] + from[at + w];"""
WINDOW = """
            float sum = 0;
            for (int k = -w / 100; k <= w / 100; k++) { /* this */
                if (x + k < 0 || x + k >= w)
                    continue;
                sum += from[y * w + x + k] * weights[k + 3];
            }
            to[y * w + x] = sum;"""
MARGIN = """/* this */
            if (x < h || x >= w - h)
                continue;
            to[y * w + x] = from[y * w + x - h] + from[y * w + x + h];"""


def made(root, *options):
    return json.loads(run(BUILD / "tools/fixes", *options, cwd=root).stdout)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "body, turns, fix, loops",
    [(BORDER, 20000, "split-edges", 3), (WINDOW, 3000, "split-edges", 3),
     (MARGIN, 30000, "narrow-bounds", 1)],
    ids=["border", "window", "margin"],
)  # fmt: skip
def test_the_interior_gets_a_loop_without_tests(tmp_path, compiler, body, turns, fix, loops):
    loop = marked_loop(tmp_path, IMAGE.format(body, turns=turns), compiler=compiler)
    assert fix in ids(loop) and loop["cause"] != "unknown"
    edit = next(each for each in made(tmp_path, "hotloop.data") if each["id"] == fix)
    before, after = output_with(tmp_path, edit["patch"], compiler, "-O3", "-Wall", "-Werror", "a.c")
    assert edit["safety"] == "safe" and before == after
    assert (tmp_path / "a.c").read_text().count("for (int x = ") == loops


def test_a_header_with_the_counter_on_the_right_is_split_too(tmp_path):
    text = IMAGE.format(BORDER, turns=20000).replace("x < w; x++", "w - 1 >= x; x++")
    assert "split-edges" in ids(marked_loop(tmp_path, text))
    edit = next(each for each in made(tmp_path, "hotloop.data") if each["id"] == "split-edges")
    before, after = output_with(tmp_path, edit["patch"], "gcc", "-O3", "-Wall", "-Werror", "a.c")
    assert before == after


def test_a_test_that_singles_out_the_middle_is_no_edge(tmp_path):
    body = "/* this */\n if (x == h)\n to[x] = 0;\n else\n to[x] = from[x] / (float)(x - h);"
    assert "split-edges" not in ids(marked_loop(tmp_path, IMAGE.format(body, turns=15000)))


RELATIONS = ["<", "<=", ">", ">=", "==", "!="]
INDICES = ["i", "i", "i", "i + 1", "i - 1", "i + r", "r - i", "n - i", "at", "at", "j", "i + j"]
LIMITS = ["0", "0", "1", "2", "n", "n - 1", "n - 1", "n - 2", "r", "n - r", "m"]


def random_test(draw, depth=0):
    if depth < 2 and draw.random() < 0.35:
        both = draw.choice([" && ", " || "]).join(random_test(draw, depth + 1) for _ in "ab")
        return draw.choice(["({})", "({})", "!({})"]).format(both) if depth else both
    sides = [draw.choice(INDICES), draw.choice(LIMITS)]
    return f" {draw.choice(RELATIONS)} ".join(sides[:: draw.choice([1, 1, -1])])


def random_lines(draw, depth=0):
    """In a notation that both languages are made from."""
    kind = draw.choice("aaiiewcmlk" if depth < 2 else "aacm")
    update = f"OUT = OUT * 3 + {draw.choice(['at', 'i', '5'])};"
    if kind in "ie":
        lines = [f"IF ({random_test(draw)}) THEN", *random_lines(draw, depth + 1)]
        if kind == "e" and draw.random() < 0.5:
            lines += [f"ELIF ({random_test(draw)}) THEN", *random_lines(draw, depth + 1)]
        return lines + (["ELSE", *random_lines(draw, depth + 1)] if kind == "e" else []) + ["FI"]
    if kind == "w" and not depth:
        inner = [f"if ({random_test(draw)}) SKIP;", *random_lines(draw, 2)]
        return ["WINDOW", "at = i + k;", *inner, "OD"]
    return [
        {
            "c": f"if ({random_test(draw)}) at = {draw.choice(LIMITS)};",
            "m": f"at = {draw.choice(['MIN', 'MAX'])}(at, {draw.choice(LIMITS)});",
            "l": f"at = {draw.choice(INDICES)};",
            "k": f"if ({random_test(draw)}) SKIP;",
        }.get(kind, ""),
        update,
    ]


def random_body(draw):
    lines = [line for _ in range(draw.randint(1, 3)) for line in random_lines(draw) if line]
    guard = random_test(draw).replace("at", "i")
    return draw.choice(
        [["at = i;", *lines]] * 2
        + [[f"if ({guard}) SKIP;", "at = i;", "OUT = OUT + 1;"],
           [f"IF ({guard}) THEN", "at = i;", *lines, "FI"]]
    )  # fmt: skip


def translated(lines, words):
    text = "\n".join(lines)
    for word, spelling in words.items():
        text = text.replace(word, spelling)
    return text


C_WORDS = {
    "ELIF": "} else if", "IF": "if", " THEN": " {", "ELSE": "} else {", "FI": "}", "OD": "}",
    "SKIP": "continue", "WINDOW": "for (int k = -r; k <= r; k++) {", "OUT": "out[i + 2]",
}  # fmt: skip
FORTRAN_WORDS = {
    "ELIF": "else if", "FI": "end if", "OD": "end do", "SKIP": "cycle", "WINDOW": "do k = -r, r",
    "OUT * 3": "mod(OUT * 3, 9973)", "OUT": "out(i + 3)", ";": "", "!=": "/=",
    "!": ".not. ", "&&": ".and.", "||": ".or.",
}  # fmt: skip


def c_program(draw, count):
    text = "#include <stdio.h>\n#define MIN(a, b) ((a) < (b) ? (a) : (b))\n"
    text += "#define MAX(a, b) ((a) > (b) ? (a) : (b))\nunsigned out[32];\n"
    for number in range(count):
        kind = draw.choice(["int", "int", "int", "long", "unsigned", "unsigned long"])
        ends = [("0", "< n"), ("1", "< n"), ("1", "<= n"), ("r", "< n + 1")]
        start, end = draw.choice(ends + [("-2", "< n - 1")] * ("unsigned" not in kind))
        text += f"""__attribute__((noinline)) void kernel{number}({kind} n, {kind} r, {kind} m)
{{
for ({kind} j = 0; j < m; j++) {{
for ({kind} i = {start}; i {end}; i++) {{
long at;
{translated(random_body(draw), C_WORDS)}
}}
}}
}}
"""
    calls = "".join(f"kernel{number}(n, r, 4);\n" for number in range(count))
    return f"""{text}int main(void)
{{
for (volatile int n = 0; n < 12; n++)
for (volatile int r = 0; r < 4; r++) {{
{calls}}}
for (int i = 0; i < 32; i++)
printf("%u\\n", out[i]);
}}
"""


def fortran_program(draw, count):
    text = ""
    for number in range(count):
        body = "\n".join(random_body(draw))
        text += f"""subroutine kernel{number}(out, n, r, m)
integer out(32), n, r, m, i, j, k, at
do j = 0, m - 1
do i = {draw.choice(["1, n", "0, n - 1", "r, n", "-2, n + 1"])}
{translated([body], FORTRAN_WORDS)}
end do
end do
end
"""
    calls = "".join(f"call kernel{number}(out, n, r, 4)\n" for number in range(count))
    return f"""{text}integer :: out(32) = 0, n, r
do n = 0, 11
do r = 0, 3
{calls}end do
end do
print *, out
end
"""


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "name, program, build",
    [("a.c", c_program, ["gcc"]),
     ("a.f90", fortran_program, ["gfortran", "-ffree-line-length-none"])],
    ids=["c", "fortran"],
)  # fmt: skip
def test_no_split_changes_a_result(tmp_path, name, program, build, seed):
    need(build[0], "patch")
    text = program(random.Random(seed), 60)
    (tmp_path / name).write_text(text)
    hotloop("cc", *build, "-O1", "-fno-inline", name, "-o", "app", cwd=tmp_path)
    edits = {
        fix["function"]: fix["patch"]
        for fix in made(tmp_path, "app")
        if fix["id"] in ("split-edges", "narrow-bounds") and fix["safety"] == "safe"
    }
    expected = run("./app", cwd=tmp_path).stdout
    for patch in sorted(edits.values(), key=lambda each: -int(each.split("@@ -")[1].split(",")[0])):
        run("patch", "-p1", stdin=patch, cwd=tmp_path)
    run(*build, name, "-o", "patched", cwd=tmp_path)
    assert len(edits) >= 10 and run("./patched", cwd=tmp_path).stdout == expected
