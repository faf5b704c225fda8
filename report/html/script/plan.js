"use strict";
// What `tune` found.

/**
 * @param {Plan} plan
 * @returns {HTMLElement}
 */
function planSection(plan) {
  return element("section.answer",
    element("h1", plan.headline),
    plan.steps.length > 0 && element("ol", plan.steps.map((step) => element("li", withFlags(step)))),
    plan.patch && patchBlock(plan.patch),
    [...plan.duties, ...plan.alternatives].map((text) => element("p.lead", withFlags(text))));
}
