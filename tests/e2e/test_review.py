"""The formats for code review, read as their consumers read them."""

import functools
import json
import os
import re
import shutil
from html.parser import HTMLParser
from urllib.parse import unquote, unquote_to_bytes

import jsonschema
import pytest
from support import ROOT, hotloop, need, run, x86_64_only

FORMATS = ["sarif", "github", "gitlab", "rdjson", "markdown", "gnu"]
SCHEMA = ROOT.parent / "shared/formats/sarif-schema-2.1.0.json"
GNU = re.compile(r"(.+):(\d+):(\d+): (error|warning|note): (.+)")
CALLS = """void work(int);
void first(int n)
{
    /* \U0001f600é */ for (int i = 0; i < n; i++)
        work(i);
}
void fine(int *restrict a, int n)
{
    for (int i = 0; i < n; i++)
        a[i] += 3;
}
void second(int n)
{
    for (int i = 0; i < n; i++)
        work(2 * i);
}
"""


def build(root, files, *flags, compiler="gcc"):
    need(compiler, "git")
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode(errors="surrogateescape"))
    run("git", "init", "-q", cwd=root)
    sources = [name for name in files if not name.endswith(".h")]
    hotloop("cc", compiler, "-O3", "-shared", "-fPIC", *flags, *sources, "-o", "app", cwd=root)


def show(root, name, *arguments, command="report"):
    return hotloop(command, "--format", name, *(arguments or ["app"]), cwd=root).stdout


def save(root, rows, timed=True):
    """A saved report with these loops, each on its own line of k.c unless it says otherwise."""
    loops = []
    for number, row in enumerate(rows, 1):
        share = row.get("share", 1 / len(rows))
        time = {"share": share, "samples": round(share * 1e6), "self_samples": round(share * 1e6)}
        place = {"file": "k.c", "line": number, "function": f"f{number}"}
        loops.append({**place, "ran": "scalar", "cause": "call", **(time if timed else {}), **row})
    profile = {"event": "cpu-clock", "samples": 10**6, "seconds": 1} if timed else None
    lists = {key: [] for key in ("functions", "lines", "remarks", "problems")}
    document = {"schema": 1, "profile": profile, **lists, "loops": loops}
    (root / "saved.json").write_text(json.dumps(document))
    return "saved.json"


@functools.cache
def validator():
    return jsonschema.Draft4Validator(json.loads(SCHEMA.read_text())) if SCHEMA.exists() else None


def sarif(text, validate=True):
    """The run, after checking all that GitHub requires."""
    document = json.loads(text)
    if validate and validator():
        validator().validate(document)
    assert document["$schema"] and document["version"] == "2.1.0"
    (only,) = document["runs"]
    rules = only["tool"]["driver"]["rules"]
    assert only["tool"]["driver"]["name"] and len({rule["id"] for rule in rules}) == len(rules)
    for rule in rules:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024 and rule["help"]["text"]
        assert 0 < len(rule["fullDescription"]["text"]) <= 1024
    for result in only["results"]:
        assert rules[result["ruleIndex"]]["id"] == result["ruleId"] and result["message"]["text"]
        uri, region = place(result)
        assert re.fullmatch(r"[\w.~%/-]+", uri, re.ASCII) and not re.search(r"^/|(^|/)\.\./", uri)
        assert region["startLine"] == region["endLine"]
        assert 0 < region["startColumn"] <= region["endColumn"]
    assert len(set(fingerprints(only))) == len(only["results"])
    return only


def place(result):
    location = result["locations"][0]["physicalLocation"]
    return location["artifactLocation"]["uri"], location["region"]


def fingerprints(only):
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in only["results"]]


def commands(text):
    """Each (name, properties, message) that GitHub's runner would obey."""
    def decode(value, codes):
        for code in codes:
            value = value.replace(code, unquote(code))
        return value

    found = []
    for line in re.split(r"[\r\n]", text):
        match = re.fullmatch(r"\s*::(\S*?)(?: (.*?))?::(.*)", line)
        if not match:
            assert "##[" not in line
            continue
        pairs = [pair.split("=", 1) for pair in (match[2] or "").split(",") if pair]
        codes = ("%0D", "%0A", "%3A", "%2C", "%25")
        properties = {key: decode(value, codes) for key, value in pairs}
        found.append((match[1], properties, decode(match[3], ("%0D", "%0A", "%25"))))
    return found


