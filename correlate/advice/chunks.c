#include "correlate/advice/chunks.h"

#include "ccff/read/vendors.h"

static bool read_dependence(const HlNote *note, HlIntelDependence *dependence)
{
    return (note->remark->flags & HL_REMARK_DISTRIBUTED) &&
           hl_intel_dependence(note->remark->message, dependence);
}

bool hl_is_in_other_chunk(const HlEvidence *e, const HlSourceFact *fact)
{
    const HlSourceFactKind kind = fact->kind;
    if (!(e->flags & HL_REMARK_DISTRIBUTED) ||
        (kind != HL_SOURCE_FACT_MAY_ALIAS && kind != HL_SOURCE_FACT_MAYBE_DEPENDENT &&
         kind != HL_SOURCE_FACT_RECURRENCE && kind != HL_SOURCE_FACT_REDUCTION &&
         kind != HL_SOURCE_FACT_INDIRECT))
        return false;
    bool is_told = false;
    HL_EACH (const HlNote, note, e->loop->verdict.notes) {
        HlIntelDependence dependence;
        if (!read_dependence(note, &dependence))
            continue;
        for (size_t end = 0; end < G_N_ELEMENTS(dependence.lines); end++)
            if (dependence.lines[end] == fact->line)
                return false;
        is_told = true;
    }
    return is_told;
}

const char *hl_chunk_partner(const HlEvidence *e, const char *stored)
{
    HL_EACH (const HlNote, note, e->loop->verdict.notes) {
        HlIntelDependence dependence;
        if (!read_dependence(note, &dependence) || !dependence.names[0] || !dependence.names[1] ||
            dependence.names[0] == dependence.names[1])
            continue;
        for (size_t end = 0; end < G_N_ELEMENTS(dependence.names); end++)
            if (!g_ascii_strcasecmp(dependence.names[end], stored))
                return dependence.names[!end];
    }
    return NULL;
}
