/* Ways out of a loop, and counts that are not known on entry. */
#include "ccff/base/demangle.h"
#include "correlate/advice/rules/rules.h"
#include "correlate/source/scan/tokens.h"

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
        const char *callee = hl_code_instruction(code, block->end - 1)->callee;
        /* GCC moves the failing path of an inline function into one of its own. */
        if (block->dead_end)
            return callee && strstr(callee, ".part.") ? NULL : hl_demangle(callee);
    }
    return NULL;
}

static bool has_counted_exit(const HlEvidence *e)
{
    return HL_MACHINE_FACT(e, COUNTED_EXIT) || HL_MACHINE_FACT(e, RELOADED_EXIT);
}

/* As in `while (p != end && *p == *q)`. */
static bool has_bound_and_test(const HlEvidence *e)
{
    return HL_SOURCE_FACT(e, UNCOUNTED) && HL_MACHINE_FACT(e, DATA_EXIT) && has_counted_exit(e) &&
           !HL_SOURCE_FACT(e, EARLY_EXIT);
}

/* The test in the code that leads to a statement: the last one at or before its line. */
static const HlMachineFact *exit_for(const HlEvidence *e, const HlSourceFact *statement)
{
    const HlMachineFact *best = NULL;
    uint32_t best_line = 0;
    static const HlMachineFactKind kinds[] = {HL_MACHINE_FACT_DATA_EXIT,
                                              HL_MACHINE_FACT_ERROR_EXIT};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        for (const HlMachineFact *each = NULL;
             (each = hl_evidence_machine_fact(e, kinds[i], each));) {
            const uint32_t line = hl_evidence_site(e, NULL, each).line;
            const uint32_t rank = line <= statement->line ? line : 0;
            if (!best || rank > best_line) {
                best = each;
                best_line = rank;
            }
        }
    return best;
}

/* After a search that must succeed, the loop's own end leads to the failure. */
static bool is_own_end(const HlEvidence *e, const HlMachineFact *exit)
{
    return HL_SOURCE_FACT(e, EARLY_EXIT) && e->source_facts->counted && !has_counted_exit(e) &&
           hl_evidence_site(e, NULL, exit).line == e->loop->site.line;
}

/* If not, an exit in the code is the compiler's copy of the last iteration. */
static bool may_hide_exit(const HlEvidence *e)
{
    if (!e->source_facts || !e->source_facts->counted)
        return !e->source_facts;
    if (!e->loop->source->has_inner || e->language == HL_LANGUAGE_FORTRAN)
        return !e->source_facts->complete;
    return HL_SOURCE_FACT(e, CALL) ||
           hl_token_mentions(hl_source_syntax(e->source)->tokens,
                             hl_loop_syntax(e->loop->source)->body, " return goto throw ");
}

void hl_rule_early_exit(const HlEvidence *e, GArray *found)
{
    const guint before = found->len;
    g_autoptr(GPtrArray) explained = g_ptr_array_new();
    HL_EACH_SOURCE_FACT (in_source, e, EARLY_EXIT) {
        const HlMachineFact *in_code = exit_for(e, in_source);
        g_ptr_array_add(explained, (void *)in_code);
        /* One that the code lacks is under a condition of the preprocessor that was misread. */
        if (e->machine_facts && !g_strcmp0(in_source->name, "throw") &&
            !HL_MACHINE_FACT(e, ERROR_EXIT) && count_exits(e) == 1)
            continue;
        /* A bound that always holds, as INT_MAX does, leaves only this way out. */
        if (!e->machine_facts || in_code || count_exits(e) > 1 || !has_counted_exit(e))
            hl_blockers_add(e, found,
                            HL_BLOCKER(EXIT_STATEMENT, HL_WEIGHT_INHERENT, in_source, in_code,
                                       in_source->name));
    }
    /* A check whose routine does not show is most likely one more of the same. */
    bool is_named = false;
    HL_EACH_MACHINE_FACT (error, e, ERROR_EXIT)
        is_named |= !g_ptr_array_find(explained, error, NULL) && failure_routine(e, error);
    HL_EACH_MACHINE_FACT (error, e, ERROR_EXIT)
        if (!g_ptr_array_find(explained, error, NULL) && !is_own_end(e, error) &&
            (!is_named || failure_routine(e, error)))
            hl_blockers_add(e, found,
                            HL_BLOCKER(FAILED_CHECK, HL_WEIGHT_INHERENT, NULL, error,
                                       failure_routine(e, error)));
    const HlMachineFact *data = HL_MACHINE_FACT(e, DATA_EXIT);
    if (has_bound_and_test(e))
        hl_blockers_add(
            e, found,
            HL_BLOCKER(DATA_EXIT, HL_WEIGHT_INHERENT, HL_SOURCE_FACT(e, UNCOUNTED), data));
    if (found->len == before &&
        ((data && has_counted_exit(e) && !HL_SOURCE_FACT(e, UNCOUNTED) && may_hide_exit(e)) ||
         (!e->machine_facts && HL_STATED(e, EARLY_EXIT))))
        hl_blockers_add(e, found, HL_BLOCKER(DATA_EXIT, HL_WEIGHT_INHERENT, NULL, data));
}

static bool steps_at_run_time(const HlEvidence *e)
{
    HL_EACH_MACHINE_FACT (access, e, STRIDED_ACCESS)
        if (!access->amount)
            return true;
    return false;
}

static HlBlocker unknown_trip_count(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, UNCOUNTED);
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, DATA_EXIT);
    const bool counts = has_counted_exit(e);
    if (has_bound_and_test(e))
        return HL_NO_BLOCKER;
    if (in_source && (in_code || !counts))
        return HL_BLOCKER(UNCOUNTED, HL_WEIGHT_INHERENT, in_source, in_code, in_source->name);
    if (in_code && !counts && !HL_SOURCE_FACT(e, EARLY_EXIT) &&
        !(e->source_facts && e->source_facts->counted))
        return HL_BLOCKER(ENDS_ON_DATA, HL_WEIGHT_INHERENT, NULL, in_code);
    /* Where that step also spaces the elements, their layout is what to change. */
    in_source = HL_SOURCE_FACT(e, RUN_TIME_STEP);
    const HlMachineFact *counted = HL_MACHINE_FACT(e, COUNTED_EXIT);
    if (in_source && e->compiler == HL_COMPILER_GCC && counted && counted->has_run_time_step &&
        !e->machine->has_vector_loop && !steps_at_run_time(e))
        return HL_BLOCKER(RUN_TIME_STEP, HL_WEIGHT_CERTAIN, in_source, NULL, in_source->name);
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
