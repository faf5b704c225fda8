"use strict";
// Lines of source, patches and assembly.

/** The styles that bytes 1 to 6 of a file's text switch to, as in highlight.c. */
const INKS = ["", "", "keyword", "number", "string", "comment", "directive"];
const INK_SWITCH = /([\x01-\x06])/g; // eslint-disable-line no-control-regex

/** @type {(line: string) => string} */
const withoutInk = (line) => line.replace(INK_SWITCH, "");

/**
 * @param {string} line
 * @returns {Content}
 */
function inked(line) {
  const pieces = line.split(INK_SWITCH);
  return pieces.map((piece, index) => {
    if (index % 2) return null;
    const ink = index ? INKS[pieces[index - 1].charCodeAt(0)] : "";
    return ink ? element(`span.ink-${ink}`, piece) : piece;
  });
}

/**
 * @param {number} share
 * @param {number} hottest The share that fills the gutter.
 * @returns {HTMLElement}
 */
function heatCell(share, hottest) {
  return elementWith("span.heat", { "--size": share ? share / hottest : null }, percent(share));
}

/**
 * @param {Site} site
 * @param {string} text
 * @param {HTMLElement} heat
 * @param {boolean} blamed Only such a line is a stop for Tab.
 * @returns {HTMLElement}
 */
function sourceRow(site, text, heat, blamed) {
  return elementWith(`div.row${blamed ? ".blamed" : ""}`, { "data-line": site.line }, heat,
    elementWith("a.line", { href: lineAddress(site), tabindex: !blamed && -1 }, String(site.line)),
    element("code", inked(text)));
}

/** @type {(mark: Mark) => string} */
const markTone = (mark) => (mark.kind === "limit" ? "mixed" : "scalar");

/**
 * The lines of a loop that say the most: its first, the marked, the hottest, their neighbours.
 * @param {Loop} loop
 * @param {number} most Not counting further marked ones.
 * @returns {number[]}
 */
function tellingLines(loop, most) {
  const { file, line: start } = usersSite(loop);
  const first = start || 1;
  const last = loop.user_call ? first : loop.end_line;
  const marked = loop.marks.filter((mark) => mark.file === file).map((mark) => mark.line || first);
  const hottest = [...loop.heat].sort((a, b) => b[1] - a[1]).map(([line]) => line);
  const chosen = new Set([first, ...marked, ...hottest.slice(0, most - 2)]);
  for (let line = first; line <= last && chosen.size < most; line++) chosen.add(line);
  return [...chosen].sort((a, b) => a - b);
}

/**
 * @param {Model} model
 * @param {Loop} loop
 * @returns {Mark[]} Those that its excerpt has under their lines.
 */
function marksInExcerpt(model, loop) {
  const { file } = usersSite(loop);
  const { length } = model.linesOf(file);
  return loop.marks.filter((mark) => mark.file === file && mark.line && mark.line <= length);
}

/**
 * @param {Model} model
 * @param {Loop} loop
 * @param {number} most Lines.
 * @returns {Content}
 */
function excerpt(model, loop, most) {
  const { file } = usersSite(loop);
  const lines = model.linesOf(file);
  const chosen = tellingLines(loop, most).filter((line) => line && line <= lines.length);
  if (!chosen.length) {
    const sheet = file === null ? null : model.sheets.get(file);
    return sheet && sheet.lack && element("p.faint", `The source is not shown: ${sheet.lack}.`);
  }
  const marks = groupBy(marksInExcerpt(model, loop), (mark) => mark.line);
  const heat = new Map(loop.heat);
  const hottest = largest([...heat.values()]);
  const indent = Math.min(...chosen.map((line) => lines[line - 1].search(/\S/))
    .filter((column) => column >= 0));
  return element(`div.code.excerpt${model.data.profiled ? "" : ".cold"}`, chosen.map((line, at) => {
    const row = sourceRow({ file, line }, lines[line - 1].slice(indent),
      heatCell(heat.get(line) || 0, hottest), marks.has(line));
    row.classList.toggle("after-gap", at > 0 && chosen[at - 1] !== line - 1);
    return [row, (marks.get(line) || []).map((mark) =>
      element(`p.caret.${markTone(mark)}`, withFlags(mark.text)))];
  }));
}

/**
 * @param {Loop} loop
 * @param {Instruction} instruction
 * @param {number} hottest
 * @returns {HTMLElement}
 */
function instructionRow(loop, instruction, hottest) {
  const [at, text, line, samples, share, heads] = instruction;
  const [mnemonic, ...operands] = text.split(/ +/);
  return element("div.row", heatCell(share, hottest),
    element("span.samples", samples ? number(samples) : ""),
    element("span.line", heads && elementWith("b", { title: "A loop starts here" }, "↻ "), at),
    element("code", element("span.ink-keyword.mnemonic", mnemonic), " ", operands.join(" ")),
    line > 0 && loop.file !== null &&
      elementWith("a.origin", { href: lineAddress({ file: loop.file, line }), tabindex: -1 },
        `line ${line}`));
}

/**
 * @param {Model} model
 * @param {Loop} loop
 * @returns {Content}
 */
function assembly(model, loop) {
  if (!loop.parts) return notice("Left out for size; 'hotloop annotate --asm' shows it.");
  const parts = loop.parts.filter((part) => part.instructions.length);
  if (!parts.length) return notice("This report has no machine code for the loop.");
  const hottest = largest(parts.flatMap((part) => part.instructions.map((item) => item[4])));
  return parts.map((part) => disclosure("panel.part",
    [element("b", capital(part.name.replace("-", " "))),
      element("span.faint", count(part.instructions.length, "instruction")),
      element("b", percent(part.share))],
    () => element(`div.code.assembly${model.data.profiled ? "" : ".cold"}`,
      part.instructions.map((instruction) => instructionRow(loop, instruction, hottest))),
    part.body || part.share * 10 > loop.share));
}
