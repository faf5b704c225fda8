"use strict";
// The chart of each hot loop's share of the time against what its best fix may gain.

const HOTTEST_POINTS = 12;
const NOTABLE_GAIN = 1.02; // for which a colder loop is shown too
const LEAST_POINT = 0.01; // of the time
const POINT_SIZE = { x: 0.036, y: 0.14 }; // of the plot, in the narrowest window that shows it all
const LABEL_WIDTH = 0.24;

/** @type {Record<string, {mark: string, label: string}>} */
const LIMITS = {
  memory: { mark: "M", label: "memory" },
  latency: { mark: "L", label: "latency of a chain" },
  throughput: { mark: "T", label: "throughput" },
  branch: { mark: "B", label: "branches" },
  divide: { mark: "D", label: "the divider" },
  call: { mark: "C", label: "calls" },
  kernel: { mark: "K", label: "the kernel" },
  sharing: { mark: "S", label: "shared cache lines" },
  unknown: { mark: "?", label: "not known" },
};

/**
 * @param {string} limit
 * @returns {HTMLElement}
 */
function limitKey(limit) {
  const style = limit === "unknown" ? "plain" : `series-${Object.keys(LIMITS).indexOf(limit)}`;
  return element(`span.key.${style}`, LIMITS[limit].mark);
}

/**
 * A logarithmic axis that starts and ends at one of `ticks`, or ends at the largest value.
 * @param {number[]} values
 * @param {number[]} ticks
 * @returns {{ticks: number[], at: (value: number) => number}}
 */
function logAxis(values, ticks) {
  const low = ticks.filter((tick) => tick <= Math.min(...values)).pop() || ticks[0];
  const high = ticks.find((tick) => tick > low && tick >= largest(values)) || largest(values);
  /** @type {(value: number) => number} */
  const at = (value) => Math.log(Math.max(value, low) / low) / Math.log(high / low);
  /** @type {number[]} */
  const kept = [];
  for (const tick of ticks.filter((value) => value >= low && value <= high)) {
    if (!kept.length || at(tick) - at(kept[kept.length - 1]) > 0.12) kept.push(tick);
  }
  return { ticks: kept, at };
}

/**
 * Moves points aside until none hides another; the later ones give way.
 * @param {{x: number, y: number}[]} points
 * @returns {void}
 */
function spreadPoints(points) {
  points.forEach((point, index) => {
    /** @type {(x: number) => boolean} */
    const isFree = (x) => x >= 0 && x <= 1 && points.slice(0, index).every((other) =>
      Math.abs(other.x - x) >= POINT_SIZE.x || Math.abs(other.y - point.y) >= POINT_SIZE.y);
    for (let shift = 0; shift < 1; shift += POINT_SIZE.x / 4) {
      const x = [point.x - shift, point.x + shift].find(isFree);
      if (x === undefined) continue;
      point.x = x;
      break;
    }
  });
}

/** @type {(loop: Loop) => string} */
const gainSummary = (loop) => [
  `${usersPlace(loop)}: ${percent(loop.share)} of the time`,
  loop.limit !== "unknown" && `limited by ${LIMITS[loop.limit].label}`,
  loop.gain ? loop.gain.words : "no estimate of a gain",
].filter(Boolean).join("; ");

/**
 * @param {Model} model
 * @param {Loop[]} listed Hottest first.
 * @returns {Content} Nothing where no gain or limit is known.
 */
function gainChart(model, listed) {
  const loops = listed.filter((loop) => loop.share >= LEAST_POINT)
    .filter((loop, index) => index < HOTTEST_POINTS || gainOf(loop) >= NOTABLE_GAIN);
  if (!loops.some((loop) => loop.gain || loop.limit !== "unknown")) return null;
  const shares = logAxis(loops.map((loop) => loop.share),
    [0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1]);
  const gains = logAxis([1, ...loops.map((loop) => (loop.gain ? loop.gain.high : 1))],
    [1, 1.02, 1.05, 1.1, 1.2, 1.5, 2, 3, 5, 10, 20, 50, 100]);
  const lane = -0.2; // under the axis, for the loops without an estimate
  const points = loops.map((loop) => ({
    loop,
    x: shares.at(loop.share),
    y: loop.gain ? gains.at(Math.sqrt(loop.gain.low * loop.gain.high)) : lane,
  }));
  spreadPoints(points);

  const title = "The speed-up of the whole program from each loop's best fix, by the loop's time";
  const detail = element("p.detail", title);
  const plot = element("div.plot",
    gains.ticks.map((tick) => elementWith("span.level", { "--y": gains.at(tick) }, `${tick}×`)),
    points.some((point) => !point.loop.gain) &&
      elementWith("span.level.lane", { "--y": lane }, "no estimate"),
    shares.ticks.map((tick) =>
      elementWith("span.tick", { "--x": shares.at(tick) }, `${100 * tick}%`)),
    points.map(({ loop: { gain }, x }) => gain && elementWith("span.range",
      { "--x": x, "--y": gains.at(gain.low), "--size": gains.at(gain.high) - gains.at(gain.low) })),
    points.map(({ loop, x, y }) => {
      const point = elementWith("a.point", {
        href: model.loopAddress(loop), "aria-label": gainSummary(loop), "--x": x, "--y": y,
      }, limitKey(loop.limit));
      for (const event of ["mouseenter", "focus"]) {
        point.addEventListener(event, () => fill(detail, gainSummary(loop)));
      }
      for (const event of ["mouseleave", "blur"]) {
        point.addEventListener(event, () => fill(detail, title));
      }
      const side = x > 0.5 ? -1 : 1;
      const isCrowded = points.some((other) => other.loop !== loop &&
        Math.abs(other.y - y) < POINT_SIZE.y && Math.abs(other.x - x) < 2 * LABEL_WIDTH &&
        Math.sign(other.x - x) === side &&
        (Math.abs(other.x - x) < LABEL_WIDTH || (other.x > 0.5) !== (x > 0.5)));
      append(point, !isCrowded && element(`span.label${side < 0 ? ".left" : ""}`,
        usersPlace(loop).replace(/.*\//, "")));
      return point;
    }));
  const used = Object.keys(LIMITS).filter((limit) => loops.some((loop) => loop.limit === limit));
  return element("section.panel.gains", detail, element("div.scrolls", plot),
    element("ul.legend", element("li.faint", "Limited by"),
      used.map((limit) => element("li", limitKey(limit), LIMITS[limit].label))));
}
