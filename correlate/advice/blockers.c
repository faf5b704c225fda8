#include "correlate/advice/blockers.h"

#include "ccff/base/demangle.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"

/* Where there is machine code it decides, since the source may hold what was optimized away or
 * hide what was inlined. The source supplies the names. */

enum {
    CACHE_LINE = 64
};

static const HlBlocker nothing;

static const char *name_of(const HlSourceFact *in_source)
{
    return in_source ? in_source->name : NULL;
}

static HlBlocker volatile_or_atomic(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, ATOMIC);
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, ATOMIC);
    HL_EACH_MACHINE_FACT (call, e, CALL)
        if (!in_code && hl_callee_kind(call->name) == HL_CALLEE_LOCK)
            in_code = call;
    if (in_source || in_code)
        return HL_BLOCKER(ATOMIC, HL_WEIGHT_INHERENT, in_source, in_code, name_of(in_source));
    in_source = HL_SOURCE_FACT(e, VOLATILE);
    if (in_source || HL_STATED(e, VOLATILE_OR_ATOMIC))
        return in_source
                   ? HL_BLOCKER(VOLATILE, HL_WEIGHT_INHERENT, in_source, NULL, name_of(in_source))
                   : HL_BLOCKER(UNNAMED_VOLATILE, HL_WEIGHT_INHERENT, NULL);
    return nothing;
}

static HlBlocker pointer_chase(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, POINTER_CHASE);
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, POINTER_CHASE);
    HL_EACH_MACHINE_FACT (call, e, CALL)
        if (!in_code && call->name && strstr(call->name, "_Rb_tree_increment"))
            in_code = call;
    const HlSourceFact *test = HL_SOURCE_FACT(e, UNCOUNTED);
    if (!in_source && test &&
        g_str_has_prefix(test->name, "associated")) /* Fortran's walk along a list */
        in_source = test;
    /* A table-driven checksum or state machine also loads through its last result. */
    if (!in_source && (!in_code || (HL_SOURCE_FACT(e, RECURRENCE) && e->source_facts->counted)))
        return nothing;
    return HL_BLOCKER(POINTER_CHASE, HL_WEIGHT_INHERENT, in_source, in_code, name_of(in_source));
}

/* The source's call that a symbol stands for. */
static const HlSourceFact *call_in_source(const HlEvidence *e, const char *name)
{
    static const HlSourceFactKind kinds[] = {HL_SOURCE_FACT_CALL, HL_SOURCE_FACT_MATH_CALL};
    const HlCalleeKind kind = hl_callee_kind(name);
    for (size_t i = 0; name && i < G_N_ELEMENTS(kinds); i++)
        for (const HlSourceFact *in_source = NULL;
             (in_source = hl_evidence_source_fact(e, kinds[i], in_source));)
            if (hl_name_matches(name, in_source->name) ||
                (kind && kind == hl_callee_kind(in_source->name)))
                return in_source;
    return NULL;
}

static bool may_set_errno(const HlEvidence *e, const char *name)
{
    return hl_callee_sets_errno(hl_callee_kind(name)) && hl_evidence_keeps_errno(e);
}

static bool is_plain_call(const HlEvidence *e, const char *name)
{
    const HlCalleeKind kind = hl_callee_kind(name);
    return !may_set_errno(e, name) && kind != HL_CALLEE_ROUNDING &&
           kind != HL_CALLEE_WIDE_ARITHMETIC;
}

static bool allocates(const HlEvidence *e)
{
    HL_EACH_MACHINE_FACT (in_code, e, CALL)
        if (hl_callee_kind(hl_demangle(in_code->name)) == HL_CALLEE_ALLOCATION)
            return true;
    return false;
}

static HlBlocker call_in_code(const HlEvidence *e)
{
    const bool grows = allocates(e);
    HL_EACH_MACHINE_FACT (in_code, e, CALL) {
        const char *name = hl_demangle(in_code->name);
        /* A container that grows also copies its elements, with a call that the user never wrote.
         */
        const bool moves = grows && name &&
                           g_strv_contains((const char *[]){"memmove", "memcpy", NULL}, name) &&
                           !call_in_source(e, name);
        if (moves || !is_plain_call(e, name))
            continue;
        if (!name)
            return HL_BLOCKER(INDIRECT_CALL, HL_WEIGHT_INHERENT, NULL, in_code);
        return HL_BLOCKER(CALL, HL_WEIGHT_INHERENT, call_in_source(e, name), in_code, name,
                          {hl_name_plain(name)});
    }
    return nothing;
}

