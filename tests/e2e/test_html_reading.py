"""That the HTML report keeps its reader's place and shows what was found, in two browsers."""

import json
import re
from urllib.parse import unquote

import pytest
from browsers import Keys, compile_in, data_of, running, watched, webdriver, write
from support import hotloop, line_of, report, run, x86_64_only

pytestmark = x86_64_only

KERNELS = 24
FILLER = "        /* A line of a long body. */\n"
NEST = """__attribute__((noinline)) void nest(void)
{
#pragma omp parallel for
    for (int row = 0; row < 256; row++)
        for (int i = 1; i < 256; i++)
            a[256 * row + i] = a[256 * row + i - 1] / (b[i] + 2);
}
"""


def many_loops():
    """A file of over 1,000 lines. Every other loop has two blockers, far below its keyword."""
    text = "#include <math.h>\n#include <time.h>\n#define N 262144\nfloat a[N], b[N], total;\n"
    for k in range(KERNELS):
        body = f"        a[i] += {k}.5f * b[i];\n"
        if k % 2 == 0:
            body = f"        a[i] = sqrtf(b[i] + {k}); /* root {k} */\n{FILLER * 3}"
            body += f"        b[i] = cosf(a[i]); /* cosine {k} */\n"
        text += f"__attribute__((noinline)) void kernel{k}(void)\n{{\n#pragma omp parallel for\n"
        text += (
            f"    for (int i = 0; i < N; i++) {{ /* loop {k} */\n{FILLER * 50}{body}    }}\n}}\n"
        )
    text += NEST
    calls = "        nest();\n" + "".join(
        f"        kernel{k}();\n" * (1 + k % 2 * 20) for k in range(KERNELS)
    )
    return (
        text + f"int main(void)\n{{\n    while (clock() < CLOCKS_PER_SEC) {{\n{calls}    }}\n}}\n"
    )


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with running(request.param) as driver:
        yield driver


@pytest.fixture
def page(browser):
    with watched(browser) as tab:
        yield tab


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("many")
    (root / "many.c").write_text(many_loops())
    compile_in(root, "-fopenmp", "many.c", "-lm", "-o", "app")
    threads = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    hotloop("record", "-g", "--", "./app", cwd=root, env=threads)
    return root


@pytest.fixture(scope="module")
def many(root):
    return write(root, "many")


@pytest.fixture(scope="module")
def lines(root):
    return {
        word: line_of(root / "many.c", f"/* {word} 20 */") for word in ("loop", "root", "cosine")
    }


def shares(page, selector):
    return [
        float(re.search(r"[\d.]+(?=%)", text)[0]) for text in page.texts(selector) if "%" in text
    ]


def adds_up(parts, whole):
    """Each figure is rounded to a tenth, and a tiny one is shown as "<0.1%"."""
    return sum(parts) == pytest.approx(whole, abs=0.1 * len(parts) + 0.05)


FIRST_ROW = """
    const edge = document.querySelector(".file-head").getBoundingClientRect().bottom;
    const rows = [...document.querySelectorAll(".listing .row")];
    const row = rows.find(row => row.getBoundingClientRect().bottom > edge + 2);
    return row && row.getBoundingClientRect().top < innerHeight && Number(row.dataset.line);"""


def scroll_to_line(page, line):
    page.script("scrollTo(0, arguments[0])", 20 * line)
    row = page.find(f"[data-line='{line}']")
    page.script("arguments[0].scrollIntoView()", row)
    return page.until(lambda: page.script(FIRST_ROW))


