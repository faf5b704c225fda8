/* What OpenMP makes of a loop. That takes the place of what the general rules found in the code
 * that works out the counters, or calls the runtime. */
#include "correlate/advice/rules/rules.h"

#include "correlate/model/callee.h"

static void find_collapse(const HlEvidence *e, GArray *found)
{
    const HlCollapse *collapse = hl_evidence_collapse(e);
    if (!collapse)
        return;
    const HlCauses added = HL_CAUSES(ALIASING) | HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(RECURRENCE) |
                           HL_CAUSES(INDIRECT_ACCESS) | HL_CAUSES(STRIDED_ACCESS) |
                           HL_CAUSES(COST_MODEL) | HL_CAUSES(UNSUPPORTED_OPERATION);
    guint at = 0;
    for (guint i = found->len; i-- > 0;) {
        const HlBlocker *blocker = &g_array_index(found, HlBlocker, i);
        if (blocker->source_fact ? blocker->kind == HL_BLOCKER_CROSSWISE
                                 : added & HL_CAUSE_BIT(blocker->cause))
            g_array_remove_index(found, i);
    }
    while (at < found->len && g_array_index(found, HlBlocker, at).weight == HL_WEIGHT_INHERENT)
        at++;
    HlBlocker merged =
        HL_BLOCKER(COLLAPSED, HL_WEIGHT_INHERENT, NULL, NULL,
                   hl_intern_printf("collapse(%u)", collapse->depth),
                   .site = {e->loop->site.file, collapse->pragma->line, collapse->pragma->column});
    merged.execution = HL_EXECUTED;
    g_array_insert_val(found, at, merged);
    /* The order of memory costs more, and only the source shows it. */
    const HlSourceFact *across = hl_evidence_crosswise_access(e);
    if (!across)
        return;
    const HlBlocker order =
        hl_blocker_placed(e, HL_BLOCKER(CROSSWISE, HL_WEIGHT_INHERENT, across, NULL, across->name,
                                        {across->other, e->source_facts->counter}));
    g_array_insert_val(found, at, order);
}

static void find_schedule(const HlEvidence *e, GArray *found)
{
    const HlSourceFact *chunk = HL_SOURCE_FACT(e, PRAGMA_CHUNK);
    if (!chunk || e->loop->source->has_inner || HL_SOURCE_FACT(e, CALL) ||
        HL_SOURCE_FACT(e, MATH_CALL) || HL_SOURCE_FACT(e, ATOMIC))
        return;
    HlBlocker single =
        hl_blocker_placed(e, HL_BLOCKER(ONE_AT_A_TIME, HL_WEIGHT_INHERENT, chunk, NULL, NULL));
    single.execution = HL_EXECUTED;
    g_array_prepend_val(found, single);
}

static void drop_lock_calls(GArray *found)
{
    for (guint i = found->len; i-- > 0;) {
        const HlBlocker *blocker = &g_array_index(found, HlBlocker, i);
        if (blocker->cause == HL_CAUSE_CALL && !blocker->source_fact && blocker->machine_fact &&
            hl_callee_kind(blocker->machine_fact->name) == HL_CALLEE_LOCK)
            g_array_remove_index(found, i);
    }
}

void hl_rule_openmp(const HlEvidence *e, GArray *found)
{
    find_collapse(e, found);
    find_schedule(e, found);
    drop_lock_calls(found);
}
