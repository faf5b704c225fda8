#include "correlate/advice/catalogue.h"

#include "correlate/advice/callees.h"
#include "correlate/advice/execution.h"
#include "correlate/advice/gain.h"
#include "correlate/advice/overlap.h"
#include "correlate/source/patterns/body.h"

/* Each is an HlFixKind named hl_fix_NAME, in advice/fixes/ or, if it edits, in rewrite/. Advice
 * comes in this order. */
#define KINDS(X)          \
    X(sweep)              \
    X(interchange)        \
    X(row_sections)       \
    X(uncollapse)         \
    X(static_schedule)    \
    X(no_interleave)      \
    X(omp_reduction)      \
    X(ignored_pragma)     \
    X(tiling)             \
    X(unroll_and_jam)     \
    X(reorder)            \
    X(early_load)         \
    X(fission)            \
    X(split_range)        \
    X(edges)              \
    X(unswitch)           \
    X(integer_bound)      \
    X(hoist_read)         \
    X(hoist_call)         \
    X(hoist_quotient)     \
    X(whole_power)        \
    X(truncate)           \
    X(drop_checks)        \
    X(wider_index)        \
    X(extremum)           \
    X(stop_at_match)      \
    X(integer_flag)       \
    X(integer_mask)       \
    X(load_both)          \
    X(previous_value)     \
    X(closed_form)        \
    X(modulo)             \
    X(narrow_conversion)  \
    X(plain_reduction)    \
    X(select)             \
    X(guarded_sum)        \
    X(branch_free)        \
    X(local_total)        \
    X(local_copy)         \
    X(dummy_arrays)       \
    X(restrict)           \
    X(simd_reduction)     \
    X(ivdep)              \
    X(more_overlap_tests) \
    X(unroll_inner)       \
    X(in_place)           \
    X(drop_volatile)      \
    X(contiguous)         \
    X(inline)             \
    X(lto)                \
    X(matrix_product)     \
    X(remove_pragma)      \
    X(mark_hot)           \
    X(enable_vectorizer)  \
    X(optimize)           \
    X(cost_model)         \
    X(no_cost_model)      \
    X(no_math_errno)      \
    X(vector_math)        \
    X(vector_call)        \
    X(compare_inline)     \
    X(complex_quotient)   \
    X(complex_range)      \
    X(partial_extrema)    \
    X(finite_math)        \
    X(reassociate)        \
    X(no_trapping_math)   \
    X(early_exit)         \
    X(march)              \
    X(simd)               \
    X(running_quotient)   \
    X(real_quotient)      \
    X(reciprocal)         \
    X(shared_divisor)     \
    X(word_at_a_time)     \
    X(reduce_once)        \
    X(float_term)         \
    X(regroup)            \
    X(early_reciprocal)   \
    X(carried_element)    \
    X(local_state)        \
    X(local_counter)      \
    X(partial_sums)       \
    X(split_chain)        \
    X(scan)               \
    X(prefetch)           \
    X(prefetch_stream)    \
    X(zero_weight)        \
    X(keep_loop)          \
    X(no_packing)         \
    X(filter_first)       \
    X(filter_branch)      \
    X(skip_blocks)        \
    X(move_test)          \
    X(local_choice)       \
    X(if_conversion)      \
    X(transpose)          \
    X(math_fission)       \
    X(math_loop)          \
    X(unroll)             \
    X(relieve_limit)      \
    X(keep_freed)         \
    X(no_vectors)         \
    X(fixed_count)        \
    X(fused_arithmetic)   \
    X(mixed_product)      \
    X(reciprocal_math)    \
    X(inline_rounding)    \
    X(restrict_callee)    \
    X(single_step)        \
    X(wrap_around)        \
    X(periodic_index)     \
    X(recomputation)      \
    X(invariant_loop)     \
    X(range_filter)       \
    X(repeated_call)      \
    X(sorted_data)        \
    X(lanes)              \
    X(merge)              \
    X(single_precision)   \
    X(float_literals)     \
    X(counter_test)       \
    X(whole_periods)      \
    X(count_bits)         \
    X(bit_table)          \
    X(bit_scan)           \
    X(late_exit)          \
    X(short_copy)         \
    X(interval_search)    \
    X(hash_probe)         \
    X(byte_search)        \
    X(static_table)       \
    X(by_reference)       \
    X(append)             \
    X(newline)            \
    X(late_root)          \
    X(compare_squares)    \
    X(cheaper_power)      \
    X(plain_root)         \
    X(complex_magnitude)  \
    X(drop_guard)         \
    X(plain_remainder)    \
    X(library_idiom)      \
    X(fortran_idiom)      \
    X(running_total)      \
    X(stack_arrays)       \
    X(fewer_regions)      \
    X(dispatch)           \
    X(manual)

