"use strict";
// A whole file, with a heat gutter, and with loops and remarks under their lines.

const CHUNK_LINES = 200;
const EAGER_LINES = 1000; // a longer file is drawn as it scrolls into view
const NOTES_SHOWN = 3;
const NEAR = 8; // lines from a loop's note, within which its fix is not said again

/** @type {Record<string, Tone>} */
const KIND_TONES = { passed: "vector", missed: "scalar", analysis: "other" };

/** @type {Record<string, {label: string, keeps: (remark: Remark) => boolean}>} */
const REMARK_LEVELS = {
  "": {
    label: "Main remarks",
    keeps: ([, kind, topic, , , decides]) => decides ||
      (topic === "inline" ? kind === "missed" : kind === "passed" && topic !== "other"),
  },
  "all": { label: "All remarks", keeps: () => true },
  "none": { label: "No remarks", keeps: () => false },
};

class Listing {
  /**
   * @param {Model} model
   * @param {Sheet} sheet
   * @param {string} level A key of REMARK_LEVELS.
   */
  constructor(model, sheet, level) {
    this.model = model;
    this.sheet = sheet;
    this.lines = model.linesOf(sheet.name);
    this.heat = new Map(sheet.heat.map((row) => [row[0], row]));
    this.hottest = largest(sheet.heat.map((row) => row[1]));
    const starts = model.data.loops.flatMap((loop) => [loop, loop.user_call].flatMap((site) =>
      (site && site.file === sheet.name ? [{ line: site.line || 0, loop }] : [])));
    this.loops = groupBy(starts, ({ line }) => line);
    const marks = model.data.loops.flatMap((loop) => loop.marks.flatMap((mark) =>
      (mark.file === sheet.name && mark.line ? [{ line: mark.line, mark, loop }] : [])));
    this.marks = groupBy(marks, ({ line }) => line);
    this.remarks = groupBy(sheet.remarks.filter(REMARK_LEVELS[level].keeps), (item) => item[0]);
    // Without the text, or past its end, only lines with something to show get a row.
    this.numbers = [...new Set([...this.lines.map((_, index) => index + 1), ...this.heat.keys(),
      ...this.loops.keys(), ...this.marks.keys(), ...this.remarks.keys()])]
      .filter(Boolean).sort((a, b) => a - b);
    /** @type {HTMLElement[]} */
    this.chunks = [];
    for (let at = 0; at < this.numbers.length; at += CHUNK_LINES) {
      const rows = Math.min(CHUNK_LINES, this.numbers.length - at);
      this.chunks.push(elementWith("div.chunk", { "--rows": rows }));
    }
    this.node = element(`div.code.listing.panel${model.data.profiled ? "" : ".cold"}`, this.chunks);
    this.watcher = new IntersectionObserver((entries) => entries.forEach((entry) => {
      if (entry.isIntersecting) this.draw(this.chunks.findIndex((item) => item === entry.target));
    }), { rootMargin: "1500px" });
    this.chunks.forEach((chunk, index) =>
      (this.numbers.length > EAGER_LINES ? this.watcher.observe(chunk) : this.draw(index)));
  }

  /**
   * @param {number} index Of a chunk.
   * @returns {void}
   */
  draw(index) {
    const chunk = this.chunks[index];
    if (!chunk || chunk.firstChild) return;
    this.watcher.unobserve(chunk);
    append(chunk, this.numbers.slice(index * CHUNK_LINES, (index + 1) * CHUNK_LINES).map((line) => {
      const [, share, inlined] = this.heat.get(line) || [line, 0, 0];
      const site = { file: this.sheet.name, line };
      const heat = heatCell(share, this.hottest);
      return [sourceRow(site, this.lines[line - 1] || "", heat, this.marks.has(line)),
        this.notes(line, inlined)];
    }));
  }

