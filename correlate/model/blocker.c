#include "correlate/model/blocker.h"

#include "correlate/model/template.h"

static const struct {
    HlCause cause;
    const char *words;
} kinds[] = {
    {HL_CAUSE_UNKNOWN, NULL},
#define KIND(name, cause, words) {HL_CAUSE_##cause, words},
#include "correlate/model/blocker_kinds.h"
#undef KIND
};

HlCause hl_blocker_cause(HlBlockerKind kind)
{
    return kinds[kind].cause;
}

const char *hl_blocker_words(const HlBlocker *blocker)
{
    const char *const operands[] = {blocker->name, blocker->others[0], blocker->others[1]};
    return blocker->kind ? hl_fill(kinds[blocker->kind].words, operands) : NULL;
}
