/* For a loop that works one bit at a time, as a CRC, a count of set bits or a simple decoder does.
 */
#include "correlate/advice/execution.h"
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

typedef struct {
    const HlVariable *shifted;
    bool mixes, adds, does_more;
} Steps;

static bool shifts_by_one(const HlNode *node)
{
    int64_t distance;
    return hl_word_among(node->text, " >> << >>= <<= ") && hl_child(node, 0)->variable &&
           hl_build_fold(hl_child(node, 1), &distance) && distance == 1;
}

static bool is_in_sizeof(const HlBody *body, const HlNode *node)
{
    while (node && !hl_node_says(node, "sizeof"))
        node = hl_body_at(body, node)->parent;
    return node;
}

/* The loop's own counter is no part of its work. */
static Steps find_steps(const HlBody *body, const HlNode *loop)
{
    Steps steps = {0};
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (!hl_node_holds(loop, node) || is_in_sizeof(body, node))
            continue;
        const bool is_operator = node->kind == HL_NODE_BINARY || node->kind == HL_NODE_ASSIGN;
        if (is_operator && shifts_by_one(node) &&
            hl_node_assigns(loop, hl_child(node, 0)->variable))
            steps.shifted = hl_child(node, 0)->variable;
        steps.mixes |= is_operator && hl_word_among(node->text, " ^ ^= ");
        const HlNode *term = hl_child(node, 1);
        steps.adds |= is_operator && hl_word_among(node->text, " + += - -= ") && term->variable;
        steps.does_more |=
            (is_operator && !part->in_header && hl_word_among(node->text, " * *= / /= % %= ")) ||
            node->kind == HL_NODE_CALL || node->kind == HL_NODE_INDEX ||
            node->kind == HL_NODE_DEREF || node->kind == HL_NODE_UNKNOWN ||
            node->type.base == HL_BASE_FLOAT || (node->kind == HL_NODE_LOOP && node != loop);
    }
    return steps;
}

static bool advise(const HlProposal *p, const HlBody *body, const HlNode *loop)
{
    const Steps steps = find_steps(body, loop);
    if (!steps.shifted || steps.does_more)
        return false;
    hl_propose_rewrite(p, "bit-table", "line %u works through %s one bit at a time: %s",
                       loop->loop->line, steps.shifted->name,
                       steps.mixes  ? "look up the effect of eight steps in a table of 256 entries"
                       : steps.adds ? "if it multiplies, divides or takes a root, use the "
                                      "processor's own operation, in a wider type if need be"
                                    : "use __builtin_popcount, __builtin_clz or __builtin_ctz, or "
                                      "look each byte up in a table");
    hl_proposal_saves(p, 0.9);
    return true;
}

static bool is_constant(const HlNode *node, int64_t value)
{
    int64_t found;
    return hl_build_fold(node, &found) && found == value;
}

/* x & mask, where each iteration shifts the mask by one; or byte >> (at & 7) & 1. */
static bool picks_one_bit(const HlBody *body, const HlNode *node)
{
    if (node->kind != HL_NODE_BINARY || !hl_node_says(node, "&"))
        return false;
    const HlNode *data = hl_child(node, 0), *mask = hl_child(node, 1);
    if (is_constant(mask, 1) && hl_node_says(data, ">>"))
        return hl_child(data, 0)->kind == HL_NODE_INDEX && hl_child(data, 0)->type.size == 1;
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = hl_body_parent(body, store);
        if (mask->variable && store->variable == mask->variable &&
            (shifts_by_one(update) || shifts_by_one(hl_child(update, 1))))
            return hl_node_is_access(data) && data->kind != HL_NODE_NAME;
    }
    return false;
}

/* A coder's loop, which carries its state from one bit to the next. */
static void advise_on_stream(const HlProposal *p, const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (!part->in_inner_loop && HL_SOURCE_FACT(p->e, RECURRENCE) &&
            picks_one_bit(body, part->node)) {
            hl_propose_rewrite(p, "whole-codes",
                               "%s takes one bit in each iteration: keep the bits in a 64-bit "
                               "buffer, and move a whole code with one shift; to decode, look the "
                               "next 8 to 12 bits up in a table",
                               hl_body_name(body, part->node));
            hl_proposal_saves(p, 0.7);
            return;
        }
}

static void propose(const HlProposal *p)
{
    if (hl_proposal_has(p, " count-bits "))
        return;
    const HlEvidence *e = p->e;
    if (p->for_trial || !e->loop->time.own.samples || e->language == HL_LANGUAGE_FORTRAN ||
        !hl_loop_is_scalar(e->loop))
        return;
    const HlBody *body = hl_evidence_body(e);
    if (!body || advise(p, body, body->root))
        return;
    advise_on_stream(p, body);
    if (!e->machine || e->machine->has_inner)
        return;
    /* The compiler unrolled it into this one. */
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        if (part->node->kind == HL_NODE_LOOP && part->node != body->root &&
            hl_execution_share(e, part->node) > 0.5 && advise(p, body, part->node))
            return;
    }
}

const HlFixKind hl_fix_bit_table = {.propose = propose, .relieves = HL_ANY_LIMIT};
