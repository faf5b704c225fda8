#include "correlate/advice/blockers.h"

#include <stdlib.h>
#include <string.h>

#include "ccff/base/demangle.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"

/* Where there is machine code it decides, since the source may hold what was optimized away or
 * hide what was inlined. The source supplies the names. */

enum {
    CACHE_LINE = 64
};

#define FOUND(CAUSE, weight, source_fact, machine_fact, name, ...) \
    ((HlBlocker){HL_CAUSE_##CAUSE,                                 \
                 weight,                                           \
                 hl_intern_printf(__VA_ARGS__),                    \
                 name,                                             \
                 source_fact,                                      \
                 machine_fact,                                     \
                 {0}})

static const HlBlocker nothing;

static const char *name_of(const HlSourceFact *source_fact)
{
    return source_fact ? source_fact->name : NULL;
}

static HlBlocker volatile_or_atomic(const HlEvidence *e)
{
    const HlSourceFact *source_fact = HL_SOURCE_FACT(e, ATOMIC);
    const HlMachineFact *machine_fact = HL_MACHINE_FACT(e, ATOMIC);
    HL_EACH_MACHINE_FACT (call, e, CALL)
        if (!machine_fact && hl_callee_kind(call->name) == HL_CALLEE_LOCK)
            machine_fact = call;
    if (source_fact || machine_fact)
        return FOUND(VOLATILE_OR_ATOMIC, HL_WEIGHT_INHERENT, source_fact, machine_fact,
                     name_of(source_fact),
                     "%s is atomic or locked, so it must happen once per iteration, in order",
                     name_of(source_fact) ?: "an access");
    source_fact = HL_SOURCE_FACT(e, VOLATILE);
    if (source_fact || HL_STATED(e, VOLATILE_OR_ATOMIC))
        return FOUND(VOLATILE_OR_ATOMIC, HL_WEIGHT_INHERENT, source_fact, NULL,
                     name_of(source_fact), "%s is volatile%s, so each access must stay as written",
                     name_of(source_fact) ?: "a variable", source_fact ? "" : " or atomic");
    return nothing;
}

static HlBlocker pointer_chase(const HlEvidence *e)
{
    const HlSourceFact *source_fact = HL_SOURCE_FACT(e, POINTER_CHASE);
    const HlMachineFact *machine_fact = HL_MACHINE_FACT(e, POINTER_CHASE);
    HL_EACH_MACHINE_FACT (call, e, CALL)
        if (!machine_fact && call->name && strstr(call->name, "_Rb_tree_increment"))
            machine_fact = call;
    const HlSourceFact *test = HL_SOURCE_FACT(e, UNCOUNTED);
    if (!source_fact && test &&
        g_str_has_prefix(test->name, "associated")) /* Fortran's walk along a list */
        source_fact = test;
    /* A table-driven checksum or state machine also loads through its last result. */
    if (!source_fact &&
        (!machine_fact || (HL_SOURCE_FACT(e, RECURRENCE) && e->source_facts->counted)))
        return nothing;
    return FOUND(POINTER_CHASE, HL_WEIGHT_INHERENT, source_fact, machine_fact, name_of(source_fact),
                 "%s%seach element's address is loaded from the one before",
                 name_of(source_fact) ?: "", source_fact ? ": " : "");
}

/* The source's call that a symbol stands for. */
static const HlSourceFact *call_in_source(const HlEvidence *e, const char *name)
{
    static const HlSourceFactKind kinds[] = {HL_SOURCE_FACT_CALL, HL_SOURCE_FACT_MATH_CALL};
    const HlCalleeKind kind = hl_callee_kind(name);
    for (size_t i = 0; name && i < G_N_ELEMENTS(kinds); i++)
        for (const HlSourceFact *source_fact = NULL;
             (source_fact = hl_evidence_source_fact(e, kinds[i], source_fact));)
            if (hl_name_matches(name, source_fact->name) ||
                (kind && kind == hl_callee_kind(source_fact->name)))
                return source_fact;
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
    HL_EACH_MACHINE_FACT (machine_fact, e, CALL)
        if (hl_callee_kind(hl_demangle(machine_fact->name)) == HL_CALLEE_ALLOCATION)
            return true;
    return false;
}

