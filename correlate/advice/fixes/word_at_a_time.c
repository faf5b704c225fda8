/* For a loop that only looks at bytes until one of them ends it. */
#include "correlate/advice/proposal.h"

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    unsigned arrays = 0;
    HL_EACH_MACHINE_FACT (access, e, UNIT_ACCESS) {
        if (access->size != 1)
            return;
        arrays++;
    }
    if (p->for_trial || p->fixes->len || arrays != 2 || !HL_MACHINE_FACT(e, DATA_EXIT) ||
        hl_evidence_may_write_memory(e) || HL_MACHINE_FACT(e, INDIRECT_ACCESS) ||
        HL_MACHINE_FACT(e, BRANCH) || HL_MACHINE_FACT(e, RECURRENCE))
        return;
    hl_propose_rewrite(
        p, "word-at-a-time",
        "if it looks for the first byte that differs, compare 8 at a time: load them "
        "with memcpy while that many are left, and leave only the last few to this loop")
        ->replaces_loop = true;
}

static const HlFixHelp help[] = {
    {HL_CAUSE_UNKNOWN_TRIP_COUNT, 8, HL_SAFETY_REWRITE,
     "To find where two runs of bytes differ, compare 8 bytes at a time as integers.", NULL},
    {0},
};

const HlFixKind hl_fix_word_at_a_time = {.lifts =
                                             HL_CAUSES(UNKNOWN_TRIP_COUNT) | HL_CAUSES(EARLY_EXIT),
                                         .propose = propose,
                                         .help = help};
