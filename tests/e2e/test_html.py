"""The HTML report, driven in Chromium."""

import json
import re
import shutil

import pytest
from browsers import Keys, compile_in, data_of, running, watched, write
from support import FIXTURES, hotloop, line_of, report, run, x86_64_only

SOURCE = FIXTURES / "html/uneven.c"
SCALAR, VECTOR = (f"uneven.c:{line_of(SOURCE, f'/* {kind} */')}" for kind in ("scalar", "vector"))


@pytest.fixture(scope="module")
def browser():
    with running("chromium") as driver:
        yield driver


@pytest.fixture
def page(browser):
    with watched(browser) as tab:
        yield tab


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("html")
    shutil.copy(SOURCE, root)
    compile_in(root, "-fopenmp", "-fno-omit-frame-pointer", "uneven.c", "-lm", "-o", "app")
    hotloop("record", "-g", "--", "./app", cwd=root, env={"OMP_WAIT_POLICY": "passive"})
    return root


@pytest.fixture(scope="module")
def full(root):
    return write(root, "full")


def test_opens_on_the_answer(page, root, full):
    page.open(full)
    assert page.texts("h1")[0] in hotloop("report", cwd=root).stdout
    loops = report("--source-root", ".", cwd=root)["loops"]
    assert page.texts(".loop .place")[0] == f"{loops[0]['file']}:{loops[0]['line']}"
    assert {"Scalar", "Vector"} <= {text.split()[0] for text in page.texts(".legend li")}
    split = data_of(full)["split"]
    assert sum(part["share"] for part in split) == pytest.approx(1)
    assert "Not in this report" not in [part["label"] for part in split]
    for words in "sqrtf may set errno", "-fno-math-errno", "gcc: not vectorized":
        page.shows(".loop[open]", words)


def test_filter_search_and_sort(page, full):
    page.open(full)
    page.choose("cause", "math-errno")
    assert page.texts(".loop .place") == [SCALAR]
    page.driver.refresh()
    page.shows(".tally", "1 of")
    page.choose("cause", "")
    page.choose("status", "vector")
    assert VECTOR in page.texts(".loop .place") and SCALAR not in page.texts(".loop .place")
    page.choose("status", "")
    page.choose("sort", "place")
    lines = [int(text.split(":")[1]) for text in page.texts(".loop .place")]
    assert len(lines) > 2 and lines == sorted(lines)
    page.find("input").click()
    page.press("ERRNO sqrtf")
    page.until(lambda: page.texts(".loop .place") == [SCALAR])
    page.press(" nowhere")
    page.shows(".notice", "No loop matches")


def test_links_survive_reload_and_back(page, full):
    page.open(full, "#loops?cause=math-errno")
    page.click(".loop a", "Assembly")
    page.shows(".assembly .row", "sqrtss")
    assert any(page.texts(".assembly .samples"))
    page.driver.refresh()
    page.shows("h1", SCALAR)
    page.click("main a", "Show in source")
    page.shows(".row.target", "sqrtf(in[i])")
    page.shows(".row.target + .notes", "sqrtf may set errno")
    first = f"[data-line='{SCALAR.split(':')[1]}']"
    page.shows(f"{first} + .notes", "-fno-math-errno")
    assert page.texts(f"{first} .ink-keyword") == ["for ", "int "]
    page.click("[data-line='7'] a")
    page.driver.refresh()
    page.shows(".row.target", "#define N")
    page.driver.back()
    page.shows(".row.target", "sqrtf(in[i])")
    page.driver.back()
    page.find(".assembly")
    page.driver.back()
    page.until(lambda: page.texts(".loop .place") == [SCALAR])


@pytest.mark.parametrize("fragment", ["#loop?at=a.c:1", "#source?file=a.c"])
def test_stale_link(page, full, fragment):
    page.open(full, fragment)
    page.shows(".notice", "This report has no")


def test_keyboard(page, full):
    page.open(full)
    places = page.texts(".loop .place")
    page.press("jjk")
    assert places[0] in page.focused()
    page.press(Keys.ENTER)
    page.find(".loop:first-child:not([open])")
    page.press("jjj", Keys.ENTER)
    page.find(".loop:nth-child(4)[open] .excerpt")
    page.press("2")
    page.find(".listing")
    page.press("/", "printf(", Keys.ENTER)
    page.shows(".row.target", "rows[7][3]")


def test_flame_graph(page, full):
    page.open(full, "#flame")
    page.click(".frame", "roots")
    page.until(lambda: "zoom=" in page.driver.current_url and page.focused() == "roots")
    widths = "return [...document.querySelectorAll('.frame:first-child, .frame:focus')]"
    whole, zoomed = page.script(widths + ".map(node => node.offsetWidth)")
    assert whole == zoomed and "scale" not in page.texts(".frame")
    page.press(Keys.ARROW_DOWN)
    page.shows(".detail", f"loop at {SCALAR}")
    page.press(Keys.ESCAPE)
    page.shows(".frame", "scale")
    page.press("/", "scale")
    page.until(lambda: set(page.texts(".frame.marked")) - {""} == {"scale"})


