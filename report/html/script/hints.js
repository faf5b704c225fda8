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
function hintItem(hint) {
  const safety = SAFETY[hint.safety];
  return element("div.hint",
    element("p", withFlags(hint.text.replace(` (${safety})`, "")), " ",
      !hint.text.startsWith("leave it") && element(`span.tag.${hint.safety}`, safety)),
    hint.outcome && element("p", hint.proven ? badge("vector", "proven") : badge("other", "tried"),
      " ", capital(hint.outcome), "."),
    hint.proven && hint.patch && patchBlock(hint.patch));
}

/** @type {(loop: Loop) => Hint[]} */
const hintsOf = (loop) => [...loop.hints, ...loop.trials];

/**
 * The proven fix leads, and what was tried in vain is not offered again.
 * @param {Loop} loop
 * @param {boolean} whole
 * @returns {Content}
 */
function remedyFields(loop, whole) {
  const known = hintsOf(loop);
  const proven = known.find((hint) => hint.proven);
  const untried = loop.hints.filter((hint) => !hint.outcome);
  const tried = [...groupBy(known, (hint) => hint.text).values()].map(([hint]) => hint)
    .filter((hint) => hint.outcome && !hint.proven);
  const rest = whole || !proven;
  return [
    field("Fix", [...(proven ? [proven] : []), ...(rest ? untried : [])].map(hintItem)),
    rest && field("Tried", tried.map(hintItem)),
    field("Not tried", loop.untried),
    field("Also", loop.also),
  ];
}