/* Clang has the same words for a math call, so they count only at a call that is none. */
static HlBlocker call_at_reason(const HlEvidence *e)
{
    HL_EACH (const HlNote, note, e->loop->verdict.notes) {
        const HlCauses others = HL_CAUSES(MATH_ERRNO);
        if ((note->remark->suggests & ~others) != HL_CAUSES(CALL) || note->remark->callee ||
            note->site.file != e->loop->site.file)
            continue;
        HL_EACH_SOURCE_FACT (in_source, e, CALL)
            if (in_source->line == note->site.line && in_source->column == note->site.column)
                return HL_BLOCKER(CALL, HL_WEIGHT_INHERENT, in_source, NULL, in_source->name,
                                  {hl_name_plain(in_source->name)});
    }
    return nothing;
}

static HlBlocker call_in_words(const HlEvidence *e)
{
    const HlNote *reason = hl_evidence_reason(e, HL_CAUSE_CALL);
    const char *named = reason ? reason->remark->callee : NULL;
    const HlSourceFact *in_source = named ? call_in_source(e, named) : HL_SOURCE_FACT(e, CALL) ?: HL_SOURCE_FACT(e, OPAQUE);
    if (!in_source && !hl_evidence_keeps_errno(e))
        in_source = HL_SOURCE_FACT(e, MATH_CALL);
    const char *name = named ?: name_of(in_source);
    /* Only words about a call show that one in the source was not inlined. */
    const bool about_call =
        reason && __builtin_popcount(reason->remark->suggests) <= 2 && (name || HL_STATED(e, CALL));
    if (!about_call || !is_plain_call(e, name) || (!name && HL_SOURCE_FACT(e, MATH_CALL)))
        return nothing;
    HlBlocker found = HL_BLOCKER(CALL, HL_WEIGHT_INHERENT, in_source, NULL, name,
                                 {name ? hl_name_plain(name) : NULL});
    found.site = reason->site;
    return found;
}

static HlBlocker call(const HlEvidence *e)
{
    if (e->machine_facts)
        return call_in_code(e);
    const HlBlocker placed = call_at_reason(e);
    return placed.weight ? placed : call_in_words(e);
}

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
    return nothing;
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
    return nothing;
}

static HlBlocker recurrence(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, RECURRENCE);
    const HlMachineFact *in_code =
        HL_MACHINE_FACT(e, RECURRENCE) ?: HL_MACHINE_FACT(e, MEMORY_RECURRENCE);
    /* Vectors no longer than the distance are still possible. */
    if (in_source && in_source->amount > 1)
        return HL_BLOCKER(DISTANT_RECURRENCE,
                          in_source->amount < 4 ? HL_WEIGHT_INHERENT : HL_WEIGHT_POSSIBLE,
                          in_source, in_code, in_source->name,
                          {hl_intern_printf("%" G_GINT64_FORMAT, in_source->amount)});
    if (in_source)
        return in_source->amount || !strpbrk(in_source->name, "[(")
                   ? HL_BLOCKER(PREVIOUS_RESULT, HL_WEIGHT_INHERENT, in_source, in_code,
                                in_source->name)
                   : HL_BLOCKER(EARLIER_RESULT, HL_WEIGHT_INHERENT, in_source, in_code,
                                in_source->name);
    /* A reduction that the compiler rearranged can look like a recurrence in its code. */
    const bool explained = e->source_facts && e->source_facts->complete;
    if (in_code && !(explained && HL_SOURCE_FACT(e, REDUCTION)) &&
        !HL_SOURCE_FACT(e, CONDITIONAL_STEP) && !HL_MACHINE_FACT(e, CONDITIONAL_STEP))
        return HL_BLOCKER(CARRIED_VALUE, explained ? HL_WEIGHT_LIKELY : HL_WEIGHT_INHERENT, NULL,
                          in_code);
    if (HL_STATED(e, RECURRENCE))
        return HL_BLOCKER(SAID_RECURRENCE, HL_WEIGHT_POSSIBLE, NULL);
    return nothing;
}