class Markdown(HTMLParser):
    """What cmark-gfm makes of a text: its tags, table rows, code and prose."""

    def __init__(self, text):
        super().__init__()
        need("cmark-gfm")
        self.tags, self.rows, self.code, self.prose, self.open = set(), [], "", "", []
        extensions = ("-e", "table", "-e", "autolink", "-e", "strikethrough")
        self.feed(run("cmark-gfm", "--unsafe", *extensions, stdin=text).stdout)
        assert not self.open

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.open.append(tag)
        if tag == "tr" and "tbody" in self.open:
            self.rows.append([])
        if tag == "td":
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "td" in self.open:
            self.rows[-1][-1] += data
        if "code" in self.open:
            self.code += data
        else:
            self.prose += data


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    root = tmp_path_factory.mktemp("calls")
    build(root, {"src/k.c": CALLS})
    return root


def test_sarif_fits_the_schema(calls):
    if not validator():
        pytest.skip("the SARIF schema is not here; GitHub's required members are still checked")
    assert validator().is_valid(json.loads(show(calls, "sarif")))


@pytest.mark.parametrize("where", ["top", "subdirectory", "outside"])
def test_every_format_has_the_same_findings_from_the_repository_top(calls, tmp_path, where):
    arguments = [calls / "app"] + (["--source-root", "src"] if where == "subdirectory" else [])
    out = {name: show(tmp_path if where == "outside" else calls, name, *arguments)
           for name in FORMATS}
    expected = [("src/k.c", 4), ("src/k.c", 14)]
    results = sarif(out["sarif"])["results"]
    assert [(uri, region["startLine"]) for uri, region in map(place, results)] == expected
    assert [(at["file"], int(at["line"])) for _, at, _ in commands(out["github"])] == expected
    issues = [issue["location"] for issue in json.loads(out["gitlab"])]
    assert [(at["path"], at["lines"]["begin"]) for at in issues] == expected
    lines = [GNU.fullmatch(line) for line in out["gnu"].splitlines()]
    warnings = [line for line in lines if line[4] == "warning" and line[5].endswith(" [call]")]
    assert [(line[1], int(line[2])) for line in warnings] == expected
    assert [row[0] for row in Markdown(out["markdown"]).rows] == ["src/k.c:4", "src/k.c:14"]


def test_columns_are_in_each_format_s_unit(calls):
    line = CALLS.splitlines()[3]
    only = sarif(show(calls, "sarif"))
    region = place(only["results"][0])[1]
    assert only["columnKind"] == "utf16CodeUnits"
    span = line.encode("utf-16-le")[2 * region["startColumn"] - 2:2 * region["endColumn"] - 2]
    assert span.decode("utf-16-le") == "for (int i = 0; i < n; i++)"
    assert int(GNU.match(show(calls, "gnu"))[3]) == line.encode().index(b"for") + 1


def test_vim_jumps_to_gnu_lines(calls, tmp_path):
    need("vim")
    (tmp_path / "list").write_text(show(calls, "gnu"))
    rows = "map(getqflist(), {_, e -> e.valid . ' ' . bufname(e.bufnr) . ' ' . e.lnum})"
    script = (f"cgetfile {tmp_path}/list", f"call writefile({rows}, '{tmp_path}/out')", "qa!")
    run("vim", "--clean", "-es", *(f"+{command}" for command in script), cwd=calls)
    assert set((tmp_path / "out").read_text().splitlines()) == {"1 src/k.c 4", "1 src/k.c 14"}


def test_fingerprints_outlast_moved_lines_and_another_checkout(calls, tmp_path):
    build(tmp_path, {"src/k.c": "/* more */\n\n" + CALLS.replace("2 * i", "3 * i")})
    before = fingerprints(sarif(show(calls, "sarif")))
    assert fingerprints(sarif(show(tmp_path, "sarif"))) == before
    assert [issue["fingerprint"] for issue in json.loads(show(tmp_path, "gitlab"))] == before


def test_marks(tmp_path):
    text = CALLS.replace("    /* \U0001f600é */", "    // hotloop: ignore\n   ")
    loop = "    for (int i = 0; i < n; i++)\n        work(2"
    build(tmp_path, {"k.c": text.replace(loop, "    // hotloop: must-vectorize\n" + loop)})
    [error] = sarif(show(tmp_path, "sarif"))["results"]
    assert error["level"] == "error"
    assert [name for name, _, _ in commands(show(tmp_path, "github"))] == ["error"]
    assert all("first" not in show(tmp_path, name) for name in FORMATS)


