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

/** @type {(safety: string) => HTMLElement} */
const safetyTag = (safety) => element(`span.tag.${safety}`, SAFETY[safety]);

/**
 * @param {Hint} hint
 * @returns {HTMLElement}
 */
function hintItem(hint) {
  return element("div.hint",
    element("p", withFlags(hint.text.replace(` (${SAFETY[hint.safety]})`, "")), " ",
      !hint.leaves && safetyTag(hint.safety), " ",
      hint.gain && element("span.gain", hint.gain.words)),
    hint.outcome && element("p", verdictBadge(hint), " ", capital(hint.outcome), "."),
    hint.recommended && hint.patch && patchBlock(hint.patch, "fix.diff"));
}

/**
 * @param {Loop} loop
 * @returns {Hint[]} Each once, with what came of it if it was tried.
 */
function hintsOf(loop) {
  return [...groupBy([...loop.hints, ...loop.trials], (hint) => hint.text).values()].map((alike) =>
    alike.find((hint) => hint.recommended) || alike.find((hint) => hint.outcome) || alike[0]);
}

/** @type {Record<string, Tone>} */
const PROOF_TONES = {
  "fix proven": "vector", "fix not timed": "mixed", "no fix found": "scalar", "not tried": "other",
};

/**
 * @param {Loop} loop
 * @returns {string | null} A key of PROOF_TONES; null for a loop that was not chosen for a trial.
 */
function proofOf(loop) {
  const fix = loop.hints.find((hint) => hint.recommended);
  if (fix) return fix.proven ? "fix proven" : "fix not timed";
  if (loop.trials.length) return "no fix found";
  return loop.untried && "not tried";
}

/**
 * The recommended fix leads, and what was tried in vain is not offered again.
 * @param {Loop} loop
 * @param {boolean} whole
 * @returns {Content}
 */
function remedyFields(loop, whole) {
  const known = hintsOf(loop);
  const fixes = known.filter((hint) => hint.recommended);
  const rest = whole || !fixes.length;
  const untried = known.filter((hint) => !hint.outcome && (rest || hint.outranks));
  const tried = known.filter((hint) => hint.outcome && !hint.recommended && (rest || hint.refuted));
  return [
    field("Fix", [...fixes, ...untried].map(hintItem)),
    field("Tried", tried.map(hintItem)),
    field("Not tried", loop.untried),
  ];
}