static HlBlocker call_in_code(const HlEvidence *e)
{
    const bool grows = allocates(e);
    HL_EACH_MACHINE_FACT (machine_fact, e, CALL) {
        const char *name = hl_demangle(machine_fact->name);
        /* A container that grows also copies its elements, with a call that the user never wrote.
         */
        const bool moves = grows && name &&
                           g_strv_contains((const char *[]){"memmove", "memcpy", NULL}, name) &&
                           !call_in_source(e, name);
        if (moves || !is_plain_call(e, name))
            continue;
        if (!name)
            return FOUND(CALL, HL_WEIGHT_INHERENT, NULL, machine_fact, NULL,
                         "a call through a pointer or a virtual function stays in the loop");
        return FOUND(CALL, HL_WEIGHT_INHERENT, call_in_source(e, name), machine_fact, name,
                     "the call to %s stays in the loop", hl_name_plain(name));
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
        HL_EACH_SOURCE_FACT (source_fact, e, CALL)
            if (source_fact->line == note->site.line && source_fact->column == note->site.column)
                return FOUND(CALL, HL_WEIGHT_INHERENT, source_fact, NULL, source_fact->name,
                             "the call to %s stays in the loop", hl_name_plain(source_fact->name));
    }
    return nothing;
}

static HlBlocker call_in_words(const HlEvidence *e)
{
    const HlNote *reason = hl_evidence_reason(e, HL_CAUSE_CALL);
    const char *named = reason ? reason->remark->callee : NULL;
    const HlSourceFact *source_fact = named ? call_in_source(e, named) : HL_SOURCE_FACT(e, CALL) ?: HL_SOURCE_FACT(e, OPAQUE);
    if (!source_fact && !hl_evidence_keeps_errno(e))
        source_fact = HL_SOURCE_FACT(e, MATH_CALL);
    const char *name = named ?: name_of(source_fact);
    /* Only words about a call show that one in the source was not inlined. */
    const bool about_call =
        reason && __builtin_popcount(reason->remark->suggests) <= 2 && (name || HL_STATED(e, CALL));
    if (!about_call || !is_plain_call(e, name) || (!name && HL_SOURCE_FACT(e, MATH_CALL)))
        return nothing;
    HlBlocker found =
        FOUND(CALL, HL_WEIGHT_INHERENT, source_fact, NULL, name, "%s%s stays in the loop",
              name ? "the call to " : "a call", name ? hl_name_plain(name) : "");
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
    const HlSourceFact *source_fact = HL_SOURCE_FACT(e, EARLY_EXIT);
    const HlMachineFact *data = HL_MACHINE_FACT(e, DATA_EXIT),
                        *error = HL_MACHINE_FACT(e, ERROR_EXIT);
    const bool counts = has_counted_exit(e);
    if (source_fact && (!e->machine_facts || data || error || count_exits(e) > 1))
        return FOUND(EARLY_EXIT, HL_WEIGHT_INHERENT, source_fact, data ?: error, source_fact->name,
                     "%s may leave the loop early, so the count is not known on entry",
                     source_fact->name);
    if (error)
        return FOUND(EARLY_EXIT, HL_WEIGHT_INHERENT, NULL, error, failure_routine(e, error),
                     "a check that throws or aborts may leave the loop in any iteration");
    if ((data && counts && !HL_SOURCE_FACT(e, UNCOUNTED) &&
         (!e->source_facts || e->source_facts->counted)) ||
        (!e->machine_facts && HL_STATED(e, EARLY_EXIT)))
        return FOUND(EARLY_EXIT, HL_WEIGHT_INHERENT, NULL, data, NULL,
                     "the loop may end early, on a test of its data");
    return nothing;
}