def test_a_mark_on_a_nest_is_kept_by_a_vector_inner_loop(tmp_path):
    text = """void f(int **rows, int n)
{
    // hotloop: must-vectorize
    for (int i = 0; i < n; i++) {
        int *row = rows[i];
        for (int j = 0; j < n; j++)
            row[j]++;
    }
}
"""
    build(tmp_path, {"k.c": text})
    assert sarif(show(tmp_path, "sarif"))["results"] == []


def test_the_changes_of_a_diff_have_levels(tmp_path):
    build(tmp_path, {"k.c": CALLS})
    show(tmp_path, "json", "app", "-o", "old.json")
    text = CALLS.replace("a[i] += 3", "work(a[i] += 3)").replace("work(2 * i)", "all[i] += 2")
    third = "void third(int n) { for (int i = 9; i < n; i++) work(n); }"
    build(tmp_path, {"k.c": "int all[999];" + text + third})
    out = {name: show(tmp_path, name, "old.json", "app", command="diff") for name in FORMATS}
    results = [(result["level"], result["ruleId"]) for result in sarif(out["sarif"])["results"]]
    assert results == [("error", "call"), ("warning", "call"), ("note", "started-vectorizing")]
    assert [name for name, _, _ in commands(out["github"])] == ["error", "warning", "notice"]
    assert [issue["severity"] for issue in json.loads(out["gitlab"])] == ["major", "minor", "info"]
    assert out["gnu"].startswith("k.c:9:5: error: Loop in fine: stopped vectorizing")
    assert "1 regression and 2 other changes." in Markdown(out["markdown"]).prose
    narrowed = show(tmp_path, "markdown", "old.json", "app", "--changed", "-", command="diff")
    assert "No regressions" in narrowed and "Not counted: 3 changes" in narrowed


@pytest.mark.parametrize("operand, flags, words", [
    ("a[i - 1] * a[i]", [], "look for an edit to this loop, first at line 4,"),
    ("a[i]", ["-fno-tree-vectorize"], "or to the flags: with the same text, it was vector code"),
])
def test_a_regression_is_not_to_be_left(tmp_path, operand, flags, words):
    """The old text is gone, as after an edit in place."""
    text = "void f(int *a, int n)\n{\n    for (int i = 1; i < n; i++)\n        a[i] = %s * 3;\n}\n"
    build(tmp_path, {"k.c": text % "a[i]"})
    (tmp_path / "app").rename(tmp_path / "old")
    build(tmp_path, {"k.c": text % operand}, *flags)
    for name in "text", "json", "gnu":
        output = " ".join(show(tmp_path, name, "old", "app", command="diff").split())
        assert words in output and "leave it" not in output


def test_a_loop_in_a_system_header_is_at_the_call(tmp_path):
    text = """#include <numeric>
float total(const float *x, long n)
{
    return std::accumulate(x, x + n, 0.0f);
}
"""
    build(tmp_path, {"k.cc": text}, "-fno-tree-vectorize", compiler="g++")
    (result,) = sarif(show(tmp_path, "sarif"))["results"]
    assert place(result)[0] == "k.cc" and place(result)[1]["startLine"] == 4
    assert "stl_numeric.h:" in result["message"]["text"]
    assert all("/usr/" not in show(tmp_path, name) for name in FORMATS)


def test_copies_add_up_and_what_has_no_place_is_counted(tmp_path):
    (tmp_path / "k.c").write_text("for (;;) f();\n" * 9)
    copy = {"line": 2, "function": "f2", "share": 0.2}
    rows = [{"share": 0.3}, {**copy, "inlined_into": "a"}, {**copy, "inlined_into": "b"}]
    rows += [{"share": 0.02, "file": name} for name in ("/opt/x/y.c", "../z.c", None)]
    rows += [{"share": 0.005}, {"share": 0.05, "cause": "outer-loop"}]
    saved = save(tmp_path, rows)
    only = sarif(show(tmp_path, "sarif", saved))
    assert [result["properties"]["share"] for result in only["results"]] == pytest.approx([.4, .3])
    assert len(json.loads(show(tmp_path, "gitlab", saved, "--min-percent", "0.1"))) == 3
    for name in FORMATS:
        done = hotloop("report", saved, "--format", name, "--top", "1", cwd=tmp_path)
        assert "3 findings have no place" in done.stdout + done.stderr
        assert "2 more findings were left out" in done.stdout + done.stderr
        assert "y.c" not in done.stdout and "z.c" not in done.stdout