  /**
   * @param {number} line
   * @param {number} inlined The share of the code that was inlined there.
   * @returns {Content}
   */
  notes(line, inlined) {
    const { model } = this;
    const here = (this.loops.get(line) || []).map(({ loop }) => loop);
    const loops = groupBy(here, (loop) => `${loop.status} ${loop.cause}`);
    // A loop's own note has the cause that is on its first line.
    const marks = groupBy((this.marks.get(line) || [])
      .filter(({ mark, loop }) => mark.kind !== "cause" || !here.includes(loop)),
    ({ mark, loop }) => `${usersPlace(loop)} ${mark.text}`);
    const remarks = groupBy(this.remarks.get(line) || [], (remark) => remark[3]);
    const said = [...remarks.values()].sort((a, b) => Number(b[0][5]) - Number(a[0][5]))
      .map((alike) => () => remarkNote(model, alike));
    if (!loops.size && !marks.size && !said.length && !inlined) return null;
    return elementWith("div.notes", { "data-under": line },
      inlined > 0 && element("p.faint", `${percent(inlined)} in code inlined here`),
      [...loops.values()].map((copies) => loopNote(model, copies, this.sheet.name, line)),
      [...marks.values()].map(([{ mark, loop }]) => markNote(model, mark, loop)),
      said.slice(0, NOTES_SHOWN).map((make) => make()),
      said.length > NOTES_SHOWN && disclosure("rest", count(said.length - NOTES_SHOWN,
        "more remark"), () => said.slice(NOTES_SHOWN).map((make) => make()), false));
  }

  /**
   * @param {number} line
   * @returns {void}
   */
  drawAround(line) {
    const chunk = Math.floor(this.numbers.indexOf(line) / CHUNK_LINES);
    [chunk - 1, chunk, chunk + 1].forEach((index) => this.draw(index));
  }

  /**
   * Makes a line the one that the address names, and a stop for Tab.
   * @param {number} line
   * @returns {HTMLElement | null}
   */
  mark(line) {
    this.drawAround(line);
    for (const old of this.node.querySelectorAll(".target")) {
      old.classList.remove("target");
      old.removeAttribute("tabindex");
    }
    const row = this.node.querySelector(`[data-line="${line}"]`);
    if (!(row instanceof HTMLElement)) return null;
    row.classList.add("target");
    row.tabIndex = 0;
    return row;
  }

  /**
   * Marks a line and scrolls to it.
   * @param {number} line
   * @returns {HTMLElement | null}
   */
  reveal(line) {
    const row = this.mark(line);
    if (row) row.scrollIntoView({ block: "center" });
    return row;
  }

  /**
   * @param {string} text Words to find, or a line number.
   * @param {number} after
   * @returns {number} The next line that holds them, going round; else 0.
   */
  find(text, after) {
    if (/^\d+$/.test(text)) return this.numbers.includes(Number(text)) ? Number(text) : 0;
    const matches = matcher(text);
    const found = this.numbers.filter((line) => matches(withoutInk(this.lines[line - 1] || "")));
    return found.find((line) => line > after) || found[0] || 0;
  }
}

/**
 * @param {Model} model
 * @param {Loop[]} copies Of one loop, which fare the same.
 * @param {string | null} file
 * @param {number} line That the note is under.
 * @returns {HTMLElement}
 */
function loopNote(model, copies, file, line) {
  const [loop] = copies;
  const cause = loop.cause !== "outer-loop" && loop.marks.find((mark) => mark.kind === "cause");
  const others = [...groupBy(loop.marks.filter((mark) => mark.kind === "blocker" && mark.line),
    place).values()];
  const share = percent(sum(copies.map((copy) => copy.share)));
  return element(`div.finding.${loop.tone}`,
    element("p", badge(loop.tone, loop.status), " ", share && element("b", `${share} `),
      cause && [cause.line !== null && (cause.line !== line || cause.file !== file) &&
        [model.lineLink(cause, file), ": "], withFlags(cause.text)],
      others.map(([mark], index) => [index ? ", " : "; also ", model.lineLink(mark, file)]), " ",
      link(model.loopAddress(loop), copies.length > 1 ? `${copies.length} copies` : "Details")),
    fixLine(loop, " "));
}

/**
 * @param {Loop} loop
 * @param {string} tail Of its label.
 * @returns {Content}
 */
function fixLine(loop, tail) {
  const known = hintsOf(loop);
  const fix = known.find((hint) => hint.recommended) || known.find((hint) => !hint.outcome);
  return fix &&
    element("p", element("b", fix.proven ? "Proven fix" : "Fix", tail), withFlags(fix.text));
}

/**
 * @param {Model} model
 * @param {Mark} mark
 * @param {Loop} loop
 * @returns {HTMLElement}
 */
function markNote(model, mark, loop) {
  const site = usersSite(loop);
  const name = `the loop at ${site.file === mark.file ? `line ${site.line}` : place(site)}`;
  const isFar = site.file !== mark.file || Math.abs((site.line || 0) - (mark.line || 0)) > NEAR;
  return element(`div.finding.blame.${markTone(mark)}`,
    element("p", element("b", mark.kind === "limit" ? "Limits " : "Blocks ",
      link(model.loopAddress(loop), name)), ": ", withFlags(mark.text)),
    mark.kind === "cause" && isFar && fixLine(loop, " for the loop: "));
}

