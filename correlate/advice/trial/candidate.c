#include "correlate/advice/trial/candidate.h"

#include <string.h>

#include "correlate/advice/callee.h"
#include "correlate/advice/hints.h"

static void add_flag(GPtrArray *flags, const char *flag)
{
    if (*flag && !g_ptr_array_find(flags, flag, NULL))
        g_ptr_array_add(flags, (void *)flag);
}

HlCandidate *hl_candidate_new(const char *id, HlSafety safety, unsigned breadth, const char *flags)
{
    HlCandidate *candidate = g_new0(HlCandidate, 1);
    *candidate = (HlCandidate){.id = id,
                               .safety = safety,
                               .breadth = breadth,
                               .rounds = safety == HL_SAFETY_CHANGES_ROUNDING,
                               .flags = g_ptr_array_new(),
                               .edits = g_array_new(false, false, sizeof(HlEdit))};
    g_auto(GStrv) words = g_strsplit(flags ?: "", " ", -1);
    for (char **word = words; *word; word++)
        add_flag(candidate->flags, hl_intern(*word));
    return candidate;
}

void hl_candidate_free(HlCandidate *candidate)
{
    if (!candidate)
        return;
    g_ptr_array_unref(candidate->flags);
    g_array_unref(candidate->edits);
    g_free(candidate);
}

static const char *both(const char *a, const char *glue, const char *b)
{
    return a && b && a != b ? hl_intern_printf("%s%s%s", a, glue, b) : a ?: b;
}

HlCandidate *hl_candidate_pair(const HlCandidate *a, const HlCandidate *b)
{
    g_autoptr(HlCandidate) pair = hl_candidate_new(
        both(a->id, "+", b->id), MAX(a->safety, b->safety), a->breadth + b->breadth, NULL);
    pair->words = both(a->words, ", and ", b->words);
    pair->risk = both(a->risk, "; ", b->risk);
    pair->rounds = a->rounds || b->rounds;
    pair->partner = a->partner ?: b->partner;
    const HlCandidate *const parts[] = {a, b};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        HL_EACH (const char, flag, parts[i]->flags)
            add_flag(pair->flags, flag);
        for (guint k = 0; k < parts[i]->edits->len; k++)
            if (!hl_edits_add(pair->edits, g_array_index(parts[i]->edits, HlEdit, k)))
                return NULL;
    }
    const bool adds = pair->flags->len + pair->edits->len >
                      MAX(a->flags->len + a->edits->len, b->flags->len + b->edits->len);
    return adds ? g_steal_pointer(&pair) : NULL;
}

int hl_candidate_compare(const void *left, const void *right)
{
    const HlCandidate *a = left, *b = right;
    return HL_COMPARE(a->safety, b->safety) ?: HL_COMPARE(a->breadth, b->breadth);
}

static HlCandidate *offer(GPtrArray *candidates, const char *id, HlSafety safety, unsigned breadth,
                          const char *flags, const char *risk)
{
    HlCandidate *candidate = hl_candidate_new(id, safety, breadth, flags);
    candidate->words = hl_intern_printf("add %s", flags);
    candidate->risk = risk;
    g_ptr_array_add(candidates, candidate);
    return candidate;
}

static const HlBlocker *blocker(const GArray *blockers, HlCause cause)
{
    for (guint i = 0; i < blockers->len; i++)
        if (g_array_index(blockers, HlBlocker, i).cause == cause)
            return &g_array_index(blockers, HlBlocker, i);
    return NULL;
}

static void offer_levels(GPtrArray *candidates, const HlCase *c)
{
    const char *level = c->options->level ?: "";
    const bool gcc = c->compiler == HL_COMPILER_GCC;
    const bool off = HL_LAST_FLAG(c->options, "-fno-tree-vectorize", "-fno-tree-loop-vectorize",
                                  "-fno-vectorize");
    if (!g_str_equal(level, "-O3") && !g_str_equal(level, "-Ofast") &&
        (gcc || !g_str_equal(level, "-O2")))
        offer(candidates, "optimize", HL_SAFETY_SAFE, 14, "-O3", NULL);
    if (off)
        offer(candidates, "remove-flag", HL_SAFETY_SAFE, 10,
              gcc ? "-ftree-vectorize -ftree-loop-vectorize" : "-fvectorize", NULL);
    if (hl_case_is_very_cheap(c))
        offer(candidates, "cost-model", HL_SAFETY_SAFE, 13, "-fvect-cost-model=dynamic", NULL);
    const HlCauses costly = HL_CAUSES(COST_MODEL) | HL_CAUSES(UNKNOWN) | HL_CAUSES(STRIDED_ACCESS) |
                            HL_CAUSES(INDIRECT_ACCESS);
    if (gcc && (costly & HL_CAUSE_BIT(c->loop->cause)))
        offer(candidates, "no-cost-model", HL_SAFETY_SAFE, 30, "-fvect-cost-model=unlimited",
              "it may be slower");
}

