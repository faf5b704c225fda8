/* For a loop that goes through all intervals, to find the one that holds a value. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

enum {
    FEWEST_TRIPS = 12
};

/* An edge that changes from one iteration to the next, against a value that does not. */
typedef struct {
    const HlNode *value, *edge;
    bool is_lower;
} Limit;

static bool read_limit(const HlBody *body, const HlNode *test, Limit *limit)
{
    const bool is_left = hl_body_invariance(body, hl_child(test, 0));
    *limit = (Limit){hl_child(test, !is_left), hl_child(test, is_left), false};
    if (!hl_node_is_relation(test))
        return false;
    limit->is_lower = is_left == (*test->text == '>');
    return hl_body_invariance(body, limit->value) && limit->value->kind != HL_NODE_NUMBER &&
           hl_node_names(limit->edge, body->header.counter);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlTrips trips = e->loop->measurement.trips;
    const HlBody *body = !p->for_trial && e->loop->time.own.samples &&
                                 (!trips.median || trips.median >= FEWEST_TRIPS)
                             ? hl_evidence_body(e)
                             : NULL;
    if (!body || !body->header.counter)
        return;
    const HlNode *branch = hl_node_unwrapped(hl_child(body->root, 3)), *test = hl_child(branch, 0);
    Limit a, b;
    if (branch->kind != HL_NODE_IF || hl_child(branch, 2)->kind != HL_NODE_EMPTY ||
        !hl_node_says(test, "&&") || !read_limit(body, hl_child(test, 0), &a) ||
        !read_limit(body, hl_child(test, 1), &b) || a.is_lower == b.is_lower ||
        !hl_node_equal(a.value, b.value))
        return;
    const bool is_even = hl_body_is_affine(body, a.edge) && hl_body_is_affine(body, b.edge);
    /* Intervals with arrays of their own for both ends may well overlap. */
    if (!is_even && (a.edge->kind != HL_NODE_INDEX || b.edge->kind != HL_NODE_INDEX ||
                     !hl_node_equal(hl_child(a.edge, 0), hl_child(b.edge, 0))))
        return;
    hl_propose_rewrite(p, "find-interval",
                       is_even
                           ? "it tries each interval in turn for %s: they are evenly spaced, so "
                             "compute %s with a division"
                           : "it tries each interval in turn for %s: if their edges are sorted, "
                             "find %s by bisection, or start from the last one found",
                       hl_body_name(body, a.value), body->header.counter->name);
    hl_proposal_saves(p, 0.9);
}

const HlFixKind hl_fix_interval_search = {.propose = propose, .relieves = HL_ANY_LIMIT};
