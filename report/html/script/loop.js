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
 * @returns {Content} The cause, further blockers and the limit, unless the excerpt has them.
 */
function markFields(model, loop) {
  const shown = marksInExcerpt(model, loop);
  return [["Why", "cause"], ["Also", "blocker"], ["Limit", "limit"]].map(([label, kind]) =>
    field(label, loop.marks.filter((mark) => mark.kind === kind && !shown.includes(mark))
      .map((mark) => element(`p.${kind === "cause" ? "why" : kind}`,
        mark.line !== null && [model.lineLink(mark, usersSite(loop).file), ": "],
        withFlags(mark.text)))));
}

/**
 * @param {Model} model
 * @param {Loop} loop
 * @param {number} most
 * @returns {Content}
 */
function strideList(model, loop, most) {
  const accesses = loop.accesses.filter((access) => access.strided || most === Infinity);
  const rest = accesses.length - most;
  return accesses.length > 0 && element("ul.strides",
    accesses.slice(0, most).map((access) => element("li", access.words,
      element("span.faint", access.writes ? " (store" : " (load",
        most === Infinity && access.line !== null &&
          [", ", model.lineLink(access, usersSite(loop).file)], ")"))),
    rest > 0 && element("li.faint", `and ${number(rest)} more`));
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
    markFields(model, loop),
    field("Ran", loop.extent),
    field("Strides", strideList(model, loop, whole ? Infinity : 3)),
    field("In calls", loop.callees),
    field("Kernel", loop.kernel),
    field("Compiler", loop.words.slice(0, whole ? undefined : Number(!loop.overruled)).map((word) =>
      element("p.words", word.compiler && `${word.compiler}: `, word.message))),
    remedyFields(loop, whole),
    whole && field("Evidence", loop.evidence.map((text) => element("p", text))),
    field("Loop",
      loop.user_call && element("p", model.siteLink(loop), ` in ${loop.library_owner}`)),
    field("Inlined at",
      loop.call_sites.slice(0, whole ? undefined : Number(!loop.user_call)).map(callItem)));
}

/**
 * @param {Loop} loop
 * @returns {Content}
 */
function loopBadges(loop) {
  const proof = proofOf(loop);
  return [
    loop.limit_status && element("span.tag.limit", loop.limit_status),
    badge(loop.tone, loop.status),
    proof && element(`span.tag.proof.${PROOF_TONES[proof]}`, proof),
  ];
}

/**
 * @param {Model} model
 * @param {Loop[]} loops
 * @returns {Content}
 */
function relatedLoops(model, loops) {
  return loops.slice(0, 20).map((loop) => element("p",
    link(model.loopAddress(loop), usersPlace(loop)), ` ${loop.owner} `,
    badge(loop.tone, loop.status), " ", percent(loop.share)))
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
  if (!query.get("at")) return loopsView(model, query);
  const loop = (model.copies.get(query.get("at") || "") || [])[Number(query.get("copy") || 1) - 1];
  if (!loop) {
    return notice([`This report has no loop at ${query.get("at")}. `,
      link(address("loops"), "Show all loops")]);
  }
  const time = loop.total > 0 && [
    `${percent(loop.share) || "0%"} of the time, in ${count(loop.samples, "sample")}`,
    loop.total > loop.share && `; ${percent(loop.total)} with inner loops and the kernel`, "."];
  return [
    element("h1", usersPlace(loop), " ", element("span.verdict", loopBadges(loop))),
    element("p.lead", loop.owner && `In ${loop.owner}. `, time, " ", model.sourceLink(loop)),
    element("div.panel.body", excerpt(model, loop, 20), adviceList(model, loop, true)),
    element("h2", "Assembly"),
    assembly(model, loop),
    element("h2", "About this loop"),
    loopContext(model, loop),
  ];
}
