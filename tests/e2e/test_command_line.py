"""Help, wrong usage and output files."""

import re

import pytest
from support import commands, hotloop

REMARK = "a.c:3:5: missed: couldn't vectorize loop\n"


def test_every_command_has_help_with_examples():
    assert {"record", "report", "annotate", "explain"} <= set(commands())
    for command in commands():
        text = hotloop(command, "--help").stdout
        assert text.startswith(f"Usage: hotloop {command} ") and "Example" in text


def test_version():
    assert re.fullmatch(r"hotloop \d+\.\d+\.\d+\n", hotloop("--version").stdout)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "no command"),
        (["repot"], "repot"),
        (["report"], "no input"),
        (["report", "--topp", "3", "a.log"], "--topp"),
        (["report", "--top", "many", "a.log"], "many"),
        (["report", "--min-percent", "120", "a.log"], "120"),
        (["report", "--color", "blue", "a.log"], "blue"),
        (["report", "--format", "pdf", "a.log"], "pdf"),
        (["report", "--map", "x", "a.log"], "FROM=TO"),
        (["report", "--source-root", "nowhere", "a.log"], "nowhere"),
        (["report", "absent.log"], "absent.log"),
        (["report", "notes.txt"], "notes.txt"),
        (["report", "-o", "/dev/full", "a.log"], "No space"),
        (["annotate", "--topic", "speed", "a.log"], "speed"),
        (["annotate", "--function", "absent", "a.log"], "absent"),
        (["annotate", "--file", "absent.c", "a.log"], "absent.c"),
    ],
)
def test_wrong_usage_is_one_line(tmp_path, arguments, words):
    (tmp_path / "a.log").write_text(REMARK)
    (tmp_path / "notes.txt").write_text("buy milk\n")
    done = hotloop(*arguments, cwd=tmp_path, status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1 and words in done.stderr


def test_output_file_and_standard_input(tmp_path):
    done = hotloop("report", "-", "-oout.txt", cwd=tmp_path, stdin=REMARK)
    assert done.stdout == "" and "a.c:3" in (tmp_path / "out.txt").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["out.txt"]


def test_no_break_spaces():
    pasted = hotloop("report", "--format", "json", "-", stdin=REMARK.replace(" ", "\u00a0"))
    assert pasted.stdout == hotloop("report", "--format", "json", "-", stdin=REMARK).stdout
