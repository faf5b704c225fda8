"use strict";
// Where the reader was in each entry of the history, so that Back, Forward and Reload return there.

const BOOKMARKS_KEY = "hotloop-bookmarks";
const MOST_BOOKMARKS = 100;
const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

/**
 * @typedef {object} Bookmark
 * @property {number} scroll
 * @property {{line: number, top: number} | null} row The first in view of a listing, whose height
 *   depends on how much of it has been drawn.
 * @property {string[]} open The disclosures that are.
 * @property {string | null} focus
 */

/**
 * Some viewers of build artefacts forbid storage; what it keeps then lasts until the page closes.
 * @template T
 * @param {() => T} use
 * @returns {T | null}
 */
function withStorage(use) {
  try {
    return use();
  } catch (error) {
    return null;
  }
}

/**
 * @param {string} selector
 * @returns {Map<string, HTMLElement>} By names that outlast drawing the view again.
 */
function byLastingName(selector) {
  const nodes = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
  const namesakes = groupBy(nodes, (node) => {
    const row = node.closest(".notes, .row");
    const line = row && (row.getAttribute("data-line") || row.getAttribute("data-under"));
    const text = node.matches("main") ? "" : (node.textContent || "").slice(0, 80);
    return [node.tagName, node.getAttribute("href"), line, text].join(" ");
  });
  return new Map([...namesakes].flatMap(([name, group]) =>
    group.map((node, index) => [`${name} ${index}`, node])));
}

/** @returns {Bookmark} */
function bookmarkHere() {
  const head = document.querySelector(".file-head");
  const edge = head ? head.getBoundingClientRect().bottom : 0;
  const row = [...document.querySelectorAll(".listing .row")]
    .find((node) => node.getBoundingClientRect().bottom > edge);
  const focused = [...byLastingName(FOCUSABLE)].find(([, node]) => node === document.activeElement);
  return {
    scroll: scrollY,
    row: row && scrollY
      ? { line: Number(row.getAttribute("data-line")), top: row.getBoundingClientRect().top }
      : null,
    open: [...byLastingName("summary")]
      .filter(([, node]) => node.matches("[open] > *")).map(([name]) => name),
    focus: focused ? focused[0] : null,
  };
}

/**
 * @param {Bookmark} bookmark In a view that has just been drawn, with the bookmark's row.
 * @returns {void}
 */
function returnTo(bookmark) {
  const more = document.querySelector(".results > .more, main > .more");
  do {
    for (const [name, summary] of byLastingName("summary")) {
      setDisclosure(/** @type {HTMLDetailsElement} */ (summary.parentElement),
        bookmark.open.includes(name));
    }
  } while (document.body.scrollHeight < bookmark.scroll + innerHeight - 1 &&
    more instanceof HTMLElement && !more.hidden && (more.click(), true));
  const row = bookmark.row && document.querySelector(`.listing [data-line="${bookmark.row.line}"]`);
  if (row && bookmark.row) scrollBy(0, row.getBoundingClientRect().top - bookmark.row.top);
  else scrollTo(0, bookmark.scroll);
  const focus = byLastingName(FOCUSABLE).get(bookmark.focus || "");
  if (focus) focus.focus({ preventScroll: true });
}

/** An entry's state is only its name, since Back leaves an entry before the page hears of it. */
class Trail {
  constructor() {
    /** @type {Map<string, Bookmark>} */
    this.bookmarks = new Map(
      withStorage(() => JSON.parse(sessionStorage.getItem(BOOKMARKS_KEY) || "[]")));
    /** The entry whose view is drawn. */
    this.entry = "";
    /** @type {Bookmark | null} */
    this.carried = null;
  }

  /** @returns {void} */
  leave() {
    this.bookmarks.delete(this.entry);
    this.bookmarks.set(this.entry, bookmarkHere());
    withStorage(() => sessionStorage.setItem(BOOKMARKS_KEY,
      JSON.stringify([...this.bookmarks].slice(-MOST_BOOKMARKS))));
  }

  /** @returns {Bookmark | null} That of the current entry; null on a first visit. */
  arrive() {
    if (typeof history.state !== "string") history.replaceState(String(Math.random()), "");
    this.entry = history.state;
    const bookmark = this.carried || this.bookmarks.get(this.entry) || null;
    this.carried = null;
    return bookmark;
  }

  /**
   * Goes to an address that shows the same text in another way.
   * @param {string} target
   * @returns {void}
   */
  goInPlace(target) {
    if (target === location.hash) return;
    this.carried = bookmarkHere();
    location.assign(target);
  }

  /**
   * Adds a step to Back for what the view has shown by itself.
   * @param {string} target
   * @returns {void}
   */
  push(target) {
    if (target === location.hash) return;
    this.leave();
    history.pushState(null, "", target);
    this.arrive();
  }
}

const trail = new Trail();