static HlBlocker unknown_trip_count(const HlEvidence *e)
{
    const HlSourceFact *source_fact = HL_SOURCE_FACT(e, UNCOUNTED);
    const HlMachineFact *machine_fact = HL_MACHINE_FACT(e, DATA_EXIT);
    const bool counts = has_counted_exit(e);
    if (source_fact && (machine_fact || !counts))
        return FOUND(UNKNOWN_TRIP_COUNT, HL_WEIGHT_INHERENT, source_fact, machine_fact,
                     source_fact->name, "how long '%s' holds is not known on entry",
                     source_fact->name);
    if (machine_fact && !counts && !HL_SOURCE_FACT(e, EARLY_EXIT) &&
        !(e->source_facts && e->source_facts->counted))
        return FOUND(UNKNOWN_TRIP_COUNT, HL_WEIGHT_INHERENT, NULL, machine_fact, NULL,
                     "the loop ends on a test of its data, so the count is not known on entry");
    source_fact = HL_SOURCE_FACT(e, MAY_WRAP);
    if (source_fact)
        return FOUND(UNKNOWN_TRIP_COUNT, HL_WEIGHT_POSSIBLE, source_fact, NULL, source_fact->name,
                     "the unsigned %s may wrap around, so the count is not known",
                     source_fact->name);
    if (HL_STATED(e, UNKNOWN_TRIP_COUNT))
        return FOUND(UNKNOWN_TRIP_COUNT, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                     "the compiler could not work out the count on entry");
    return nothing;
}

static HlBlocker recurrence(const HlEvidence *e)
{
    const HlSourceFact *source_fact = HL_SOURCE_FACT(e, RECURRENCE);
    const HlMachineFact *machine_fact =
        HL_MACHINE_FACT(e, RECURRENCE) ?: HL_MACHINE_FACT(e, MEMORY_RECURRENCE);
    /* Vectors no longer than the distance are still possible. */
    if (source_fact && source_fact->amount > 1)
        return FOUND(RECURRENCE, source_fact->amount < 4 ? HL_WEIGHT_INHERENT : HL_WEIGHT_POSSIBLE,
                     source_fact, machine_fact, source_fact->name,
                     "%s was written %" G_GINT64_FORMAT " iterations earlier", source_fact->name,
                     source_fact->amount);
    if (source_fact)
        return FOUND(RECURRENCE, HL_WEIGHT_INHERENT, source_fact, machine_fact, source_fact->name,
                     "%s is the result of %s iteration", source_fact->name,
                     source_fact->amount || !strpbrk(source_fact->name, "[(") ? "the previous"
                                                                              : "an earlier");
    /* A reduction that the compiler rearranged can look like a recurrence in its code. */
    const bool explained = e->source_facts && e->source_facts->complete;
    if (machine_fact && !(explained && HL_SOURCE_FACT(e, REDUCTION)) &&
        !HL_SOURCE_FACT(e, CONDITIONAL_STEP) && !HL_MACHINE_FACT(e, CONDITIONAL_STEP))
        return FOUND(RECURRENCE, explained ? HL_WEIGHT_LIKELY : HL_WEIGHT_INHERENT, NULL,
                     machine_fact, NULL, "each iteration needs a result of the one before");
    if (HL_STATED(e, RECURRENCE))
        return FOUND(RECURRENCE, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                     "the compiler found that an iteration needs the result of an earlier one");
    return nothing;
}

