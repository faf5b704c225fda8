/* For a load that waits because the compiler packed it with its neighbour. */
#include "correlate/advice/proposal.h"

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (e->loop->measurement.stall != HL_STALL_FORWARDING ||
        e->loop->verdict.says == HL_SAYS_VECTORIZED)
        return;
    HlFix *fix = hl_propose_flags(p, "no-packing", 10, e->compiler_flags->no_packing,
                                  "so that neighbours are loaded and stored one by one");
    if (fix)
        fix->gains_alone = fix->replaces_loop = true;
}

const HlFixKind hl_fix_no_packing = {.propose = propose, .relieves = HL_LIMITS(LATENCY)};
