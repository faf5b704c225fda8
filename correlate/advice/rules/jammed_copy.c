/* At -O3, GCC may unroll the loop around this one into it. It can then fail to vectorize that copy,
 * and report success for the one that takes the last iteration. */
#include "correlate/advice/rules/rules.h"

static bool was_jammed(const HlEvidence *e, const HlLoop *outer)
{
    HL_EACH (const HlNote, note, e->analysis->feedback.notes)
        if (note->site.file == outer->site.file && note->site.line == outer->site.line &&
            note->remark->topic == HL_TOPIC_UNROLL && strstr(note->remark->message, "and jam"))
            return true;
    return false;
}

void hl_rule_jammed_copy(const HlEvidence *e, GArray *found)
{
    if (e->compiler != HL_COMPILER_GCC || !e->scalar || !e->machine->has_vector_loop ||
        !e->loop->parent || !hl_loop_is_scalar(e->loop) || !e->loop->time.self.samples)
        return;
    HL_EACH_IN (const HlVersion, version, e->machine->versions)
        if (version->part == HL_PART_VECTOR_BODY &&
            version->loop->parent == e->scalar->loop->parent)
            return;
    if (was_jammed(e, e->loop->parent))
        hl_blockers_add(e, found,
                        HL_BLOCKER(JAMMED_COPY, HL_WEIGHT_CERTAIN,
                                   .name = hl_loop_name_from(e->loop->parent, e->loop)));
}