static HlBlocker math_errno(const HlEvidence *e)
{
    const HlMachineFact *machine_fact = NULL;
    while ((machine_fact = hl_evidence_machine_fact(e, HL_MACHINE_FACT_CALL, machine_fact)) &&
           !may_set_errno(e, machine_fact->name))
        continue;
    machine_fact = machine_fact ?: HL_MACHINE_FACT(e, ERRNO_CALL);
    const HlSourceFact *source_fact = NULL;
    while ((source_fact = hl_evidence_source_fact(e, HL_SOURCE_FACT_MATH_CALL, source_fact)) &&
           !may_set_errno(e, source_fact->name))
        continue;
    if (machine_fact)
        source_fact = call_in_source(e, machine_fact->name);
    else if (e->machine_facts ? !HL_STATED(e, MATH_ERRNO) : !HL_HINTED(e, MATH_ERRNO))
        return nothing;
    const HlNote *reason = hl_evidence_reason(e, HL_CAUSE_MATH_ERRNO);
    const char *name = name_of(source_fact)
                           ?: machine_fact ? machine_fact->name
                          : reason         ? reason->remark->callee
                                           : NULL;
    if (!machine_fact && !source_fact && !HL_STATED(e, MATH_ERRNO) && !may_set_errno(e, name))
        return nothing;
    return FOUND(MATH_ERRNO, HL_WEIGHT_CERTAIN, source_fact, machine_fact, name,
                 "%s may set errno, so each iteration keeps %sa call", name ?: "a math function",
                 hl_callee_kind(name) == HL_CALLEE_ROOT ? "a branch and " : "");
}

static HlBlocker reloaded_bound(const HlEvidence *e)
{
    const HlSourceFact *source_fact = HL_SOURCE_FACT(e, BOUND_MAY_CHANGE);
    const HlMachineFact *bound = HL_MACHINE_FACT(e, RELOADED_EXIT),
                        *machine_fact = bound ?: HL_MACHINE_FACT(e, RELOADED_BASE);
    if (e->machine_facts ? !machine_fact || !hl_evidence_store(e) : !source_fact)
        return nothing;
    /* A load that only some iterations make stays in the loop for that reason. */
    const HlWeight weight = bound                                         ? HL_WEIGHT_CERTAIN
                            : machine_fact && !HL_MACHINE_FACT(e, BRANCH) ? HL_WEIGHT_LIKELY
                                                                          : HL_WEIGHT_POSSIBLE;
    if (source_fact)
        return FOUND(ALIASING, weight, source_fact, machine_fact, source_fact->name,
                     "the store to %s may change %s, so that is loaded again in every iteration",
                     source_fact->other, source_fact->name);
    return FOUND(ALIASING, weight, NULL, machine_fact, NULL,
                 "a store may change %s, so that is loaded again in every iteration",
                 bound ? "the loop's bound" : "the pointer to the data");
}

const char *hl_reduction_operator(const HlSourceFact *source_fact,
                                  const HlMachineFact *machine_fact)
{
    return source_fact ? source_fact->other : machine_fact ? machine_fact->name : NULL;
}

static HlBlocker fp_reduction(const HlEvidence *e)
{
    const HlSourceFact *source_fact = NULL;
    while ((source_fact = hl_evidence_source_fact(e, HL_SOURCE_FACT_REDUCTION, source_fact)) &&
           source_fact->is_integer)
        continue;
    const HlMachineFact *machine_fact = HL_MACHINE_FACT(e, FP_REDUCTION);
    const bool in_order =
        (e->machine && e->machine->form.kind == HL_FORM_LANES) || (e->flags & HL_REMARK_IN_ORDER);
    const bool seen = machine_fact || (source_fact && source_fact->is_float &&
                                       (!e->machine_facts || e->source_facts->complete));
    if (!in_order && !HL_STATED(e, FP_REDUCTION) && (!seen || hl_evidence_may_reassociate(e)))
        return nothing;
    /* Without recorded flags, -ffast-math may be on. */
    const bool sure = in_order || HL_STATED(e, FP_REDUCTION) || e->options->has_flags ||
                      (machine_fact && !e->hinted);
    const HlWeight weight = sure ? HL_WEIGHT_CERTAIN : HL_WEIGHT_POSSIBLE;
    const char *operation = hl_reduction_operator(source_fact, machine_fact);
    const char *into = source_fact ? hl_intern_printf(" in '%s'", source_fact->name) : "";
    if (operation && *operation == 'm')
        return FOUND(FP_REDUCTION, weight, source_fact, machine_fact, name_of(source_fact),
                     "the floating-point %simum%s must keep its order, because of NaNs and -0",
                     operation, into);
    return FOUND(FP_REDUCTION, weight, source_fact, machine_fact, name_of(source_fact),
                 "the floating-point %s%s must keep its order%s",
                 g_strcmp0(operation, "*") ? "sum" : "product", into,
                 in_order ? ", so it is done lane by lane" : "");
}

