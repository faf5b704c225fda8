/* For a short loop that GCC made a call of memcpy or memset, which takes longer to start than the
 * loop would to run. */
#include "correlate/advice/proposal.h"
#include "correlate/advice/prospects.h"

enum {
    LEAST_SAMPLES = 30,
    FEW_TRIPS = 16,
    SETUP_PARTS = 40, /* of the time, of which one is in the code around the call */
};

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlLoopTime *time = &e->loop->time;
    if (!e->machine || !e->machine->replaced || time->own.samples < LEAST_SAMPLES ||
        time->kernel.weight > time->own.weight)
        return;
    /* For an array statement, gfortran writes the call itself. */
    if (!e->loop->source || e->loop->source->kind == HL_SOURCE_ARRAY)
        return;
    if (e->source_facts && e->source_facts->trips >= FEW_TRIPS)
        return;
    const uint64_t around = time->self.weight + hl_time_between_entries(e->loop).weight;
    /* A string instruction has no call around it to go by, so only a trial can tell. */
    const bool is_short = e->machine->is_replaced_inline
                              ? p->for_trial
                              : time->callees->len && SETUP_PARTS * around > time->own.weight;
    const char *flag = is_short ? e->compiler_flags->keep_loops : NULL;
    HlFix *fix = hl_propose_flags(p, "keep-loop", 10, flag, NULL);
    if (!fix)
        return;
    fix->words = hl_intern_printf(
        "if it runs under about %d iterations, %s to keep it a loop: %s is slow to start",
        FEW_TRIPS, fix->words, e->machine->replaced);
    fix->gains_alone = true;
}

const HlFixKind hl_fix_keep_loop = {.lifts = HL_CAUSES(LIBRARY_CALL), .propose = propose};
