"""Clang's remarks, as text and as records, from real builds."""

import functools
import gzip
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import FIXTURES, codes, hotloop, line_of, need, report, run

LOOPS = FIXTURES / "clang" / "loops.c"
FOLD = FIXTURES / "clang" / "fold.cpp"
PASSED, MISSED, ANALYSIS = (f"-Rpass{kind}=loop-vectorize" for kind in ("", "-missed", "-analysis"))
TEXT = (PASSED, MISSED, ANALYSIS)
RECORD = "-fsave-optimization-record"
VERDICTS = ("vectorized", "not-vectorized")
CAUSES = {
    "sum": ["fp-reduction"],
    "errno": ["math-errno"],
    "carried": ["recurrence"],
    "volatile": ["volatile-or-atomic"],
    "forced": ["math-errno", "call"],
}


def loop(name):
    return line_of(LOOPS, f"loop {name} ")


def why(name):
    return line_of(LOOPS, f"why {name} ")


EXPECTED = Counter(
    [(loop("plain"), "vectorized")]
    + [(loop(name), "not-vectorized") for name in (*CAUSES, "interleaved")]
)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Builds in a new directory, and returns it with the compiler's text in build.log."""

    @functools.cache
    def build(*flags, source=LOOPS, compiler="clang-19", link=False):
        need(compiler)
        directory = tmp_path_factory.mktemp("clang")
        (directory / "src").mkdir()
        shutil.copy(source, directory / "src")
        goal = ("-o", "app") if link else ("-c",)
        done = run(compiler, "-O3", *flags, *goal, f"src/{source.name}", cwd=directory)
        (directory / "build.log").write_text(done.stderr + done.stdout)
        return directory

    return build


def remarks(directory, *names):
    document = report(*(names or ["build.log"]), cwd=directory)
    assert not codes(document) & {"unreadable-input", "truncated-input"}
    return document["remarks"]


def tally(found, roles, *fields):
    counts = Counter()
    for remark in found:
        if remark["role"] in roles:
            counts[tuple(remark[field] for field in fields)] += remark["count"]
    return counts


def verdicts(found):
    return tally(found, VERDICTS, "line", "role")


def ties(found):
    return tally(found, (*VERDICTS, "reason"), "file", "line", "column", "role", "loop_line")


@pytest.mark.parametrize("name", ["build.log", "loops.opt.yaml"])
def test_each_loop_has_one_verdict_and_its_reason(build, name):
    found = remarks(build("-g", *TEXT, RECORD), name)
    assert verdicts(found) == EXPECTED
    for label, causes in CAUSES.items():
        [reason] = [r for r in found if r["role"] == "reason" and r["line"] == why(label)]
        assert (reason["loop_line"], reason["suggests"]) == (loop(label), causes)
        assert ("forced" in reason["flags"]) == (label == "forced")
    [joined] = [r["message"] for r in found if "unsafe dependent" in r["message"]]
    assert "separate loop Backward loop carried" in joined and "values[" not in joined


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("-fno-caret-diagnostics",),
        ("-fcolor-diagnostics",),
        ("-fno-diagnostics-show-line-numbers",),
        ("-fno-diagnostics-show-option",),
        ("-fno-show-column",),
        ("-fmessage-length=60",),
        ("-fdiagnostics-format=msvc",),
        ("-fdiagnostics-format=vi",),
        ("-Rpass=.*", "-Rpass-missed=.*", "-Rpass-analysis=.*"),
    ],
    ids=" ".join,
)
def test_text_says_the_same_in_every_style(build, flags):
    def said(directory):
        return tally(remarks(directory), (*VERDICTS, "reason"), "line", "loop_line", "message")

    assert said(build(*TEXT, *flags)) == said(build("-g", *TEXT, RECORD))


def test_an_older_clang_agrees_with_its_record(build):
    directory = build("-g", *TEXT, RECORD, compiler="clang-14")
    assert verdicts(remarks(directory)) == EXPECTED
    assert ties(remarks(directory)) == ties(remarks(directory, "loops.opt.yaml"))


def test_each_option_alone(build):
    def only(*names):
        lines = [loop(name) for name in names]
        return {key: count for key, count in EXPECTED.items() if key[0] in lines}

    assert verdicts(remarks(build(PASSED))) == only("plain", "interleaved", "forced")
    assert verdicts(remarks(build(MISSED))) == only(*CAUSES)
    assert verdicts(remarks(build("-g"))) == only("forced")


@pytest.mark.parametrize("flags", [(ANALYSIS,), (ANALYSIS, PASSED)], ids=" ".join)
def test_a_reason_without_its_verdict_joins_no_other_loop(build, flags):
    reasons = tally(remarks(build(*flags)), ["reason"], "line", "loop_line")
    assert {(why(name), None) for name in CAUSES} <= set(reasons)
    assert all(tied in (None, line) for line, tied in reasons)