static HlBlocker control_flow(const HlEvidence *e)
{
    const HlSourceFact *step = HL_SOURCE_FACT(e, CONDITIONAL_STEP),
                       *branch = HL_SOURCE_FACT(e, BRANCH);
    const HlMachineFact *stepped = HL_MACHINE_FACT(e, CONDITIONAL_STEP);
    if (step || stepped)
        return FOUND(CONTROL_FLOW, HL_WEIGHT_INHERENT, step, stepped, name_of(step),
                     "only some iterations advance %s, so each needs the outcome of all before it",
                     name_of(step) ?: "an index");
    const HlMachineFact *table = HL_MACHINE_FACT(e, SWITCH),
                        *machine_fact = table ?: HL_MACHINE_FACT(e, BRANCH);
    if (!machine_fact && !branch)
        return HL_STATED(e, CONTROL_FLOW)
                   ? FOUND(CONTROL_FLOW, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                           "the body has branches that could not become masks")
                   : nothing;
    if (table || (branch && !g_strcmp0(branch->name, "switch")))
        return FOUND(CONTROL_FLOW, table ? HL_WEIGHT_CERTAIN : HL_WEIGHT_LIKELY, branch,
                     machine_fact, "switch", "the switch could not become masks");
    const HlSourceFact *store = HL_SOURCE_FACT(e, CONDITIONAL_STORE),
                       *trap = HL_SOURCE_FACT(e, CONDITIONAL_FP);
    const HlMachineFact *skipped = HL_MACHINE_FACT(e, CONDITIONAL_STORE);
    const HlWeight weight =
        e->hinted || !hl_evidence_is_very_cheap(e) ? HL_WEIGHT_LIKELY : HL_WEIGHT_POSSIBLE;
    /* With AVX there are masked stores of 32 and 64 bits, so to decline them is a matter of cost.
     */
    if (skipped && skipped->size >= 4 && HL_HINTED(e, COST_MODEL) && !HL_HINTED(e, CONTROL_FLOW) &&
        hl_evidence_has_avx(e))
        return FOUND(COST_MODEL, HL_WEIGHT_LIKELY, store, skipped, NULL,
                     "the masked stores that it needs are judged slower");
    if (e->machine_facts ? skipped != NULL : store != NULL)
        return FOUND(CONTROL_FLOW, weight, store, skipped, name_of(store),
                     "only some iterations store%s%s, which takes a masked store",
                     store ? " to " : "", name_of(store) ?: "");
    if (hl_evidence_fears_traps(e))
        return FOUND(CONTROL_FLOW, machine_fact ? weight : HL_WEIGHT_POSSIBLE, trap, machine_fact,
                     NULL,
                     "this arithmetic might trap, so it is not done for iterations that skip it");
    /* A branch that became a conditional move is no obstacle, unless the compiler names branches.
     */
    if (e->machine_facts && !machine_fact && !HL_HINTED(e, EARLY_EXIT))
        return nothing;
    return FOUND(CONTROL_FLOW, HL_WEIGHT_POSSIBLE, branch, machine_fact, NULL,
                 "the branch here could not become a mask");
}

