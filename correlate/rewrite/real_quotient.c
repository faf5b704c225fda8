/* Dividing 32-bit integers as doubles, for which there is a vector instruction. The quotient has 22
 * bits to spare, so cutting it off gives the same result. */
#include "correlate/rewrite/rewriter.h"

static bool is_remainder(const HlNode *node)
{
    return hl_node_says(node, "%") || g_str_equal(hl_node_callee(node), "mod");
}

static const HlNode *operand(const HlNode *node, uint32_t which)
{
    return hl_child(node, node->count - 2 + which);
}

static bool divides_by_variable(const HlBody *body, const HlNode *node)
{
    int64_t constant;
    return (hl_word_among(node->text, " / % /= %= ") ||
            (body->is_fortran && hl_word_among(hl_node_callee(node), " mod modulo "))) &&
           hl_node_is_scalar(node, HL_BASE_INTEGER) && node->count >= 2 &&
           !hl_build_fold(operand(node, 1), &constant) && !hl_body_invariance(body, node);
}

static bool is_convertible(const HlBody *body, const HlOccurrence *part)
{
    const HlNode *node = part->node;
    return node->kind != HL_NODE_ASSIGN && (hl_node_says(node, "/") || is_remainder(node)) &&
           node->type.size == sizeof(int32_t) && !node->type.is_unsigned && !part->in_header &&
           !part->is_conditional && !hl_body_in_subscript(body, node) &&
           hl_node_is_pure(node, body->is_fortran) && !hl_feeds_itself(body, node);
}

static const char *by_reals(HlRewriter *r, const HlNode *node)
{
    const char *a = hl_spell_operand(r, operand(node, 0)),
               *b = hl_spell_operand(r, operand(node, 1)),
               *quotient = r->body->is_fortran ? hl_spell_fortran(r, "int(dble(%s) / %s)",
                                                                  hl_spell(r, operand(node, 0)), b)
                                               : hl_intern_printf("(int)((double)%s / %s)", a, b);
    return is_remainder(node) ? hl_intern_printf("%s - %s * %s", a, quotient, b) : quotient;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind exact = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if no flag makes a product of the division",
        .caveat = "as long as no flag such as -ffast-math makes a product of the division"};
    const HlEvidence *e = p->e;
    g_auto(HlRewriter) r = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_NO_VECTOR_FORM) ||
        p->blocker->operation != HL_OPERATOR_INTEGER_DIVISION || (p->fixes->len && !p->for_trial) ||
        !e->options->has_flags || hl_evidence_has_fast_math(e) ||
        HL_LAST_FLAG(e->options, "-freciprocal-math", "-funsafe-math-optimizations") ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) divisions = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        if (!divides_by_variable(r.body, part->node))
            continue;
        if (!is_convertible(r.body, part) ||
            (divisions->len && hl_node_holds(divisions->pdata[divisions->len - 1], part->node)))
            return;
        g_ptr_array_add(divisions, (void *)part->node);
    }
    if (!divisions->len)
        return;
    r.fix = hl_propose_edit(p, "real-quotient", 2,
                            "divide as double, which is exact for 32 bits: write %s as %s%s",
                            hl_spell(&r, divisions->pdata[0]), by_reals(&r, divisions->pdata[0]),
                            divisions->len > 1 ? ", and the others likewise" : "");
    hl_fix_require(r.fix, (HlCondition){&exact, .holds = true});
    hl_fix_add_level(r.fix, p);
    HL_EACH (const HlNode, node, divisions)
        hl_rewriter_replace(&r, node,
                            is_remainder(node) ? hl_spell_at(&r, node, by_reals(&r, node))
                                               : by_reals(&r, node));
}

const HlFixKind hl_fix_real_quotient = {.lifts = HL_CAUSES(UNSUPPORTED_OPERATION),
                                        .propose = propose};
