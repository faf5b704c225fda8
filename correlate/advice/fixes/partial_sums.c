/* GCC keeps one partial sum even where it may reorder, unless it is told to unroll and expand. */
#include "correlate/advice/proposal.h"

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION);
    /* The sum of an array intrinsic has no name. */
    const bool is_intrinsic =
        e->source_facts && e->loop->source->kind == HL_SOURCE_ARRAY &&
        hl_token_mentions(hl_source_syntax(e->source)->tokens,
                          hl_loop_syntax(e->loop->source)->whole, " sum dot_product ");
    const bool is_plain =
        hl_fact_is_real_sum(sum) && !sum->in_memory && !HL_SOURCE_FACT(e, RECURRENCE);
    if (!(is_plain || is_intrinsic) || HL_SOURCE_FACT(e, BRANCH) ||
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