static HlBlocker indirect_access(const HlEvidence *e)
{
    const HlSourceFact *source_fact = NULL;
    HL_EACH_SOURCE_FACT (each, e, INDIRECT)
        source_fact =
            !source_fact || (each->is_store && !source_fact->is_store) ? each : source_fact;
    const HlMachineFact *machine_fact = NULL;
    HL_EACH_MACHINE_FACT (each, e, INDIRECT_ACCESS)
        machine_fact =
            !machine_fact || (each->is_store && !machine_fact->is_store) ? each : machine_fact;
    if (!source_fact && !machine_fact)
        return nothing;
    if (source_fact && source_fact->is_update)
        return FOUND(INDIRECT_ACCESS, HL_WEIGHT_CERTAIN, source_fact, machine_fact,
                     source_fact->name, "two iterations may update the same %s", source_fact->name);
    if (source_fact ? source_fact->is_store : machine_fact->is_store)
        return FOUND(INDIRECT_ACCESS, HL_WEIGHT_CERTAIN, source_fact, machine_fact,
                     name_of(source_fact), "%s goes to scattered places",
                     name_of(source_fact) ?: "the store");
    return FOUND(INDIRECT_ACCESS, HL_WEIGHT_LIKELY, source_fact, machine_fact, name_of(source_fact),
                 "%s comes from scattered places", name_of(source_fact) ?: "a load");
}

/* Only the source gives a figure: one pass of the machine loop may do several iterations. Nor do we
 * know which instruction is the named access, so what is said of the code has to hold for all. */
static const char *stride_words(const HlEvidence *e, const HlSourceFact *source_fact)
{
    if (source_fact && source_fact->amount)
        return hl_intern_printf("steps by %lld elements, and not to the next one",
                                llabs(source_fact->amount));
    bool at_run_time = e->machine_facts;
    HL_EACH_MACHINE_FACT (each, e, STRIDED_ACCESS)
        at_run_time &= !each->amount;
    return at_run_time ? "steps by an amount that is set at run time"
                       : "does not simply step to the next element";
}

static HlBlocker strided_access(const HlEvidence *e)
{
    const HlSourceFact *source_fact = NULL;
    HL_EACH_SOURCE_FACT (each, e, STRIDED)
        source_fact = !source_fact || (each->other && !source_fact->other) ? each : source_fact;
    const HlMachineFact *machine_fact = HL_MACHINE_FACT(e, STRIDED_ACCESS);
    if (e->machine_facts ? !machine_fact : !source_fact)
        return nothing;
    if (source_fact && source_fact->other)
        return FOUND(STRIDED_ACCESS, HL_WEIGHT_LIKELY, source_fact, machine_fact, source_fact->name,
                     "%s is consecutive along %s, but the inner loop runs over %s",
                     source_fact->name, source_fact->other,
                     e->source_facts->counter ?: "another index");
    const bool near =
        machine_fact && machine_fact->amount && llabs(machine_fact->amount) < CACHE_LINE;
    const HlWeight weight =
        near && hl_evidence_is_very_cheap(e) ? HL_WEIGHT_POSSIBLE : HL_WEIGHT_LIKELY;
    source_fact = source_fact ?: HL_SOURCE_FACT(e, MAYBE_STRIDED);
    return FOUND(STRIDED_ACCESS, weight, source_fact, machine_fact, name_of(source_fact), "%s %s",
                 name_of(source_fact) ?: "an access", stride_words(e, source_fact));
}

