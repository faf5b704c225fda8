"use strict";
// The opening view: the answer, where the time went, and the ranked loops.

/** @type {[Tone, string][]} */
const TONES = [
  ["scalar", "Scalar"], ["mixed", "Partly vector"], ["vector", "Vector"], ["other", "Other"],
];

/** @type {(a: Loop, b: Loop) => number} */
const byPlace = (a, b) => byText(usersSite(a).file || "", usersSite(b).file || "") ||
  (usersSite(a).line || 0) - (usersSite(b).line || 0);

/** @type {(loop: Loop) => number} */
const urgency = (loop) => TONES.findIndex(([tone]) => tone === loop.tone);

/** @type {(loop: Loop) => number} */
const gainOf = ({ gain }) => (gain ? Math.sqrt(gain.low * gain.high) : 0);

/** @type {Record<string, (a: Loop, b: Loop) => number>} */
const LOOP_ORDERS = {
  "": (a, b) => b.share - a.share || Number(a.system) - Number(b.system) || urgency(a) - urgency(b),
  "total": (a, b) => b.total - a.total,
  "gain": (a, b) => gainOf(b) - gainOf(a),
  "place": byPlace,
  "cause": (a, b) => byText(a.cause, b.cause),
};

/**
 * Loops that the reader opened or closed, so that another filter finds them so.
 * @type {Map<Loop, boolean>}
 */
const openLoops = new Map();

/**
 * Without a profile, loops are counted instead of timed.
 * @param {Loop[]} loops
 * @returns {Group[]}
 */
function loopCounts(loops) {
  return TONES.map(([tone, label]) => {
    const size = loops.filter((loop) => loop.group === tone).length;
    const share = size / loops.length;
    return { key: tone, tone, label, share, figure: number(size), modules: [] };
  }).filter((slice) => slice.share > 0);
}

/**
 * The parts of the summary bar, which are also the choices of the status filter.
 * @type {(data: Data) => Group[]}
 */
const groupsOf = (data) => (data.profiled ? data.split : loopCounts(data.loops));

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
  const slices = groupsOf(data).map((group) =>
    ({ ...group, href: address("loops", { status: group.key }) }));
  return element("section.answer",
    element("h1", data.trials || headline),
    element("p.lead", [data.trials && `${headline}.`, lead, data.breakdown, data.caveat]
      .filter(Boolean).join(" "), " ",
    data.problems.length > 0 &&
      link(address("problems"), `${count(data.problems.length, "problem")} with the inputs.`)),
    data.priority && element("p.priority", withFlags(data.priority)),
    slices.length > 0 && [stack(slices), legend(slices)]);
}

/**
 * @param {Model} model
 * @param {Loop} loop
 * @param {number} rank
 * @param {(loop: Loop) => number} timeOf The share that the list is about.
 * @param {number} longest The share that fills the meter.
 * @param {boolean} open Unless the reader chose otherwise.
 * @returns {HTMLElement}
 */
function loopCard(model, loop, rank, timeOf, longest, open) {
  const summary = [
    element("span.rank", String(rank)),
    model.data.profiled && element("span.share", element("b", percent(timeOf(loop)) || "–"),
      meter(timeOf(loop) / longest, loop.tone)),
    element("span.name", element("b.place", usersPlace(loop)), " ",
      element("span.faint", loop.owner)),
    element("span.verdict",
      !["none", "outer-loop", "library-call"].includes(loop.cause) &&
        element("span.tag.cause", loop.cause === "unknown" ? "cause unknown" : loop.cause),
      loopBadges(loop)),
  ];
  const card = disclosure("panel.loop", summary, () => element("div.body",
    excerpt(model, loop, 6), adviceList(model, loop, false),
    element("p.actions", link(model.loopAddress(loop), "Assembly and details"),
      model.sourceLink(loop))),
  openLoops.has(loop) ? Boolean(openLoops.get(loop)) : open);
  const heading = /** @type {HTMLElement} */ (card.firstElementChild);
  heading.addEventListener("click", () => openLoops.set(loop, !card.hasAttribute("open")));
  return card;
}

/** @type {(loop: Loop) => string} */
const loopText = (loop) => [
  place(loop), loop.function, loop.inlined_into, loop.status, loop.cause, loop.limit_status,
  usersPlace(loop), loop.owner, ...loop.marks.map((mark) => mark.text),
  ...loop.words.map((word) => word.message), ...loop.hints.map((hint) => hint.text),
].join("\n");

/**
 * @param {Data} data
 * @param {Loop[]} loops
 * @returns {Menu[]}
 */
