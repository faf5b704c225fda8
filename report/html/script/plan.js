"use strict";
// The result of `tune`: the speed-up, the steps that give it, and what was left out.

/**
 * @param {Times} times
 * @param {number} longest The time that fills a bar.
 * @returns {Content}
 */
function beforeAndAfter(times, longest) {
  /** @type {(label: string, time: Duration, tone: string) => HTMLElement} */
  const bar = (label, time, tone) => element("div.bar", element("span.faint", label),
    stack([{ tone, label, share: time.seconds / longest, figure: time.words }]),
    element("b", time.words));
  return element("div.bars.times",
    bar("before", times.before, "other"), bar("after", times.after, "vector"));
}

/**
 * @param {Model} model
 * @param {PlanStep} step
 * @returns {Content} A link to its loop or, for flags, to their file.
 */
function stepLink(model, step) {
  const [loop] = model.copiesAt(step);
  return loop ? link(model.loopAddress(loop), place(step)) : model.siteLink(step);
}

/**
 * @param {Model} model
 * @param {PlanStep} step
 * @param {number} longest
 * @returns {HTMLElement}
 */
function stepCard(model, step, longest) {
  const served = step.line ? [] : model.data.loops.filter((loop) => loop.file === step.file &&
    loop.hints.some((hint) => hint.recommended && hint.text === step.text));
  return element("li.panel.step",
    element("div",
      element("p", element("b.place", stepLink(model, step)), " ",
        element("span.faint", step.function), " ", safetyTag(step.safety)),
      element("p", withFlags(capital(step.words))),
      served.length > 0 && element("p.faint", "For ", served.map((loop, index) =>
        [index > 0 && ", ", link(model.loopAddress(loop), usersPlace(loop))]),
      "; the times are of all the code that the flags change.")),
    step.times && beforeAndAfter(step.times, longest));
}

/**
 * @param {string} title
 * @param {string[]} sentences
 * @returns {Content}
 */
function sentenceList(title, sentences) {
  return sentences.length > 0 && [element("h2", title),
    element("ul.panel.sentences", sentences.map((text) => element("li", withFlags(text))))];
}

/**
 * @param {Model} model
 * @param {PlanStep[]} steps
 * @param {string} title Of the last column.
 * @param {(step: PlanStep) => Content} last
 * @returns {Content}
 */
function stepTable(model, steps, title, last) {
  return table(["Place", "Change", title], steps, (step) =>
    [element("span.place", stepLink(model, step)), withFlags(step.words), last(step)]);
}

/**
 * @param {Model} model
 * @returns {Content}
 */
function planView(model) {
  const plan = /** @type {Plan} */ (model.data.plan);
  /** @type {(times: Times | null) => number} */
  const span = (times) => (times ? Math.max(times.before.seconds, times.after.seconds) : 0);
  const longest = largest(plan.steps.map((step) => span(step.times)));
  return [
    element("section.answer.result",
      element("div", element("h1", plan.claim),
        element("p.lead", plan.basis, " ", plan.results)),
      plan.times && beforeAndAfter(plan.times, span(plan.times))),
    plan.note && notice(`${capital(plan.note)}.`),
    !plan.steps.length && element("p.lead", link(address("loops"), "The loops"),
      " show where the time goes, and what a rewrite by hand could do."),
    plan.steps.length > 0 && [element("h2", "What changes"),
      element("ol.cards", plan.steps.map((step) => stepCard(model, step, longest)))],
    sentenceList("Flags to add", plan.flags),
    sentenceList("What you promise", plan.promises),
    plan.patch && [element("h2", "The patch"), patchBlock(plan.patch, "hotloop.patch")],
    plan.offers.map((offer) => [element("h2", offer.title),
      stepTable(model, offer.steps, "Condition", (step) => step.conditions)]),
    plan.dropped.length > 0 && [element("h2", "Tried and dropped"),
      stepTable(model, plan.dropped, "Why", (step) => step.note || "no gain")],
    sentenceList("Without a fix", plan.unfixed),
  ];
}
