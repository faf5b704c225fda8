"use strict";
// One loop: its cause and advice, and the page that adds its assembly.

/**
 * @param {string} label
 * @param {Content} content
 * @returns {Content}
 */
function field(label, content) {
  const empty = !content || (Array.isArray(content) && !content.length);
  return !empty && [element("dt", label), element("dd", content)];
}

/**
 * @param {string} text
 * @returns {Content} With each compiler flag as code, which no line break splits.
 */
function withFlags(text) {
  return text.split(/(?<= )(--?[A-Za-z][\w=-]*)/).map((piece, index) =>
    (index % 2 ? element("code.flag", piece) : piece));
}

/**
 * @param {Model} model
 * @param {Loop} loop
 * @param {boolean} whole
 * @returns {HTMLElement}
 */
function adviceList(model, loop, whole) {
  /** @type {(call: Call) => HTMLElement} */
  const callItem = (call) =>
    element("p", model.siteLink(call), call.function && ` in ${call.function}`);
  return element("dl.fields",
    field("Why", loop.why && element("p.why", loop.why)),
    field("In calls", loop.callees),
    field("Kernel", loop.kernel),
    field("Compiler", loop.words.slice(0, whole ? undefined : Number(!loop.overruled)).map((word) =>
      element("p.words", word.compiler && `${word.compiler}: `, word.message))),
    remedyFields(loop, whole),
    whole && field("Evidence", loop.evidence.map((text) => element("p", text))),
    field("Inlined at", loop.call_sites.slice(0, whole ? undefined : 1).map(callItem)),
    field("From", loop.user_call && callItem(loop.user_call)));
}

/**
 * @param {Model} model
 * @param {Loop[]} loops
 * @returns {Content}
 */
function relatedLoops(model, loops) {
  return loops.slice(0, 20).map((loop) => element("p", link(model.loopAddress(loop), place(loop)),
    ` ${loop.owner} `, badge(loop.tone, loop.status), " ", percent(loop.share)))
    .concat(loops.length > 20 ? [element("p.faint", `and ${number(loops.length - 20)} more`)] : []);
}

/**
 * @param {Model} model
 * @param {Loop} loop
 * @returns {Content}
 */
function loopContext(model, loop) {
  const { loops, causes } = model.data;
  const index = loops.indexOf(loop);
  const cause = causes[loop.cause];
  return element("dl.fields.panel",
    field("Cause", [element("p", element("b", loop.cause), `: ${cause.summary}`),
      element("p.faint", cause.meaning)]),
    field("Function", loop.function && element("code", loop.function)),
    field("Inside", relatedLoops(model, loop.parent === null ? [] : [loops[loop.parent]])),
    field("Holds", relatedLoops(model, loops.filter((inner) => inner.parent === index))),
    field("Copies", relatedLoops(model, model.copiesAt(loop).filter((copy) => copy !== loop))));
}

/**
 * @param {Model} model
 * @param {URLSearchParams} query
 * @returns {Content}
 */
function loopView(model, query) {
  const loop = (model.copies.get(query.get("at") || "") || [])[Number(query.get("copy") || 1) - 1];
  if (!loop) return notice(`This report has no loop at ${query.get("at")}.`);
  const time = loop.total > 0 && [
    `${percent(loop.share) || "0%"} of the time, in ${count(loop.samples, "sample")}`,
    loop.total > loop.share && `; ${percent(loop.total)} with inner loops and the kernel`, "."];
  return [
    element("h1", place(loop), " ", badge(loop.tone, loop.status)),
    element("p.lead", loop.owner && `In ${loop.owner}. `, time, " ",
      loop.file !== null && link(lineAddress(loop), "Show in source")),
    element("div.panel.body", excerpt(model, loop, 40), adviceList(model, loop, true)),
    element("h2", "Assembly"),
    assembly(model, loop),
    element("h2", "About this loop"),
    loopContext(model, loop),
  ];
}
