#include "correlate/advice/execution.h"
#include "correlate/advice/rules/rules.h"

HlBlocker hl_blocker_placed(const HlEvidence *e, HlBlocker blocker)
{
    if (blocker.source_fact || blocker.machine_fact)
        blocker.site = hl_evidence_site(e, blocker.source_fact, blocker.machine_fact);
    blocker.execution = hl_execution_of(e, blocker.machine_fact, blocker.site);
    return blocker;
}

static bool repeats(const HlBlocker *known, const HlBlocker *blocker)
{
    if (known->kind == blocker->kind)
        return !g_strcmp0(known->name, blocker->name) &&
               (known->site.line == blocker->site.line || known->name);
    return known->cause == blocker->cause && known->weight >= blocker->weight &&
           known->site.line == blocker->site.line &&
           (!blocker->name || !g_strcmp0(known->name, blocker->name));
}

void hl_blockers_add(const HlEvidence *e, GArray *found, HlBlocker blocker)
{
    if (!blocker.weight)
        return;
    blocker = hl_blocker_placed(e, blocker);
    HL_EACH_IN (HlBlocker, known, found) {
        if (!repeats(known, &blocker))
            continue;
        /* Of two calls of one function, the one that ran stands for both. */
        if (known->kind == blocker.kind && known->execution == HL_NEVER_EXECUTED &&
            blocker.execution != HL_NEVER_EXECUTED)
            *known = blocker;
        return;
    }
    g_array_append_val(found, blocker);
}

GArray *hl_find_blockers(const HlEvidence *e)
{
    GArray *found = g_array_new(false, false, sizeof(HlBlocker));
#define APPLY(name) hl_rule_##name(e, found);
    HL_RULES(APPLY)
    return found;
}