def test_over_a_limit_the_hottest_stay(tmp_path):
    count = 5003
    (tmp_path / "k.c").write_text("f();\n" * count)
    rows = [{"share": (count + 9 - number) / 2e7 + 1e-6} for number in range(count)]
    arguments = (save(tmp_path, rows), "--min-percent", "0")
    only = sarif(show(tmp_path, "sarif", *arguments), validate=False)
    assert [place(result)[1]["startLine"] for result in only["results"]] == list(range(1, 5001))
    assert "3 more findings" in json.dumps(only["invocations"])
    *warnings, notice = commands(show(tmp_path, "github", *arguments))
    assert [int(at["line"]) for _, at, _ in warnings] == list(range(1, 11))
    assert notice[0] == "notice" and "4993 more findings" in notice[2]
    text = show(tmp_path, "markdown", *arguments)
    page = Markdown(text)
    assert len(text) <= 65536 and page.rows[-1][1] == f"k.c:{len(page.rows)}"
    assert f"{count - len(page.rows)} more findings" in page.prose


def test_nothing_found_is_still_valid(tmp_path):
    saved = save(tmp_path, [{"ran": "vector", "cause": "none"}], timed=False)
    assert sarif(show(tmp_path, "sarif", saved))["results"] == []
    assert json.loads(show(tmp_path, "gitlab", saved)) == []
    assert commands(show(tmp_path, "github", saved)) == [] and not show(tmp_path, "gnu", saved)
    for name in ("github", "markdown", "gnu"):
        done = hotloop("report", saved, "--format", name, cwd=tmp_path)
        assert "No missed loop was found." in done.stdout + done.stderr


def rdjson(text):
    """The diagnostics, after checking the fields of reviewdog.proto, and what GitHub requires."""
    document = json.loads(text)
    assert document.keys() == {"source", "diagnostics"}
    for one in document["diagnostics"]:
        assert one.keys() - {"suggestions"} == {"message", "location", "severity", "code"}
        assert one["severity"] in ("ERROR", "WARNING", "INFO") and one["code"]["value"]
        lines = one["location"]["range"]
        assert 0 < lines["start"]["line"] <= lines["end"]["line"]
        assert [own["range"] for own in one.get("suggestions", [])] in ([], [lines])
    return document["diagnostics"]


def accept_suggestions(root, diagnostics):
    for one in sorted(diagnostics, key=lambda one: -one["location"]["range"]["start"]["line"]):
        for suggestion in one.get("suggestions", []):
            path = root / one["location"]["path"]
            lines = path.read_bytes().splitlines(True)
            first, last = (suggestion["range"][side]["line"] for side in ("start", "end"))
            ending = lines[last - 1][len(lines[last - 1].rstrip(b"\r\n")):]
            lines[first - 1:last] = [suggestion["text"].encode() + ending]
            path.write_bytes(b"".join(lines))


def apply_fix(root, fix):
    for change in fix["artifactChanges"]:
        path = root / unquote(change["artifactLocation"]["uri"])
        data = path.read_bytes()
        mark = data[:3] if data.startswith(b"\xef\xbb\xbf") else b""
        lines = [line.decode().encode("utf-16-le") for line in data[len(mark):].splitlines(True)]
        text = b"".join(lines)
        for replacement in reversed(change["replacements"]):
            at = replacement["deletedRegion"]
            start, end = (
                sum(map(len, lines[:at[f"{side}Line"] - 1])) + 2 * at[f"{side}Column"] - 2
                for side in ("start", "end")
            )
            inserted = replacement["insertedContent"]["text"].encode("utf-16-le")
            text = text[:start] + inserted + text[end:]
        path.write_bytes(mark + text.decode("utf-16-le").encode())


SUM = """float total(const float *x, long n)
{
\tfloat sum = 0;
\tfor (long i = 0; i < n; i++)
\t\tsum += x[i] * x[i];
\treturn sum;
}
"""
ONE_LINE = "\ufeff/* \U0001f600 */ void f(int *a, int *n) { for (int i = 0; i < *n; i++) a[i]++; }"


