"use strict";
// A loop's hints, and what came of trying them.

/** @type {Record<string, string>} */
const SAFETY = {
  "safe": "safe",
  "changes-rounding": "changes rounding",
  "needs-promise": "needs your promise",
  "rewrite": "rewrite",
};

/**
 * @param {Hint} hint
 * @returns {HTMLElement}
 */
function verdictBadge(hint) {
  if (hint.refuted) return badge("scalar", "refuted");
  if (hint.proven) return badge("vector", "proven");
  return badge("other", hint.recommended ? "not proven" : "tried");
}

/**
 * @param {Hint} hint
 * @returns {HTMLElement}
 */
function hintItem(hint) {
  const safety = SAFETY[hint.safety];
  return element("div.hint",
    element("p", withFlags(hint.text.replace(` (${safety})`, "")), " ",
      !hint.leaves && element(`span.tag.${hint.safety}`, safety)),
    hint.outcome && element("p", verdictBadge(hint),
      " ", capital(hint.outcome), "."),
    hint.recommended && hint.patch && patchBlock(hint.patch));
}

/** @type {(loop: Loop) => Hint[]} */
const hintsOf = (loop) => [...loop.hints, ...loop.trials];

/**
 * The recommended fix leads, and what was tried in vain is not offered again.
 * @param {Loop} loop
 * @param {boolean} whole
 * @returns {Content}
 */
function remedyFields(loop, whole) {
  const known = hintsOf(loop);
  const fix = known.find((hint) => hint.recommended);
  const rest = whole || !fix;
  const untried = loop.hints.filter((hint) => !hint.outcome && (rest || hint.outranks));
  const tried = [...groupBy(known, (hint) => hint.text).values()].map(([hint]) => hint)
    .filter((hint) => hint.outcome && !hint.recommended && (rest || hint.refuted));
  return [
    field("Fix", [...(fix ? [fix] : []), ...untried].map(hintItem)),
    field("Tried", tried.map(hintItem)),
    field("Not tried", loop.untried),
    field("Also", loop.also),
  ];
}
