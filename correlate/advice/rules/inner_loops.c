/* A loop whose time is in its own body, and which still holds another loop. */
#include "correlate/advice/rules/rules.h"
#include "correlate/source/patterns/body.h"
#include "correlate/source/source_cache.h"

enum {
    FEWEST_PACKED = 4,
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

static bool is_plain_walk(const HlEvidence *inner)
{
    const HlSourceFacts *facts = inner->source_facts;
    return facts && facts->complete && facts->independent && facts->trips >= FEWEST_PACKED &&
           !inner->loop->source->has_inner && !HL_SOURCE_FACT(inner, STRIDED) &&
           !HL_SOURCE_FACT(inner, INDIRECT) && !HL_SOURCE_FACT(inner, BRANCH) &&
           !HL_SOURCE_FACT(inner, CALL) && !HL_SOURCE_FACT(inner, MATH_CALL) &&
           !HL_SOURCE_FACT(inner, REDUCTION) && !HL_SOURCE_FACT(inner, NO_VECTOR_FORM);
}

/* The header's line also gets the wait for the body's last instruction. */
static bool has_most_time(const HlLoop *loop, const HlSourceLoop *part)
{
    uint64_t within = 0, beside = 0;
    HL_EACH_IN (const HlLoopLine, line, loop->time.lines)
        if (line->line != loop->site.line)
            *(line->line >= part->line && line->line <= part->end_line ? &within : &beside) +=
                line->tally.weight;
    return within >= beside;
}

/* A loop gets a test for overlap, and straight code does not. */
static void add_unrolled_early(const HlEvidence *e, GArray *found)
{
    const HlLoop *loop = e->loop;
    const HlBody *body = e->scalar && loop->source && loop->source->has_inner &&
                                 loop->compiled.ran == HL_RAN_SCALAR &&
                                 e->language != HL_LANGUAGE_FORTRAN
                             ? hl_evidence_body(e)
                             : NULL;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        const HlSourceLoop *source = node->loop;
        if (node->kind != HL_NODE_LOOP || !source || source->parent != loop->source ||
            !has_most_time(loop, source))
            continue;
        g_autoptr(HlLoop) inner = hl_loop_new_within(loop, source, source->line, source->column);
        g_auto(HlEvidence) of_inner;
        hl_evidence_init(&of_inner, inner, e->analysis);
        const HlSourceFact *pair = HL_SOURCE_FACT(&of_inner, MAY_ALIAS);
        if (!pair || !is_plain_walk(&of_inner))
            continue;
        HlBlocker blocker =
            HL_BLOCKER(EARLY_UNROLLED_LOOP, HL_WEIGHT_CERTAIN,
                       .name = hl_loop_name_from(inner, loop), .others = {pair->name, pair->other});
        blocker.site = inner->site;
        hl_blockers_add(e, found, blocker);
    }
}

void hl_rule_inner_loop(const HlEvidence *e, GArray *found)
{
    if (!e->machine)
        return;
    const guint before = found->len;
    if (!e->machine->has_inner)
        add_unrolled_late(e, found);
    if (!e->machine->has_inner && found->len == before)
        add_unrolled_early(e, found);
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
