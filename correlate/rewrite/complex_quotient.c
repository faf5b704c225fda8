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
        hl_multiply_in_place_of(&r, division, factor);
    }
    if (!r.fix)
        return;
    const HlMeasurement *m = &p->e->loop->measurement;
    r.fix->gains_alone = r.fix->stays_scalar = true;
    r.fix->saves = m->limit == HL_LIMIT_DIVIDE ? 0.75 * m->waiting : 0;
}

const HlFixKind hl_fix_complex_quotient = {.lifts = HL_CAUSES(CONTROL_FLOW), .propose = propose};