static HlBlocker unsupported_operation(const HlEvidence *e)
{
    HL_EACH_MACHINE_FACT (machine_fact, e, CALL)
        if (!is_plain_call(e, machine_fact->name) && !may_set_errno(e, machine_fact->name))
            return FOUND(UNSUPPORTED_OPERATION, HL_WEIGHT_CERTAIN,
                         call_in_source(e, machine_fact->name), machine_fact, machine_fact->name,
                         "this target has no instruction for %s", machine_fact->name);
    HL_EACH_SOURCE_FACT (source_fact, e, MATH_CALL)
        if (hl_callee_kind(source_fact->name) == HL_CALLEE_ROUNDING)
            return FOUND(UNSUPPORTED_OPERATION,
                         e->compiler == HL_COMPILER_GCC && !hl_evidence_has_fast_math(e) &&
                                 e->options->has_flags
                             ? HL_WEIGHT_CERTAIN
                             : HL_WEIGHT_POSSIBLE,
                         source_fact, NULL, source_fact->name,
                         "%s has no vector form with these flags", source_fact->name);
    const HlSourceFact *source_fact = HL_SOURCE_FACT(e, NO_VECTOR_FORM);
    const HlMachineFact *machine_fact = HL_MACHINE_FACT(e, NO_VECTOR_FORM);
    const char *name = machine_fact       ? machine_fact->name
                       : e->machine_facts ? NULL
                                          : name_of(source_fact);
    /* A wide multiply can be pieced together, and then it is a matter of cost. */
    if (name && strstr(name, "multiply"))
        return FOUND(
            COST_MODEL, hl_evidence_is_baseline(e) ? HL_WEIGHT_LIKELY : HL_WEIGHT_POSSIBLE,
            source_fact, machine_fact, name,
            "a vector %s takes several instructions on this target, which is judged slower", name);
    if (name)
        return FOUND(UNSUPPORTED_OPERATION, HL_WEIGHT_CERTAIN, source_fact, machine_fact, name,
                     "%s has no vector instruction on this target", name);
    source_fact = HL_SOURCE_FACT(e, OPAQUE);
    if (source_fact && !g_strcmp0(source_fact->name, "asm"))
        return FOUND(UNSUPPORTED_OPERATION, HL_WEIGHT_INHERENT, source_fact, NULL,
                     source_fact->name, "inline assembly has no vector form");
    if (HL_STATED(e, UNSUPPORTED_OPERATION))
        return FOUND(UNSUPPORTED_OPERATION, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                     "the compiler has no vector form for an operation here");
    return nothing;
}

static HlBlocker may_overlap(const HlEvidence *e)
{
    const HlSourceFact *source_fact = HL_SOURCE_FACT(e, MAYBE_DEPENDENT);
    if (source_fact)
        return FOUND(ALIASING, HL_WEIGHT_POSSIBLE, source_fact, NULL, source_fact->name,
                     "%s may be what an earlier iteration wrote to %s", source_fact->name,
                     source_fact->other);
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION);
    const HlMachineFact *cell = HL_MACHINE_FACT(e, INT_REDUCTION);
    if (cell && cell->in_memory)
        return FOUND(ALIASING, HL_WEIGHT_LIKELY, sum, cell, name_of(sum),
                     "%s is stored in every iteration, since the loop might read it as data",
                     name_of(sum) ?: "the total");
    source_fact = HL_SOURCE_FACT(e, MAY_ALIAS);
    if (source_fact)
        return FOUND(ALIASING, HL_WEIGHT_POSSIBLE, source_fact, NULL, source_fact->name,
                     "the store through %s may change what %s points to", source_fact->name,
                     source_fact->other);
    if (HL_STATED(e, ALIASING))
        return FOUND(ALIASING, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                     "the compiler could not rule out that a store changes what the loop reads");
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

bool hl_blocker_is_extremum(const HlBlocker *reduction)
{
    const char *operation = hl_reduction_operator(reduction->source_fact, reduction->machine_fact);
    return operation && *operation == 'm';
}

bool hl_blocker_is_conditional_store(const HlBlocker *blocker)
{
    return (blocker->source_fact &&
            blocker->source_fact->kind == HL_SOURCE_FACT_CONDITIONAL_STORE) ||
           (blocker->machine_fact &&
            blocker->machine_fact->kind == HL_MACHINE_FACT_CONDITIONAL_STORE);
}

bool hl_blocker_lacks_rounding_instruction(const HlEvidence *e, const HlBlocker *blocker)
{
    return blocker->cause == HL_CAUSE_UNSUPPORTED_OPERATION &&
           hl_callee_kind(blocker->name) == HL_CALLEE_ROUNDING &&
           (hl_evidence_is_baseline(e) || blocker->machine_fact);
}