def test_show_in_source_goes_to_the_blamed_line(page, many, lines):
    page.open(many, f"#loop?at=many.c:{lines['loop']}")
    blamed = [int(text) for text in page.texts(".excerpt .blamed .line")]
    assert {lines["root"], lines["cosine"]} <= set(blamed)
    page.shows(f"[data-line='{lines['root']}'] + .caret", "sqrtf")
    page.shows(f"[data-line='{lines['cosine']}'] + .caret", "cosf")
    page.click("main a", "Show in source")
    target = int(page.find(".row.target").get_attribute("data-line"))
    assert target in (lines["root"], lines["cosine"]) and page.in_view(".row.target")
    assert page.focused() == page.texts(".row.target")[0]
    page.shows(".row.target + .notes", f"Blocks the loop at line {lines['loop']}")
    for line in lines["root"], lines["cosine"]:
        page.shows(f"[data-line='{lines['loop']}'] + .notes a", f"line {line}")
    details = page.find(f"[data-line='{lines['loop']}'] + .notes a[href^='#loop']")
    page.script("arguments[0].focus()", details)
    for _ in range(5):
        page.press(Keys.TAB)
        if page.texts(".blamed:focus-within"):
            break
    assert "root 20" in page.texts(".blamed:focus-within")[0]


def test_source_keeps_its_place(page, many):
    page.open(many, "#source?file=many.c&line=70")
    left = scroll_to_line(page, 961)

    def is_back():
        page.find(".listing")
        page.until(lambda: page.script(FIRST_ROW) == left)

    page.press("1")
    page.find(".loop")
    page.driver.back()
    is_back()
    page.driver.refresh()
    is_back()
    page.find(".switch button:nth-child(2)").click()
    page.shows("[aria-pressed=true]", "All remarks")
    is_back()
    assert page.focused() == "All remarks"
    left = scroll_to_line(page, 400)
    page.driver.back()
    page.shows("[aria-pressed=true]", "Main remarks")
    page.driver.forward()
    page.shows("[aria-pressed=true]", "All remarks")
    is_back()


def test_back_returns_the_focus_to_the_link(page, many):
    page.open(many)
    card = ".loop:nth-child(9)"
    page.click(f"{card} summary")
    page.click(f"{card} a", "Show in source")
    page.find(".row.target")
    page.driver.refresh()
    page.find(".row.target")
    page.driver.back()
    assert page.find(f"{card} a:focus").text == "Show in source" and page.in_view("a:focus")
    page.press(Keys.ENTER)
    page.find(".row.target:focus")
    page.press("/")
    page.find("input:focus")
    page.press("root", Keys.ESCAPE)
    page.find(".row.target:focus")
    assert page.find("input").get_attribute("value") == "root"
    page.press("1")
    page.find(".loop")
    page.press("j/", Keys.ESCAPE)
    page.find(".loop > summary:focus")


@pytest.mark.parametrize("width", [800, 600])
def test_find_stays_at_hand_in_a_narrow_window(page, many, width):
    page.resize(width)
    try:
        page.open(many, "#source?file=many.c&line=961")
        assert page.in_view(".row.target") and page.in_view("h1") and page.in_view("input")
        first = page.script(FIRST_ROW)
        page.press("/", "root 22")
        assert page.find("input:focus") and page.script(FIRST_ROW) == first
        page.press(Keys.ENTER)
        page.shows(".row.target", "root 22")
        assert page.in_view(".row.target")
    finally:
        page.resize(1280)


def test_flame_graph_names_each_loop_once(page, many):
    hot = [loop for loop in data_of(many)["loops"] if loop["share"] > 0.01]
    page.open(many, "#flame?stacks=merged")
    labels = page.script("return [...document.querySelectorAll('.frame')].map(n => n.title)")
    for loop in hot:
        assert sum(label.startswith(f"many.c:{loop['line']},") for label in labels) == 1
    top = f".frame[title^='many.c:{hot[0]['line']},']"
    number = page.find(f"{top} > :last-child")
    assert number.text == str(hot[0]["line"]) and page.in_view(f"{top} > :last-child")
    assert page.script("return arguments[0].scrollWidth <= arguments[0].clientWidth + 1", number)
    page.hover(page.find(top))
    page.shows(".detail", f"loop at many.c:{hot[0]['line']}")
    page.press("/", "kernel2")
    page.shows(".tally", "of the time")
    names = [row for row in data_of(many)["functions"] if row["name"].startswith("kernel2")]
    own = 100 * sum(row["self"] for row in names)
    assert own - 0.1 <= shares(page, ".tally")[0] <= 100 * sum(row["total"] for row in names) + 0.1