#define DECLARE(name) extern const HlFixKind hl_fix_##name;
#define LIST(name) &hl_fix_##name,
KINDS(DECLARE)
static const HlFixKind *const kinds[] = {KINDS(LIST)};

/* As sum[k] += x[j][k] does in an inner loop over k, for each j. */
static bool inner_loop_stores_again(const HlEvidence *e)
{
    const HlBody *body = e->loop->source && e->loop->source->has_inner ? hl_evidence_body(e) : NULL;
    for (guint i = 0; body && body->header.counter && i < body->stores->len; i++) {
        const HlNode *store = body->stores->pdata[i];
        const HlVariable *array = hl_access_root(store)->variable;
        if (store->kind == HL_NODE_INDEX && hl_body_at(body, store)->in_inner_loop && array &&
            array->storage != HL_STORAGE_INNER && !hl_node_names(store, body->header.counter))
            return true;
    }
    return false;
}

static bool may_depend(const HlEvidence *e, const GArray *blockers)
{
    HL_EACH_IN (const HlBlocker, found, blockers)
        if (found->cause == HL_CAUSE_RECURRENCE ||
            (found->cause == HL_CAUSE_CONTROL_FLOW && found->weight == HL_WEIGHT_INHERENT) ||
            (found->cause == HL_CAUSE_INDIRECT_ACCESS && found->weight >= HL_WEIGHT_CERTAIN))
            return true;
    /* Words that may mean a true dependence stand, unless the source shows that there is none. */
    return HL_SOURCE_FACT(e, MAYBE_DEPENDENT) || inner_loop_stores_again(e) ||
           (HL_HINTED(e, RECURRENCE) && HL_HINTED(e, ALIASING) && !HL_STATED(e, ALIASING) &&
            !(e->source_facts && e->source_facts->complete));
}

/* Vector code does both sides of a branch, so it loses where the costly side is seldom taken. */
static HlSite wasted_by_masks(const HlEvidence *e, HlCause cause)
{
    const HlCauses masking = HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(MATH_ERRNO) |
                             HL_CAUSES(COST_MODEL) | HL_CAUSES(FP_REDUCTION) |
                             HL_CAUSES(UNSUPPORTED_OPERATION);
    return masking & HL_CAUSE_BIT(cause) ? hl_execution_unused_work(e) : (HlSite){0};
}

static void keep_those_that_gain_alone(GPtrArray *fixes, guint from)
{
    for (guint i = fixes->len; i-- > from;)
        if (!((const HlFix *)fixes->pdata[i])->gains_alone)
            g_ptr_array_remove_index(fixes, i);
}

static const char *waste_words(HlSite site)
{
    return hl_intern_printf("vector code would do the work of line %u for every element, and this "
                            "run hardly ever needed it",
                            site.line);
}

static void drop_refuted(GPtrArray *fixes, const HlEvidence *e)
{
    for (guint i = fixes->len; i-- > 0;)
        if (hl_run_refutes(e, fixes->pdata[i]))
            g_ptr_array_remove_index(fixes, i);
}

void hl_fixes_add_of_kind(const HlProposal *p, const HlFixKind *kind)
{
    const guint before = p->fixes->len;
    if (kind->reaches_callees)
        hl_propose_with_callees(p, kind);
    else
        kind->propose(p);
    const HlBlocker *blocker = p->blocker;
    if (blocker && (blocker->cause == HL_CAUSE_CALL || blocker->cause == HL_CAUSE_MATH_ERRNO))
        for (guint i = before; i < p->fixes->len; i++)
            ((HlFix *)p->fixes->pdata[i])->callee = blocker->others[0];
    drop_refuted(p->fixes, p->e);
}

static bool relieves(const HlFixKind *kind, const HlEvidence *e)
{
    const HlMeasurement *m = &e->loop->measurement;
    return kind->relieves & (1U << m->limit | (m->may_wait_for_divider ? HL_LIMITS(DIVIDE) : 0));
}

void hl_fixes_add_for_limit(const HlEvidence *e, const GArray *found, GPtrArray *fixes)
{
    const HlProposal p = {.e = e, .blockers = found, .fixes = fixes};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (relieves(kinds[i], e))
            hl_fixes_add_of_kind(&p, kinds[i]);
}