static void offer_math(GPtrArray *candidates, const HlCase *c, const GArray *blockers)
{
    const HlSpelling *spelling = c->spelling;
    const HlBlocker *math = blocker(blockers, HL_CAUSE_MATH_ERRNO),
                    *call = math ?: blocker(blockers, HL_CAUSE_CALL);
    const HlBlocker *sum = blocker(blockers, HL_CAUSE_FP_REDUCTION),
                    *operation = blocker(blockers, HL_CAUSE_UNSUPPORTED_OPERATION);
    const HlCalleeKind kind = call ? hl_callee_kind(call->name) : HL_CALLEE_OTHER;
    if (math && spelling->no_errno && kind <= HL_CALLEE_ROOT)
        offer(candidates, "no-math-errno", HL_SAFETY_SAFE, 10, spelling->no_errno,
              HL_RISK_NO_ERRNO);
    if (kind == HL_CALLEE_VECTOR_MATH && spelling->vector_math) {
        const bool fast = strstr(spelling->vector_math, "fast");
        offer(candidates, "vector-math",
              fast ? HL_SAFETY_NEEDS_PROMISE : HL_SAFETY_CHANGES_ROUNDING, 25,
              spelling->vector_math,
              fast ? "changes rounding, and assumes no NaNs in the whole file" : "changes rounding")
            ->rounds = true;
    }
    if (kind == HL_CALLEE_COMPLEX && spelling->plain_complex)
        offer(candidates, "complex-range", HL_SAFETY_NEEDS_PROMISE, 12, spelling->plain_complex,
              "only if no complex value is infinite or NaN")
            ->rounds = true;
    if (spelling->no_traps &&
        (blocker(blockers, HL_CAUSE_CONTROL_FLOW) ||
         (operation && hl_callee_kind(operation->name) == HL_CALLEE_ROUNDING)))
        offer(candidates, "no-trapping-math", HL_SAFETY_SAFE, 11, spelling->no_traps,
              HL_RISK_NO_TRAPS);
    const char *combines = sum ? hl_reduction_operator(sum->trait, sum->habit) : NULL;
    if ((kind == HL_CALLEE_MIN_MAX || (combines && *combines == 'm')) && spelling->finite)
        offer(candidates, "finite-math", HL_SAFETY_NEEDS_PROMISE, 15, spelling->finite,
              HL_RISK_FINITE);
    else if (sum && spelling->reassociate)
        offer(candidates, "reassociate", HL_SAFETY_CHANGES_ROUNDING, 15, spelling->reassociate,
              HL_RISK_REASSOCIATE);
}

static void offer_flags(GPtrArray *candidates, const HlCase *c, const GArray *blockers)
{
    offer_levels(candidates, c);
    offer_math(candidates, c, blockers);
    if (!hl_case_has_avx(c) && !c->options->march)
        offer(candidates, "march", HL_SAFETY_NEEDS_PROMISE, 20, c->spelling->wide, HL_RISK_WIDE)
            ->rounds = true;
    const HlBlocker *call = blocker(blockers, HL_CAUSE_CALL);
    const HlScope *callee = call ? hl_called_function(c, call->habit) : NULL;
    if (callee && callee->unit && callee->unit != c->loop->unit)
        offer(candidates, "lto", HL_SAFETY_SAFE, 22, c->spelling->lto, NULL)->partner =
            callee->unit;
}

/* Why no flag or directive may, or could, vectorize the loop; NULL if one might. */
static const char *reason_to_leave(const HlLoop *loop)
{
    static const char *const reasons[HL_CAUSE_COUNT] = {
        [HL_CAUSE_NONE] = "it runs as vector code already",
        [HL_CAUSE_OVERLAP_AT_RUN_TIME] = "its arrays do overlap, so forcing it would make it wrong",
        [HL_CAUSE_SHORT_TRIP_COUNT] =
            "it has vector code already, and too few iterations to use it",
        [HL_CAUSE_RECURRENCE] =
            "each iteration needs an earlier one, so forcing it would make it wrong",
        [HL_CAUSE_POINTER_CHASE] = "no flag or directive vectorizes a walk along pointers",
        [HL_CAUSE_VOLATILE_OR_ATOMIC] = "its accesses must stay as they are written",
        [HL_CAUSE_OUTER_LOOP] = "only its inner loops could be vectorized",
        [HL_CAUSE_LIBRARY_CALL] = "it became a library call",
    };
    if (loop->cause == HL_CAUSE_EARLY_EXIT || loop->cause == HL_CAUSE_UNKNOWN_TRIP_COUNT)
        return "its count is not known on entry, which takes a rewrite";
    return reasons[loop->cause];
}

static bool removes_call(const HlLoop *loop, const GPtrArray *candidates)
{
    static const char *const ids[] = {"inline",        "lto",         "vector-math",
                                      "complex-range", "finite-math", NULL};
    if (loop->hints->len && g_str_equal(g_array_index(loop->hints, HlHint, 0).id, "leave"))
        return false;
    HL_EACH (const HlCandidate, candidate, candidates)
        if (g_strv_contains(ids, candidate->id))
            return true;
    return false;
}

GPtrArray *hl_candidates_for(HlLoop *loop, const HlAnalysis *analysis, const char **why)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func((GDestroyNotify)hl_candidate_free);
    if ((*why = reason_to_leave(loop)))
        return candidates;
    g_auto(HlCase) c;
    hl_case_init(&c, loop, analysis);
    g_autoptr(GArray) blockers = hl_find_blockers(&c);
    /* Vector code that is there and does not run would pass any trial of a flag. */
    const bool bypassed =
        c.machine && c.machine->has_vector_loop && c.machine->form.kind == HL_FORM_VECTOR;
    if (!bypassed)
        offer_flags(candidates, &c, blockers);
    hl_add_edit_candidates(candidates, &c, blocker(blockers, HL_CAUSE_CALL),
                           bypassed || hl_may_depend(&c, blockers));
    if (loop->cause == HL_CAUSE_CALL && !removes_call(loop, candidates))
        g_ptr_array_set_size(candidates, 0);
    hl_sort(candidates, hl_candidate_compare);
    *why = candidates->len ? NULL : "no flag or small edit fits its cause";
    return candidates;
}
