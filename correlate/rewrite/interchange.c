/* Swapping a loop with one around it, so that memory is walked in order. */
#include "correlate/advice/overlap.h"
#include "correlate/advice/proposal.h"

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceFact *across = hl_evidence_crosswise_access(e);
    if (!across ||
        (hl_proposal_is_for(p, HL_CAUSE_NONE) && !(e->machine && e->machine->form.gathers)))
        return;
    const char *words =
        hl_intern_printf("swap the %s and %s loops, so that %s is walked in memory order",
                         across->other, e->source_facts->counter, across->name);
    if (!e->source_facts->may_interchange || e->source_facts->outer_counter != across->other) {
        hl_propose_rewrite(p, "interchange", "%s (%s)", words,
                           e->source_facts->perfectly_nested
                               ? "check first that no iteration depends on the order"
                               : "the statements between them need loops of their own")
            ->replaces_loop = true;
        return;
    }
    HlFix *fix = hl_propose_rewrite(p, "interchange", "%s", words);
    fix->replaces_loop = true;
    if (e->source_facts->swap_rounds)
        HL_REQUIRE(fix, hl_changes_rounding, NULL);
    if (!hl_fix_require_apart(fix, e))
        hl_proposal_withdraw(p);
    else if (!fix->conditions->len)
        fix->words = hl_intern_printf("%s (the nest allows it)", words);
}

static const HlFixHelp interchange_help[] = {
    {HL_CAUSE_STRIDED_ACCESS, 1, HL_SAFETY_REWRITE,
     "Swap the loops, so that the inner one runs over the last index. Check that no "
     "iteration then comes before one that it needs.",
     "the inner loop runs over the first index. Declare an assumed-shape array "
     "contiguous if it is."},
    {0},
};

const HlFixKind hl_fix_interchange = {.lifts = HL_CAUSES(NONE) | HL_CAUSES(FP_REDUCTION) |
                                               HL_CAUSES(STRIDED_ACCESS),
                                      .propose = propose,
                                      .help = interchange_help};