def test_a_prefix_map_moves_nothing(build):
    directory = build("-g", "-ffile-prefix-map=src=elsewhere", *TEXT, RECORD)
    assert "could not determine the original" in (directory / "build.log").read_text()
    assert verdicts(remarks(directory)) == EXPECTED
    assert ties(remarks(directory)) == ties(remarks(directory, "loops.opt.yaml"))


def test_template_instances_keep_their_own_verdicts(build):
    directory = build("-g", *TEXT, "-Rpass-missed=loop-vectorize|inline", RECORD, source=FOLD)
    text, record = remarks(directory), remarks(directory, "fold.opt.yaml")
    assert set(tally(record, (*VERDICTS, "reason"), "function", "role")) == {
        ("math::fold<int>", "vectorized"),
        ("math::fold<float>", "not-vectorized"),
        ("math::fold<float>", "reason"),
    }
    assert ties(text) == ties(record)
    for found in text, record:
        calls = [r["message"] for r in found if (r["topic"], r["kind"]) == ("inline", "missed")]
        assert any(call.startswith("'math::fold<int>' not inlined into 'main'") for call in calls)
        assert not any("_ZN" in remark["message"] for remark in found)


@pytest.mark.parametrize("mode", ["full", "thin"])
def test_link_time_text_and_records(build, mode):
    need("ld.lld-19")
    directory = build("-g", f"-flto={mode}", "-fuse-ld=lld", *TEXT, RECORD, source=FOLD, link=True)
    line = line_of(FOLD, "loop fold")
    records = [path.name for path in directory.glob("*.yaml") if path.stat().st_size]
    assert any(name.startswith("app.opt.ld.yaml") for name in records)
    text, record = remarks(directory), remarks(directory, *records)
    assert set(verdicts(text)) == {(line, role) for role in VERDICTS}
    assert set(tally(text, ["reason"], "line", "loop_line")) == {(line + 1, line)}
    assert set(ties(record)) <= set(ties(text)) and (line, "not-vectorized") in verdicts(record)


def test_real_code_gives_the_verdicts_that_llvm_counts(build, tmp_path):
    if not Path("/usr/include/stb/stb_image_write.h").exists():
        pytest.skip("libstb-dev is not installed")
    need("llvm-remarkutil-19")
    source = tmp_path / "stb.c"
    source.write_text("#define STB_IMAGE_WRITE_IMPLEMENTATION\n#include <stb/stb_image_write.h>\n")
    directory = build("-g", *TEXT, RECORD, source=source)
    record = remarks(directory, "stb.opt.yaml")
    assert ties(remarks(directory)) == ties(record)
    assert all(r["loop_line"] is not None for r in record if r["role"] == "reason" and r["line"])

    def llvm_counts(names):
        count = ("llvm-remarkutil-19", "count", "--parser=yaml", "--group-by=total")
        table = run(*count, f"--rremark-name=^({names})$", "stb.opt.yaml", cwd=directory).stdout
        return int(re.findall(r"\d+", table)[-1])

    assert tally(record, VERDICTS, "role") == {
        ("vectorized",): llvm_counts("Vectorized"),
        ("not-vectorized",): llvm_counts("MissedDetails|VectorizationNotBeneficial"),
    }


def test_inputs_fold_in_any_order(build):
    directory = build("-g", *TEXT, RECORD)
    forward = remarks(directory, "build.log", "loops.opt.yaml")
    assert forward == remarks(directory, "loops.opt.yaml", "build.log")
    assert verdicts(forward) == EXPECTED + EXPECTED


@pytest.mark.parametrize("name", ["build.log", "loops.opt.yaml"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(f"Tuesday's build\n\n{text.rstrip()}".encode()),
    ],
    ids=["windows", "utf-16", "titled-gzip"],
)
def test_files_as_people_save_them(build, name, save):
    directory = build("-g", *TEXT, RECORD)
    (directory / "saved").write_bytes(save((directory / name).read_text()))
    assert remarks(directory, "saved") == remarks(directory, name)


def test_a_torn_document_costs_only_itself(build):
    directory = build("-g", *TEXT, RECORD)
    text = (directory / "loops.opt.yaml").read_text()
    tear = text.index("vectorization width")
    (directory / "torn.yaml").write_text(text[:tear] + text[text.index("--- !", tear):])
    document = report("torn.yaml", cwd=directory)
    assert "truncated-input" in codes(document)
    assert verdicts(document["remarks"]) == EXPECTED - Counter([(loop("plain"), "vectorized")])


def test_text_without_feedback_is_refused(tmp_path):
    (tmp_path / "quiet.log").write_text("a.c:1:5: warning: unused variable 'x' [-Wunused]\n")
    assert "quiet.log" in hotloop("report", "quiet.log", cwd=tmp_path, status=2).stderr
