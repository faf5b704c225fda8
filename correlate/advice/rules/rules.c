#include "correlate/advice/rules/rules.h"

GArray *hl_find_blockers(const HlEvidence *e)
{
    GArray *found = g_array_new(false, false, sizeof(HlBlocker));
#define APPLY(name) hl_rule_##name(e, found);
    HL_RULES(APPLY)
    return found;
}