static HlBlocker math_errno(const HlEvidence *e)
{
    const HlMachineFact *in_code = NULL;
    while ((in_code = hl_evidence_machine_fact(e, HL_MACHINE_FACT_CALL, in_code)) &&
           !may_set_errno(e, in_code->name))
        continue;
    in_code = in_code ?: HL_MACHINE_FACT(e, ERRNO_CALL);
    const HlSourceFact *in_source = NULL;
    while ((in_source = hl_evidence_source_fact(e, HL_SOURCE_FACT_MATH_CALL, in_source)) &&
           !may_set_errno(e, in_source->name))
        continue;
    if (in_code)
        in_source = call_in_source(e, in_code->name);
    else if (e->machine_facts ? !HL_STATED(e, MATH_ERRNO) : !HL_HINTED(e, MATH_ERRNO))
        return nothing;
    const HlNote *reason = hl_evidence_reason(e, HL_CAUSE_MATH_ERRNO);
    const char *name = name_of(in_source)
                           ?: in_code ? in_code->name
                          : reason    ? reason->remark->callee
                                      : NULL;
    if (!in_code && !in_source && !HL_STATED(e, MATH_ERRNO) && !may_set_errno(e, name))
        return nothing;
    return hl_callee_kind(name) == HL_CALLEE_ROOT
               ? HL_BLOCKER(ERRNO_BRANCH, HL_WEIGHT_CERTAIN, in_source, in_code, name)
               : HL_BLOCKER(ERRNO_CALL, HL_WEIGHT_CERTAIN, in_source, in_code, name);
}

static HlBlocker reloaded_bound(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, BOUND_MAY_CHANGE);
    const HlMachineFact *bound = HL_MACHINE_FACT(e, RELOADED_EXIT),
                        *in_code = bound ?: HL_MACHINE_FACT(e, RELOADED_BASE);
    if (e->machine_facts ? !in_code || !hl_evidence_store(e) : !in_source)
        return nothing;
    /* A load that only some iterations make stays in the loop for that reason. */
    const HlWeight weight = bound                                    ? HL_WEIGHT_CERTAIN
                            : in_code && !HL_MACHINE_FACT(e, BRANCH) ? HL_WEIGHT_LIKELY
                                                                     : HL_WEIGHT_POSSIBLE;
    if (in_source)
        return HL_BLOCKER(RELOAD, weight, in_source, in_code, in_source->name, {in_source->other});
    return bound ? HL_BLOCKER(RELOADED_BOUND, weight, NULL, in_code)
                 : HL_BLOCKER(RELOADED_BASE, weight, NULL, in_code);
}

static HlBlocker fp_reduction(const HlEvidence *e)
{
    const HlSourceFact *in_source = NULL;
    while ((in_source = hl_evidence_source_fact(e, HL_SOURCE_FACT_REDUCTION, in_source)) &&
           in_source->is_integer)
        continue;
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, FP_REDUCTION);
    const bool in_order =
        (e->machine && e->machine->form.kind == HL_FORM_LANES) || (e->flags & HL_REMARK_IN_ORDER);
    const bool seen = in_code || (in_source && in_source->is_float &&
                                  (!e->machine_facts || e->source_facts->complete));
    if (!in_order && !HL_STATED(e, FP_REDUCTION) && (!seen || hl_evidence_may_reassociate(e)))
        return nothing;
    /* Without recorded flags, -ffast-math may be on. */
    const bool sure =
        in_order || HL_STATED(e, FP_REDUCTION) || e->options->has_flags || (in_code && !e->hinted);
    const HlWeight weight = sure ? HL_WEIGHT_CERTAIN : HL_WEIGHT_POSSIBLE;
    const HlOperator operation = in_source ? in_source->operation
                                 : in_code ? in_code->operation
                                           : HL_OPERATOR_NONE;
    HlBlocker found =
        HL_BLOCKER(ORDERED_REDUCTION, weight, in_source, in_code, name_of(in_source),
                   {operation == HL_OPERATOR_MULTIPLY ? "product" : "sum"}, operation);
    if (hl_operator_compares(operation)) {
        found.kind = HL_BLOCKER_EXTREMUM;
        found.others[0] = hl_operator_name(operation);
    } else if (in_order) {
        found.kind = HL_BLOCKER_LANE_BY_LANE;
    }
    return found;
}