GPtrArray *hl_fixes_for(const HlEvidence *e, const HlBlocker *blocker, const GArray *found,
                        const HlFix *with)
{
    const HlProposal p = {.e = e,
                          .blocker = blocker,
                          .blockers = found,
                          .dependent = may_depend(e, found),
                          .fixes = g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free),
                          .with = with};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i]->lifts & HL_CAUSE_BIT(blocker->cause))
            hl_fixes_add_of_kind(&p, kinds[i]);
    const HlSite wasted = wasted_by_masks(e, blocker->cause);
    if (!wasted.file)
        return p.fixes;
    keep_those_that_gain_alone(p.fixes, 0);
    if (!p.fixes->len)
        hl_propose_leaving_or(&p, "keep that rare case for a second loop: %s", waste_words(wasted));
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
    if (loop->diagnosis.cause == HL_CAUSE_NONE && loop->measurement.limit == HL_LIMIT_MEMORY)
        return "it is vector code that waits on memory, which takes a rewrite by hand";
    if (loop->diagnosis.cause == HL_CAUSE_EARLY_EXIT ||
        loop->diagnosis.cause == HL_CAUSE_UNKNOWN_TRIP_COUNT)
        return "its count is not known on entry, which takes a rewrite";
    return reasons[loop->diagnosis.cause];
}

static bool can_be_tried(const HlFix *fix, const GPtrArray *earlier, guint count, bool bypassed)
{
    /* Vector code that is there and does not run would pass any trial of a flag. */
    if (fix->edits_source ? !fix->edits->len : !fix->flags->len || (bypassed && !fix->gains_alone))
        return false;
    for (guint i = 0; i < count; i++)
        if (hl_fix_equal(fix, earlier->pdata[i]))
            return false;
    return true;
}

/* Asks a kind about each blocker that it lifts, those of the loop's own cause first. */
static void propose_trials(HlProposal *p, const HlFixKind *kind)
{
    const HlCause own = p->e->loop->diagnosis.cause;
    const HlBlocker whole = {.cause = own};
    bool asked = false;
    for (int is_own = 1; is_own >= 0; is_own--)
        HL_EACH_IN (const HlBlocker, blocker, p->blockers)
            if ((blocker->cause == own) == is_own && (kind->lifts & HL_CAUSE_BIT(blocker->cause))) {
                p->blocker = blocker;
                hl_fixes_add_of_kind(p, kind);
                asked = true;
            }
    const bool needs_none = kind->is_general || relieves(kind, p->e);
    p->blocker = needs_none ? NULL : &whole;
    if (!asked && (needs_none || (kind->lifts & HL_CAUSE_BIT(own))))
        hl_fixes_add_of_kind(p, kind);
    p->blocker = NULL;
}

GPtrArray *hl_fixes_to_try(const HlLoop *loop, const HlAnalysis *analysis, const char **why)
{
    GPtrArray *fixes = g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free);
    g_auto(HlEvidence) e;
    hl_evidence_init(&e, loop, analysis);
    e.is_chosen = true;
    const HlCause own = loop->diagnosis.cause;
    const HlSite wasted = wasted_by_masks(&e, own);
    const char *no_vectors = wasted.file ? waste_words(wasted) : reason_to_leave(loop);
    g_autoptr(GArray) blockers = hl_find_blockers(&e);
    const bool bypassed =
        e.machine && e.machine->has_vector_loop && e.machine->form.kind == HL_FORM_VECTOR;
    HlProposal p = {.e = &e,
                    .blockers = blockers,
                    .for_trial = true,
                    .dependent = bypassed || may_depend(&e, blockers),
                    .fixes = fixes};
    bool lifts_own = false;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const guint before = fixes->len;
        propose_trials(&p, kinds[i]);
        for (guint k = fixes->len; k-- > before;)
            if (!can_be_tried(fixes->pdata[k], fixes, k, bypassed))
                g_ptr_array_remove_index(fixes, k);
        lifts_own |=
            fixes->len > before && !kinds[i]->is_general && (kinds[i]->lifts & HL_CAUSE_BIT(own));
    }
    /* Only a fix for the cause itself opens such a loop to the others. */
    const bool is_closed = no_vectors || own == HL_CAUSE_CALL;
    if (is_closed && (!lifts_own || wasted.file || own == HL_CAUSE_NONE))
        keep_those_that_gain_alone(fixes, 0);
    hl_sort(fixes, hl_fix_compare);
    hl_estimate_gains(&e, fixes);
    *why = fixes->len ? NULL : no_vectors ?: "no flag or small edit fits its cause";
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
