/* For a counter that is a global, a member or a module's variable. A call in the loop could change
 * it, so each iteration waits for it to be stored and loaded again. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

static bool stores_counter(const HlEvidence *e)
{
    HL_EACH_MACHINE_FACT (access, e, FIXED_ACCESS)
        if (access->is_store && hl_evidence_site(e, NULL, access).line == e->loop->site.line)
            return true;
    return false;
}

static void propose(const HlProposal *p)
{
    enum {
        RELOAD = 5, /* cycles, behind which a longer body hides that wait */
        FEWEST_TRIPS = 16,
    };
    const HlEvidence *e = p->e;
    const HlMeasurement *m = &e->loop->measurement;
    if (p->for_trial || !m->issue_cycles || m->issue_cycles > RELOAD || !stores_counter(e) ||
        (m->trips.median && m->trips.median < FEWEST_TRIPS) || !hl_evidence_body(e))
        return;
    const HlVariable *counter = hl_evidence_body(e)->header.counter;
    if (!counter ||
        (counter->storage != HL_STORAGE_GLOBAL && counter->storage != HL_STORAGE_MEMBER))
        return;
    HlFix *fix = hl_propose_rewrite(p, "local-counter",
                                    "the counter %s is no local, so each iteration stores it and "
                                    "loads it again: count in a local, and set %s only for what "
                                    "reads it elsewhere",
                                    counter->name, counter->name);
    fix->gains_alone = fix->stays_scalar = true;
}

const HlFixKind hl_fix_local_counter = {.propose = propose,
                                        .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(LATENCY) |
                                                    HL_LIMITS(THROUGHPUT) | HL_LIMITS(BRANCH)};