/**
 * @param {Model} model
 * @param {Remark[]} alike
 * @returns {HTMLElement}
 */
function remarkNote(model, alike) {
  const [, kind, , message] = alike[0];
  const times = sum(alike.map((remark) => remark[4]));
  return element("p.words", element(`span.kind.${KIND_TONES[kind]}`, kind), " ",
    model.data.messages[message], times > 1 && ` ×${times}`);
}

/**
 * @param {Sheet[]} sheets
 * @param {Sheet} current
 * @returns {HTMLElement}
 */
function fileList(sheets, current) {
  const list = element("ul");
  const more = paged(list, sheets, (sheet) => {
    const name = sheet.name || "";
    const cut = name.lastIndexOf("/") + 1;
    return element("li", elementWith("a",
      { href: address("source", { file: name }), "aria-current": sheet === current && "page",
        title: name },
      element("span", name.slice(cut)), element("b", percent(sheet.share)),
      cut > 0 && element("small", name.slice(0, cut))));
  }, 300);
  return elementWith("nav.files", { "aria-label": "Files" }, list, more);
}

/**
 * @param {Listing} listing
 * @param {URLSearchParams} query
 * @returns {HTMLElement}
 */
function finder(listing, query) {
  const box = /** @type {HTMLInputElement} */ (elementWith("input", {
    type: "search", placeholder: "Find text or line", "aria-label": "Find text or a line",
  }));
  box.addEventListener("input", () => box.setCustomValidity(""));
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const line = listing.find(box.value.trim(), Number(query.get("line")));
    box.setCustomValidity(line ? "" : "This file has no such text or line.");
    if (!box.reportValidity()) return;
    query.set("line", String(line));
    remember("source", query);
    listing.reveal(line);
  });
  return box;
}

/**
 * A line's number makes the address a link to it, and the page stays where it is.
 * @param {Listing} listing
 * @param {URLSearchParams} query
 * @param {MouseEvent} event
 * @returns {void}
 */
function markClickedLine(listing, query, event) {
  const { target } = event;
  if (!(target instanceof Element && target.matches("a.line"))) return;
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  query.set("line", target.textContent || "");
  trail.push(address("source", Object.fromEntries(query)));
  listing.mark(Number(target.textContent));
}

/**
 * @param {Sheet} sheet
 * @returns {Content}
 */
function hottestLines(sheet) {
  const rows = sheet.heat.filter((row) => row[1] > 0).sort((a, b) => b[1] - a[1]).slice(0, 6);
  return rows.length > 0 && element("p.hottest", "Hottest lines", rows.map(([line, share]) =>
    element("span", link(lineAddress({ file: sheet.name, line }), String(line)),
      ` (${percent(share)})`)));
}

/**
 * @param {Model} model
 * @param {URLSearchParams} query
 * @param {WhenShown} whenShown
 * @returns {Content}
 */
function sourceView(model, query, whenShown) {
  const sheets = model.data.files.filter((item) => item.name !== null);
  const sheet = query.has("file") ? model.sheets.get(query.get("file")) : sheets[0];
  if (!sheet) return notice(`This report has no file named ${query.get("file")}.`);
  query.set("file", sheet.name || "");
  const level = Object.keys(REMARK_LEVELS).find((key) => key === query.get("remarks")) || "";
  const listing = new Listing(model, sheet, level);
  const [hottest] = sheet.heat.filter((row) => row[1] > 0 && row[1] === listing.hottest);
  const line = Number(query.get("line")) || (hottest ? hottest[0] : 0);
  whenShown((bookmark) => {
    if (bookmark && bookmark.row) listing.drawAround(bookmark.row.line);
    const row = bookmark ? listing.mark(line) : listing.reveal(line);
    if (row && query.has("line")) row.focus({ preventScroll: true });
  });
  listing.node.addEventListener("click", (event) => markClickedLine(listing, query, event));
  return element("div.split", fileList(sheets, sheet), element("section",
    element("div.file-head",
      element("div.toolbar", element("h1", sheet.name), finder(listing, query),
        choiceSwitch(REMARK_LEVELS, level, (key) =>
          trail.goInPlace(address("source", { ...Object.fromEntries(query), remarks: key })))),
      hottestLines(sheet)),
    sheet.lack && notice(`The text is not shown: ${sheet.lack}.`),
    listing.numbers.length > 0 && listing.node));
}