function loopMenus(data, loops) {
  /** @type {[string, string][]} */
  const orders = data.profiled ? [["", "Sort by own time"], ["total", "Sort by total time"]]
    : [["", "Sort by status"]];
  if (loops.some((loop) => loop.gain)) orders.push(["gain", "Sort by gain"]);
  /** @type {(group: Group) => [string, string]} */
  const choice = (group) => [group.key, `${group.label} (${group.figure || percent(group.share)})`];
  // A group whose loops had no samples is not in the bar.
  const cold = loopCounts(loops).filter(({ key }) => !groupsOf(data).some((own) => own.key === key))
    .map((group) => ({ ...group, label: `${group.label} loops`, figure: "0%" }));
  /** @type {(key: string, valueOf: (loop: Loop) => string | null) => Menu} */
  const menu = (key, valueOf) =>
    ({ key, label: capital(key), choices: choicesAmong(loops.map(valueOf), `Any ${key}`) });
  /** @type {Menu[]} */
  const menus = [
    { key: "status", label: "Status",
      choices: [["", "Any status"], ...[...groupsOf(data), ...cold].map(choice)] },
    ...Object.entries(LOOP_FACTS).map(([key, valueOf]) => menu(key, valueOf)),
    { key: "sort", label: "Order",
      choices: [...orders, ["place", "Sort by file and line"], ["cause", "Sort by cause"]] },
  ];
  return menus.filter(({ choices }) => choices.length > 1);
}

/**
 * What the menus filter by, besides the status.
 * @type {Record<string, (loop: Loop) => string | null>}
 */
const LOOP_FACTS = {
  cause: (loop) => loop.cause,
  limit: (loop) => (loop.limit === "unknown" ? null : loop.limit),
  proof: (loop) => proofOf(loop),
  file: (loop) => usersSite(loop).file,
};

/**
 * @param {Group} group Of time that is no loop's.
 * @returns {{summary: string, content: Content}}
 */
function timeWithoutLoops(group) {
  return {
    summary: `${group.label}: ${percent(group.share)} of the time, in no loop`,
    content: group.modules.length > 0 && table([">Time", "Module"], group.modules, (module) =>
      [percent(module.share), link(address("functions", { q: module.name }), module.name)]),
  };
}

/**
 * @param {Model} model
 * @param {Loop[]} loops In the order of their ranks.
 * @param {URLSearchParams} query
 * @returns {{summary: string, content: Content}}
 */
function loopList(model, loops, query) {
  const group = model.data.split.find(({ key }) => key === query.get("status"));
  if (group && !TONES.some(([tone]) => tone === group.key)) return timeWithoutLoops(group);
  const matches = matcher(query.get("q"));
  const facts = Object.entries(LOOP_FACTS);
  const shown = loops.filter((loop) => matches(loopText(loop)) && fitsMenus(query, {
    status: loop.group, ...Object.fromEntries(facts.map(([key, valueOf]) => [key, valueOf(loop)])),
  })).sort(LOOP_ORDERS[query.get("sort") || ""]);
  const byTotal = query.get("sort") === "total";
  /** @type {(loop: Loop) => number} */
  const timeOf = (loop) => (byTotal ? loop.total : loop.share);
  const ranked = byTotal ? [...loops].sort(LOOP_ORDERS.total) : loops;
  const ranks = new Map(ranked.map((loop, index) => [loop, index + 1]));
  // The first few are open, but of a loop's copies only one.
  const first = [...groupBy(shown.slice(0, 50), usersPlace).values()].slice(0, 3)
    .map(([top]) => top);
  const list = element("div.cards");
  const more = paged(list, shown, (loop) => loopCard(model, loop, ranks.get(loop) || 0, timeOf,
    timeOf(ranked[0]), first.includes(loop)), 50);
  const share = percent(sum(shown.map((loop) => loop.share)));
  return {
    summary: shownOf(shown.length, loops.length, "loop") + (share && `, ${share} of the time`) +
      (byTotal ? ". Each row has its total, with inner loops and the kernel." : ""),
    content: shown.length ? [list, more] : notice("No loop matches."),
  };
}

/**
 * @param {Model} model
 * @param {URLSearchParams} query
 * @returns {Content}
 */
function loopsView(model, query) {
  const { data } = model;
  const loops = data.loops.filter((loop) => loop.listed).sort(LOOP_ORDERS[""]);
  return [
    answer(data),
    data.narrowed && notice("Narrowed by --changed to the loops that the patch touches."),
    gainChart(model, loops),
    loops.length
      ? filteredList("loops", query, loopMenus(data, loops), () => loopList(model, loops, query))
      : data.functions.length > 0 && functionTable(model, data.functions.slice(0, 10)),
  ];
}
