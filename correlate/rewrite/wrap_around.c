/* A comparison in place of the division in `at = (at + 1) % length`. */
#include "correlate/advice/execution.h"
#include "correlate/rewrite/rewriter.h"

static bool is_ring_step(const HlNode *node)
{
    const HlNode *target = hl_child(node, 0), *rest = hl_child(node, 1), *sum = hl_child(rest, 0);
    int64_t step, length;
    /* Compilers multiply in place of dividing by a constant. */
    return hl_node_is_assignment(node) && hl_node_is_scalar(target, HL_BASE_INTEGER) &&
           rest->kind == HL_NODE_BINARY && hl_node_says(rest, "%") && sum->kind == HL_NODE_BINARY &&
           hl_node_says(sum, "+") && hl_node_equal(hl_child(sum, 0), target) &&
           hl_build_fold(hl_child(sum, 1), &step) && step == 1 &&
           !hl_build_fold(hl_child(rest, 1), &length) && hl_node_is_pure(rest, false);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind in_range = {HL_SAFETY_NEEDS_PROMISE,
                                             .words = "only if {0} starts from 0 to below {1}"};
    const HlMachineFact *slow = HL_MACHINE_FACT(p->e, NO_VECTOR_FORM);
    g_auto(HlRewriter) r = {0};
    if (!slow || slow->operation != HL_OPERATOR_INTEGER_DIVISION ||
        p->e->language == HL_LANGUAGE_FORTRAN || !hl_rewriter_init(&r, p))
        return;
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        if (part->in_inner_loop || !is_ring_step(part->node))
            continue;
        if (!p->e->loop->measurement.limit &&
            !hl_execution_is_near(p->e, hl_token(r.body->tokens, part->node->tokens.begin)->line))
            continue;
        const HlNode *rest = hl_child(part->node, 1);
        const char *at = hl_spell(&r, hl_child(part->node, 0)),
                   *length = hl_spell_operand(&r, hl_child(rest, 1));
        const char *next = hl_intern_printf("%s + 1 == %s ? 0 : %s + 1", at, length, at);
        r.fix = r.fix
                    ?: hl_propose_edit(p, "wrap-around", 1,
                                       "write %s = %s, which needs no division", at, next);
        HL_REQUIRE(r.fix, in_range, at, length);
        hl_rewriter_replace(&r, rest, next);
    }
    if (r.fix)
        hl_proposal_saves(p, 0.7);
}

const HlFixKind hl_fix_wrap_around = {
    .propose = propose, .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(LATENCY) | HL_LIMITS(DIVIDE)};
