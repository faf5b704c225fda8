/* A loop whose time is in its own body, and which still holds another loop. */
#include "correlate/advice/rules/rules.h"

enum {
    IDLE_RATIO = 50, /* own time over that of inner loops, from which those hardly ran */
};

void hl_rule_inner_loop(const HlEvidence *e, GArray *found)
{
    const HlLoop *inner = hl_evidence_inner_loop(e);
    if (!inner || hl_evidence_is_outer(e))
        return;
    uint64_t in_inner = 0;
    HL_EACH_IN (const HlInnerLoop, each, e->machine->inner)
        in_inner = MAX(in_inner, each->loop->time.total.weight);
    const char *name = hl_loop_name_from(inner, e->loop);
    HlBlocker blocker = in_inner * IDLE_RATIO <= e->loop->time.own.weight
                            ? HL_BLOCKER(IDLE_INNER_LOOP, HL_WEIGHT_CERTAIN, .name = name)
                            : HL_BLOCKER(BRIEF_INNER_LOOP, HL_WEIGHT_CERTAIN, .name = name);
    blocker.site = hl_loop_place_within(inner, e->loop);
    hl_blockers_add(e, found, blocker);
}
