/* A complex division of gfortran without its scaling: one real division, and no branch. */
#include "correlate/rewrite/reciprocal.h"

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (p->blocker->kind != HL_BLOCKER_COMPLEX_DIVISION || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) divisions = hl_complex_divisions(r.body);
    HL_EACH (const HlNode, division, divisions) {
        const HlNode *divisor = hl_child(division, 1);
        const char *z = hl_spell(&r, divisor),
                   *factor = hl_spell_fortran(&r, "conjg(%s) * (1 / (real(%s)**2 + aimag(%s)**2))",
                                              z, z, z);
        if (!r.fix) {
            r.fix = hl_propose_edit(p, "complex-quotient", 2, "multiply by %s in place of dividing",
                                    factor);
            HL_REQUIRE(r.fix, hl_needs_fitting_squares, NULL);
        }
        r.failed |= !hl_node_is_pure(divisor, true);
        const HlNode *statement = hl_body_statement(r.body, division);
        if (divisions->len > 1 || statement->kind != HL_NODE_ASSIGN) {
            hl_multiply_in_place_of(&r, division, factor);
            continue;
        }
        /* Written anew, the statement is continued where it grows too long. */
        uint32_t sign = divisor->tokens.begin - 1;
        while (hl_token_is(r.editor.tokens, sign, "("))
            sign--;
        const HlTokenRange whole = hl_rewriter_extent(&r, statement);
        r.failed |= !hl_rewriter_can_edit(division) || !hl_token_is(r.editor.tokens, sign, "/");
        hl_rewriter_replace_fortran_statement(
            &r, statement,
            hl_intern_printf(
                "%s * %s%s%s", hl_body_spell(r.body, (HlTokenRange){whole.begin, sign}), factor,
                division->tokens.end < whole.end ? " " : "",
                hl_body_spell(r.body, (HlTokenRange){division->tokens.end, whole.end})));
    }
    if (!r.fix)
        return;
    const HlMeasurement *m = &p->e->loop->measurement;
    r.fix->gains_alone = r.fix->stays_scalar = true;
    r.fix->saves = m->limit == HL_LIMIT_DIVIDE ? 0.75 * m->waiting : 0;
}

const HlFixKind hl_fix_complex_quotient = {.lifts = HL_CAUSES(CONTROL_FLOW), .propose = propose};