@x86_64_only
@pytest.mark.parametrize("text", [SUM, SUM.replace("\n", "\r\n"), ONE_LINE])
def test_a_fix_does_what_the_proven_patch_does(tmp_path, text):
    need("patch")
    root, name = tmp_path / "a", "src/é k.c"
    build(root, {name: text})
    options = ("--source-root", "src")
    show(root, "json", "app", *options, "-o", "tried.json", "--patch", "../fix", command="try")
    (result,) = sarif(show(root, "sarif", "tried.json", *options))["results"]
    assert sarif(show(root, "sarif", "app", *options, command="try"))["results"] == [result]
    assert "+++" in Markdown(show(root, "markdown", "tried.json", *options)).code
    shutil.copytree(root / "src", tmp_path / "b")
    run("patch", "--binary", "-p1", "-i", "../fix", cwd=tmp_path / "b")
    shutil.copytree(root / "src", tmp_path / "c/src")
    accept_suggestions(tmp_path / "c", rdjson(show(root, "rdjson", "tried.json", *options)))
    assert (tmp_path / "c" / name).read_bytes() == (tmp_path / "b/é k.c").read_bytes()
    apply_fix(root, result["fixes"][0])
    assert text.encode() != (root / name).read_bytes() == (tmp_path / "b/é k.c").read_bytes()
    assert "fixes" not in show(root, "sarif", "tried.json", *options)


@x86_64_only
def test_a_plan_arrives_as_fixes_and_suggestions(tuned, tmp_path):
    plan = json.loads((tuned / "plan.json").read_text())["plan"]
    for name in "patch", "sarif", "rdjson":
        (tmp_path / name).mkdir()
        shutil.copy(tuned / "columns.c", tmp_path / name)
    run("git", "apply", tuned / "hotloop.patch", cwd=tmp_path / "patch")
    only = sarif(show(tuned, "sarif", "plan.json", "--min-percent", "99"))
    for result in sorted(only["results"], key=lambda result: -place(result)[1]["startLine"]):
        for fix in result.get("fixes", []):
            apply_fix(tmp_path / "sarif", fix)
    accept_suggestions(tmp_path / "rdjson", rdjson(show(tuned, "rdjson", "plan.json")))
    texts = {(tmp_path / name / "columns.c").read_text() for name in ("patch", "sarif", "rdjson")}
    assert len(texts) == 1 and (tuned / "columns.c").read_text() not in texts

    claim = f"app runs {plan['speedup']:.2f}× faster"
    assert only["properties"]["result"].startswith(claim)
    assert commands(show(tuned, "github", "plan.json"))[0][2].startswith(claim)
    text = show(tuned, "markdown", "plan.json")
    assert text.startswith(f"### hotloop\n\n**{claim}") and text.count("```diff") == 1


def test_edits_far_apart_are_suggestions_of_their_own(tmp_path):
    run("git", "init", "-q", cwd=tmp_path)
    (tmp_path / "k.c").write_text("".join(f"line {number}\n" for number in range(1, 60)))
    patch = "--- a/k.c\n+++ b/k.c\n" + "".join(
        f"@@ -{line},1 +{line},1 @@\n-line {line}\n+new {line}\n" for line in (2, 40, 43))
    proof = {"verdict": "proven", "recommended": True, "patch": patch, "speed": "faster",
             "speedup": 2, "speedup_min": 1.9, "speedup_max": 2.1}
    hints = [{"id": "edit", "text": "ask @name (safe)", "safety": "safe", "proof": proof}]
    saved = save(tmp_path, [{"line": 40, "end_line": 44, "hints": hints, "trials": hints}])
    own, far = rdjson(show(tmp_path, "rdjson", saved))
    assert own["suggestions"][0]["text"] == "new 40\nline 41\nline 42\nnew 43"
    assert far["suggestions"][0]["text"] == "new 2" and "`k.c:40`" in far["message"]
    for one in own, far:
        assert "accept all or none" in one["message"] and "`@name`" in one["message"]
    lead = show(tmp_path, "markdown", saved).split("\n\n")[1]
    assert "runs 2.00× faster (1.90 to 2.10) with the fix for `k.c:40`" in lead


