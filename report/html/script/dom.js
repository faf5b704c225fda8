"use strict";
// Building elements. Text enters the page only through these, and so never as markup.

const INVISIBLE = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029\ufeff]/gu;

/**
 * Spells out the characters that would hide or reorder the text around them.
 * @param {string} text
 * @returns {string}
 */
function visible(text) {
  return text.replace(INVISIBLE, (character) => {
    const code = character.charCodeAt(0).toString(16).toUpperCase();
    return `<U+${code.padStart(4, "0")}>`;
  });
}

/**
 * @param {Element} parent
 * @param {Content} content
 * @returns {void}
 */
function append(parent, content) {
  if (Array.isArray(content)) content.forEach((item) => append(parent, item));
  else if (content) parent.append(typeof content === "string" ? visible(content) : content);
}

/**
 * @param {Element} parent
 * @param {Content[]} content
 * @returns {void}
 */
function fill(parent, ...content) {
  parent.replaceChildren();
  append(parent, content);
}

/**
 * @param {string} name A tag and its classes, as "p.note.faint".
 * @param {Attributes} attributes "--x" is a style property, as the policy allows no style text.
 * @param {Content[]} content
 * @returns {HTMLElement}
 */
function elementWith(name, attributes, ...content) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (key.startsWith("--")) node.style.setProperty(key, String(value));
    else node.setAttribute(key, value === true ? "" : visible(String(value)));
  }
  append(node, content);
  return node;
}

/**
 * @param {string} name
 * @param {Content[]} content
 * @returns {HTMLElement}
 */
function element(name, ...content) {
  return elementWith(name, {}, content);
}

/**
 * @param {string} href
 * @param {Content[]} content
 * @returns {HTMLElement}
 */
function link(href, ...content) {
  return elementWith("a", { href }, content);
}

/**
 * @param {Content} label
 * @param {() => void} act
 * @returns {HTMLElement}
 */
function button(label, act) {
  const node = elementWith("button", { type: "button" }, label);
  node.addEventListener("click", act);
  return node;
}

/**
 * A disclosure whose body is made when it is first opened.
 * @param {string} name
 * @param {Content} summary
 * @param {() => Content} makeBody
 * @param {boolean} open
 * @returns {HTMLElement}
 */
function disclosure(name, summary, makeBody, open) {
  const node = elementWith(`details.${name}`, { open }, element("summary", summary));
  if (open) append(node, makeBody());
  else node.addEventListener("toggle", () => append(node, makeBody()), { once: true });
  return node;
}

/**
 * Its body is there on return, although the browser's own event comes later.
 * @param {HTMLDetailsElement} node
 * @param {boolean} open
 * @returns {void}
 */
function setDisclosure(node, open) {
  if (node.open === open) return;
  node.open = open;
  node.dispatchEvent(new Event("toggle"));
}

/**
 * Puts the first items into `parent`, and returns the control that adds more.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {(item: T, index: number) => Content} make
 * @param {number} size Of a page.
 * @returns {HTMLElement}
 */
function paged(parent, items, make, size) {
  let shown = 0;
  const more = button("", () => {
    const last = parent.lastElementChild;
    addPage();
    const next = last && last.nextElementSibling;
    const target = next && next.querySelector("summary, a");
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  });
  more.className = "more";
  function addPage() {
    const page = items.slice(shown, shown + size);
    append(parent, page.map((item, index) => make(item, shown + index)));
    shown += page.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown === items.length;
  }
  addPage();
  return more;
}

/** @type {(value: number) => string} */
const number = (value) => value.toLocaleString("en-US");

/** @type {(value: number, noun: string) => string} */
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** @type {(text: string) => string} */
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @type {(a: string, b: string) => number} */
const byText = (a, b) => Number(a > b) - Number(a < b);

/**
 * @param {number} share
 * @returns {string} Empty for no time at all.
 */
function percent(share) {
  if (!share) return "";
  return share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 * @returns {Map<K, T[]>}
 */
function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** @type {(values: number[]) => number} */
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

/** @type {(values: number[]) => number} */
const sum = (values) => values.reduce((a, b) => a + b, 0);
