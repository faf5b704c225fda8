/* For a loop that tests each bit of one word in turn. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

/* An operator of C, or the Fortran function for it. */
static bool operands_of(const HlNode *node, const char *operation, const char *functions,
                        const HlNode **operands)
{
    const bool is_call = node->count == 3 && hl_word_among(hl_node_callee(node), functions);
    for (uint32_t i = 0; i < 2; i++)
        operands[i] = hl_child(node, i + is_call);
    return is_call || (node->kind == HL_NODE_BINARY && hl_node_says(node, operation));
}

static bool is_one(const HlNode *node)
{
    int64_t value;
    return hl_build_fold(node, &value) && value == 1;
}

static bool is_position(const HlBody *body, const HlNode *node)
{
    return node->variable && hl_node_assigns(body->root, node->variable);
}

/* The x of x & (1 << i), (x >> i) & 1 or btest(x, i); else NULL. */
static const HlNode *tested_word(const HlBody *body, const HlNode *node)
{
    const HlNode *masked[2], *shifted[2];
    if (operands_of(node, "", " btest ", masked))
        return is_position(body, masked[1]) ? masked[0] : NULL;
    if (!operands_of(node, "&", " iand ", masked))
        return NULL;
    for (int side = 0; side < 2; side++) {
        if (operands_of(masked[side], "<<", " ishft shiftl ", shifted) && is_one(shifted[0]) &&
            is_position(body, shifted[1]))
            return masked[!side];
        if (operands_of(masked[side], ">>", " shiftr ", shifted) && is_one(masked[!side]) &&
            is_position(body, shifted[1]))
            return shifted[0];
    }
    return NULL;
}

/* Whether all that the loop does beside a statement is to step its position. */
static bool only_steps_beside(const HlBody *body, const HlNode *statement)
{
    HL_EACH (const HlNode, store, body->stores)
        if (!hl_node_holds(statement, store) &&
            !(store->variable && hl_node_names(hl_child(statement, 0), store->variable)))
            return false;
    return true;
}

static bool only_counts(const HlNode *arm)
{
    const HlNode *value = hl_child(arm, 1);
    return arm->kind == HL_NODE_STEP || (hl_node_says(arm, "+=") && is_one(value)) ||
           (hl_node_is_assignment(arm) && hl_node_says(value, "+") && is_one(hl_child(value, 1)) &&
            hl_node_equal(hl_child(arm, 0), hl_child(value, 0)));
}

static const char *without_scan(const HlBody *body, const HlNode *branch)
{
    const HlNode *arm = hl_node_unwrapped(hl_child(branch, 1));
    const bool is_fortran = body->is_fortran;
    if (hl_node_has_kind(arm, HL_NODE_LEAVE, is_fortran ? "exit" : "break") ||
        hl_node_has_kind(arm, HL_NODE_LEAVE, "return"))
        return hl_intern_printf("mask off the bits that are out of range, and find the first that "
                                "fits with %s",
                                is_fortran ? "trailz or leadz" : "__builtin_ctz or __builtin_clz");
    if (only_counts(arm))
        return hl_intern_printf("count them with %s", is_fortran ? "popcnt" : "__builtin_popcount");
    return hl_intern_printf("visit only the bits that pass: take the lowest of a mask m with %s",
                            is_fortran ? "trailz(m), and clear it with m = iand(m, m - 1)"
                                       : "__builtin_ctz(m), and clear it with m &= m - 1");
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBody *body = !p->for_trial && e->loop->time.own.samples && hl_loop_is_scalar(e->loop)
                             ? hl_evidence_body(e)
                             : NULL;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlOccurrence *part = &g_array_index(body->parts, HlOccurrence, i);
        const HlNode *word = tested_word(body, part->node),
                     *branch = hl_body_statement(body, part->node);
        if (!word || part->is_conditional || part->in_inner_loop || branch->kind != HL_NODE_IF ||
            hl_child(branch, 2)->kind != HL_NODE_EMPTY || !hl_body_invariance(body, word) ||
            !only_steps_beside(body, branch) ||
            (!hl_node_has_kind(branch, HL_NODE_LEAVE, NULL) &&
             2 * e->loop->time.self.weight < e->loop->time.total.weight))
            continue;
        hl_propose_rewrite(p, "bit-scan", "it tests the bits of %s one by one: %s",
                           hl_body_name(body, word), without_scan(body, branch));
        hl_proposal_saves(p, 0.6);
        return;
    }
}

const HlFixKind hl_fix_bit_scan = {.propose = propose, .relieves = HL_ANY_LIMIT};
