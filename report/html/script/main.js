"use strict";
// The frame of the page: its tabs, theme and keys, and the view that the address names.

/**
 * Takes what a view does once it is in the page. It has a bookmark if the reader returns to it.
 * @typedef {(act: (bookmark: Bookmark | null) => void) => void} WhenShown
 */

/**
 * @typedef {object} View
 * @property {string} name
 * @property {string} title
 * @property {(model: Model, query: URLSearchParams, whenShown: WhenShown) => Content} draw
 * @property {(data: Data) => unknown} applies
 * @property {string} [under] The tab that it belongs to, if it has none of its own.
 */

/**
 * The first that applies opens the page.
 * @type {View[]}
 */
const VIEWS = [
  { name: "changes", title: "Changes", draw: changesView, applies: (data) => data.changes },
  { name: "plan", title: "Plan", draw: planView, applies: (data) => data.plan },
  { name: "loops", title: "Loops", draw: loopsView, applies: () => true },
  { name: "loop", title: "Loop", draw: loopView, applies: () => true, under: "loops" },
  { name: "source", title: "Source", draw: sourceView,
    applies: (data) => data.files.some((sheet) => sheet.name !== null) },
  { name: "remarks", title: "Remarks", draw: remarksView, applies: (data) => data.messages.length },
  { name: "functions", title: "Functions", draw: functionsView,
    applies: (data) => data.functions.length },
  { name: "flame", title: "Flame graph", draw: flameView, applies: (data) => data.frames.length },
  { name: "threads", title: "Threads", draw: threadsView,
    applies: (data) => data.threads && data.threads.threads.length > 1 },
  { name: "timeline", title: "Timeline", draw: timelineView, applies: (data) => data.timeline },
  { name: "problems", title: "Problems", draw: problemsView,
    applies: (data) => data.problems.length },
];

const THEME_KEY = "hotloop-theme";

/** @returns {HTMLElement} */
function themeToggle() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  let chosen = withStorage(() => localStorage.getItem(THEME_KEY));
  const toggle = button("", () => {
    const next = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    chosen = next === systemTheme() ? "" : next;
    withStorage(() => localStorage.setItem(THEME_KEY, chosen || ""));
    apply();
  });
  function apply() {
    const theme = chosen || systemTheme();
    document.documentElement.dataset.theme = theme;
    toggle.textContent = theme === "dark" ? "Light theme" : "Dark theme";
  }
  toggle.id = "theme";
  system.addEventListener("change", apply);
  apply();
  return toggle;
}

/**
 * @param {number} step
 * @returns {void}
 */
function moveAmongCards(step) {
  const stops = /** @type {HTMLElement[]} */ (
    [...document.querySelectorAll(".loop > summary, .change > header a, .finding a, tbody a")]);
  const at = stops.findIndex((stop) => {
    const owner = stop.closest(".loop, .change") || stop;
    return owner.contains(document.activeElement);
  });
  const inView = stops.findIndex((stop) => stop.getBoundingClientRect().top > 0);
  const next = stops[at < 0 ? inView : at + step];
  if (next) next.focus();
}

/**
 * What had the focus before `/` took it.
 * @type {Element | null}
 */
let beforeSearch = null;

/**
 * @param {HTMLInputElement} search
 * @returns {void}
 */
function enterSearch(search) {
  beforeSearch = document.activeElement;
  search.focus();
  search.select();
}

/** @returns {void} */
function leaveSearch() {
  const next = [document.querySelector(".row.target"), beforeSearch, document.querySelector("main")]
    .find((node) => node && node.isConnected && node !== document.body);
  beforeSearch = null;
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
}

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function onKey(event) {
  const typing = event.target instanceof Element && event.target.matches("input, select");
  if (event.key === "Escape" && event.target instanceof HTMLInputElement) {
    event.preventDefault(); // which would empty the box
    leaveSearch();
  }
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const search = document.querySelector("input");
  const tab = document.querySelectorAll(".tabs a")[Number(event.key) - 1];
  if (event.key === "/" && search) enterSearch(search);
  else if (event.key === "j" || event.key === "k") moveAmongCards(event.key === "j" ? 1 : -1);
  else if (tab instanceof HTMLElement) tab.click();
  else return;
  event.preventDefault();
}

/**
 * @param {Data} data
 * @returns {HTMLElement}
 */
function footer(data) {
  /** @type {(key: string) => HTMLElement} */
  const kbd = (key) => element("kbd", key);
  return element("footer",
    data.cuts.length > 0 && element("div.cuts", "Left out to keep this file small:",
      element("ul", data.cuts.map((cut) => element("li", cut)))),
    element("p", kbd("/"), " search · ", kbd("Esc"), " leave it · ",
      kbd("j"), " ", kbd("k"), " next and previous · ",
      kbd("Enter"), " open · ", kbd("1"), "–", kbd("9"), " tabs"));
}

/**
 * @param {Model} model
 * @param {HTMLElement} tabs
 * @param {HTMLElement} main
 * @returns {void}
 */
function showRoute(model, tabs, main) {
  const { data } = model;
  const route = currentRoute();
  const views = VIEWS.filter((item) => item.applies(data));
  const view = views.find((item) => item.name === route.view) || views[0];
  fill(tabs, views.filter((item) => !item.under).map((item) => elementWith("a",
    { href: address(item.name), "aria-current": item.name === (view.under || view.name) && "page" },
    item.title, item.name === "problems" && element("span.tag", number(data.problems.length)))));
  /** @type {((bookmark: Bookmark | null) => void)[]} */
  const pending = [];
  fill(main, view.draw(model, route.query, (act) => pending.push(act)));
  main.dataset.view = view.name;
  document.title = visible(`${data.program}: ${view.title} · hotloop`);
  main.focus({ preventScroll: true });
  const bookmark = trail.arrive();
  scrollTo(0, 0);
  pending.forEach((act) => act(bookmark));
  if (bookmark) returnTo(bookmark);
}

/** @returns {Promise<void>} */
async function start() {
  const toggle = themeToggle();
  const plain = /** @type {HTMLElement} */ (document.getElementById("plain"));
  const packed = /** @type {HTMLElement} */ (document.getElementById("data"));
  plain.hidden = true;
  try {
    const model = new Model(await unpack(packed.textContent || ""));
    const tabs = elementWith("nav.tabs", { "aria-label": "Views" });
    const main = elementWith("main", { tabindex: -1 });
    document.body.prepend(
      element("header.top", element("b.brand", "hotloop"),
        element("p.heading", model.data.heading), toggle),
      tabs, main, footer(model.data));
    history.scrollRestoration = "manual";
    addEventListener("hashchange", () => {
      trail.leave();
      showRoute(model, tabs, main);
    });
    addEventListener("pagehide", () => trail.leave());
    document.addEventListener("copy", copyWholePatchLines);
    addEventListener("keydown", onKey);
    showRoute(model, tabs, main);
    plain.remove();
  } catch (error) {
    fill(plain.children[0], `The full report cannot be shown (${error}). This is its summary.`);
    plain.hidden = false;
  }
}

// After the files that follow this one have run too.
addEventListener("DOMContentLoaded", start);