def test_flame_graph_explains_cut_stacks(page, root, tmp_path):
    stacks = (["kernel0", "main"], ["kernel0", "[unknown]"])
    (tmp_path / "perf.txt").write_text(
        "".join(
            f"app 7/7 [000] 1.{number:06}: 1000 cpu-clock:\n"
            + "".join(
                f"\t{1 + depth}000 {name} ({'[unknown]' if '[' in name else '/gone/app'})\n"
                for depth, name in enumerate(stacks[number % 2])
            )
            + "\n"
            for number in range(100)
        )
    )
    page.open(write(tmp_path, "cut", "perf.txt"), "#flame")
    assert page.texts(".frame").count("kernel0") == 1 and "[unknown]" not in page.texts(".frame")
    page.click(".switch button", "With all callers")
    page.shows(".lead", "50.0% of the time is under [unknown], where a stack was cut")
    assert page.texts(".frame").count("kernel0") == 2


def test_sorting_by_total_time_shows_it(page, many):
    page.open(many)
    own = shares(page, ".loop .share")
    page.choose("sort", "total")
    page.shows(".tally", "total")
    totals = shares(page, ".loop .share")
    assert totals == sorted(totals, reverse=True) and totals != own
    assert totals[0] == pytest.approx(
        100 * max(x["total"] for x in data_of(many)["loops"]), abs=0.06
    )


def test_the_views_agree(page, root, many):
    document = report("--source-root", ".", cwd=root)
    page.open(many)
    groups = dict(zip(page.texts(".answer .legend a"), shares(page, ".answer .legend b")))
    assert adds_up(groups.values(), 100)
    assert shares(page, "h1")[0] == pytest.approx(groups["Scalar loops"], abs=0.55)
    listed = dict(reversed(list(zip(page.texts(".loop .place"), shares(page, ".loop .share")))))
    for label, share in groups.items():
        page.click("select[name=status] option", label)
        assert shares(page, ".tally") == [share], label
        assert "Not" in label or adds_up(shares(page, ".loop .share, tbody td:first-child"), share)

    page.click(".tabs a", "Functions")
    page.shows("h1", "Functions")
    assert adds_up(shares(page, "tbody td:nth-child(1)"), 100)
    assert adds_up(shares(page, "tbody td:nth-child(4)"), groups["Vector loops"])
    in_calls = (
        100
        * sum(loop["library_samples"] or 0 for loop in document["loops"] if loop["ran"] == "scalar")
        / document["profile"]["samples"]
    )
    assert sum(shares(page, "tbody td:nth-child(3)")) + in_calls == pytest.approx(
        groups["Scalar loops"], abs=2
    )

    page.click(".tabs a", "Threads")
    page.shows("h1", "Thread balance")
    assert adds_up(shares(page, "main > .balance .legend b"), 100)
    timed = {
        place: float(text.rstrip("%"))
        for place, text in zip(page.texts(".cards header a"), page.texts(".cards header > b"))
    }
    assert len(timed) == 10
    loops = {f"{loop['file']}:{loop['line']}": loop for loop in data_of(many)["loops"][::-1]}
    for number, (place, share) in enumerate(timed.items(), 1):
        assert share == listed[place]
        assert adds_up(shares(page, f".cards > :nth-child({number}) .bar b"), share)

    page.click(".tabs a", "Timeline")
    page.shows("h1", "Timeline")
    assert len(page.texts(".track")) == 2
    timeline = data_of(many)["timeline"]
    sampled = sum(bucket["samples"] for row in timeline["threads"] for bucket in row["buckets"])
    assert sampled == document["profile"]["samples"]
    for entry in page.texts(".legend li:has(a)"):
        letter, place = entry[0], entry[1:].split()[0]
        assert data_of(many)["loops"][ord(letter) - ord("A")] == loops[place]

    # A loop without calls has all of its time on its own lines.
    plain = next(loop for loop in loops.values() if loop["tone"] == "vector")
    page.open(many, f"#source?file=many.c&line={plain['line'] + 50}")
    span = ", ".join(
        f"[data-line='{line}'] .heat" for line in range(plain["line"] - 1, plain["end_line"] + 1)
    )
    assert sum(shares(page, span)) == pytest.approx(100 * plain["share"], abs=0.4)
    page.shows(f"[data-line='{plain['line']}'] + .notes", f"{100 * plain['share']:.1f}%")


