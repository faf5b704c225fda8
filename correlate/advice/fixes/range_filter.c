/* For a loop whose time goes to finding the few elements that lie between two bounds. */
#include "correlate/advice/proposal.h"
#include "correlate/advice/prospects.h"
#include "correlate/source/patterns/patterns.h"

#define MOSTLY 0.6 /* of the loop's time */

enum {
    FEWEST_TRIPS = 64
};

/* The element of a comparison with an invariant, which follows the counter; else NULL. */
static const HlNode *compared_element(const HlBody *body, const HlNode *test)
{
    for (uint32_t side = 0; side < 2 && hl_node_is_relation(test); side++) {
        const HlNode *element = hl_child(test, side);
        if (hl_node_is_access(element) && hl_node_has_kind(element, HL_NODE_INDEX, NULL) &&
            hl_node_names(element, body->header.counter) &&
            hl_body_invariance(body, hl_child(test, !side)) &&
            !hl_node_is_constant(hl_child(test, !side)) && hl_body_keeps(body, element))
            return element;
    }
    return NULL;
}

/* `if (x < low || x > high) continue;`, or the whole body under the opposite test. */
static const HlNode *filtered_element(const HlBody *body, const HlNode *branch)
{
    const HlNode *test = hl_child(branch, 0), *arm = hl_node_unwrapped(hl_child(branch, 1));
    const bool skips = arm->kind == HL_NODE_LEAVE && !arm->loop;
    if (branch->kind != HL_NODE_IF || hl_child(branch, 2)->kind != HL_NODE_EMPTY ||
        !hl_node_says(test, skips ? "||" : "&&") ||
        (!skips && hl_node_unwrapped(hl_child(body->root, 3)) != branch))
        return NULL;
    const HlNode *one = compared_element(body, hl_child(test, 0)),
                 *other = compared_element(body, hl_child(test, 1));
    return one && other && hl_node_equal(one, other) ? one : NULL;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const uint64_t trips = e->loop->measurement.trips.median;
    const HlBody *body = p->for_trial || !e->loop->time.own.samples ||
                                 (trips && trips < FEWEST_TRIPS) || hl_is_too_short_for_vectors(e)
                             ? NULL
                             : hl_evidence_body(e);
    if (!body || !body->header.counter || !hl_loop_is_scalar(e->loop))
        return;
    const HlNode *block = hl_child(body->root, 3),
                 *branch = block->kind == HL_NODE_BLOCK ? hl_child(block, 0) : block,
                 *element = filtered_element(body, branch);
    g_autoptr(HlBody) around = element ? hl_body_around(body, e->loop->source->parent) : NULL;
    if (!around || !hl_is_walked_again(around, element))
        return;
    /* The samples of the count and the test, against those of all that passes. */
    double passed = 0;
    HL_EACH_IN (const HlLoopLine, line, e->loop->time.lines)
        if (line->line != e->loop->site.line &&
            !hl_body_spans_line(body, hl_child(branch, 0), line->line))
            passed += (double)line->tally.weight / (double)e->loop->time.own.weight;
    if (1 - passed < MOSTLY || hl_body_spans_line(body, hl_child(branch, 1), e->loop->site.line))
        return;
    hl_propose_rewrite(p, "sorted-range",
                       "most of its time goes to testing whether %s is in range: if that ascends, "
                       "or can be sorted once, bisect for the first element in range, and stop "
                       "after the last",
                       hl_body_name(body, element));
    hl_proposal_saves(p, 0.6 * (1 - passed));
}

const HlFixKind hl_fix_range_filter = {.propose = propose, .relieves = HL_ANY_LIMIT};
