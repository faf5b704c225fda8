"use strict";
// Pieces that several views share: marks, bars, tables and the toolbar of a list.

/** Each tone has a shape too, so that none rests on colour. */
const MARKS = { scalar: "▲", mixed: "◆", vector: "●", other: "○" };

/**
 * @param {Tone} tone
 * @param {string} text
 * @returns {HTMLElement}
 */
function badge(tone, text) {
  return element(`span.badge.${tone}`,
    elementWith("span.mark", { "aria-hidden": "true" }, MARKS[tone]), text);
}

/**
 * @param {number} fraction
 * @param {string} tone
 * @returns {HTMLElement}
 */
function meter(fraction, tone) {
  return element("span.meter", elementWith(`span.paint.${tone}`, { "--size": fraction || 0 }));
}

/**
 * @param {Slice[]} slices
 * @returns {HTMLElement}
 */
function stack(slices) {
  return elementWith("div.stack", { "aria-hidden": "true" }, slices.map((slice) =>
    slice.share > 0 && elementWith(`span.paint.${slice.tone}`, {
      "--size": slice.share, title: `${slice.label}: ${slice.figure || percent(slice.share)}`,
    })));
}

/**
 * @param {Slice[]} slices
 * @returns {HTMLElement}
 */
function legend(slices) {
  return element("ul.legend", slices.map((slice) =>
    element("li", element(`span.swatch.paint.${slice.tone}`),
      slice.href ? link(slice.href, slice.label) : slice.label, " ",
      element("b", slice.figure || percent(slice.share)))));
}

/**
 * @template T
 * @param {string[]} titles One that starts with ">" is over figures.
 * @param {T[]} items
 * @param {(item: T) => Content[]} cellsOf
 * @returns {Content}
 */
function table(titles, items, cellsOf) {
  const kinds = titles.map((title) => (title.startsWith(">") ? ".figure" : ""));
  const head = element("tr", titles.map((title, column) =>
    elementWith(`th${kinds[column]}`, { scope: "col" }, title.replace(">", ""))));
  const body = element("tbody");
  const more = paged(body, items, (item) =>
    element("tr", cellsOf(item).map((cell, column) => element(`td${kinds[column]}`, cell))), 100);
  return [element("div.panel.scrolls", element("table", element("thead", head), body)), more];
}

/**
 * @param {string | null} text
 * @returns {(haystack: string) => boolean} Whether every word occurs, in either case.
 */
function matcher(text) {
  const words = (text || "").toLowerCase().split(/\s+/).filter(Boolean);
  return (haystack) => {
    const lower = words.length ? haystack.toLowerCase() : "";
    return words.every((word) => lower.includes(word));
  };
}

/**
 * @param {(string | null)[]} values
 * @param {string} all The label of the choice that filters nothing.
 * @returns {[string, string][]}
 */
function choicesAmong(values, all) {
  const groups = [...groupBy(values, (value) => value || "")].filter(([value]) => value);
  groups.sort((a, b) => byText(a[0], b[0]));
  return [["", all], ...groups.map(([value, group]) =>
    /** @type {[string, string]} */ ([value, `${value} (${number(group.length)})`]))];
}

/**
 * @param {Record<string, {label: string}>} choices
 * @param {string} current
 * @param {(key: string) => void} choose
 * @returns {HTMLElement}
 */
function choiceSwitch(choices, current, choose) {
  return element("span.switch", Object.entries(choices).map(([key, { label }]) => {
    const choice = button(label, () => key === current || choose(key));
    choice.setAttribute("aria-pressed", String(key === current));
    return choice;
  }));
}

/** @typedef {{key: string, label: string, choices: [string, string][]}} Menu */

/**
 * A search box and menus over a list, with their state kept in the address.
 * @param {string} view
 * @param {URLSearchParams} query
 * @param {Menu[]} menus
 * @param {() => {summary: string, content: Content}} draw Reads `query`.
 * @returns {Content}
 */
function filteredList(view, query, menus, draw) {
  const status = elementWith("p.tally", { role: "status" });
  const results = element("div.results");
  const controls = [
    elementWith("input", {
      type: "search", name: "q", placeholder: "Search", "aria-label": "Search",
    }),
    ...menus.map((menu) => elementWith("select", { name: menu.key, "aria-label": menu.label },
      menu.choices.map(([value, label]) => {
        const option = /** @type {HTMLOptionElement} */ (element("option", label));
        option.value = value;
        return option;
      }))),
  ].map((control) => /** @type {HTMLInputElement | HTMLSelectElement} */ (control));

  function refresh() {
    const { summary, content } = draw();
    fill(status, summary);
    fill(results, content);
  }
  for (const control of controls) {
    control.value = query.get(control.name) || "";
    if (control instanceof HTMLSelectElement && control.selectedIndex < 0) control.value = "";
    query.set(control.name, control.value);
    control.addEventListener(control instanceof HTMLSelectElement ? "change" : "input", () => {
      query.set(control.name, control.value);
      remember(view, query);
      refresh();
    });
  }
  refresh();
  return [elementWith("div.toolbar", { role: "search" }, controls), status, results];
}

/**
 * @param {URLSearchParams} query
 * @param {Record<string, string | null>} facts
 * @returns {boolean} Whether no menu's choice rules them out.
 */
function fitsMenus(query, facts) {
  return Object.keys(facts).every((key) => !query.get(key) || query.get(key) === facts[key]);
}

/** @type {(shown: number, all: number, noun: string) => string} */
const shownOf = (shown, all, noun) =>
  (shown === all ? count(all, noun) : `${number(shown)} of ${count(all, noun)}`);

/** @type {(text: Content) => HTMLElement} */
const notice = (text) => element("p.notice", text);