def test_every_format_has_blockers_limits_and_gains(tmp_path):
    run("git", "init", "-q", cwd=tmp_path)
    (tmp_path / "k.c").write_text("\n" * 20)
    blockers = [{"cause": "call", "file": "k.c", "line": line, "text": f"call {line} stays"}
                for line in (5, 7)]
    hints = [{"id": "swap", "text": "swap them (safe)", "safety": "safe",
              "gain": {"low": 2.1, "high": 2.5}}]
    measured = {"limit": "memory", "trips": {"median": 1023, "low": 1023, "high": 1023},
                "accesses": [{"file": "k.c", "line": 5, "text": "m", "stride": 4096}]}
    vector = {"ran": "vector", "cause": "none"}
    rows = [{"blockers": blockers, "hints": hints, **measured}, {**vector, "hints": hints}, vector]
    saved = save(tmp_path, rows)
    for name in FORMATS:
        text = show(tmp_path, name, saved)
        for words in ("Also, at line 7: call 7 stays", "waits on memory", "1,023 iterations",
                      "m steps 4,096 bytes", "2.1 to 2.5× as fast", "can-run-faster"):
            assert words in text.replace("`", ""), (name, words)
    missed, faster = sarif(show(tmp_path, "sarif", saved))["results"]
    related = [one["physicalLocation"]["region"]["startLine"] for one in missed["relatedLocations"]]
    assert related == [5, 7] and (missed["level"], faster["level"]) == ("warning", "note")
    answer = "1 missed loop takes 33% of the time. 1 other loop can run faster."
    assert answer in show(tmp_path, "markdown", saved)


HOSTILE = (
    "</script><b> %0A::error ::warning::x ##[error]y a|b \\| `c` ``` @name #12 {0} [d](1) *e* "
    "'@f'g <!-- &amp; www.example.invalid \x1b[31m \x9b \u202e \n::error::z\n"
)


def assert_inert(text):
    text.encode()
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]", text)


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    root = tmp_path_factory.mktemp("hostile")
    name = "::error::" + HOSTILE.replace("\\", "") + ",.c"
    (root / name).parent.mkdir(parents=True)
    line = f"for (;;) f(); // {HOSTILE.splitlines()[0]} \udcff"
    (root / name).write_bytes(line.encode(errors="surrogateescape"))
    proof = {"vectorized": True, "recommended": True, "flags": [], "patch": "```\n " + HOSTILE}
    hint = {"id": "x", "text": HOSTILE, "safety": "safe", "proof": proof}
    row = {"file": name, "function": HOSTILE, "detail": {"why": HOSTILE}, "hints": [hint]}
    return root, save(root, [row], timed=False), name


@pytest.mark.parametrize("name", ["text", "json", *FORMATS])
def test_hostile_text_does_nothing_in_a_terminal_or_a_log(hostile, name):
    root, saved, _ = hostile
    done = hotloop("report", saved, "--format", name, cwd=root)
    assert_inert(done.stdout + done.stderr)
    assert "@name" in done.stdout
    assert len(commands(done.stdout + done.stderr)) == (name == "github")
    assert name not in ("json", "sarif", "gitlab") or "</script" not in done.stdout


def test_hostile_text_comes_out_as_it_went_in(hostile):
    root, saved, name = hostile
    assert json.loads(show(root, "json", saved))["loops"][0]["function"] == HOSTILE
    assert json.loads(show(root, "gitlab", saved))[0]["location"]["path"] == name
    (result,) = sarif(show(root, "sarif", saved))["results"]
    assert unquote(place(result)[0]) == name
    assert r"{{0}} \[d\](1)" in result["message"]["text"]
    ((level, at, message),) = commands(show(root, "github", saved))
    assert level == "warning" and at["file"] == re.sub("[\x1b\x9b\u202e]", "\ufffd", name)
    assert "%0A::error ::warning::x" in message
    assert all(GNU.fullmatch(line) for line in show(root, "gnu", saved).splitlines())


def test_hostile_text_is_code_in_markdown(hostile):
    root, saved, _ = hostile
    page = Markdown(show(root, "markdown", saved))
    layout = "h3 p strong table thead tbody tr th td code pre details summary"
    assert page.tags == set(layout.split()) and not re.search("[@#<`]", page.prose)
    ((where, function, status, why),) = page.rows
    assert status == "scalar code" and "a|b \\| `c` ``` @name #12 {0} [d](1) *e*" in why
    assert "</script><b>" in where and "%0A::error" in function


def test_hostile_text_adds_no_element_to_the_html(hostile):
    root, saved, _ = hostile
    page = show(root, "html", saved)
    assert "@name" in page and "</script><b>" not in page and "\x1b" not in page


def test_a_file_name_that_is_not_utf8(tmp_path):
    build(tmp_path, {"k.c": CALLS})
    os.rename(tmp_path / "k.c", tmp_path / "k\udcff.c")
    arguments = ("app", "--map", f"{tmp_path}/k.c={tmp_path}/k\udcff.c")
    for name in FORMATS:
        assert_inert(show(tmp_path, name, *arguments))
    result = sarif(show(tmp_path, "sarif", *arguments))["results"][0]
    assert unquote_to_bytes(place(result)[0]) == b"k\xff.c"
