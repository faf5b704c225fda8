/* GCC keeps one partial sum even where it may reorder, unless it is told to unroll and expand. */
#include "correlate/advice/proposal.h"

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION);
    if (!sum || !sum->is_float || sum->operation != HL_OPERATOR_ADD || sum->in_memory ||
        HL_SOURCE_FACT(e, RECURRENCE) || HL_SOURCE_FACT(e, BRANCH) ||
        !hl_evidence_may_reassociate(e) || HL_LAST_FLAG(e->options, "-fvariable-expansion"))
        return;
    HlFix *fix = hl_propose_flags(p, "several-chains", 16, e->compiler_flags->partial_sums,
                                  "for four partial sums, whose additions overlap");
    if (!fix)
        return;
    HL_REQUIRE(fix, hl_changes_rounding, NULL);
    fix->gains_alone = true;
}

const HlFixKind hl_fix_partial_sums = {.propose = propose, .relieves = HL_LIMITS(LATENCY)};
