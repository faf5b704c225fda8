"""Mispredicted branches that become arithmetic on their outcome."""

import random

import pytest
from entries import first_hint, patches, record, trials
from support import hotloop, run, x86_64_only

pytestmark = [x86_64_only, pytest.mark.usefixtures("in_scratch")]

PROGRAM = """#include <stdio.h>
#include <stdlib.h>
enum {{ N = 200000 }};
int in[N], out[N];
float real[N];
{kernels}
int main(void)
{{
    for (int i = 0; i < N; i++) {{
        in[i] = rand() % 2000 - 1000;
        real[i] = (float)(rand() % 64) / 8;
    }}
{calls}}}
"""
KERNEL = """__attribute__((noinline)) double kernel{number}(int n)
{{
    int a = 1;
    unsigned u = 2;
    long w = 3;
    short h = 4;
    float f = 0;
    double d = 1;
    const int *p = in;
    for (int i = 0; i < n; i++) {{
        const int t = in[i];
        const float x = real[i];
{body}
    }}
    return a + 3.0 * u + 5.0 * (double)w + 7 * h + f + d + *p + out[n / 2] + out[n / 3];
}}
"""
CALL = """    for (int turn = 0; turn < {turns}; turn++) {{
        const double result = kernel{number}(N - turn);
        printf("%a\\n", result);
    }}
"""
STATEMENTS = [
    "a += t;", "a = t;", "a = (a >> 1) - 3;", "a++;", "a ^= t > 500 ? 5 : t;", "u = u * 3 + 1;",
    "u |= 4;", "u &= (unsigned)t;", "u <<= 1;", "u *= 5;", "w += u;", "w -= t;", "w = t;", "w = u;",
    "w--;", "h = (short)(h + t);", "h >>= 1;", "f += x;", "f -= x * 0.5F;", "f = x;", "d += x;",
    "d = d * 0.5 + x;", "d *= 0.75;", "out[i] = a;", "out[i] += t;", "p = in + i;",
]  # fmt: skip
TESTS = ["t & 1", "t & 2", "t > 0", "x < 4", "t > -500 && x > 2", "!(t & 4) || x > 7"]


def program(*bodies, turns=150):
    kernels = "".join(KERNEL.format(number=i, body=body) for i, body in enumerate(bodies))
    calls = "".join(CALL.format(number=i, turns=turns) for i in range(len(bodies)))
    return PROGRAM.format(kernels=kernels, calls=calls)


def random_branch(rng, tests):
    def side():
        lines = rng.sample(STATEMENTS, rng.randint(1, 3))
        if len(tests) > 1 and rng.random() < 0.3:
            lines.insert(rng.randint(0, len(lines)), random_branch(rng, tests[1:2]))
        return "{\n" + "\n".join(lines) + "\n}"

    return f"if ({tests[0]}) {side()}" + (f" else {side()}" if rng.random() < 0.7 else "")


@pytest.mark.parametrize("compiler, name", [("gcc", "k.c"), ("g++", "k.cpp")])
def test_random_branches_keep_their_results(tmp_path, compiler, name):
    rng = random.Random(name)
    bodies = [random_branch(rng, rng.sample(TESTS, 2)) for _ in range(40)]
    text = program(*bodies, turns=25).replace("    }\n    return", "(void)t, (void)x;\n}\nreturn")
    (tmp_path / name).write_text(text)
    (root := tmp_path / "built").mkdir()
    recorded = record(tmp_path / name, root, compiler, "-O2")
    made = patches(root, "if-convert", "taken")
    assert len(made) >= 15
    for patch in made:
        run("patch", "-p1", "--fuzz=0", stdin=patch, cwd=root)
    run(*recorded.build, "-fsanitize=undefined", "-fno-sanitize-recover", cwd=root)
    assert run("./app", cwd=root).stdout == recorded.output


@pytest.mark.parametrize(
    "body, safety, kept",
    [
        ("if (t > 0) { /* up */\n a += t;\n u ^= 9;\n } else\n w -= t;", "safe", "/* up */"),
        ("if (t > 0)\n f += x * x;\n else\n d -= x;", "needs-promise", "_either[taken]"),
        ("if (t > 0) {\n out[i] = a;\n a++;\n }", "needs-promise", "a += taken;"),
    ],
)
def test_the_branch_is_gone_afterwards(tmp_path, body, safety, kept):
    first_hint(tmp_path, "k.c", program(body), "gcc", "-O2")
    (fix,) = [fix for fix in trials(tmp_path) if fix["id"] == "if-convert"]
    assert fix["safety"] == safety and kept in fix["patch"]
    run("patch", "-p1", stdin=fix["patch"], cwd=tmp_path)
    code = run("gcc", "-O2", "-S", "-o-", "k.c", cwd=tmp_path).stdout.split("main:")[0]
    jumps = [line for line in code.splitlines() if line.startswith("\tj") and "jmp" not in line]
    assert len(jumps) == 2  # the loop's test, on entry and at its end


def test_it_leads_where_the_loop_cannot_be_vector_code(tmp_path):
    body = "u = u << 1 ^ u >> 3;\n if (t > 0)\n u += t & 1 ? 1 : 3;\n else\n u += t & 2 ? 7 : 0;"
    assert first_hint(tmp_path, "k.c", program(body), "gcc", "-O2")["id"] == "if-convert"


@pytest.mark.parametrize("statement", ["a += 1000 / t;", "a += rand();", "out[a++ & 7] = t;"])
def test_a_side_that_may_trap_or_has_effects_keeps_its_test(tmp_path, statement):
    first_hint(tmp_path, "k.c", program(f"if (t > 0)\n {statement}", turns=60), "gcc", "-O2")
    assert not patches(tmp_path, "if-convert", "")


def test_a_real_that_is_carried_does_not_go_through_an_array(tmp_path):
    body = "const double next = d * 0.5 + x;\n if (t > 0) {\n d = next;\n a++;\n }\n f += d;"
    first_hint(tmp_path, "k.c", program(body), "gcc", "-O2")
    assert not patches(tmp_path, "if-convert", "")
    assert "seldom runs" not in hotloop("report", cwd=tmp_path).stdout


def test_a_local_that_threads_may_share_takes_a_promise(tmp_path):
    text = program("if (t > 0) {\n a = t;\n u ^= 9;\n }\n u = u << 1 ^ u >> 3;")
    loop = "for (int i = 0; i < n"
    text = text.replace(loop, "#pragma omp parallel for num_threads(1)\n" + loop)
    first_hint(tmp_path, "k.c", text, "gcc", "-O2", "-fopenmp")
    assert {fix["safety"] for fix in trials(tmp_path) if fix["id"] == "if-convert"} == {
        "needs-promise"
    }
