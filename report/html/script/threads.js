"use strict";
// Thread balance, and what each thread did over time.

const DOING = { work: "Work outside loops", openmp: "Waiting in OpenMP", mpi: "In MPI" };
const SERIES_COLOURS = 8;

/** @type {(thread: Thread) => string} */
const threadName = (thread) =>
  `${thread.rank === null ? "" : `rank ${thread.rank} `}thread ${thread.thread}`;

/** @type {(time: number) => string} */
const seconds = (time) => `${time.toFixed(3)} s`;

/**
 * @param {Model} model
 * @param {LoopName} name
 * @returns {Content}
 */
function namedLoopLink(model, name) {
  const loop = model.loopNamed(name);
  if (!loop) return place(name);
  return [link(model.loopAddress(loop), usersPlace(loop)), " ", element("span.faint", loop.owner)];
}

/**
 * @template {Thread & {share: number}} T
 * @param {T[]} threads
 * @param {(thread: T) => Slice[]} slicesOf
 * @returns {Content}
 */
function threadBars(threads, slicesOf) {
  const most = largest(threads.map((thread) => thread.share)) || 1;
  const rows = element("div.bars");
  return [rows, paged(rows, threads, (thread) => {
    const slices = slicesOf(thread);
    return element("div.bar", element("span", threadName(thread)),
      stack(slices.map((slice) =>
        ({ ...slice, share: slice.share / most, figure: percent(slice.share) }))),
      element("span", element("b", percent(slices[0].share) || "0%"),
        slices.slice(1).map((slice) => slice.share > 0 &&
          element("span.faint", ` + ${percent(slice.share)} ${slice.label}`))));
  }, 32)];
}

/**
 * @param {Spread} spread
 * @param {number} threads
 * @returns {HTMLElement}
 */
function spreadBadge(spread, threads) {
  if (threads < 2) return badge("other", "on one thread");
  const imbalance = `imbalance ${(100 * spread.imbalance).toFixed(0)}%`;
  return spread.imbalanced ? badge("scalar", `uneven: ${imbalance}`) : badge("other", imbalance);
}

/**
 * @param {ThreadTime} thread
 * @returns {Slice[]}
 */
function threadSlices(thread) {
  const unit = thread.share / (thread.samples || 1);
  return [
    { tone: "work", label: "work", share: thread.work * unit },
    { tone: "outside", label: "in OpenMP", share: thread.openmp * unit },
    { tone: "mixed", label: "in MPI", share: thread.mpi * unit },
  ];
}

/**
 * @param {Model} model
 * @returns {Content}
 */
function threadsView(model) {
  const balance = /** @type {Balance} */ (model.data.threads);
  const all = balance.threads.map(threadSlices);
  const totals = all[0].map((slice, at) =>
    ({ ...slice, label: capital(slice.label), share: sum(all.map((own) => own[at].share)) }));
  const missed = 1 - sum(totals.map((slice) => slice.share));
  if (missed >= 0.0005) {
    totals.push({ tone: "unread", label: "Without samples, and so in no thread", share: missed });
  }
  const cards = element("div.cards");
  return [
    element("h1", "Thread balance"),
    element("p.lead", "Imbalance is the part of the busiest thread's time that even shares would " +
      "save. A thread that waits asleep has no samples, only a shorter bar."),
    balance.waiting_hidden_in && notice(`${balance.waiting_hidden_in} has no symbols, so waiting ` +
      "in an OpenMP or MPI runtime that is linked into it counts as work."),
    element("section.panel.balance",
      element("header", element("b.name", "All work"), spreadBadge(balance, all.length)),
      element("div.body", threadBars(balance.threads, threadSlices),
        legend(totals.filter((slice) => slice.share > 0)))),
    balance.loops.length > 0 && element("h2", "By loop"), cards,
    paged(cards, balance.loops, (row) => element("section.panel.balance",
      element("header", element("b", percent(row.share)),
        element("span.name", namedLoopLink(model, row)), spreadBadge(row, row.threads.length)),
      element("div.body",
        threadBars(row.threads, ({ share }) => [{ tone: "work", label: "work", share }]),
        row.hint && element("p", element("b", "Fix "), withFlags(row.hint)))), 10),
  ];
}

