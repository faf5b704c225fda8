/* For a stencil that tests or clamps each neighbour's index, which only its edges need. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

static bool is_sum_of_names(const HlNode *node)
{
    if (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - "))
        return is_sum_of_names(hl_child(node, 0)) && is_sum_of_names(hl_child(node, 1));
    return (node->kind == HL_NODE_NAME || node->kind == HL_NODE_NUMBER) &&
           hl_node_is_scalar(node, HL_BASE_INTEGER);
}

/* Each of its variables is set before the loop, or is the counter of a loop. */
static bool rests_on_counters(const HlBody *body, const HlNode *node)
{
    if (node->kind == HL_NODE_BINARY)
        return rests_on_counters(body, hl_child(node, 0)) &&
               rests_on_counters(body, hl_child(node, 1));
    HlLoopHeader header;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->kind == HL_NODE_LOOP && hl_loop_header(part->node, &header) &&
            header.counter == node->variable)
            return true;
    return node->variable == body->header.counter || hl_body_invariance(body, node);
}

/* x + dx, or a local that starts as that. */
static bool is_neighbour(const HlBody *body, const HlNode *node)
{
    if (node->variable && node->variable->storage == HL_STORAGE_INNER &&
        node->variable->initializer)
        node = node->variable->initializer;
    return node->kind == HL_NODE_BINARY && is_sum_of_names(node) &&
           hl_node_names(node, body->header.counter) && rests_on_counters(body, node);
}

static bool guards_first_element(const HlBody *body, const HlNode *node)
{
    if (!hl_node_is_relation(node) && !hl_word_among(hl_node_callee(node), " max clamp "))
        return false;
    const uint32_t first = node->kind == HL_NODE_CALL && !body->is_fortran ? 1 : node->count - 2;
    for (uint32_t side = 0; side < 2; side++) {
        int64_t bound;
        if (hl_build_fold(hl_child(node, first + side), &bound) && bound == body->is_fortran &&
            is_neighbour(body, hl_child(node, first + !side)))
            return true;
    }
    return false;
}

/* x == 0 or x > 0, in a loop from 0, whose header may step other variables too. */
static bool singles_out_first(const HlEvidence *e, const HlBody *body, const HlNode *node)
{
    const HlNode *init = hl_child(body->root, 0), *counter = hl_child(init, 0);
    int64_t bound, start;
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " == != > ") &&
           e->source_facts->counted && !e->source_facts->trips && hl_node_is_assignment(init) &&
           counter->variable && hl_child(node, 0)->variable == counter->variable &&
           (body->header.counter ? body->header.step == 1
                                 : counter->variable->name == e->source_facts->counter) &&
           hl_build_fold(hl_child(node, 1), &bound) && hl_build_fold(hl_child(init, 1), &start) &&
           bound == start;
}

/* Whether a test is that of a check, which ends the program if it fails. */
static bool is_asserted(const HlBody *body, const HlNode *test)
{
    const HlNode *statement = hl_body_statement(body, test);
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        const bool fails =
            node->kind == HL_NODE_CALL
                ? strcasestr(node->text ?: "", "assert") || hl_node_says(node, "abort")
                : node->kind == HL_NODE_LEAVE &&
                      hl_word_among(node->text, " throw exit abort stop ") &&
                      (!body->is_fortran || !hl_node_says(node, "exit"));
        if (fails && hl_node_holds(statement, node))
            return true;
    }
    return false;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlLimit limit = e->loop->measurement.limit;
    if (p->for_trial || !e->source_facts || !e->loop->time.own.samples ||
        !hl_loop_is_scalar(e->loop) || hl_evidence_is_outer(e) || HL_SOURCE_FACT(e, RECURRENCE) ||
        (limit && limit != HL_LIMIT_THROUGHPUT && limit != HL_LIMIT_BRANCH))
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (!fix->is_manual && g_str_has_prefix(fix->id, "split-range"))
            return;
    const HlBody *body = hl_evidence_body(e);
    if (!body)
        return;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (!part->in_header && !is_asserted(body, part->node) &&
            ((body->header.counter && guards_first_element(body, part->node)) ||
             singles_out_first(e, body, part->node))) {
            hl_propose_rewrite(
                p, "split-edges",
                "only the elements at the edges need %s and any test for the other "
                "end: give those loops of their own, and leave both out for the rest",
                hl_body_name(body, part->node));
            hl_fix_add_level(p->fixes->pdata[p->fixes->len - 1], p);
            hl_proposal_saves(p, 0.5 * (double)e->loop->time.self.weight /
                                     (double)e->loop->time.own.weight);
            return;
        }
}

const HlFixKind hl_fix_edges = {.propose = propose, .relieves = HL_ANY_LIMIT};
