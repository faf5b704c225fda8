"""The recipes of docs/review.md, run on a git history."""

import json
import os
import re

import pytest
import yaml
from support import BUILD, ROOT, need, run
from test_changed import commit, git
from test_review import Markdown, commands, sarif

MAKEFILE = "app: main.c scale.c\n\t$(CC) -O3 main.c scale.c -o app\n"
MAIN = """#include <time.h>
void scale(float *restrict x, int n);
void note(int i) { (void)i; }
int main(void)
{
    static float x[1 << 16];
    for (unsigned round = 1; round % 1024 || clock() < CLOCKS_PER_SEC / 5; round++)
        scale(x, 1 << 16);
}
"""
SCALE = """void note(int i);
void scale(float *restrict x, int n)
{
    for (int i = 0; i < n; i++) {
        x[i] = x[i] * 0.5f + 1;
    }
}
"""
EDITS = {"unrelated": "/* Scales. */\n" + SCALE, "call": SCALE.replace("1;", "1;\nnote(i);")}


def recipes():
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/review.md").read_text(), re.DOTALL)
    return [yaml.safe_load(block) for block in blocks]


@pytest.fixture(params=EDITS)
def change(request, tmp_path):
    """A checkout, and whether its last commit is a regression."""
    need("gcc", "git", "make", "bash")
    root = tmp_path / "project"
    root.mkdir()
    git(root, "init", "-q")
    commit(root, {"Makefile": MAKEFILE, "main.c": MAIN, "scale.c": SCALE})
    commit(root, {"scale.c": EDITS[request.param]})
    return root, request.param == "call"


def run_job(root, scripts, status, **variables):
    env = {"PATH": f"{BUILD}:{os.environ['PATH']}", "MAKEFLAGS": "", **variables}
    return run("bash", "-ec", "\n".join(scripts), cwd=root, env=env, status=status).stdout


def test_github(change):
    root, regressed = change
    steps = recipes()[0]["jobs"]["loops"]["steps"]
    scripts = [step.get("run", "") for step in steps if step.get("name") != "Install hotloop"]
    summary = root.parent / "summary"
    places = {"RUNNER_TEMP": str(root.parent), "GITHUB_STEP_SUMMARY": str(summary)}
    log = run_job(root, scripts, int(regressed), BASE="HEAD~", **places)
    found = [(level, at["file"], at["line"]) for level, at, _ in commands(log)]
    assert found == [("error", "scale.c", "4")] * regressed
    assert [row[1] for row in Markdown(summary.read_text()).rows] == ["scale.c:4"] * regressed
    (upload,) = [step["with"] for step in steps if "upload-sarif" in step.get("uses", "")]
    assert not regressed or sarif((root / upload["sarif_file"]).read_text())["results"]


def test_gitlab(change):
    root, regressed = change
    job = recipes()[1]["hotloop"]
    variables = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD~", "TMPDIR": str(root.parent)}
    run_job(root, job["script"], int(regressed), **variables)
    issues = json.loads((root / job["artifacts"]["reports"]["codequality"]).read_text())
    assert not regressed or "scale.c" in [issue["location"]["path"] for issue in issues]
    assert len(Markdown((root / job["artifacts"]["paths"][0]).read_text()).rows) == regressed