static HlBlocker control_flow(const HlEvidence *e)
{
    const HlSourceFact *step = HL_SOURCE_FACT(e, CONDITIONAL_STEP),
                       *branch = HL_SOURCE_FACT(e, BRANCH);
    const HlMachineFact *stepped = HL_MACHINE_FACT(e, CONDITIONAL_STEP);
    if (step || stepped)
        return HL_BLOCKER(CONDITIONAL_STEP, HL_WEIGHT_INHERENT, step, stepped, name_of(step));
    const HlMachineFact *table = HL_MACHINE_FACT(e, SWITCH),
                        *in_code = table ?: HL_MACHINE_FACT(e, BRANCH);
    if (!in_code && !branch)
        return HL_STATED(e, CONTROL_FLOW) ? HL_BLOCKER(SAID_BRANCHES, HL_WEIGHT_POSSIBLE, NULL)
                                          : nothing;
    if (table || (branch && !g_strcmp0(branch->name, "switch")))
        return HL_BLOCKER(SWITCH, table ? HL_WEIGHT_CERTAIN : HL_WEIGHT_LIKELY, branch, in_code);
    const HlSourceFact *store = HL_SOURCE_FACT(e, CONDITIONAL_STORE),
                       *trap = HL_SOURCE_FACT(e, CONDITIONAL_FP);
    const HlMachineFact *skipped = HL_MACHINE_FACT(e, CONDITIONAL_STORE);
    const HlWeight weight =
        e->hinted || !hl_evidence_is_very_cheap(e) ? HL_WEIGHT_LIKELY : HL_WEIGHT_POSSIBLE;
    /* With AVX there are masked stores of 32 and 64 bits, so to decline them is a matter of cost.
     */
    if (skipped && skipped->size >= 4 && HL_HINTED(e, COST_MODEL) && !HL_HINTED(e, CONTROL_FLOW) &&
        hl_evidence_has_avx(e))
        return HL_BLOCKER(COSTLY_MASKS, HL_WEIGHT_LIKELY, store, skipped);
    if (e->machine_facts ? skipped != NULL : store != NULL)
        return HL_BLOCKER(CONDITIONAL_STORE, weight, store, skipped, name_of(store));
    if (hl_evidence_fears_traps(e))
        return HL_BLOCKER(MAY_TRAP, in_code ? weight : HL_WEIGHT_POSSIBLE, trap, in_code);
    /* A branch that became a conditional move is no obstacle, unless the compiler names branches.
     */
    if (e->machine_facts && !in_code && !HL_HINTED(e, EARLY_EXIT))
        return nothing;
    return HL_BLOCKER(BRANCH, HL_WEIGHT_POSSIBLE, branch, in_code);
}

static HlBlocker indirect_access(const HlEvidence *e)
{
    const HlSourceFact *in_source = NULL;
    HL_EACH_SOURCE_FACT (each, e, INDIRECT)
        in_source = !in_source || (each->is_store && !in_source->is_store) ? each : in_source;
    const HlMachineFact *in_code = NULL;
    HL_EACH_MACHINE_FACT (each, e, INDIRECT_ACCESS)
        in_code = !in_code || (each->is_store && !in_code->is_store) ? each : in_code;
    if (!in_source && !in_code)
        return nothing;
    if (in_source && in_source->is_update)
        return HL_BLOCKER(INDIRECT_UPDATE, HL_WEIGHT_CERTAIN, in_source, in_code, in_source->name);
    if (in_source ? in_source->is_store : in_code->is_store)
        return HL_BLOCKER(SCATTER, HL_WEIGHT_CERTAIN, in_source, in_code, name_of(in_source));
    return HL_BLOCKER(GATHER, HL_WEIGHT_LIKELY, in_source, in_code, name_of(in_source));
}

static HlBlocker strided_access(const HlEvidence *e)
{
    const HlSourceFact *in_source = NULL;
    HL_EACH_SOURCE_FACT (each, e, STRIDED)
        in_source = !in_source || (each->other && !in_source->other) ? each : in_source;
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, STRIDED_ACCESS);
    if (e->machine_facts ? !in_code : !in_source)
        return nothing;
    if (in_source && in_source->other)
        return HL_BLOCKER(CROSSWISE, HL_WEIGHT_LIKELY, in_source, in_code, in_source->name,
                          {in_source->other, e->source_facts->counter});
    const bool near = in_code && in_code->amount && llabs(in_code->amount) < CACHE_LINE;
    const HlWeight weight =
        near && hl_evidence_is_very_cheap(e) ? HL_WEIGHT_POSSIBLE : HL_WEIGHT_LIKELY;
    in_source = in_source ?: HL_SOURCE_FACT(e, MAYBE_STRIDED);
    /* Only the source gives a figure: one pass of the machine loop may do several iterations. Nor
     * do we know which instruction is the named access, so what is said of the code has to hold for
     * all. */
    if (in_source && in_source->amount)
        return HL_BLOCKER(FIXED_STRIDE, weight, in_source, in_code, in_source->name,
                          {hl_intern_printf("%lld", llabs(in_source->amount))});
    bool at_run_time = e->machine_facts;
    HL_EACH_MACHINE_FACT (each, e, STRIDED_ACCESS)
        at_run_time &= !each->amount;
    return at_run_time ? HL_BLOCKER(RUN_TIME_STRIDE, weight, in_source, in_code, name_of(in_source))
                       : HL_BLOCKER(STRIDE, weight, in_source, in_code, name_of(in_source));
}

