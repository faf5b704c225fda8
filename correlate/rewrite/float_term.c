/* A float that takes in doubles is converted twice on its chain. A narrowed term spares that. */
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/rewriter.h"

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    HlNarrowSum sum;
    if (!hl_proposal_is_about(p, HL_BLOCKER_NARROW_SUM) || !hl_rewriter_init(&r, p) ||
        !hl_find_narrow_sum(r.body, &sum))
        return;
    const char *total = hl_spell(&r, sum.total);
    const char *term =
        r.body->is_fortran
            ? hl_spell_fortran(&r, "real(%s, kind(%s))", hl_spell(&r, sum.term), total)
            : hl_intern_printf("(float)%s", hl_spell_operand(&r, sum.term));
    r.fix = hl_propose_edit(p, "float-term", 1, "round the term first: %s", term);
    r.fix->gains_alone = true;
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    hl_rewriter_replace(&r, sum.term, term);
}

const HlFixKind hl_fix_float_term = {.lifts = HL_CAUSES(UNSUPPORTED_OPERATION), .propose = propose};