@pytest.fixture(scope="module")
def plan(tuned):
    """A real plan, with one of each thing that it may lack."""
    document = json.loads((tuned / "plan.json").read_text())
    step = document["plan"]["steps"][0]
    document["plan"]["promises"] = ["columns.c:12: <b>a</b> does not overlap b"]
    document["tuning"]["dropped"] = [{**step, "words": "unroll it", "note": "it ran at 0.93×"}]
    offered = {**step, "words": "sum in lanes", "text": "sum in lanes (changes rounding)"}
    document["tuning"]["offers"] = [{"allow": ["rounding"], "speedup": 9.5, "steps": [offered]}]
    (tuned / "full.json").write_text(json.dumps(document))
    return write(tuned, "plan", "full.json"), document["plan"]


def test_tune_opens_on_the_result(page, plan):
    path, facts = plan
    page.open(path)
    assert page.texts("h1") == [f"app runs {facts['speedup']:.2f}× faster"]
    page.shows(".lead", f"{facts['speedup_min']:.2f} to {facts['speedup_max']:.2f}")
    page.shows(".lead", "identical (compared: exit status, standard output)")
    assert page.texts(".step .place") == [place_of(step) for step in facts["steps"]]
    before, after = (page.box(f".step .paint.{tone}")["width"] for tone in ("other", "vector"))
    step = facts["steps"][0]
    assert after / before == pytest.approx(step["seconds_after"] / step["seconds_before"], abs=0.02)
    page.shows("li", "<b>a</b> does not overlap b")
    page.shows("h2", "With --allow rounding, 9.50×")
    page.shows("tr", "sum in laneschanges rounding")
    page.shows("tr", "unroll itit ran at 0.93×")
    page.click(".step a")
    page.shows("h1", "fix proven")


def place_of(row):
    return f"{row['file']}:{row['line']}" if row["line"] else row["file"]


