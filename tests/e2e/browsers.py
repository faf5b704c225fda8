"""Driving the HTML report in Chromium and in Firefox."""

import base64
import contextlib
import json
import os
import re
import shutil
import zlib
from pathlib import Path

import pytest
from support import BUILD, hotloop, need

webdriver = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed")
Keys = webdriver.Keys

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,900"""

# No look-ups of hosts, and as few processes as will do.
PREFERENCES = {
    "network.dns.disabled": True,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
    "ui.prefersReducedMotion": 1,
    "layout.frame_rate": 20,
}

IN_VIEW = """
    const box = arguments[0].getBoundingClientRect();
    return arguments[0].contains(
        document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));"""

PASTE_TARGET = """
    window.pasted = null;
    const area = document.body.appendChild(document.createElement("textarea"));
    area.addEventListener("paste", event => {
        window.pasted = event.clipboardData.getData("text/plain");
        area.remove();
    });
    area.focus({ preventScroll: true });"""


class Page:
    """One browser tab. Every look at it waits, since views are drawn after their events."""

    def __init__(self, driver):
        self.driver = driver
        self.script = driver.execute_script

    def until(self, condition):
        from selenium.webdriver.support.ui import WebDriverWait

        return WebDriverWait(self.driver, 120, 0.05).until(lambda _: condition())

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + fragment)
        self.find("main > *")
        self.script("addEventListener('error', event => { window.failure = event.message; })")

    def resize(self, width, height=900):
        self.driver.set_window_size(width, height)
        self.until(lambda: self.script("return outerWidth") == width)

    def find(self, selector):
        return self.until(lambda: self.driver.find_elements("css selector", selector))[0]

    def texts(self, selector):
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent)", selector
        )

    def shows(self, selector, text):
        self.until(lambda: any(text in found for found in self.texts(selector)))

    def click(self, selector, text=""):
        self.shows(selector, text)
        found = self.driver.find_elements("css selector", selector)
        target = found[[text in own for own in self.texts(selector)].index(True)]
        self.script("arguments[0].scrollIntoView({block: 'center'})", target)
        target.click()

    def choose(self, menu, value):
        self.find(f"select[name={menu}] option[value='{value}']").click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def focused(self):
        return self.script("return document.activeElement.textContent")

    def box(self, selector):
        return self.script("return arguments[0].getBoundingClientRect()", self.find(selector))

    def in_view(self, selector):
        """Whether it is on the screen, and under nothing."""
        return self.script(IN_VIEW, self.find(selector))

    def hover(self, node):
        webdriver.ActionChains(self.driver, duration=0).move_to_element(node).perform()

    def chord(self, modifier, key):
        actions = webdriver.ActionChains(self.driver)
        actions.key_down(modifier).send_keys(key).key_up(modifier).perform()

    def pasted(self):
        self.script(PASTE_TARGET)
        self.chord(Keys.CONTROL, "v")
        return self.until(lambda: self.script("return window.pasted"))

    def visit_tabs(self):
        """Yields each tab's name while it is shown."""
        for name in self.texts(".tabs a"):
            self.click(".tabs a", name)
            self.shows(".tabs [aria-current]", name)
            yield name.rstrip("0123456789")

    def requests(self):
        events = (
            json.loads(item["message"])["message"] for item in self.driver.get_log("performance")
        )
        return [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]


def start_chromium():
    need("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    return webdriver.Chrome(service=service, options=options)


def start_firefox():
    if BUILD.name == "sanitize":
        pytest.skip("a second browser runs no more of the C code")
    need("firefox-esr")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    driver = shutil.which("geckodriver") or cache / "hotloop-tests/geckodriver/bin/geckodriver"
    need(str(driver))
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("--headless")
    for name, value in PREFERENCES.items():
        options.set_preference(name, value)
    service = webdriver.firefox.service.Service(str(driver), log_path=os.devnull)
    return webdriver.Firefox(service=service, options=options)


@contextlib.contextmanager
def running(name):
    driver = {"chromium": start_chromium, "firefox": start_firefox}[name]()
    try:
        driver.get("about:blank")
        Page(driver).resize(1280)
        yield driver
    finally:
        driver.quit()


@contextlib.contextmanager
def watched(driver):
    """A Page. Fails if its script does, or if Chromium logs anything or sees it make a request."""
    tab = Page(driver)
    has_logs = driver.name != "firefox"
    if has_logs:
        tab.requests()
        driver.get_log("browser")
    yield tab
    assert tab.script("return window.failure") is None
    if has_logs:
        assert driver.get_log("browser") == []
        asked = [url for url in tab.requests() if not url.startswith(("data:", "about:", "chrome"))]
        assert asked and all(re.fullmatch(r"file://[^#]*\.html(#.*)?", url) for url in asked)


def write(root, name, *inputs, command="report"):
    path = root / f"{name}.html"
    hotloop(command, *inputs, "--source-root", ".", "--format", "html", "-o", path, cwd=root)
    return path


def data_of(path):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)<', path.read_text()).group(1)
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def compile_in(root, *arguments):
    hotloop("cc", "gcc", "-O3", *arguments, cwd=root)
