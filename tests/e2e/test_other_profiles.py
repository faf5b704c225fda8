"""Profiles from perf script, callgrind and VTune."""

import re
from collections import Counter
from pathlib import PurePath

import pytest

from support import codes, hotloop, need, need_perf, published, report, run

SOURCE = """\
#include <stdlib.h>
float a[1000];
__attribute__((noinline)) void step(void)
{
    for (int i = 1; i < 1000; i++)
        a[i] = a[i - 1] * 0.5f + 1;
}
int main(int argc, char **argv)
{
    for (int n = atoi(argv[argc - 1]); n > 0; n--)
        step();
}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = tmp_path_factory.mktemp("other")
    (home / "k.c").write_text(SOURCE)
    run("gcc", "-O1", "-g", "-fno-omit-frame-pointer", "k.c", "-o", "my app", cwd=home)
    return home


def lines(document, name="k.c"):
    found = Counter()
    for row in document["lines"]:
        if PurePath(row["file"] or "").name == name and row["samples"]:
            found[row["line"]] += row["samples"]
    return found


def sample(name, *options):
    return report("--top", "0", *options, published(f"vtune/{name}"))


@pytest.mark.parametrize("options", [[], ["--dump-instr=yes", "--collect-jumps=yes"]])
def test_callgrind_agrees_with_annotate(built, options):
    need("valgrind", "callgrind_annotate")
    run("valgrind", "--tool=callgrind", "--callgrind-out-file=cg", *options, "./my app", 200,
        cwd=built)
    text = run("callgrind_annotate", "--auto=yes", "cg", cwd=built).stdout

    def cost(words):
        return int(re.search(r"([\d,]+) \(.*" + re.escape(words), text)[1].replace(",", ""))

    document = report("cg", cwd=built)
    assert document["profile"]["samples"] == cost("PROGRAM TOTALS")
    assert lines(document)[5] == cost("for (int i")
    assert lines(document)[6] == cost("a[i] =")
    assert document["loops"][0]["line"] == 5


@pytest.mark.parametrize("stacks", [[], ["-g"]])
def test_perf_script_agrees_with_perf_data(built, stacks):
    need_perf()
    run("perf", "record", "-N", "-e", "cpu-clock", *stacks, "-o", "p.data", "./my app", 50000,
        cwd=built)
    expected = report("p.data", cwd=built)
    assert lines(expected)
    for fields in [], ["-F", "+pid,+srcline"], ["-F", "ip,sym,dso"], ["-Fcomm,event,ip,sym,dso"]:
        text = run("perf", "script", "-i", "p.data", *fields, cwd=built).stdout
        document = report("-", stdin=text, cwd=built)
        assert lines(document) == lines(expected), fields
        assert document["profile"]["samples"] == expected["profile"]["samples"], fields


def test_vtune_by_line():
    document = sample("hotspots-source-line.txt")
    assert document["profile"]["seconds"] == pytest.approx(16)
    assert lines(document, "yin_pitch_detector.cpp")[251] == 2730
    assert [row["samples"] for row in document["lines"] if row["label"]] == [3370]


def test_vtune_events():
    document = sample("hw-events-source-line-postprocessed.tsv", "--event", "INST_RETIRED.ANY")
    assert lines(document, "fft.cpp")[91] >= 4962500000


def test_vtune_loops():
    document = sample("hotspots-functions-and-loops.csv")
    assert document["profile"]["seconds"] == pytest.approx(2.893776, abs=1e-6)
    loop = document["loops"][0]
    assert (loop["file"], loop["line"], loop["function"]) == ("timestep.F", 4015, "gwce_new")
    assert loop["share"] == pytest.approx(1.067502 / 2.893776, abs=1e-4)


def test_vtune_top_down():
    document = sample("top-down.csv")
    assert document["profile"]["seconds"] == pytest.approx(0.168572, abs=1e-6)
    assert "unreadable-input" not in codes(document)
    shares = {row["name"]: row["share"] for row in document["functions"]}
    assert shares["alloc::vec::Vec<u8>::truncate<u8>"] >= 0.030580 / 0.168572 - 1e-4


def test_msvc_log_with_vtune_table(built):
    (built / "msvc.log").write_text(
        "--- Analyzing function: step\n"
        "C:\\src\\k.c(5) : info C5002: loop not vectorized due to reason '1200'\n")
    (built / "v.csv").write_text(
        "war:Column filter is ON.\r\nSource File;Source Line;CPU Time\r\n"
        "C:\\src\\k.c;6;0,02\r\nC:\\src\\k.c;6;0,01\r\nk.c;oops\r\n[Unknown];[Unknown];0,01\r\n")
    document = report("msvc.log", "v.csv", cwd=built)
    loop = document["loops"][0]
    assert (loop["line"], loop["function"], loop["share"]) == (5, "step", 0.75)
    assert (loop["compiler_says"], loop["ran"]) == ("not-vectorized", "unknown")
    assert loop["share_margin"] is None
    assert "unreadable-input" in codes(document) and "few-samples" not in codes(document)
    assert "a[i - 1]" in hotloop("report", "msvc.log", "v.csv", cwd=built).stdout


def test_vtune_summary_is_refused():
    done = hotloop("report", "-", stdin="Hierarchy Level,Metric Name,Metric Value\n", status=None)
    assert done.returncode and "summary report" in done.stderr


def test_samples_without_times_claim_no_duration():
    text = hotloop("report", "-", stdin="app 12 cycles:  1130 main+0x10 (/gone/app)\n" * 2).stdout
    assert text.splitlines()[0] == "profile: 2 samples of cycles"
