/* A loop whose time is in its own body, and which still holds another loop. */
#include "correlate/advice/rules/rules.h"
#include "correlate/source/source_cache.h"

enum {
    IDLE_RATIO = 50, /* own time over that of inner loops, from which those hardly ran */
};

/* GCC unrolls short loops both before and after it vectorizes. One that got a verdict was still
 * there, though the code no longer shows it. With a constant count, that goes for every copy. */
static void add_unrolled_late(const HlEvidence *e, GArray *found)
{
    const HlLoop *loop = e->loop;
    if (e->compiler != HL_COMPILER_GCC || !e->scalar || !loop->source || !loop->source->has_inner ||
        loop->compiled.ran != HL_RAN_SCALAR || loop->verdict.says != HL_SAYS_NOT_VECTORIZED)
        return;
    const GPtrArray *notes = e->analysis->feedback.notes;
    for (guint i = hl_notes_from(notes, loop->site.file, loop->site.line); i < notes->len; i++) {
        const HlNote *note = notes->pdata[i];
        if (note->site.file != loop->site.file || note->site.line > loop->end_line)
            break;
        const HlSourceLoop *source = hl_note_is_verdict(note)
                                         ? hl_source_cache_loop(e->analysis->sources, note->site)
                                         : NULL;
        if (!source || source->parent != loop->source)
            continue;
        g_autoptr(HlLoop) inner = hl_loop_new_within(loop, source, source->line, source->column);
        g_auto(HlEvidence) of_inner;
        hl_evidence_init(&of_inner, inner, e->analysis);
        if (!of_inner.source_facts || !of_inner.source_facts->trips)
            continue;
        HlBlocker blocker = HL_BLOCKER(LATE_UNROLLED_LOOP, HL_WEIGHT_CERTAIN,
                                       .name = hl_loop_name_from(inner, loop));
        blocker.site = inner->site;
        hl_blockers_add(e, found, blocker);
    }
}

void hl_rule_inner_loop(const HlEvidence *e, GArray *found)
{
    if (!e->machine)
        return;
    if (!e->machine->has_inner)
        add_unrolled_late(e, found);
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
