/* For a loop whose whole body is behind a test of its counter, which its header could do. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

/* The test of `if (c) all`, or of `if (c) continue; all`; else NULL. */
static const HlNode *guard_of(const HlBody *body, bool *skips)
{
    const HlNode *all = hl_child(body->root, 3);
    const HlNode *first = all->kind == HL_NODE_BLOCK ? hl_child(all, 0) : all;
    const HlNode *arm = hl_node_unwrapped(hl_child(first, 1));
    if (first->kind != HL_NODE_IF || hl_child(first, 2)->kind != HL_NODE_EMPTY)
        return NULL;
    *skips = arm->kind == HL_NODE_LEAVE;
    return *skips || all == first || all->count == 1 ? hl_child(first, 0) : NULL;
}

/* (i + j) % 2, with the divisor. */
static int64_t period_of(const HlBody *body, const HlNode *node)
{
    int64_t divisor = 0;
    const bool is_remainder =
        (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " % & ")) ||
        hl_word_among(hl_node_callee(node), " mod modulo ");
    const HlNode *sum = hl_child(node, node->count - 2);
    if (!is_remainder || !hl_build_fold(hl_child(node, node->count - 1), &divisor) ||
        !hl_node_names(sum, body->header.counter) || !hl_body_is_affine(body, sum))
        return 0;
    return !hl_node_says(node, "&") ? divisor : divisor == 1 ? 2 : 0;
}

static void split_around(const HlProposal *p, const HlBody *body, const HlNode *skipped)
{
    const bool sums = hl_proposal_blocker(p, HL_CAUSE_FP_REDUCTION),
               sets_errno = hl_proposal_blocker(p, HL_CAUSE_MATH_ERRNO);
    hl_propose_rewrite(
        p, "split-range", "write one loop below %s and one above it, which need no test%s%s",
        hl_body_name(body, skipped),
        sums ? "; let them add into locals under 'omp simd reduction', which changes rounding" : "",
        sets_errno ? "; and add -fno-math-errno" : "");
    /* It leads where the test would otherwise take a long list of changes. */
    const HlFix *first = p->fixes->pdata[0];
    hl_proposal_saves(p, first->parts->len > 2 ? 0.5 : 0.4);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->for_trial || !e->loop->time.own.samples || !hl_loop_is_scalar(e->loop) ||
        e->loop->measurement.limit == HL_LIMIT_CALL || hl_evidence_is_outer(e))
        return;
    const HlBody *body = hl_evidence_body(e);
    bool skips = false;
    const HlNode *test = body && body->header.counter && body->header.step == 1 &&
                                 !HL_SOURCE_FACT(e, EARLY_EXIT) && !body->has_effects
                             ? guard_of(body, &skips)
                             : NULL;
    if (!test || !hl_word_among(test->text, " == != "))
        return;
    const bool runs_if_equal = hl_node_says(test, "==") != skips;
    for (uint32_t side = 0; side < 2; side++) {
        const HlNode *own = hl_child(test, side), *other = hl_child(test, !side);
        const int64_t period = period_of(body, own);
        if (!hl_body_invariance(body, other))
            continue;
        if (period > 1 && (runs_if_equal || period == 2)) {
            hl_propose_rewrite(p, "step-over",
                               "only one value of %s in %" G_GINT64_FORMAT
                               " passes the test of %s: "
                               "start at the first that does, step by that, and drop the test",
                               body->header.counter->name, period, hl_body_name(body, own));
            hl_proposal_saves(p, 0.5);
        } else if (own->variable == body->header.counter && !runs_if_equal && other->variable &&
                   !e->loop->source->has_inner && !HL_SOURCE_FACT(e, RECURRENCE)) {
            split_around(p, body, other);
        }
    }
}

const HlFixKind hl_fix_counter_test = {.propose = propose, .relieves = HL_ANY_LIMIT};
