/* Dependences that are no recurrence, but that vector code would run in the wrong order. */
#include "correlate/advice/rules/rules.h"

enum {
    SHORTEST_VECTOR = 4 /* one no longer than the distance is still possible */
};

static const char *when(const HlEvidence *e, const HlSourceFact *fact)
{
    const char *counter = e->source_facts->counter;
    return hl_intern_printf("%" G_GINT64_FORMAT " iteration%s later%s", fact->amount,
                            fact->amount > 1 ? "s" : "",
                            counter ? hl_intern_printf(" in the %s loop", counter) : "");
}

void hl_rule_backward_dependence(const HlEvidence *e, GArray *found)
{
    HL_EACH_SOURCE_FACT (fact, e, ANTI_DEPENDENCE)
        hl_blockers_add(
            e, found,
            HL_BLOCKER(ANTI_DEPENDENCE,
                       fact->amount < SHORTEST_VECTOR ? HL_WEIGHT_INHERENT : HL_WEIGHT_POSSIBLE,
                       fact, NULL, fact->name, {fact->other, when(e, fact)}));
    if (e->compiler == HL_COMPILER_CLANG && HL_HINTED(e, RECURRENCE) &&
        !HL_SOURCE_FACT(e, RECURRENCE))
        HL_EACH_SOURCE_FACT (fact, e, FORWARD_DEPENDENCE)
            hl_blockers_add(e, found,
                            HL_BLOCKER(STORE_FORWARDING, HL_WEIGHT_CERTAIN, fact, NULL, fact->name,
                                       {fact->other}));
    /* A compiler may drop the first store, or merge the two. */
    HL_EACH_SOURCE_FACT (fact, e, OUTPUT_DEPENDENCE)
        hl_blockers_add(
            e, found,
            HL_BLOCKER(OUTPUT_DEPENDENCE,
                       fact->amount < SHORTEST_VECTOR ? HL_WEIGHT_LIKELY : HL_WEIGHT_POSSIBLE, fact,
                       NULL, fact->name, {fact->other, when(e, fact)}));
}
