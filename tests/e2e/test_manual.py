"""The man page, and completion in real shells, against what the program says that it takes; and
the manual's links."""

import functools
import json
import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

import pytest
from support import BUILD, ROOT, commands, hotloop, need, run

MAN_PAGE = ROOT / "docs/hotloop.1"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
COMPLETION = ROOT / "report/cli/completion"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
CHOICES = {"--format", "--color", "--view", "--topic", "--fail-on", "--sampler"}

# Ctrl-O inserts every match, and Ctrl-T prints the line and clears it. `wrapped` stands for a
# command with a completion of its own.
START = {
    "bash": f"""
        source {BASH_COMPLETION}; source {shlex.quote(str(COMPLETION))}/hotloop.bash
        complete -W '--own other' wrapped
        show() {{ printf '<<%s>>\\n' "$READLINE_LINE"; READLINE_LINE=; }}
        bind '"\\C-o": insert-completions'; bind -x '"\\C-t": show'
    """,
    "zsh": f"""
        fpath=({shlex.quote(str(COMPLETION))} $fpath); autoload compinit; compinit -u -D
        _wrapped() {{ compadd -- --own other }}; compdef _wrapped wrapped
        show() {{ printf '<<%s>>\\n' "$BUFFER"; BUFFER= }}; zle -N show
        zle -C every complete-word _generic
        zstyle ':completion:every:*' completer _all_matches _complete
        zstyle ':completion:every:*' insert true
        bindkey -e; bindkey '^O' every; bindkey '^T' show
    """,
}


@functools.cache
def options_of(command):
    """Each long option, with its letter."""
    rows = re.findall(r"^  (?:(-\w),|   ) (--[a-z-]+)", hotloop(command, "--help").stdout, re.M)
    return {name: letter for letter, name in rows}


@functools.cache
def values_of(command, option):
    """The values that the refusal of a wrong one lists."""
    refusal = hotloop(command, option, "?", "old", "new", status=2).stderr
    listed = re.search(r"(?:choose from|use|takes) (.*?)(?:, not .*)?$", refusal)[1]
    return set(re.split(", | or ", listed))


def test_the_man_page_is_clean():
    need("mandoc")
    assert run("mandoc", "-T", "lint", "-W", "warning", MAN_PAGE).stdout == ""


def test_the_man_page_has_every_command_option_and_value():
    parts = re.split(r"^\.S[hs] (.*)\n", MAN_PAGE.read_text(), flags=re.M)
    sections = dict(zip(parts[1::2], parts[2::2]))
    assert [name for name in sections if name.islower()] == commands()
    for command in commands():
        text = sections[command]
        text += sections["SHARED OPTIONS"] * (".Sx SHARED OPTIONS" in text)
        rows = re.findall(r"^\.It Fl (?:(\w) , )?(-[a-z-]+)(?: Cm (.*))?", text, re.M)
        found = {f"-{name}": letter and f"-{letter}" for letter, name, _ in rows}
        assert {**found, "--help": "-h"} == options_of(command), command
        for _, name, values in rows:
            assert bool(values) == (f"-{name}" in CHOICES)
            if values and (command, name) not in [("annotate", "-format"), ("doctor", "-format")]:
                assert set(values.split(" | ")) == values_of(command, f"-{name}"), command


@pytest.fixture(scope="module", params=START)
def complete(request, tmp_path_factory):
    """complete(line): what an interactive shell offers for the line's last word."""
    need(request.param)
    if request.param == "bash" and not BASH_COMPLETION.exists():
        pytest.skip("bash-completion is not installed")
    home, here = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("here")
    (home / ".zshrc").write_text(START[request.param])
    (home / "wrapped").touch(0o755)
    (here / "a folder").mkdir()
    (here / "a.log").touch()
    command = {"bash": ["bash", "--rcfile", home / ".zshrc", "-i"], "zsh": ["zsh", "-d", "-i"]}
    env = {"HOME": home, "PATH": f"{BUILD}:{home}:{os.environ['PATH']}", "TERM": "vt100"}
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    leader = ["setsid", "--ctty", *command[request.param]]
    shell = subprocess.Popen(leader, cwd=here, env=env, **streams)

    def read_until(pattern):
        seen = ""
        while not (found := re.search(pattern, seen)):
            assert select.select([keyboard], [], [], 60)[0], seen
            seen += os.read(keyboard, 65536).decode()
        assert "hotloop:" not in seen and "_arguments" not in seen, seen
        return found

    def offered(line):
        os.write(keyboard, f"{line}\x0f\x14".encode())
        after = read_until(r"<<(.*)>>")[1]
        start = re.match(r".*[ =]", line).end()
        assert after[:start] == line[:start]
        return {word.rstrip("/=") for word in shlex.split(after[start:])}

    read_until(r"\x1b\[\?2004h")  # the line editor has started
    yield offered
    shell.kill()
    shell.wait()
    os.close(keyboard)
    os.close(terminal)


def test_commands_and_causes(complete):
    assert complete("hotloop ") == complete("hotloop help ") == set(commands())
    assert complete("hotloop --") == {"--help", "--version"}
    lessons = json.loads(hotloop("explain", "--format=json").stdout)["causes"]
    assert complete("hotloop explain ") == {lesson["cause"] for lesson in lessons}
    assert complete("hotloop explain --color never fp") == {"fp-reduction"}


def test_options_and_their_values(complete):
    for command in commands():
        assert complete(f"hotloop {command} --") == set(options_of(command)), command
        for option in CHOICES & set(options_of(command)):
            assert complete(f"hotloop {command} {option} ") == values_of(command, option), command


@pytest.mark.parametrize(
    "line, expected",
    [
        ("report ", {"a folder", "a.log"}),
        ("report a.log --format=h", {"html"}),
        ("report --strict a.l", {"a.log"}),
        ("report -o a.l", {"a.log"}),
        ("report --source-root a", {"a folder"}),
        ("report --top ", set()),
        ("record -o a", {"a folder"}),
        ("cc wrappe", {"wrapped"}),
        ("cc wrapped --o", {"--own"}),
        ("record wrappe", {"wrapped"}),
        ("record -- wrappe", {"wrapped"}),
        ("record -g -o out wrapped --o", {"--own"}),
        ("record --sampler=perf -o a:b -- wrapped o", {"other"}),
        ("record -- hotloop explain fp", {"fp-reduction"}),
    ],
)
def test_files_and_wrapped_commands(complete, line, expected):
    assert complete(f"hotloop {line}") == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_what_is_installed(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (page.parent / path).resolve() if path else page
        assert target in PAGES or (target.suffix == ".png" and target.exists()), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
