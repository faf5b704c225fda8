/* Taking a division off a carried chain: the reciprocal of its divisor need not wait for that. */
#include "correlate/rewrite/reciprocal.h"

/* Whether it rests only on the counter, on invariants, and on arrays that the loop leaves alone. */
static bool is_known_early(const HlBody *body, const HlNode *node)
{
    if (node->variable && node->variable == body->header.counter)
        return true;
    bool holds = hl_node_is_pure(node, body->is_fortran) &&
                 (!hl_node_is_access(node) || hl_body_keeps(body, node));
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = is_known_early(body, node->children[i]);
    return holds;
}

static void propose(const HlProposal *p)
{
    const HlMeasurement *m = &p->e->loop->measurement;
    g_auto(HlRewriter) r = {0};
    if (!HL_SOURCE_FACT(p->e, RECURRENCE) || m->chain_cycles <= m->issue_cycles ||
        hl_proposal_has(p, " regroup reciprocal ") || !hl_rewriter_init(&r, p) ||
        r.body->has_effects)
        return;
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *node = part->node, *divisor = hl_child(node, 1);
        if (!hl_word_among(node->text, " / /= ") || part->in_header || part->in_inner_loop ||
            !hl_node_is_scalar(node, HL_BASE_FLOAT) || hl_body_invariance(r.body, divisor) ||
            !is_known_early(r.body, divisor) || !hl_feeds_itself(r.body, node))
            continue;
        const char *factor = hl_intern_printf("(%s / %s)", hl_spell_real(&r, "1.0", node),
                                              hl_spell_operand(&r, divisor));
        r.fix =
            r.fix
                ?: hl_propose_edit(p, "early-reciprocal", 2,
                                   "multiply by %s in place of dividing: that need not wait for "
                                   "the iteration before",
                                   factor);
        hl_multiply_in_place_of(&r, node, factor);
    }
    if (!r.fix)
        return;
    r.fix->gains_alone = r.fix->stays_scalar = true;
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
}

const HlFixKind hl_fix_early_reciprocal = {.propose = propose,
                                           .relieves = HL_LIMITS(DIVIDE) | HL_LIMITS(LATENCY)};