def test_threads_and_timeline(page, full):
    page.open(full, "#threads")
    assert page.texts("main > .balance .bar > :first-child") == ["thread 0", "thread 1"]
    page.shows(".balance header", SCALAR)
    page.click(".tabs a", "Timeline")
    page.until(lambda: len(page.texts(".track")) == 2)
    page.shows("td", "--time 0.000..")
    page.click(".legend a", SCALAR)
    page.shows("h1", SCALAR)


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


INKS_AND_GROUNDS = """
    const pairs = new Set();
    for (const node of document.querySelectorAll("body *:not(script)")) {
        if (![...node.childNodes].some(n => n.nodeType === 3 && n.data.trim())) continue;
        let under = node;
        while (getComputedStyle(under).backgroundColor === "rgba(0, 0, 0, 0)")
            under = under.parentElement;
        pairs.add(getComputedStyle(node).color + "|" + getComputedStyle(under).backgroundColor);
    }
    return [...pairs];"""


def test_themes_have_contrast(page, full):
    media = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
    page.open(full)
    for theme in "dark", "light":
        page.find(f"html[data-theme={theme}]")
        for name in page.visit_tabs():
            for pair in page.script(INKS_AND_GROUNDS):
                low, high = sorted(map(luminance, pair.split("|")))
                assert (high + 0.05) / (low + 0.05) >= 4.5, (theme, name, pair)
        page.click("#theme")


