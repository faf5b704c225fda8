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
 * @returns {HTMLElement}
 */
function sourceRow(site, text, heat) {
  return elementWith("div.row", { "data-line": site.line }, heat,
    elementWith("a.line", { href: lineAddress(site), tabindex: -1 }, String(site.line)),
    element("code", inked(text)));
}

/**
 * The lines of a loop that say the most: its first, the blamed one, the hottest, their neighbours.
 * @param {Loop} loop
 * @param {number} most
 * @returns {number[]}
 */
function tellingLines(loop, most) {
  const first = loop.line || 1;
  const hottest = [...loop.heat].sort((a, b) => b[1] - a[1]).map(([line]) => line);
  const chosen = new Set([first, loop.why_line || first, ...hottest.slice(0, most - 2)]);
  for (let line = first; line <= loop.end_line && chosen.size < most; line++) chosen.add(line);
  return [...chosen].sort((a, b) => a - b);
}

/**
 * @param {Model} model
 * @param {Loop} loop
 * @param {number} most Lines.
 * @returns {Content}
 */
function excerpt(model, loop, most) {
  const lines = model.linesOf(loop.file);
  const chosen = tellingLines(loop, most).filter((line) => line && line <= lines.length);
  if (!chosen.length) {
    const sheet = loop.file === null ? null : model.sheets.get(loop.file);
    return sheet && sheet.lack && element("p.faint", `The source is not shown: ${sheet.lack}.`);
  }
  const heat = new Map(loop.heat);
  const hottest = largest([...heat.values()]);
  const indent = Math.min(...chosen.map((line) => lines[line - 1].search(/\S/))
    .filter((column) => column >= 0));
  return element(`div.code.excerpt${model.data.profiled ? "" : ".cold"}`, chosen.map((line, at) => {
    const row = sourceRow({ file: loop.file, line }, lines[line - 1].slice(indent),
      heatCell(heat.get(line) || 0, hottest));
    row.classList.toggle("blamed", line === loop.why_line);
    row.classList.toggle("after-gap", at > 0 && chosen[at - 1] !== line - 1);
    return row;
  }));
}

/**
 * @param {string} patch
 * @returns {HTMLElement}
 */
function patchBlock(patch) {
  const text = element("pre", patch.replace(/\r?\n$/, "").split(/\r?\n/).map((line) => {
    const kind = /^(\+\+\+ |--- |@@)/.test(line) ? "faint"
      : line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "context";
    return element(`span.${kind}`, line, "\n");
  }));
  const save = elementWith("a", { download: "fix.diff" }, "Save the patch");
  save.setAttribute("href", `data:text/x-diff;charset=utf-8,${encodeURIComponent(patch)}`);
  return element("div.patch", text, save);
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
