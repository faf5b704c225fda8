"use strict";
// A patch, which leaves the page with the bytes that it has, however it is shown.

/**
 * @param {string} text
 * @returns {boolean} Whether the browser allowed it.
 */
function copyText(text) {
  /** @type {(event: ClipboardEvent) => void} */
  const supply = (event) => {
    event.stopImmediatePropagation();
    fillClipboard(event, text);
  };
  // Unlike navigator.clipboard, this also works on a page that is served without TLS.
  document.addEventListener("copy", supply, true);
  const done = document.execCommand("copy");
  document.removeEventListener("copy", supply, true);
  return done;
}

/**
 * @param {ClipboardEvent} event
 * @param {string} text
 * @returns {void}
 */
function fillClipboard(event, text) {
  if (!event.clipboardData) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
}

/**
 * The element of each line of a patch, and that line with its ending.
 * @type {WeakMap<Element, string>}
 */
const patchLines = new WeakMap();

/**
 * A selection of several lines of a patch is copied as whole lines. A browser would drop the last
 * line's ending and every carriage return, and `git apply` needs both.
 * @param {ClipboardEvent} event
 * @returns {void}
 */
function copyWholePatchLines(event) {
  const selection = getSelection();
  if (!selection || !selection.rangeCount) return;
  const range = selection.getRangeAt(0);
  /** @type {(line: Element) => string} */
  const selectedIn = (line) => {
    const part = range.cloneRange();
    if (!line.contains(range.startContainer)) part.setStart(line, 0);
    if (!line.contains(range.endContainer)) part.setEnd(line, line.childNodes.length);
    return part.toString();
  };
  const lines = [...document.querySelectorAll(".patch pre > span")]
    .filter((line) => range.intersectsNode(line) && selectedIn(line));
  const holdsMore = range.toString().trim().length > lines.map(selectedIn).join("").length;
  if (lines.length < 2 || holdsMore) return;
  fillClipboard(event, lines.map((line) => patchLines.get(line)).join(""));
}

/**
 * @param {Patch} patch
 * @param {string} name Of the file that it is saved as.
 * @returns {HTMLElement}
 */
function patchBlock(patch, name) {
  const text = element("pre", patch.text.split(/(?<=\n)/).map((line) => {
    const kind = /^(\+\+\+ |--- |@@|#)/.test(line) ? "faint"
      : line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "context";
    const node = element(`span.${kind}`, line.replace(/\r\n$/, "\n"));
    patchLines.set(node, line);
    return node;
  }));
  const exact = patch.binary || patch.text;
  const status = elementWith("span.faint", { role: "status" });
  const copy = button("Copy", () =>
    fill(status, copyText(exact) ? "Copied" : "The browser does not allow it; use Save"));
  const save = elementWith("a.button", { download: name }, "Save");
  save.setAttribute("href", `data:text/x-diff;charset=utf-8,${encodeURIComponent(exact)}`);
  return element("div.patch",
    element("p.patch-head", element("code.faint", `git apply ${name}`), status, copy, save), text);
}
