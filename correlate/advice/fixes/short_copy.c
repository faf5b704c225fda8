/* For a call of memcpy or memset that moves only a few bytes, and so is mostly its own start. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/proposal.h"
#include "correlate/source/source_cache.h"

#define NOTABLE 0.1 /* of the loop's time */

enum {
    /* Twice what the call takes for a word, in the time of the loop's average instruction. */
    SHORT_CALL = 50,
    LEAST_SAMPLES = 40,
};

/* Those of the blocks that have samples. */
static unsigned instructions_that_ran(const HlEvidence *e)
{
    unsigned count = 0;
    const HlBlock *last = NULL;
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const HlBlock *block = hl_code_instruction(e->machine->code, step->index)->block;
        if (step->tally.samples && block != last) {
            count += block->end - block->first;
            last = block;
        }
    }
    return count;
}

static unsigned usual_calls(const HlEvidence *e, const HlBlocker *call)
{
    unsigned count = 0;
    HL_EACH_MACHINE_FACT (each, e, CALL)
        count +=
            each->name == call->machine_fact->name &&
            10 * hl_evidence_samples_at(e, each) >= hl_evidence_samples_at(e, call->machine_fact);
    return count;
}

/* Whether the source names it, where compilers also make such calls of loops and containers. */
static bool is_written(const HlEvidence *e, const HlBlocker *call, HlSite site)
{
    const HlSource *source =
        site.file ? hl_source_cache_source(e->analysis->sources, site.file) : NULL;
    const char *line = source ? hl_source_line(source, site.line) : NULL;
    return line && strstr(line, call->name);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->for_trial || !e->scalar || e->loop->time.self.samples < LEAST_SAMPLES ||
        e->loop->measurement.limit == HL_LIMIT_MEMORY)
        return;
    HL_EACH_IN (const HlBlocker, call, p->blockers) {
        if (call->kind != HL_BLOCKER_CALL || !call->machine_fact ||
            !hl_word_among(call->name, " memcpy memmove memset "))
            continue;
        const double share = hl_call_time(e, call).share,
                     own = (double)e->loop->time.self.weight / (double)e->loop->time.own.weight;
        const HlSite inlined = hl_evidence_inlined_site(e, call->machine_fact).site,
                     site = inlined.file ? inlined : call->site;
        if (share < NOTABLE || !is_written(e, call, site) ||
            share / usual_calls(e, call) > SHORT_CALL * own / instructions_that_ran(e))
            continue;
        hl_propose_rewrite(p, "constant-size",
                           "the %s at %s:%u is so brief that it can move only a few bytes: give it "
                           "a size that is known at compile time, with a case for each usual one, "
                           "so that it becomes a load and a store",
                           call->name, site.file->name, site.line);
        /* The loop's values then stay in their registers too. */
        hl_proposal_saves(p, MIN(2 * share, 0.8));
        return;
    }
}

const HlFixKind hl_fix_short_copy = {.propose = propose, .relieves = HL_ANY_LIMIT};
