"use strict";
// The opening view: the answer, where the time went, and the ranked loops.

/** @type {[Tone, string][]} */
const TONES = [
  ["scalar", "Scalar"], ["mixed", "Partly vector"], ["vector", "Vector"], ["other", "Other"],
];

/** @type {(a: Loop, b: Loop) => number} */
const byPlace = (a, b) => byText(a.file || "", b.file || "") || (a.line || 0) - (b.line || 0);

/** @type {(loop: Loop) => number} */
const urgency = (loop) => TONES.findIndex(([tone]) => tone === loop.tone);

/** @type {Record<string, (a: Loop, b: Loop) => number>} */
const LOOP_ORDERS = {
  "": (a, b) => b.share - a.share || Number(a.system) - Number(b.system) || urgency(a) - urgency(b),
  "total": (a, b) => b.total - a.total,
  "place": byPlace,
  "cause": (a, b) => byText(a.cause, b.cause),
};

/**
 * Loops that the reader opened or closed, so that Back finds them so.
 * @type {Map<Loop, boolean>}
 */
const openLoops = new Map();

/**
 * Without a profile, loops are counted instead of timed.
 * @param {Loop[]} loops
 * @returns {Slice[]}
 */
function loopCounts(loops) {
  return TONES.map(([tone, label]) => {
    const size = loops.filter((loop) => loop.tone === tone).length;
    return { tone, label, share: size / loops.length, figure: number(size) };
  }).filter((slice) => slice.share > 0);
}

/**
 * @param {Data} data
 * @returns {HTMLElement}
 */
function answer(data) {
  const missed = data.loops.filter((loop) => loop.tone === "scalar" || loop.tone === "mixed");
  const vector = data.loops.filter((loop) => loop.tone === "vector");
  const [headline, lead] = data.answer ? [data.answer, data.margins] : [
    `${count(missed.length, "loop")} not vectorized, ${number(vector.length)} vectorized`,
    "To rank loops by time, run 'hotloop record -- COMMAND' and add hotloop.data as an input."];
  const slices = data.profiled ? data.split : loopCounts(data.loops);
  return element("section.answer",
    element("h1", headline),
    element("p.lead", [lead, data.breakdown, data.caveat].join(" "), " ",
      data.problems.length > 0 &&
        link(address("problems"), `${count(data.problems.length, "problem")} with the inputs.`)),
    slices.length > 0 && [stack(slices), legend(slices)]);
}

/**
 * @param {Model} model
 * @param {Loop} loop
 * @param {number} rank
 * @param {boolean} open Unless the reader chose otherwise.
 * @returns {HTMLElement}
 */
function loopCard(model, loop, rank, open) {
  const summary = [
    element("span.rank", String(rank)),
    model.data.profiled && element("span.share", element("b", percent(loop.share) || "–"),
      meter(loop.share / model.data.loops[0].share, loop.tone)),
    element("span.name", element("b.place", place(loop)), " ", element("span.faint", loop.owner)),
    element("span.verdict",
      !["none", "outer-loop", "library-call"].includes(loop.cause) &&
        element("span.tag.cause", loop.cause === "unknown" ? "cause unknown" : loop.cause),
      badge(loop.tone, loop.status)),
  ];
  const card = disclosure("panel.loop", summary, () => element("div.body",
    excerpt(model, loop, 6), adviceList(model, loop, false),
    element("p.actions", link(model.loopAddress(loop), "Assembly and details"),
      loop.file !== null && link(lineAddress(loop), "Show in source"))),
  openLoops.has(loop) ? Boolean(openLoops.get(loop)) : open);
  const heading = /** @type {HTMLElement} */ (card.firstElementChild);
  heading.addEventListener("click", () => openLoops.set(loop, !card.hasAttribute("open")));
  return card;
}

/** @type {(loop: Loop) => string} */
const loopText = (loop) => [
  place(loop), loop.function, loop.inlined_into, loop.status, loop.cause, loop.why,
  loop.user_call && place(loop.user_call),
  ...loop.words.map((word) => word.message), ...loop.hints.map((hint) => hint.text),
].join("\n");

/**
 * @param {Loop[]} loops
 * @param {boolean} profiled
 * @returns {Menu[]}
 */
function loopMenus(loops, profiled) {
  /** @type {[string, string][]} */
  const first = profiled ? [["", "Sort by own time"], ["total", "Sort by total time"]]
    : [["", "Sort by status"]];
  return [
    { key: "status", label: "Status",
      choices: choicesAmong(loops.map((l) => l.tone), "Any status") },
    { key: "cause", label: "Cause", choices: choicesAmong(loops.map((l) => l.cause), "Any cause") },
    { key: "file", label: "File", choices: choicesAmong(loops.map((l) => l.file), "Any file") },
    { key: "sort", label: "Order",
      choices: [...first, ["place", "Sort by file and line"], ["cause", "Sort by cause"]] },
  ];
}

/**
 * @param {Model} model
 * @param {URLSearchParams} query
 * @returns {Content}
 */
function loopsView(model, query) {
  const { data } = model;
  const loops = data.loops.filter((loop) => loop.listed).sort(LOOP_ORDERS[""]);
  const ranks = new Map(loops.map((loop, index) => [loop, index + 1]));
  function draw() {
    const matches = matcher(query.get("q"));
    const shown = loops.filter((loop) =>
      fitsMenus(query, { status: loop.tone, cause: loop.cause, file: loop.file }) &&
      matches(loopText(loop))).sort(LOOP_ORDERS[query.get("sort") || ""]);
    // The first few are open, but of a loop's copies only one.
    const first = [...groupBy(shown.slice(0, 50), place).values()].slice(0, 3).map(([top]) => top);
    const list = element("div.cards");
    const more = paged(list, shown,
      (loop) => loopCard(model, loop, ranks.get(loop) || 0, first.includes(loop)), 50);
    const share = percent(sum(shown.map((loop) => loop.share)));
    return {
      summary: shownOf(shown.length, loops.length, "loop") + (share && `, ${share} of the time`),
      content: shown.length ? [list, more] : notice("No loop matches."),
    };
  }
  return [
    data.plan && planSection(data.plan),
    answer(data),
    data.narrowed && notice("Narrowed by --changed to the loops that the patch touches."),
    loops.length ? filteredList("loops", query, loopMenus(loops, data.profiled), draw)
      : data.functions.length > 0 && functionTable(model, data.functions.slice(0, 10)),
  ];
}
