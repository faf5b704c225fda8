/* Dividing once, before the loop, where both sides are the same in every iteration. A compiler
 * leaves that in under a branch, or where a store might change one of them. */
#include "correlate/rewrite/rewriter.h"

/* Whether the loop's own code has a division from that expression's line. */
static bool divides_on_line(const HlRewriter *r, const HlNode *node)
{
    const HlEvidence *e = r->p->e;
    HL_EACH_IN (const HlStep, step, e->machine->steps)
        if (step->part != HL_PART_SETUP &&
            hl_code_instruction(e->machine->code, step->index)->properties & HL_IS_SLOW &&
            hl_body_spans_line(
                r->body, node,
                hl_evidence_site(e, NULL, &(HlMachineFact){.instruction = step->index}).line))
            return true;
    return false;
}

static void propose(const HlProposal *p)
{
    const HlMeasurement *m = &p->e->loop->measurement;
    g_auto(HlRewriter) r = {0};
    const bool is_blocker =
        p->blocker && p->blocker->operation == HL_OPERATOR_INTEGER_DIVISION && p->e->machine;
    if (!(is_blocker || m->may_wait_for_divider ||
          (m->limit == HL_LIMIT_DIVIDE && m->site.file == p->e->loop->site.file)) ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) quotients = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *node = part->node;
        if (node->kind != HL_NODE_BINARY || !hl_word_among(node->text, " / % ") ||
            part->in_header ||
            !(is_blocker || m->may_wait_for_divider
                  ? divides_on_line(&r, node)
                  : hl_body_spans_line(r.body, node, m->site.line)) ||
            (quotients->len && hl_node_holds(quotients->pdata[quotients->len - 1], node)))
            continue;
        const HlInvariance invariance = hl_body_invariance(r.body, node);
        if ((invariance == HL_INVARIANT_IF_APART || (invariance && part->is_conditional)) &&
            (hl_child(node, 0)->kind != HL_NODE_NUMBER ||
             hl_child(node, 1)->kind != HL_NODE_NUMBER))
            g_ptr_array_add(quotients, (void *)node);
    }
    if (!quotients->len)
        return;
    r.fix = hl_propose_edit(p, "hoist-quotient", 1, "compute %s once, before the loop",
                            hl_spell_list(&r, quotients));
    HL_EACH (const HlNode, quotient, quotients) {
        hl_rewriter_require_invariant(&r, quotient);
        hl_local_hoist(&r, quotient, true);
    }
    if (is_blocker)
        hl_fix_add_level(r.fix, p);
    if (is_blocker && m->limit != HL_LIMIT_DIVIDE)
        r.fix->gains_alone = true;
    else
        hl_proposal_saves(p, MAX(m->waiting, m->may_wait_for_divider ? 0.2 : 0.1));
}

const HlFixKind hl_fix_hoist_quotient = {
    .lifts = HL_CAUSES(UNSUPPORTED_OPERATION), .propose = propose, .relieves = HL_LIMITS(DIVIDE)};