static HlBlocker unsupported_operation(const HlEvidence *e)
{
    HL_EACH_MACHINE_FACT (in_code, e, CALL)
        if (!is_plain_call(e, in_code->name) && !may_set_errno(e, in_code->name))
            return HL_BLOCKER(NO_INSTRUCTION, HL_WEIGHT_CERTAIN, call_in_source(e, in_code->name),
                              in_code, in_code->name);
    HL_EACH_SOURCE_FACT (in_source, e, MATH_CALL)
        if (hl_callee_kind(in_source->name) == HL_CALLEE_ROUNDING)
            return HL_BLOCKER(STRICT_ROUNDING,
                              e->compiler == HL_COMPILER_GCC && !hl_evidence_has_fast_math(e) &&
                                      e->options->has_flags
                                  ? HL_WEIGHT_CERTAIN
                                  : HL_WEIGHT_POSSIBLE,
                              in_source, NULL, in_source->name);
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, NO_VECTOR_FORM);
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, NO_VECTOR_FORM);
    const HlOperator operation = in_code                          ? in_code->operation
                                 : in_source && !e->machine_facts ? in_source->operation
                                                                  : HL_OPERATOR_NONE;
    const char *name = hl_operator_name(operation);
    /* A wide multiply can be pieced together, and then it is a matter of cost. */
    if (operation == HL_OPERATOR_WIDE_MULTIPLY)
        return HL_BLOCKER(COSTLY_OPERATION,
                          hl_evidence_is_baseline(e) ? HL_WEIGHT_LIKELY : HL_WEIGHT_POSSIBLE,
                          in_source, in_code, name, .operation = operation);
    if (name)
        return HL_BLOCKER(NO_VECTOR_FORM, HL_WEIGHT_CERTAIN, in_source, in_code, name,
                          .operation = operation);
    in_source = HL_SOURCE_FACT(e, OPAQUE);
    if (in_source && !g_strcmp0(in_source->name, "asm"))
        return HL_BLOCKER(ASSEMBLY, HL_WEIGHT_INHERENT, in_source, NULL, in_source->name);
    if (HL_STATED(e, UNSUPPORTED_OPERATION))
        return HL_BLOCKER(SAID_UNSUPPORTED, HL_WEIGHT_POSSIBLE, NULL);
    return nothing;
}

static HlBlocker may_overlap(const HlEvidence *e)
{
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, MAYBE_DEPENDENT);
    if (in_source)
        return HL_BLOCKER(MAYBE_DEPENDENT, HL_WEIGHT_POSSIBLE, in_source, NULL, in_source->name,
                          {in_source->other});
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION);
    const HlMachineFact *cell = HL_MACHINE_FACT(e, INT_REDUCTION);
    if (cell && cell->in_memory)
        return HL_BLOCKER(STORED_TOTAL, HL_WEIGHT_LIKELY, sum, cell, name_of(sum));
    in_source = HL_SOURCE_FACT(e, MAY_ALIAS);
    if (in_source)
        return HL_BLOCKER(MAY_ALIAS, HL_WEIGHT_POSSIBLE, in_source, NULL, in_source->name,
                          {in_source->other});
    if (HL_STATED(e, ALIASING))
        return HL_BLOCKER(SAID_ALIASING, HL_WEIGHT_POSSIBLE, NULL);
    return nothing;
}

GArray *hl_find_blockers(const HlEvidence *e)
{
    /* What no flag can lift comes first: mending a later one would gain nothing. */
    static HlBlocker (*const rules[])(const HlEvidence *) = {
        volatile_or_atomic,    pointer_chase, call,         early_exit,
        unknown_trip_count,    recurrence,    math_errno,   reloaded_bound,
        unsupported_operation, fp_reduction,  control_flow, indirect_access,
        strided_access,        may_overlap,
    };
    GArray *findings = g_array_new(false, false, sizeof(HlBlocker));
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        const HlBlocker found = rules[i](e);
        if (found.weight)
            g_array_append_val(findings, found);
    }
    return findings;
}

bool hl_blocker_lacks_rounding_instruction(const HlEvidence *e, const HlBlocker *blocker)
{
    return blocker->cause == HL_CAUSE_UNSUPPORTED_OPERATION &&
           hl_callee_kind(blocker->name) == HL_CALLEE_ROUNDING &&
           (hl_evidence_is_baseline(e) || blocker->machine_fact);
}
