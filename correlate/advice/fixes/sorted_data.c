/* For loops that find a key's place in a sorted array: by bisection, or while making room for it.
 */
#include "correlate/advice/fixes/manual_walks.h"

enum {
    LONG_SHIFT = 16,
    SMALL_TABLE = 5, /* halvings */
};

/* a[j + 1] = a[j], as its only store to memory. */
static bool only_shifts(const HlBody *body, const HlNode *element)
{
    unsigned shifts = 0;
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = hl_body_parent(body, store);
        if (store->kind == HL_NODE_NAME)
            continue;
        if (!hl_node_is_assignment(update) || !hl_node_holds(body->root, update) ||
            hl_access_root(store)->variable != hl_access_root(element)->variable ||
            hl_access_root(hl_child(update, 1))->variable != hl_access_root(element)->variable)
            return false;
        shifts++;
    }
    return shifts == 1 && hl_access_root(element)->variable;
}

/* The subscript is a variable that each iteration sets from a half. */
static bool probes_middle(const HlBody *body, const HlNode *element)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *half = part->node, *statement = hl_body_statement(body, half);
        int64_t by;
        if (half->kind != HL_NODE_BINARY || !hl_word_among(half->text, " / >> ") ||
            !hl_build_fold(hl_child(half, 1), &by) || by != (hl_node_says(half, "/") ? 2 : 1) ||
            !hl_word_among(hl_child(half, 0)->text, " + - "))
            continue;
        const HlVariable *middle = statement ? hl_child(statement, 0)->variable : NULL;
        if (middle && hl_node_names(element, middle))
            return true;
    }
    return false;
}

/* As the walk down a heap does, which moves one element of each level. */
static bool scales_index(const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *first = hl_child(node, 0);
        if (hl_node_is_scalar(node, HL_BASE_INTEGER) && !hl_body_invariance(body, node) &&
            !hl_body_in_subscript(body, node) &&
            (hl_word_among(node->text, " * *= << <<= / /= >> >>= ") ||
             (hl_word_among(node->text, " + += ") && hl_node_equal(first, hl_child(node, 1)))))
            return true;
    }
    return false;
}

static void advise_on_shift(const HlProposal *p, const char *key)
{
    const HlTrips trips = p->e->loop->measurement.trips;
    const bool is_short = trips.median && trips.median < LONG_SHIFT;
    hl_propose_rewrite(
        p, "bisect-and-move",
        is_short ? "it moves few elements to make room for %s: only a sorting network, or "
                   "fewer insertions, can gain"
                 : "it moves elements one by one to make room for %s: find the place by "
                   "bisection and move them in one copy; or append all, and sort once",
        key);
    hl_proposal_saves(p, is_short ? 0.3 : 0.7);
}

static void advise_on_bisection(const HlProposal *p, const char *key)
{
    const HlTrips trips = p->e->loop->measurement.trips;
    hl_propose_rewrite(
        p, "direct-lookup",
        "it bisects, and each step waits for the test before it: %sstart from a table that %s "
        "indexes, or from the last result if keys come in order; %s",
        p->e->loop->measurement.limit == HL_LIMIT_BRANCH ? "choose the half without a branch; or "
                                                         : "",
        key,
        trips.median > SMALL_TABLE ? "or search for several keys in one loop"
                                   : "with under 32 elements, count those below the key");
    hl_proposal_saves(p, 0.5);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->for_trial || !e->loop->time.own.samples || !hl_loop_is_scalar(e->loop) ||
        hl_evidence_is_library(e) || !e->loop->source || e->loop->source->has_inner)
        return;
    const HlBody *body = hl_evidence_body(e);
    const HlNode *element, *test = body ? hl_key_test(body, &element) : NULL;
    if (!test || !hl_node_is_relation(test) || body->has_effects)
        return;
    const char *key = hl_body_name(body, hl_child(test, hl_child(test, 0) == element));
    const bool ends_there = hl_node_holds(hl_child(body->root, 1), test) || body->has_jumps;
    if (ends_there && only_shifts(body, element) && !scales_index(body))
        advise_on_shift(p, key);
    else if (e->loop->measurement.limit != HL_LIMIT_MEMORY && probes_middle(body, element))
        advise_on_bisection(p, key);
}

const HlFixKind hl_fix_sorted_data = {.propose = propose, .relieves = HL_ANY_LIMIT};