/** @typedef {{mark: string, style: string, label: Content, words: string}} Series */

/**
 * Loops get letters in the order of their time, as in the terminal.
 * @param {Model} model
 * @param {Activity} activity
 * @returns {Series | null}
 */
function seriesOf(model, activity) {
  if (!activity.doing) return null;
  const loop = activity.line === null ? undefined : model.loopNamed(activity);
  if (!loop) {
    const words = DOING[activity.doing];
    const mark = { work: "–", openmp: "·", mpi: "≈" }[activity.doing];
    return { mark, style: activity.doing === "work" ? "plain" : "waits", label: words, words };
  }
  const rank = model.data.loops.slice(0, 26).indexOf(loop);
  if (rank < 0) return { mark: "+", style: "plain", label: "Other loops", words: usersPlace(loop) };
  return {
    mark: String.fromCharCode(65 + rank), style: `series-${rank % SERIES_COLOURS}`,
    label: namedLoopLink(model, activity), words: usersPlace(loop),
  };
}

/** @type {(series: Series) => Content} */
const seriesLabel = (series) => [element(`span.key.${series.style}`, series.mark), series.label];

/**
 * @param {Timeline} timeline
 * @param {(Series | null)[]} buckets
 * @returns {HTMLElement} With a run of like buckets as one block.
 */
function track(timeline, buckets) {
  const node = element("div.track");
  for (let first = 0, end = 0; first < buckets.length; first = end) {
    const series = buckets[first];
    /** @type {(other: Series | null) => boolean} */
    const same = (other) => (series && other ? series.words === other.words &&
      series.mark === other.mark : series === other);
    while (end < buckets.length && same(buckets[end])) end++;
    const span = [first, end].map((at) => seconds(timeline.from + at * timeline.step)).join(" to ");
    append(node, elementWith(`span.${series ? series.style : "idle"}`, {
      "--size": (end - first) / buckets.length,
      title: `${span}: ${series ? series.words : "not running"}`,
    }, series && series.mark));
  }
  return node;
}

/**
 * @param {Model} model
 * @returns {Content}
 */
function timelineView(model) {
  const timeline = /** @type {Timeline} */ (model.data.timeline);
  const rows = timeline.threads.map((thread) =>
    ({ thread, buckets: thread.buckets.map((bucket) => seriesOf(model, bucket)) }));
  const used = new Map(rows.flatMap((row) => row.buckets).flatMap((series) =>
    (series ? [[series.mark, series]] : [])));
  const length = rows[0].buckets.length * timeline.step;
  const axis = element("div.axis", [0, 0.25, 0.5, 0.75, 1].map((part) =>
    element("span", seconds(timeline.from + part * length))));
  const chart = element("div.bars.timeline", element("div.bar", element("span"), axis));
  const more = paged(chart, rows, (row) =>
    element("div.bar", element("span", threadName(row.thread)), track(timeline, row.buckets)), 64);
  return [
    element("h1", "Timeline"),
    element("p.lead", "What each thread mostly did at each moment. A gap is time not running."),
    element("div.panel.body", element("div.scrolls", chart), more, element("ul.legend",
      [...used].sort((a, b) => byText(a[0], b[0])).map(([, series]) =>
        element("li", seriesLabel(series))))),
    element("h2", "Phases"),
    table(["Main work", ">Of the phase", ">Option"], timeline.phases, (phase) => {
      const series = seriesOf(model, phase);
      return [series ? seriesLabel(series) : "no samples", percent(phase.share),
        element("code", `--time ${phase.from.toFixed(3)}..${phase.to.toFixed(3)}`)];
    }),
  ];
}
