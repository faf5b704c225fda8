/* For a loop that asks of each byte only whether it is one value, which memchr finds in vectors. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/patterns.h"

enum {
    FEWEST_TRIPS = 32
};

static bool is_byte(const HlNode *node)
{
    return hl_node_is_scalar(node, HL_BASE_INTEGER) && node->type.size == 1;
}

/* The element of the walk, or a local that holds it. */
static bool is_element(const HlBody *body, const HlNode *node)
{
    if (!is_byte(node) || hl_body_invariance(body, node))
        return false;
    const HlNode *definition = node->variable ? hl_body_definition(body, node->variable) : NULL;
    return definition ? !hl_body_at(body, definition)->is_conditional &&
                            hl_child(definition, 1)->kind != HL_NODE_NAME &&
                            is_element(body, hl_child(definition, 1))
                      : hl_node_is_access(node);
}

/* Whether the iterations whose byte is another one store to memory. */
static bool stores_otherwise(const HlBody *body, const HlNode *test)
{
    const HlNode *branch = hl_body_parent(body, test);
    HL_EACH (const HlNode, store, body->stores)
        if (branch->kind == HL_NODE_IF && store->kind != HL_NODE_NAME &&
            hl_node_holds(hl_child(branch, hl_node_says(test, "==") ? 2 : 1), store))
            return true;
    return false;
}

/* The one value that the elements are compared with, if nothing else uses them; else NULL. */
static const HlNode *sought_value(const HlBody *body, bool leaves)
{
    const HlNode *value = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *test = part->parent;
        if (!is_element(body, node) || test->kind == HL_NODE_LOOP ||
            (hl_node_is_assignment(test) && is_element(body, hl_child(test, 0)) &&
             hl_child(test, 0)->variable))
            continue;
        const HlNode *other = hl_child(test, node == hl_child(test, 0));
        /* A loop that ends at the first other byte would need strspn. */
        const bool goes_on_if_equal = part->in_header == hl_node_says(test, "==");
        if (test->kind != HL_NODE_BINARY || !hl_word_among(test->text, " == != ") ||
            (leaves && goes_on_if_equal) || stores_otherwise(body, test) ||
            !hl_body_invariance(body, other) || (value && !hl_node_equal(value, other)))
            return NULL;
        value = other;
    }
    return value;
}

/* The other iterations can be passed over only if all that they do is count. */
static bool only_counts(const HlBody *body)
{
    HL_EACH (const HlNode, store, body->stores)
        if (!hl_body_at(body, store)->is_conditional &&
            (store->kind != HL_NODE_NAME || hl_node_is_scalar(store, HL_BASE_FLOAT)))
            return false;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (!part->is_conditional && hl_word_among(part->node->text, " * *= ^ ^= << % ") &&
            part->node->count == 2)
            return false;
    return true;
}

/* Only the time in the tests can be saved. */
static bool mostly_tests(const HlEvidence *e, const HlBody *body)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopLine, line, e->loop->time.lines) {
        bool is_always = line->line == e->loop->site.line;
        HL_EACH_IN (const HlOccurrence, part, body->parts)
            is_always |= !part->is_conditional && !part->node->count &&
                         hl_body_spans_line(body, part->node, line->line);
        weight += is_always ? line->tally.weight : 0;
    }
    return 5 * weight > 2 * e->loop->time.own.weight;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlMeasurement *m = &e->loop->measurement;
    if (p->for_trial || e->language == HL_LANGUAGE_FORTRAN || !e->loop->time.own.samples ||
        !hl_loop_is_scalar(e->loop) || (m->trips.median && m->trips.median < FEWEST_TRIPS) ||
        m->limit == HL_LIMIT_CALL || HL_MACHINE_FACT(e, STRIDED_ACCESS) ||
        HL_MACHINE_FACT(e, INDIRECT_ACCESS) || !HL_MACHINE_FACT(e, UNIT_ACCESS))
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (!fix->is_manual)
            return;
    const HlBody *body = hl_evidence_body(e);
    const bool leaves = body && (HL_SOURCE_FACT(e, EARLY_EXIT) || !e->source_facts->counted);
    const HlNode *value = body && only_counts(body) ? sought_value(body, leaves) : NULL;
    if (!value || !mostly_tests(e, body))
        return;
    hl_propose_rewrite(p, "byte-search",
                       "it only looks for %s: if 16 or more other bytes mostly lie between, find "
                       "%s with memchr, which is vector code%s",
                       hl_body_name(body, value), leaves ? "it" : "each",
                       leaves ? "" : ", and deal with those between at once");
    hl_proposal_saves(p, 0.8);
}

const HlFixKind hl_fix_byte_search = {.propose = propose, .relieves = HL_ANY_LIMIT};