def test_a_patch_applies_however_it_is_taken(page, plan, tuned):
    page.open(plan[0])
    saved = unquote(page.find(".patch a[download]").get_attribute("href").split(",", 1)[1])
    assert saved.startswith("# You promise") and saved.endswith(plan[1]["patch"])
    run("git", "apply", "--check", cwd=tuned, stdin=saved)
    page.click(".patch button", "Copy")
    page.shows(".patch [role=status]", "Copied")
    assert page.pasted() == saved
    page.script("arguments[0].scrollIntoView({block: 'center'})", page.find(".patch pre"))
    first, last = page.find(".patch pre > :nth-child(2)"), page.find(".patch pre > :last-child")
    drag = webdriver.ActionChains(page.driver, duration=0)
    drag.move_to_element_with_offset(first, 3 - first.size["width"] // 2, 0).click_and_hold()
    drag.move_to_element(first).move_to_element(last).release().perform()
    page.chord(Keys.CONTROL, "c")
    assert page.pasted() == plan[1]["patch"]


def test_a_loop_shows_its_limit_and_the_chart_opens_it(page, tuned):
    document = json.loads((tuned / "plan.json").read_text())
    loop = document["loops"][0]
    stride = {"file": "columns.c", "line": loop["line"] + 1, "text": "m[r][c]", "stride": 4096}
    loop.update(
        limit="memory",
        trips={"median": 1023, "low": 1023, "high": 1023},
        accesses=[{**stride, "writes": True}],
        trials=[],
    )
    loop["hints"] = [
        {
            "id": "swap",
            "text": "swap them (safe)",
            "safety": "safe",
            "gain": {"low": 2.1, "high": 2.5},
        }
    ]
    del document["tuning"], document["loops"][1]["trials"]
    document["loops"][1].update(hints=[], limit="latency")
    (tuned / "limits.json").write_text(json.dumps(document))
    page.open(write(tuned, "limits", "limits.json"))
    assert page.texts(".point .key")[:2] == ["M", "L"]
    first, second = (f".point[href$=':{row['line']}']" for row in document["loops"][:2])
    assert page.box(first)["top"] < page.box(second)["top"]
    page.hover(page.find(first))
    page.shows(".gains .detail", "limited by memory; the program should run 2.1 to 2.5× as fast")
    page.click(first)
    page.shows("h1", f"{place_of(loop)} waits on memory")
    for words in "1,023 iterations at a time", "m[r][c] steps 4,096 bytes (store", "2.1 to 2.5×":
        page.shows(".fields", words)


@pytest.fixture(scope="module")
def tried(tuned):
    """A report of `try` with a proven fix, and a hint whose trial settled nothing."""
    document = json.loads((tuned / "plan.json").read_text())
    del document["tuning"]
    fixed = next(loop for loop in document["loops"] if loop["hints"] and loop["hints"][0]["proof"])
    other = next(loop for loop in document["loops"] if loop is not fixed)
    hint = {"id": "flag", "text": "add -ffoo (safe)", "safety": "safe"}
    other.update(
        hints=[hint], trials=[{**hint, "proof": {"verdict": "vectorizes", "vectorized": True}}]
    )
    document["loops"] = [fixed, other]
    (tuned / "tried.json").write_text(json.dumps(document))
    return write(tuned, "tried", "tried.json"), place_of(fixed), place_of(other)


def test_try_says_what_is_proven(page, tried):
    path, fixed, other = tried
    page.open(path)
    assert page.texts("h1") == ["A fix is proven for 1 of 2 loops"]
    assert sorted(page.texts("summary .proof")) == ["fix proven", "no fix found"]
    page.choose("proof", "fix proven")
    assert page.texts(".loop .place") == [fixed]
    page.choose("proof", "no fix found")
    assert page.texts(".loop .place") == [other]
    (only,) = page.texts(".hint")
    assert "-ffoo" in only and "tried Vectorizes" in only


@pytest.fixture(scope="module")
def regression(tmp_path_factory):
    root = tmp_path_factory.mktemp("regression")
    text = "void f(int *a, int n)\n{\n    for (int i = 1; i < n; i++)\n        a[i] = %s * 3;\n}\n"
    for side, operand in ("old", "a[i]"), ("new", "a[i - 1] * a[i]"):
        (root / side).mkdir()
        (root / side / "k.c").write_text(text % operand)
        compile_in(root / side, "-shared", "-fPIC", "k.c", "-o", "app")
    return write(root / "new", "diff", "../old/app", "app", command="diff")


def test_a_regression_points_to_the_edit(page, regression):
    page.open(regression)
    assert page.texts(".hint")[0].startswith("undo or rework the edit at line 4")
    assert "leave it" not in page.texts("main")[0]
    page.open(regression, "#loop")
    assert page.texts(".loop .place") == ["k.c:3"] and not page.texts(".notice")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    root = tmp_path_factory.mktemp("library")
    (root / "use.cpp").write_text(
        "#include <numeric>\nfloat total(const float *x, int n)\n{\n"
        "    return std::accumulate(x, x + n, 0.0f);\n}\n"
    )
    hotloop("cc", "g++", "-O2", "-shared", "-fPIC", "use.cpp", "-o", "app", cwd=root)
    return write(root, "library", "app")


def test_a_library_s_loop_goes_by_the_user_s_call(page, library):
    page.open(library)
    assert page.texts(".loop .name") == ["use.cpp:4 total"]
    page.shows(".excerpt", "std::accumulate(x")
    page.shows(".fields", "stl_numeric.h:")
    page.open(library, "#source?file=use.cpp")
    page.shows("[data-line='4'] + .notes", "not vectorized")
