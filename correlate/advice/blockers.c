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

#define FOUND(CAUSE, weight, trait, habit, name, ...) \
    ((HlBlocker){HL_CAUSE_##CAUSE, weight, hl_intern_printf(__VA_ARGS__), name, trait, habit, {0}})

static const HlBlocker nothing;

static const char *name_of(const HlTrait *trait)
{
    return trait ? trait->name : NULL;
}

static HlBlocker volatile_or_atomic(const HlCase *c)
{
    const HlTrait *trait = HL_TRAIT(c, ATOMIC);
    const HlHabit *habit = HL_HABIT(c, ATOMIC);
    HL_EACH_HABIT (call, c, CALL)
        if (!habit && hl_callee_kind(call->name) == HL_CALLEE_LOCK)
            habit = call;
    if (trait || habit)
        return FOUND(VOLATILE_OR_ATOMIC, HL_WEIGHT_INHERENT, trait, habit, name_of(trait),
                     "%s is atomic or locked, so it must happen once per iteration, in order",
                     name_of(trait) ?: "an access");
    trait = HL_TRAIT(c, VOLATILE);
    if (trait || HL_STATED(c, VOLATILE_OR_ATOMIC))
        return FOUND(VOLATILE_OR_ATOMIC, HL_WEIGHT_INHERENT, trait, NULL, name_of(trait),
                     "%s is volatile%s, so each access must stay as written",
                     name_of(trait) ?: "a variable", trait ? "" : " or atomic");
    return nothing;
}

static HlBlocker pointer_chase(const HlCase *c)
{
    const HlTrait *trait = HL_TRAIT(c, POINTER_CHASE);
    const HlHabit *habit = HL_HABIT(c, POINTER_CHASE);
    HL_EACH_HABIT (call, c, CALL)
        if (!habit && call->name && strstr(call->name, "_Rb_tree_increment"))
            habit = call;
    const HlTrait *test = HL_TRAIT(c, UNCOUNTED);
    if (!trait && test &&
        g_str_has_prefix(test->name, "associated")) /* Fortran's walk along a list */
        trait = test;
    /* A table-driven checksum or state machine also loads through its last result. */
    if (!trait && (!habit || (HL_TRAIT(c, RECURRENCE) && c->traits->counted)))
        return nothing;
    return FOUND(POINTER_CHASE, HL_WEIGHT_INHERENT, trait, habit, name_of(trait),
                 "%s%seach element's address is loaded from the one before", name_of(trait) ?: "",
                 trait ? ": " : "");
}

/* The source's call that a symbol stands for. */
static const HlTrait *call_in_source(const HlCase *c, const char *name)
{
    static const HlTraitKind kinds[] = {HL_TRAIT_CALL, HL_TRAIT_MATH_CALL};
    const HlCalleeKind kind = hl_callee_kind(name);
    for (size_t i = 0; name && i < G_N_ELEMENTS(kinds); i++)
        for (const HlTrait *trait = NULL; (trait = hl_case_trait(c, kinds[i], trait));)
            if (hl_name_matches(name, trait->name) || (kind && kind == hl_callee_kind(trait->name)))
                return trait;
    return NULL;
}

static bool may_set_errno(const HlCase *c, const char *name)
{
    return hl_callee_sets_errno(hl_callee_kind(name)) && hl_case_keeps_errno(c);
}

static bool is_plain_call(const HlCase *c, const char *name)
{
    const HlCalleeKind kind = hl_callee_kind(name);
    return !may_set_errno(c, name) && kind != HL_CALLEE_ROUNDING &&
           kind != HL_CALLEE_WIDE_ARITHMETIC;
}

static bool allocates(const HlCase *c)
{
    HL_EACH_HABIT (habit, c, CALL)
        if (hl_callee_kind(hl_demangle(habit->name)) == HL_CALLEE_ALLOCATION)
            return true;
    return false;
}

static HlBlocker call_in_code(const HlCase *c)
{
    const bool grows = allocates(c);
    HL_EACH_HABIT (habit, c, CALL) {
        const char *name = hl_demangle(habit->name);
        /* A container that grows also copies its elements, with a call that the user never wrote.
         */
        const bool moves = grows && name &&
                           g_strv_contains((const char *[]){"memmove", "memcpy", NULL}, name) &&
                           !call_in_source(c, name);
        if (moves || !is_plain_call(c, name))
            continue;
        if (!name)
            return FOUND(CALL, HL_WEIGHT_INHERENT, NULL, habit, NULL,
                         "a call through a pointer or a virtual function stays in the loop");
        return FOUND(CALL, HL_WEIGHT_INHERENT, call_in_source(c, name), habit, name,
                     "the call to %s stays in the loop", hl_name_plain(name));
    }
    return nothing;
}

/* Clang has the same words for a math call, so they count only at a call that is none. */
static HlBlocker call_at_reason(const HlCase *c)
{
    HL_EACH (const HlNote, note, c->loop->notes) {
        const HlCauses others = HL_CAUSES(MATH_ERRNO);
        if ((note->remark->suggests & ~others) != HL_CAUSES(CALL) || note->remark->callee ||
            note->site.file != c->loop->site.file)
            continue;
        HL_EACH_TRAIT (trait, c, CALL)
            if (trait->line == note->site.line && trait->column == note->site.column)
                return FOUND(CALL, HL_WEIGHT_INHERENT, trait, NULL, trait->name,
                             "the call to %s stays in the loop", hl_name_plain(trait->name));
    }
    return nothing;
}

static HlBlocker call_in_words(const HlCase *c)
{
    const HlNote *reason = hl_case_reason(c, HL_CAUSE_CALL);
    const char *named = reason ? reason->remark->callee : NULL;
    const HlTrait *trait = named ? call_in_source(c, named) : HL_TRAIT(c, CALL) ?: HL_TRAIT(c, OPAQUE);
    if (!trait && !hl_case_keeps_errno(c))
        trait = HL_TRAIT(c, MATH_CALL);
    const char *name = named ?: name_of(trait);
    /* Only words about a call show that one in the source was not inlined. */
    const bool about_call =
        reason && __builtin_popcount(reason->remark->suggests) <= 2 && (name || HL_STATED(c, CALL));
    if (!about_call || !is_plain_call(c, name) || (!name && HL_TRAIT(c, MATH_CALL)))
        return nothing;
    HlBlocker found = FOUND(CALL, HL_WEIGHT_INHERENT, trait, NULL, name, "%s%s stays in the loop",
                            name ? "the call to " : "a call", name ? hl_name_plain(name) : "");
    found.site = reason->site;
    return found;
}

static HlBlocker call(const HlCase *c)
{
    if (c->habits)
        return call_in_code(c);
    const HlBlocker placed = call_at_reason(c);
    return placed.weight ? placed : call_in_words(c);
}

static unsigned count_exits(const HlCase *c)
{
    return c->scalar->loop->exits->len;
}

/* The function that a failed check calls, such as "__assert_fail"; NULL if it is not known. */
static const char *failure_routine(const HlCase *c, const HlHabit *exit)
{
    const HlCode *code = c->machine->code;
    HL_EACH (const HlBlock, next, hl_code_instruction(code, exit->instruction)->block->successors) {
        const HlBlock *block = next;
        while (block->dead_end && block->successors->len)
            block = block->successors->pdata[0];
        if (block->dead_end)
            return hl_demangle(hl_code_instruction(code, block->end - 1)->callee);
    }
    return NULL;
}

static bool has_counted_exit(const HlCase *c)
{
    return HL_HABIT(c, COUNTED_EXIT) || HL_HABIT(c, RELOADED_EXIT);
}

static HlBlocker early_exit(const HlCase *c)
{
    const HlTrait *trait = HL_TRAIT(c, EARLY_EXIT);
    const HlHabit *data = HL_HABIT(c, DATA_EXIT), *error = HL_HABIT(c, ERROR_EXIT);
    const bool counts = has_counted_exit(c);
    if (trait && (!c->habits || data || error || count_exits(c) > 1))
        return FOUND(EARLY_EXIT, HL_WEIGHT_INHERENT, trait, data ?: error, trait->name,
                     "%s may leave the loop early, so the count is not known on entry",
                     trait->name);
    if (error)
        return FOUND(EARLY_EXIT, HL_WEIGHT_INHERENT, NULL, error, failure_routine(c, error),
                     "a check that throws or aborts may leave the loop in any iteration");
    if ((data && counts && !HL_TRAIT(c, UNCOUNTED) && (!c->traits || c->traits->counted)) ||
        (!c->habits && HL_STATED(c, EARLY_EXIT)))
        return FOUND(EARLY_EXIT, HL_WEIGHT_INHERENT, NULL, data, NULL,
                     "the loop may end early, on a test of its data");
    return nothing;
}

static HlBlocker unknown_trip_count(const HlCase *c)
{
    const HlTrait *trait = HL_TRAIT(c, UNCOUNTED);
    const HlHabit *habit = HL_HABIT(c, DATA_EXIT);
    const bool counts = has_counted_exit(c);
    if (trait && (habit || !counts))
        return FOUND(UNKNOWN_TRIP_COUNT, HL_WEIGHT_INHERENT, trait, habit, trait->name,
                     "how long '%s' holds is not known on entry", trait->name);
    if (habit && !counts && !HL_TRAIT(c, EARLY_EXIT) && !(c->traits && c->traits->counted))
        return FOUND(UNKNOWN_TRIP_COUNT, HL_WEIGHT_INHERENT, NULL, habit, NULL,
                     "the loop ends on a test of its data, so the count is not known on entry");
    trait = HL_TRAIT(c, MAY_WRAP);
    if (trait)
        return FOUND(UNKNOWN_TRIP_COUNT, HL_WEIGHT_POSSIBLE, trait, NULL, trait->name,
                     "the unsigned %s may wrap around, so the count is not known", trait->name);
    if (HL_STATED(c, UNKNOWN_TRIP_COUNT))
        return FOUND(UNKNOWN_TRIP_COUNT, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                     "the compiler could not work out the count on entry");
    return nothing;
}

static HlBlocker recurrence(const HlCase *c)
{
    const HlTrait *trait = HL_TRAIT(c, RECURRENCE);
    const HlHabit *habit = HL_HABIT(c, RECURRENCE) ?: HL_HABIT(c, MEMORY_RECURRENCE);
    /* Vectors no longer than the distance are still possible. */
    if (trait && trait->amount > 1)
        return FOUND(RECURRENCE, trait->amount < 4 ? HL_WEIGHT_INHERENT : HL_WEIGHT_POSSIBLE, trait,
                     habit, trait->name, "%s was written %" G_GINT64_FORMAT " iterations earlier",
                     trait->name, trait->amount);
    if (trait)
        return FOUND(RECURRENCE, HL_WEIGHT_INHERENT, trait, habit, trait->name,
                     "%s is the result of %s iteration", trait->name,
                     trait->amount || !strpbrk(trait->name, "[(") ? "the previous" : "an earlier");
    /* A reduction that the compiler rearranged can look like a recurrence in its code. */
    const bool explained = c->traits && c->traits->complete;
    if (habit && !(explained && HL_TRAIT(c, REDUCTION)) && !HL_TRAIT(c, CONDITIONAL_STEP) &&
        !HL_HABIT(c, CONDITIONAL_STEP))
        return FOUND(RECURRENCE, explained ? HL_WEIGHT_LIKELY : HL_WEIGHT_INHERENT, NULL, habit,
                     NULL, "each iteration needs a result of the one before");
    if (HL_STATED(c, RECURRENCE))
        return FOUND(RECURRENCE, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                     "the compiler found that an iteration needs the result of an earlier one");
    return nothing;
}

static HlBlocker math_errno(const HlCase *c)
{
    const HlHabit *habit = NULL;
    while ((habit = hl_case_habit(c, HL_HABIT_CALL, habit)) && !may_set_errno(c, habit->name))
        continue;
    habit = habit ?: HL_HABIT(c, ERRNO_CALL);
    const HlTrait *trait = NULL;
    while ((trait = hl_case_trait(c, HL_TRAIT_MATH_CALL, trait)) && !may_set_errno(c, trait->name))
        continue;
    if (habit)
        trait = call_in_source(c, habit->name);
    else if (c->habits ? !HL_STATED(c, MATH_ERRNO) : !HL_HINTED(c, MATH_ERRNO))
        return nothing;
    const HlNote *reason = hl_case_reason(c, HL_CAUSE_MATH_ERRNO);
    const char *name = name_of(trait)
                           ?: habit ? habit->name
                          : reason  ? reason->remark->callee
                                    : NULL;
    if (!habit && !trait && !HL_STATED(c, MATH_ERRNO) && !may_set_errno(c, name))
        return nothing;
    return FOUND(MATH_ERRNO, HL_WEIGHT_CERTAIN, trait, habit, name,
                 "%s may set errno, so each iteration keeps %sa call", name ?: "a math function",
                 hl_callee_kind(name) == HL_CALLEE_ROOT ? "a branch and " : "");
}

static HlBlocker reloaded_bound(const HlCase *c)
{
    const HlTrait *trait = HL_TRAIT(c, BOUND_MAY_CHANGE);
    const HlHabit *bound = HL_HABIT(c, RELOADED_EXIT), *habit = bound ?: HL_HABIT(c, RELOADED_BASE);
    if (c->habits ? !habit || !hl_case_store(c) : !trait)
        return nothing;
    /* A load that only some iterations make stays in the loop for that reason. */
    const HlWeight weight = bound                           ? HL_WEIGHT_CERTAIN
                            : habit && !HL_HABIT(c, BRANCH) ? HL_WEIGHT_LIKELY
                                                            : HL_WEIGHT_POSSIBLE;
    if (trait)
        return FOUND(ALIASING, weight, trait, habit, trait->name,
                     "the store to %s may change %s, so that is loaded again in every iteration",
                     trait->other, trait->name);
    return FOUND(ALIASING, weight, NULL, habit, NULL,
                 "a store may change %s, so that is loaded again in every iteration",
                 bound ? "the loop's bound" : "the pointer to the data");
}

const char *hl_reduction_operator(const HlTrait *trait, const HlHabit *habit)
{
    return trait ? trait->other : habit ? habit->name : NULL;
}

static HlBlocker fp_reduction(const HlCase *c)
{
    const HlTrait *trait = NULL;
    while ((trait = hl_case_trait(c, HL_TRAIT_REDUCTION, trait)) && trait->is_integer)
        continue;
    const HlHabit *habit = HL_HABIT(c, FP_REDUCTION);
    const bool in_order =
        (c->machine && c->machine->form.kind == HL_FORM_LANES) || (c->flags & HL_REMARK_IN_ORDER);
    const bool seen = habit || (trait && trait->is_float && (!c->habits || c->traits->complete));
    if (!in_order && !HL_STATED(c, FP_REDUCTION) && (!seen || hl_case_may_reassociate(c)))
        return nothing;
    /* Without recorded flags, -ffast-math may be on. */
    const bool sure =
        in_order || HL_STATED(c, FP_REDUCTION) || c->options->has_flags || (habit && !c->hinted);
    const HlWeight weight = sure ? HL_WEIGHT_CERTAIN : HL_WEIGHT_POSSIBLE;
    const char *operation = hl_reduction_operator(trait, habit);
    const char *into = trait ? hl_intern_printf(" in '%s'", trait->name) : "";
    if (operation && *operation == 'm')
        return FOUND(FP_REDUCTION, weight, trait, habit, name_of(trait),
                     "the floating-point %simum%s must keep its order, because of NaNs and -0",
                     operation, into);
    return FOUND(FP_REDUCTION, weight, trait, habit, name_of(trait),
                 "the floating-point %s%s must keep its order%s",
                 g_strcmp0(operation, "*") ? "sum" : "product", into,
                 in_order ? ", so it is done lane by lane" : "");
}

static HlBlocker control_flow(const HlCase *c)
{
    const HlTrait *step = HL_TRAIT(c, CONDITIONAL_STEP), *branch = HL_TRAIT(c, BRANCH);
    const HlHabit *stepped = HL_HABIT(c, CONDITIONAL_STEP);
    if (step || stepped)
        return FOUND(CONTROL_FLOW, HL_WEIGHT_INHERENT, step, stepped, name_of(step),
                     "only some iterations advance %s, so each needs the outcome of all before it",
                     name_of(step) ?: "an index");
    const HlHabit *table = HL_HABIT(c, SWITCH), *habit = table ?: HL_HABIT(c, BRANCH);
    if (!habit && !branch)
        return HL_STATED(c, CONTROL_FLOW)
                   ? FOUND(CONTROL_FLOW, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                           "the body has branches that could not become masks")
                   : nothing;
    if (table || (branch && !g_strcmp0(branch->name, "switch")))
        return FOUND(CONTROL_FLOW, table ? HL_WEIGHT_CERTAIN : HL_WEIGHT_LIKELY, branch, habit,
                     "switch", "the switch could not become masks");
    const HlTrait *store = HL_TRAIT(c, CONDITIONAL_STORE), *trap = HL_TRAIT(c, CONDITIONAL_FP);
    const HlHabit *skipped = HL_HABIT(c, CONDITIONAL_STORE);
    const HlWeight weight =
        c->hinted || !hl_case_is_very_cheap(c) ? HL_WEIGHT_LIKELY : HL_WEIGHT_POSSIBLE;
    /* With AVX there are masked stores of 32 and 64 bits, so to decline them is a matter of cost.
     */
    if (skipped && skipped->size >= 4 && HL_HINTED(c, COST_MODEL) && !HL_HINTED(c, CONTROL_FLOW) &&
        hl_case_has_avx(c))
        return FOUND(COST_MODEL, HL_WEIGHT_LIKELY, store, skipped, NULL,
                     "the masked stores that it needs are judged slower");
    if (c->habits ? skipped != NULL : store != NULL)
        return FOUND(CONTROL_FLOW, weight, store, skipped, name_of(store),
                     "only some iterations store%s%s, which takes a masked store",
                     store ? " to " : "", name_of(store) ?: "");
    if (hl_case_fears_traps(c))
        return FOUND(CONTROL_FLOW, habit ? weight : HL_WEIGHT_POSSIBLE, trap, habit, NULL,
                     "this arithmetic might trap, so it is not done for iterations that skip it");
    /* A branch that became a conditional move is no obstacle, unless the compiler names branches.
     */
    if (c->habits && !habit && !HL_HINTED(c, EARLY_EXIT))
        return nothing;
    return FOUND(CONTROL_FLOW, HL_WEIGHT_POSSIBLE, branch, habit, NULL,
                 "the branch here could not become a mask");
}

static HlBlocker indirect_access(const HlCase *c)
{
    const HlTrait *trait = NULL;
    HL_EACH_TRAIT (each, c, INDIRECT)
        trait = !trait || (each->is_store && !trait->is_store) ? each : trait;
    const HlHabit *habit = NULL;
    HL_EACH_HABIT (each, c, INDIRECT_ACCESS)
        habit = !habit || (each->is_store && !habit->is_store) ? each : habit;
    if (!trait && !habit)
        return nothing;
    if (trait && trait->is_update)
        return FOUND(INDIRECT_ACCESS, HL_WEIGHT_CERTAIN, trait, habit, trait->name,
                     "two iterations may update the same %s", trait->name);
    if (trait ? trait->is_store : habit->is_store)
        return FOUND(INDIRECT_ACCESS, HL_WEIGHT_CERTAIN, trait, habit, name_of(trait),
                     "%s goes to scattered places", name_of(trait) ?: "the store");
    return FOUND(INDIRECT_ACCESS, HL_WEIGHT_LIKELY, trait, habit, name_of(trait),
                 "%s comes from scattered places", name_of(trait) ?: "a load");
}

/* Only the source gives a figure: one pass of the machine loop may do several iterations. Nor do we
 * know which instruction is the named access, so what is said of the code has to hold for all. */
static const char *stride_words(const HlCase *c, const HlTrait *trait)
{
    if (trait && trait->amount)
        return hl_intern_printf("steps by %lld elements, and not to the next one",
                                llabs(trait->amount));
    bool at_run_time = c->habits;
    HL_EACH_HABIT (each, c, STRIDED_ACCESS)
        at_run_time &= !each->amount;
    return at_run_time ? "steps by an amount that is set at run time"
                       : "does not simply step to the next element";
}

static HlBlocker strided_access(const HlCase *c)
{
    const HlTrait *trait = NULL;
    HL_EACH_TRAIT (each, c, STRIDED)
        trait = !trait || (each->other && !trait->other) ? each : trait;
    const HlHabit *habit = HL_HABIT(c, STRIDED_ACCESS);
    if (c->habits ? !habit : !trait)
        return nothing;
    if (trait && trait->other)
        return FOUND(STRIDED_ACCESS, HL_WEIGHT_LIKELY, trait, habit, trait->name,
                     "%s is consecutive along %s, but the inner loop runs over %s", trait->name,
                     trait->other, c->traits->counter ?: "another index");
    const bool near = habit && habit->amount && llabs(habit->amount) < CACHE_LINE;
    const HlWeight weight =
        near && hl_case_is_very_cheap(c) ? HL_WEIGHT_POSSIBLE : HL_WEIGHT_LIKELY;
    trait = trait ?: HL_TRAIT(c, MAYBE_STRIDED);
    return FOUND(STRIDED_ACCESS, weight, trait, habit, name_of(trait), "%s %s",
                 name_of(trait) ?: "an access", stride_words(c, trait));
}

static HlBlocker unsupported_operation(const HlCase *c)
{
    HL_EACH_HABIT (habit, c, CALL)
        if (!is_plain_call(c, habit->name) && !may_set_errno(c, habit->name))
            return FOUND(UNSUPPORTED_OPERATION, HL_WEIGHT_CERTAIN, call_in_source(c, habit->name),
                         habit, habit->name, "this target has no instruction for %s", habit->name);
    HL_EACH_TRAIT (trait, c, MATH_CALL)
        if (hl_callee_kind(trait->name) == HL_CALLEE_ROUNDING)
            return FOUND(
                UNSUPPORTED_OPERATION,
                c->compiler == HL_COMPILER_GCC && !hl_case_has_fast_math(c) && c->options->has_flags
                    ? HL_WEIGHT_CERTAIN
                    : HL_WEIGHT_POSSIBLE,
                trait, NULL, trait->name, "%s has no vector form with these flags", trait->name);
    const HlTrait *trait = HL_TRAIT(c, NO_VECTOR_FORM);
    const HlHabit *habit = HL_HABIT(c, NO_VECTOR_FORM);
    const char *name = habit ? habit->name : c->habits ? NULL : name_of(trait);
    /* A wide multiply can be pieced together, and then it is a matter of cost. */
    if (name && strstr(name, "multiply"))
        return FOUND(
            COST_MODEL, hl_case_is_baseline(c) ? HL_WEIGHT_LIKELY : HL_WEIGHT_POSSIBLE, trait,
            habit, name,
            "a vector %s takes several instructions on this target, which is judged slower", name);
    if (name)
        return FOUND(UNSUPPORTED_OPERATION, HL_WEIGHT_CERTAIN, trait, habit, name,
                     "%s has no vector instruction on this target", name);
    trait = HL_TRAIT(c, OPAQUE);
    if (trait && !g_strcmp0(trait->name, "asm"))
        return FOUND(UNSUPPORTED_OPERATION, HL_WEIGHT_INHERENT, trait, NULL, trait->name,
                     "inline assembly has no vector form");
    if (HL_STATED(c, UNSUPPORTED_OPERATION))
        return FOUND(UNSUPPORTED_OPERATION, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                     "the compiler has no vector form for an operation here");
    return nothing;
}

static HlBlocker may_overlap(const HlCase *c)
{
    const HlTrait *trait = HL_TRAIT(c, MAYBE_DEPENDENT);
    if (trait)
        return FOUND(ALIASING, HL_WEIGHT_POSSIBLE, trait, NULL, trait->name,
                     "%s may be what an earlier iteration wrote to %s", trait->name, trait->other);
    const HlTrait *sum = HL_TRAIT(c, REDUCTION);
    const HlHabit *cell = HL_HABIT(c, INT_REDUCTION);
    if (cell && cell->in_memory)
        return FOUND(ALIASING, HL_WEIGHT_LIKELY, sum, cell, name_of(sum),
                     "%s is stored in every iteration, since the loop might read it as data",
                     name_of(sum) ?: "the total");
    trait = HL_TRAIT(c, MAY_ALIAS);
    if (trait)
        return FOUND(ALIASING, HL_WEIGHT_POSSIBLE, trait, NULL, trait->name,
                     "the store through %s may change what %s points to", trait->name,
                     trait->other);
    if (HL_STATED(c, ALIASING))
        return FOUND(ALIASING, HL_WEIGHT_POSSIBLE, NULL, NULL, NULL,
                     "the compiler could not rule out that a store changes what the loop reads");
    return nothing;
}

GArray *hl_find_blockers(const HlCase *c)
{
    /* What no flag can lift comes first: mending a later one would gain nothing. */
    static HlBlocker (*const rules[])(const HlCase *) = {
        volatile_or_atomic,    pointer_chase, call,         early_exit,
        unknown_trip_count,    recurrence,    math_errno,   reloaded_bound,
        unsupported_operation, fp_reduction,  control_flow, indirect_access,
        strided_access,        may_overlap,
    };
    GArray *findings = g_array_new(false, false, sizeof(HlBlocker));
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        const HlBlocker found = rules[i](c);
        if (found.weight)
            g_array_append_val(findings, found);
    }
    return findings;
}

bool hl_blocker_is_extremum(const HlBlocker *reduction)
{
    const char *operation = hl_reduction_operator(reduction->trait, reduction->habit);
    return operation && *operation == 'm';
}

bool hl_blocker_is_conditional_store(const HlBlocker *blocker)
{
    return (blocker->trait && blocker->trait->kind == HL_TRAIT_CONDITIONAL_STORE) ||
           (blocker->habit && blocker->habit->kind == HL_HABIT_CONDITIONAL_STORE);
}

bool hl_blocker_lacks_rounding_instruction(const HlCase *c, const HlBlocker *blocker)
{
    return blocker->cause == HL_CAUSE_UNSUPPORTED_OPERATION &&
           hl_callee_kind(blocker->name) == HL_CALLEE_ROUNDING &&
           (hl_case_is_baseline(c) || blocker->habit);
}
