/* Ways out of a loop, and counts that are not known on entry. */
#include "ccff/base/demangle.h"
#include "correlate/advice/rules/rules.h"

static unsigned count_exits(const HlEvidence *e)
{
    return e->scalar->loop->exits->len;
}

/* The function that a failed check calls, such as "__assert_fail"; NULL if it is not known. */
static const char *failure_routine(const HlEvidence *e, const HlMachineFact *exit)
{
    const HlCode *code = e->machine->code;
    HL_EACH (const HlBlock, next, hl_code_instruction(code, exit->instruction)->block->successors) {
        const HlBlock *block = next;
        while (block->dead_end && block->successors->len)
            block = block->successors->pdata[0];
        if (block->dead_end)
            return hl_demangle(hl_code_instruction(code, block->end - 1)->callee);
    }
    return NULL;
}

static bool has_counted_exit(const HlEvidence *e)
{
    return HL_MACHINE_FACT(e, COUNTED_EXIT) || HL_MACHINE_FACT(e, RELOADED_EXIT);
}

static HlBlocker early_exit(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, EARLY_EXIT);
    const HlMachineFact *data = HL_MACHINE_FACT(e, DATA_EXIT),
                        *error = HL_MACHINE_FACT(e, ERROR_EXIT);
    const bool counts = has_counted_exit(e);
    if (in_source && (!e->machine_facts || data || error || count_exits(e) > 1))
        return HL_BLOCKER(EXIT_STATEMENT, HL_WEIGHT_INHERENT, in_source, data ?: error,
                          in_source->name);
    if (error)
        return HL_BLOCKER(FAILED_CHECK, HL_WEIGHT_INHERENT, NULL, error, failure_routine(e, error));
    if ((data && counts && !HL_SOURCE_FACT(e, UNCOUNTED) &&
         (!e->source_facts || e->source_facts->counted)) ||
        (!e->machine_facts && HL_STATED(e, EARLY_EXIT)))
        return HL_BLOCKER(DATA_EXIT, HL_WEIGHT_INHERENT, NULL, data);
    return HL_NO_BLOCKER;
}

void hl_rule_early_exit(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, early_exit(e));
}

static HlBlocker unknown_trip_count(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, UNCOUNTED);
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, DATA_EXIT);
    const bool counts = has_counted_exit(e);
    if (in_source && (in_code || !counts))
        return HL_BLOCKER(UNCOUNTED, HL_WEIGHT_INHERENT, in_source, in_code, in_source->name);
    if (in_code && !counts && !HL_SOURCE_FACT(e, EARLY_EXIT) &&
        !(e->source_facts && e->source_facts->counted))
        return HL_BLOCKER(ENDS_ON_DATA, HL_WEIGHT_INHERENT, NULL, in_code);
    in_source = HL_SOURCE_FACT(e, MAY_WRAP);
    if (in_source)
        return HL_BLOCKER(MAY_WRAP, HL_WEIGHT_POSSIBLE, in_source, NULL, in_source->name);
    if (HL_STATED(e, UNKNOWN_TRIP_COUNT))
        return HL_BLOCKER(SAID_UNCOUNTED, HL_WEIGHT_POSSIBLE, NULL);
    return HL_NO_BLOCKER;
}

void hl_rule_unknown_trip_count(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, unknown_trip_count(e));
}
