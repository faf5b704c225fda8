"""What qemu-user cannot run: the tracer, perf and sampled registers, on Debian's arm64 kernel."""

import json
import shlex

import pytest
import test_try_run as try_run
import test_tune as tune
from guest import booted
from roots import aarch64
from support import FIXTURES

# A pragma is refused, and without fused arithmetic -fno-math-errno is safe.
FLAGS = "-O3 -Werror=unknown-pragmas -ffp-contract=off"
STATE = "find . -exec stat -c '%n %f %s %y %z' {} +; find . -type f -exec cksum {} +"

COLUMN = """#include <time.h>
double table[700 * 96];
__attribute__((noipa)) double column(const double *a, long n, long width)
{
    double sum = 0;
    for (long i = 0; i < n; i++)
        sum += a[i * width];
    return sum;
}
int main(int argc, char **argv)
{
    while (clock() < 2 * CLOCKS_PER_SEC)
        for (int i = 0; i < 500; i++)
            column(table, 699 + argc, 95 + argc);
}
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with booted(aarch64(), tmp_path_factory.mktemp("guest")) as guest:
        assert guest.run("uname -m; id -u") == "aarch64\n1000\n"
        yield guest


def untouched(guest, directory, *words):
    """The JSON of a command of hotloop's, which must leave the directory as it was."""
    before = guest.run(f"cd {directory}; {STATE}")
    document = guest.run(f"cd {directory}; hotloop {shlex.join(words)}")
    assert guest.run(f"cd {directory}; {STATE}") == before
    return json.loads(document)


@pytest.fixture(scope="module")
def proof_of(guest):
    guest.write("try", {"a.c": try_run.SOURCE + try_run.IS_NEW, "main.c": try_run.MAIN})
    guest.run(f"cd try; hotloop cc gcc {FLAGS} -c a.c main.c")
    guest.run("cd try; hotloop cc gcc a.o main.o -lm -o app")

    def proof(old, new, *more):
        words = "try", "app", "--format=json", *try_run.arguments(old, new), *more
        [loop] = [loop for loop in untouched(guest, "try", *words)["loops"] if "trials" in loop]
        assert not loop["untried"]
        return next(trial["proof"] for trial in loop["trials"] if not trial["proof"]["patch"])

    return proof


def proof_against_a_plain_run(guest, proof_of, command):
    guest.run(f"cp -a try fresh; (cd try; {command}) >expected; rm -r try; mv fresh try")
    return proof_of(command, command, "--check", "cmp - ../expected")


def test_no_write_reaches_the_files_and_a_run_sees_its_own(guest, proof_of):
    guest.write(".", {"changes": try_run.CHANGES})
    guest.run(
        "cd try; mkdir -p data tree/branch empty; ln -s data/in link\n"
        "echo a | tee data/in tree/branch/leaf kept"
    )
    proof = proof_against_a_plain_run(guest, proof_of, "sh ../changes")
    assert proof["checked"] and "renamed/moved" in proof["compared"], proof
    assert (proof["verdict"], proof["output"]) == ("proven", "same")


def test_raw_calls_keep_their_results_and_registers_and_restart(guest, proof_of):
    guest.write(".", {"calls.c": (FIXTURES / "isolation/aarch64_calls.c").read_text()})
    guest.run("gcc -O1 calls.c -o calls")
    guest.run("cd try; mkdir -p empty; echo text | tee a b d e f g h; echo other >c")
    proof = proof_against_a_plain_run(guest, proof_of, "../calls")
    assert {"renameat 0", "nanosleep 0"} <= set(guest.run("cat expected").splitlines())
    assert proof["checked"] and {"d", "moved"} <= set(proof["compared"]), proof
    assert (proof["verdict"], proof["output"]) == ("proven", "same")
    assert proof["masked"] == 1  # the time alone, so fast clocks changed no result


def test_another_result_refutes_a_fix(proof_of):
    proof = proof_of("echo 1 >out", "echo 2 >out")
    assert (proof["verdict"], proof["output"]) == ("refuted", "different")


def test_fast_clocks_reach_a_program_that_would_use_the_vdso(proof_of):
    """Only under them is the time ahead of a new file's. They do not shorten `timeout`."""
    ahead = "now=$(date +%s); : >f; echo 7; echo $((now > $(stat -c %Y f) + 3))"
    proof = proof_of(f"timeout 1 tail -f /dev/null; {ahead}", ": >f; echo 7; echo 2")
    assert (proof["output"], proof["masked"]) == ("same", 2), proof


def test_tune_finds_a_plan_and_compares_its_results(guest):
    roots = tune.ROOTS.replace("PASSES 4000", "PASSES 2000")
    total = tune.TOTAL.replace("PASSES 6000", "PASSES 1")
    files = {"roots.c": roots, "total.c": total, "main.c": tune.MAIN, "log.txt": "start\n"}
    guest.write("tune", files)
    guest.run(f"cd tune; hotloop cc gcc {FLAGS} -c *.c")
    guest.run("cd tune; hotloop cc gcc *.o -lm -o app")
    plan = untouched(guest, "tune", "tune", "--format=json", "--source-root=.", "./app")["plan"]
    assert [(each["file"], each["flags"]) for each in plan["flags"]] == [
        ("roots.c", ["-fno-math-errno"])
    ]
    assert plan["output"] == "same" and "log.txt" in plan["compared"]


@pytest.mark.parametrize("sampler", ["builtin", "perf"])
def test_registers_give_the_iterations_and_a_stride(guest, sampler):
    guest.write(sampler, {"a.c": COLUMN})
    guest.run(f"cd {sampler}; hotloop cc gcc -O2 a.c -o app")
    guest.run(f"cd {sampler}; hotloop record --sampler {sampler} -- ./app")
    loop = json.loads(guest.run(f"cd {sampler}; hotloop report --format=json"))["loops"][0]
    assert loop["trips"] == {"median": 700, "low": 700, "high": 700}
    assert [(each["text"], each["stride"]) for each in loop["accesses"]] == [("a[i * width]", 768)]
