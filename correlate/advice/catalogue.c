#include "correlate/advice/catalogue.h"

/* Each is an HlFixKind named hl_fix_NAME, in advice/fixes/ or, if it edits, in rewrite/. Advice
 * comes in this order. */
#define KINDS(X)         \
    X(interchange)       \
    X(local_copy)        \
    X(restrict)          \
    X(ivdep)             \
    X(simd_reduction)    \
    X(contiguous)        \
    X(inline)            \
    X(lto)               \
    X(enable_vectorizer) \
    X(optimize)          \
    X(cost_model)        \
    X(no_cost_model)     \
    X(no_math_errno)     \
    X(vector_math)       \
    X(complex_range)     \
    X(finite_math)       \
    X(reassociate)       \
    X(no_trapping_math)  \
    X(march)             \
    X(simd)              \
    X(manual)

#define DECLARE(name) extern const HlFixKind hl_fix_##name;
#define LIST(name) &hl_fix_##name,
KINDS(DECLARE)
static const HlFixKind *const kinds[] = {KINDS(LIST)};

static bool may_depend(const HlEvidence *e, const GArray *blockers)
{
    HL_EACH_IN (const HlBlocker, found, blockers)
        if (found->cause == HL_CAUSE_RECURRENCE ||
            (found->cause == HL_CAUSE_CONTROL_FLOW && found->weight == HL_WEIGHT_INHERENT) ||
            (found->cause == HL_CAUSE_INDIRECT_ACCESS && found->weight >= HL_WEIGHT_CERTAIN))
            return true;
    /* Words that may mean a true dependence stand, unless the source shows that there is none. */
    return HL_SOURCE_FACT(e, MAYBE_DEPENDENT) ||
           (HL_HINTED(e, RECURRENCE) && HL_HINTED(e, ALIASING) && !HL_STATED(e, ALIASING) &&
            !(e->source_facts && e->source_facts->complete));
}

/* Vector code does both sides of a branch, so it loses where the costly side is seldom taken. */
static HlSite wasted_by_masks(const HlEvidence *e, HlCause cause)
{
    const HlCauses masking = HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(MATH_ERRNO) |
                             HL_CAUSES(COST_MODEL) | HL_CAUSES(FP_REDUCTION) |
                             HL_CAUSES(UNSUPPORTED_OPERATION);
    return masking & HL_CAUSE_BIT(cause) ? hl_evidence_unused_work(e) : (HlSite){0};
}

static const char *waste_words(HlSite site)
{
    return hl_intern_printf("vector code would do the work of line %u for every element, and this "
                            "run hardly ever needed it",
                            site.line);
}

GPtrArray *hl_fixes_to_advise(const HlEvidence *e, const HlBlocker *cause, const GArray *blockers)
{
    const HlProposal p = {e,
                          cause,
                          blockers,
                          false,
                          may_depend(e, blockers),
                          g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free)};
    const HlSite wasted = wasted_by_masks(e, cause->cause);
    if (wasted.file)
        hl_propose_rewrite(&p, "leave", "leave it: %s", waste_words(wasted));
    for (size_t i = 0; !wasted.file && i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i]->lifts & HL_CAUSE_BIT(cause->cause))
            kinds[i]->propose(&p);
    return p.fixes;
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
    if (loop->diagnosis.cause == HL_CAUSE_EARLY_EXIT ||
        loop->diagnosis.cause == HL_CAUSE_UNKNOWN_TRIP_COUNT)
        return "its count is not known on entry, which takes a rewrite";
    return reasons[loop->diagnosis.cause];
}

static const HlBlocker *blocker_for(const HlProposal *p, const HlFixKind *kind)
{
    const HlCause own = p->e->loop->diagnosis.cause;
    const HlBlocker *found = kind->lifts & HL_CAUSE_BIT(own) ? hl_proposal_blocker(p, own) : NULL;
    for (HlCause cause = 0; !found && cause < HL_CAUSE_COUNT; cause++)
        found = kind->lifts & HL_CAUSE_BIT(cause) ? hl_proposal_blocker(p, cause) : NULL;
    return found;
}

GPtrArray *hl_fixes_to_try(const HlLoop *loop, const HlAnalysis *analysis, const char **why)
{
    GPtrArray *fixes = g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free);
    if ((*why = reason_to_leave(loop)))
        return fixes;
    g_auto(HlEvidence) e;
    hl_evidence_init(&e, loop, analysis);
    e.is_chosen = true;
    const HlSite wasted = wasted_by_masks(&e, loop->diagnosis.cause);
    if (wasted.file) {
        *why = waste_words(wasted);
        return fixes;
    }
    g_autoptr(GArray) blockers = hl_find_blockers(&e);
    /* Vector code that is there and does not run would pass any trial of a flag. */
    const bool bypassed =
        e.machine && e.machine->has_vector_loop && e.machine->form.kind == HL_FORM_VECTOR;
    HlProposal p = {&e, NULL, blockers, true, bypassed || may_depend(&e, blockers), fixes};
    bool lifts_call = false;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const guint before = fixes->len;
        if ((p.blocker = blocker_for(&p, kinds[i])) || kinds[i]->is_general)
            kinds[i]->propose(&p);
        for (guint k = fixes->len; k-- > before;) {
            const HlFix *fix = fixes->pdata[k];
            if (fix->edits_source ? !fix->edits->len : bypassed || !fix->flags->len)
                g_ptr_array_remove_index(fixes, k);
        }
        lifts_call |= fixes->len > before && (kinds[i]->lifts & HL_CAUSES(CALL));
    }
    if (loop->diagnosis.cause == HL_CAUSE_CALL && !lifts_call)
        g_ptr_array_set_size(fixes, 0);
    hl_sort(fixes, hl_fix_compare);
    *why = fixes->len ? NULL : "no flag or small edit fits its cause";
    return fixes;
}

static int by_rank(const void *a, const void *b)
{
    return HL_COMPARE(((const HlFixHelp *)a)->rank, ((const HlFixHelp *)b)->rank);
}

GPtrArray *hl_fixes_to_explain(HlCause cause)
{
    GPtrArray *found = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        for (const HlFixHelp *help = kinds[i]->help; help && help->text; help++)
            if (help->cause == cause)
                g_ptr_array_add(found, (void *)help);
    hl_sort(found, by_rank);
    return found;
}