def test_narrow_window(page, full):
    narrow = {"width": 380, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", narrow)
    try:
        page.open(full)
        for name in page.visit_tabs():
            assert page.script("return document.documentElement.scrollWidth") <= 380, name
    finally:
        page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_feedback_alone(page, root):
    page.open(write(root, "feedback", "app"))
    assert page.texts("h1")[0] in hotloop("report", "app", cwd=root).stdout
    assert page.texts(".loop .place")[0] == SCALAR
    assert list(page.visit_tabs()) == ["Loops", "Source", "Remarks"]


def test_profile_alone(page, tmp_path):
    run("gcc", "-O2", "-fopenmp", SOURCE, "-lm", "-o", "app", cwd=tmp_path)
    hotloop("record", "--", "./app", cwd=tmp_path, env={"OMP_WAIT_POLICY": "passive"})
    page.open(write(tmp_path, "profile"))
    page.shows("td", "roots")
    assert {"Functions", "Flame graph", "Problems"} <= set(page.visit_tabs())
    page.shows("td", "no-debug-info")


def test_patch_from_try_and_from_its_saved_report(page, tmp_path):
    (tmp_path / "sum.c").write_text(
        "void fill(int *a, const int *n)\n{\n"
        "    for (int i = 0; i < *n; i++)\n        a[i] += i;\n}\n"
    )
    compile_in(tmp_path, "-shared", "-fPIC", "sum.c", "-o", "sum.so")
    hotloop("try", "sum.so", "--source-root", ".", "--format", "json", "-o", "a.json", cwd=tmp_path)
    for path in write(tmp_path, "try", "sum.so", command="try"), write(tmp_path, "saved", "a.json"):
        page.open(path)
        page.shows(".hint", "proven")
        page.shows(".patch", "+++ b/sum.c")
        assert page.texts(".patch .added")


@x86_64_only
def test_tune_writes_the_page_and_its_patch(page, tmp_path):
    shutil.copy(FIXTURES / "html/columns.c", tmp_path)
    hotloop("cc", "gcc", "-O2", "columns.c", "-o", "app", cwd=tmp_path)
    path = tmp_path / "plan.html"
    hotloop("tune", "--top", "1", "--format", "html", "-o", path, "--", "./app", cwd=tmp_path)
    page.open(path)
    assert page.texts(".patch pre") == [(tmp_path / "hotloop.patch").read_text()]
    assert "git apply hotloop.patch" in re.search(r"<pre>(.*?)</pre>", path.read_text(), re.S)[1]
    assert list(page.visit_tabs())[:2] == ["Plan", "Loops"]


def test_saved_report_without_its_sources(page, root, tmp_path):
    document = report("--source-root", ".", cwd=root)
    (tmp_path / "saved.json").write_text(json.dumps(document))
    page.open(write(tmp_path, "saved", "saved.json"))
    page.shows(".loop", "The source is not shown: it was not found")
    assert "Flame graph" not in list(page.visit_tabs())
    page.click(".tabs a", "Source")
    page.shows(".finding", "sqrtf may set errno")


def test_changed_narrows_the_list(page, root):
    line = int(SCALAR.split(":")[1])
    (root / "a.diff").write_text(f"--- a/uneven.c\n+++ b/uneven.c\n@@ -{line} +{line} @@\n-a\n+b\n")
    page.open(write(root, "changed", "--changed", "a.diff"))
    places = page.texts(".loop .place")  # with the loops that call its function
    assert places[0] == SCALAR and VECTOR not in places


def test_diff_opens_on_the_changes(page, root, tmp_path):
    text = SOURCE.read_text().replace("0.5f * in[i]", "sqrtf(in[i])")
    (tmp_path / "uneven.c").write_text(text)
    compile_in(tmp_path, "-fopenmp", "-fno-omit-frame-pointer", "uneven.c", "-lm", "-o", "app")
    profile = "--profile", root / "hotloop.data"
    page.open(write(tmp_path, "diff", root / "app", "app", *profile, command="diff"))
    assert page.texts("h1")[0].startswith("1 regression")
    for words in VECTOR, "stopped vectorizing", "regression", "%":
        page.shows(".change:first-child header", words)
    before, now = page.texts(".change:first-child dd .badge")
    assert "vectorized, 128 bits" in before and "not vectorized" in now
    page.click(".change a", VECTOR)
    page.shows(".assembly", "sqrtss")
    (tmp_path / "none.diff").write_text("")
    page.open(write(tmp_path, "narrow", root / "app", "app", "--changed", "none.diff",
                    command="diff"))
    assert page.texts("h1") == ["1 regression left out"]


def test_hostile_text_stays_text(page, tmp_path):
    markup = "</script><!--<img src=x onerror=alert(1)>\"'&amp;"
    name = "a<b id=x>&#%41 ?'.c"
    tail = b"\x1b[2J\x01\xff" + "\u202e".encode()
    (tmp_path / name).write_bytes(
        b"void f(int *a) {\nfor (;*a;) a++; // " + markup.encode() + tail + b"\n}\n"
    )
    (tmp_path / "build.log").write_bytes(
        f"{name}:2:1: missed: couldn't vectorize loop\n"
        f"{name}:2:1: missed: not vectorized: {markup}\u202e\n".encode()
    )
    path = write(tmp_path, "hostile", "build.log")
    assert "<img" not in path.read_text() and "<!--" not in path.read_text()
    page.open(path)
    assert page.texts(".loop .place") == [f"{name}:2"]
    page.shows(".words", f"{markup}<U+202E>")
    page.click(".loop a", "Show in source")
    page.driver.refresh()
    page.shows(".row.target", f"// {markup}<U+001B>[2J\u2401\ufffd<U+202E>")
    for _ in page.visit_tabs():
        assert page.texts("img, #x") == []


@pytest.mark.parametrize("name, text, inks", [
    ("a.cpp", 'template <int N> auto s = R"(for\n)" /*\n#if */ + 1.5f;\n#pragma once\n', {
        "keyword": ["template", "int", "auto"], "string": ['R"(for', ')"'], "number": ["1.5f"],
        "comment": ["/*", "#if */"], "directive": ["#pragma once"]}),
    ("a.f90", "!$omp simd\nDO i = 1, n ! do it\n  s = 'it''s'\nEND DO\n", {
        "keyword": ["DO", "END DO"], "string": ["'it''s'"], "number": ["1"],
        "comment": ["! do it"], "directive": ["!$omp simd"]}),
    ("a.f", "C     do it\n      CALL F(2)\n", {
        "keyword": ["CALL"], "number": ["2"], "comment": ["C     do it"]}),
])
def test_highlighting(page, tmp_path, name, text, inks):
    (tmp_path / name).write_text(text)
    (tmp_path / "build.log").write_text(f"{name}:2:1: missed: couldn't vectorize loop\n")
    page.open(write(tmp_path, "inks", "build.log"), "#source")
    assert page.texts(".row code") == text.splitlines()
    assert {ink: [piece.strip() for piece in page.texts(f".ink-{ink}")] for ink in inks} == inks


def test_many_remarks_are_drawn_lazily(page, tmp_path):
    lines = range(1, 10001)
    (tmp_path / "big.c").write_text("".join(f"int v{line};\n" for line in lines))
    (tmp_path / "build.log").write_text("".join(
        f"big.c:{line}:1: missed: not inlinable: f/1 -> g{line}x{call}/2, function body not "
        "available\n" for line in lines for call in range(5)))
    page.open(write(tmp_path, "big", "build.log"), "#source?file=big.c&line=9000")
    page.shows(".row.target + .notes", "g9000x")
    assert 0 < page.script("return document.querySelector('.target').getBoundingClientRect().top")
    assert len(page.texts(".row")) < 2000
    page.script("scrollTo(0, 0)")
    page.find("[data-line='1']")
    page.click(".tabs a", "Remarks")
    page.shows(".tally", "50,000 remarks")
    page.click(".more")
    assert len(page.texts("tbody tr")) == 200
    page.find("input").send_keys("g777x3")
    page.until(lambda: page.texts("tbody .place") == ["big.c:777"])


def test_says_what_is_left_out(page, tmp_path):
    (tmp_path / "build.log").write_text("/usr/include/stdio.h:9:1: optimized: Inlining f.\n")
    page.open(write(tmp_path, "cut", "build.log"), "#source")
    page.shows(".cuts", "The text of 1 system header")
    page.shows(".notice", "The text is not shown")


def test_output_is_deterministic_and_has_a_plain_summary(root, full):
    text = full.read_text()
    assert write(root, "again").read_text() == text
    assert "default-src 'none'" in text and "unsafe-" not in text
    assert SCALAR in re.search(r"<pre>(.*?)</pre>", text, re.S).group(1)
