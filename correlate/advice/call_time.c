#include "correlate/advice/call_time.h"

#include "ccff/base/demangle.h"

enum {
    LEAST_SAMPLES = 5,
};

HlCallTime hl_call_time(const HlEvidence *e, const HlBlocker *call)
{
    const HlLoopTime *time = &e->loop->time;
    const HlLoopCallee *most = NULL;
    HlTally all = {0};
    HL_EACH_IN (const HlLoopCallee, callee, time->callees)
        if (call->machine_fact ? callee->symbol == call->machine_fact->name
                               : call->name && hl_demangle(callee->symbol) == call->name) {
            most = most ?: callee;
            hl_tally_add(&all, callee->tally);
        }
    if (!most || all.samples < LEAST_SAMPLES)
        return (HlCallTime){0};
    return (HlCallTime){(double)all.weight / (double)MAX(time->own.weight, 1),
                        2 * most->tally.weight > all.weight ? most : NULL};
}

const char *hl_call_time_routine(HlCallTime time)
{
    return time.most && time.most->through ? time.most->name : NULL;
}
