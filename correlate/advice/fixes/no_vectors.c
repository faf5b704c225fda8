/* For a loop so short that its vector code never runs, and is only in the way. */
#include "correlate/advice/proposal.h"
#include "correlate/advice/prospects.h"

#define SAVING 0.2 /* of the time, in tests of the count and in the remainder's unrolled exits */

enum {
    LEAST_SAMPLES = 40,
};

/* The flag takes the vectors from the whole file. */
static bool others_lose_more(const HlEvidence *e)
{
    uint64_t weight = 0;
    HL_EACH (const HlLoop, loop, e->analysis->loops)
        if (loop->unit == e->loop->unit && loop->compiled.ran == HL_RAN_VECTOR &&
            loop->time.self.weight && loop != e->loop)
            weight += loop->time.self.weight;
    return 20 * weight > e->loop->time.self.weight;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const uint64_t all = e->loop->time.self.samples;
    if (!e->machine || !e->machine->has_vector_loop || !hl_loop_is_scalar(e->loop) ||
        all < LEAST_SAMPLES || 20 * e->machine->parts[HL_PART_VECTOR_BODY].samples > all ||
        !hl_is_too_short_for_vectors(e) || others_lose_more(e))
        return;
    HlFix *fix =
        hl_propose_flags(p, "no-vectors", 12, e->compiler_flags->no_vectors,
                         "for this file: the loop is too short to reach its vector "
                         "code, and is slowed by the tests on the way to it; if its count is "
                         "always the same, a compile-time constant may gain more");
    if (!fix)
        return;
    fix->gains_alone = fix->stays_scalar = true;
    hl_proposal_saves(p, SAVING);
}

const HlFixKind hl_fix_no_vectors = {.propose = propose, .relieves = HL_ANY_LIMIT};
