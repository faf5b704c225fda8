#include "correlate/advice/combination.h"
#include "correlate/advice/call_time.h"
#include "correlate/advice/catalogue.h"

#include <math.h>

#include "correlate/advice/execution.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/gain.h"
#include "correlate/advice/prospects.h"
#include "correlate/advice/target.h"
#include "correlate/source/patterns/patterns.h"

#define COSTLY_CALL 0.15 /* of a loop's time */

enum {
    MOST_STEPS = 3
};

/* A compiler may get past a gather or a stride by itself, at a price. */
static bool needs_fix(const HlBlocker *blocker)
{
    const HlCauses unless_lifted = HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(ALIASING);
    return blocker->weight >= HL_WEIGHT_CERTAIN || blocker->kind == HL_BLOCKER_MAYBE_DEPENDENT ||
           (blocker->weight == HL_WEIGHT_LIKELY && (unless_lifted & HL_CAUSE_BIT(blocker->cause)));
}

static bool walks_inwards(const HlEvidence *e)
{
    return hl_evidence_body(e) && hl_inward_test(hl_evidence_body(e));
}

/* At -O3, GCC tests how far apart two consecutive walks of one array are. Had the run shown a
 * chain, that test would fail. */
static bool is_tested_at_run_time(const HlEvidence *e, const HlBlocker *blocker)
{
    /* A total that is stored in one cell is no walk. */
    HL_EACH_SOURCE_FACT (total, e, REDUCTION)
        if (total->in_memory && total->name == blocker->name)
            return false;
    return blocker->kind == HL_BLOCKER_MAYBE_DEPENDENT && e->compiler == HL_COMPILER_GCC &&
           !HL_SOURCE_FACT(e, STRIDED) && !HL_SOURCE_FACT(e, INDIRECT) &&
           e->source_facts->counted && !walks_inwards(e) &&
           (hl_evidence_is_very_cheap(e) || e->loop->measurement.limit != HL_LIMIT_LATENCY);
}

/* The rewrite for these makes another loop of it, which will have blockers of its own. */
static bool is_structural(const HlBlocker *blocker)
{
    return HL_CAUSE_BIT(blocker->cause) &
           (HL_CAUSES(POINTER_CHASE) | HL_CAUSES(INDIRECT_ACCESS) | HL_CAUSES(STRIDED_ACCESS) |
            HL_CAUSES(UNKNOWN_TRIP_COUNT) | HL_CAUSES(INNER_LOOP));
}

static bool is_lifted(const HlFix *so_far, const HlBlocker *blocker, const GPtrArray *options)
{
    if (blocker->execution == HL_NEVER_EXECUTED && so_far->drops_unused_code)
        return true;
    /* A reduction clause takes a local. */
    if (blocker->kind == HL_BLOCKER_STORED_TOTAL && strstr(so_far->id, "simd-reduction"))
        return true;
    if ((blocker->kind == HL_BLOCKER_GUESSED_COLD || blocker->kind == HL_BLOCKER_MANY_WAYS) &&
        strstr(so_far->id, "simd"))
        return true;
    /* Only a load that has to leave the branch takes a ?: too. */
    if (blocker->kind == HL_BLOCKER_GUARDED_SUM && hl_fix_has_part(so_far, "simd-reduction") &&
        !hl_fix_has_part(so_far, "load-first"))
        return true;
    HL_EACH (const HlFix, option, options)
        if (hl_fix_includes(so_far, option) ||
            (!option->edits_source && hl_flags_imply(so_far->flags, option->flags)))
            return true;
    return false;
}

/* The first that can be made mechanically, else the first. */
static const HlFix *choose(const GPtrArray *options)
{
    HL_EACH (const HlFix, option, options)
        if (!option->is_manual && !option->replaces_loop && !option->stays_scalar)
            return option;
    HL_EACH (const HlFix, option, options)
        if (!option->replaces_loop && !option->stays_scalar)
            return option;
    return NULL;
}

/* The same, but a later one where the first would edit what `so_far` edits. */
static const HlFix *choose_beside(const GPtrArray *options, const HlFix *so_far)
{
    HL_EACH (const HlFix, option, options) {
        g_autoptr(HlFix) both = option->is_manual || option->replaces_loop || option->stays_scalar
                                    ? NULL
                                    : hl_fix_combine(so_far, option);
        if (both)
            return option;
    }
    return choose(options);
}

/* A blocker's flags that hold all those of `so_far`, and so lift both; else NULL. */
static HlFix *covering_flags(const HlEvidence *e, const HlBlocker *blocker, const GArray *found,
                             const HlFix *so_far)
{
    g_autoptr(GPtrArray) options = hl_fixes_for(e, blocker, found, NULL);
    HL_EACH (const HlFix, option, options)
        if (!option->edits_source && hl_flags_imply(option->flags, so_far->flags))
            return hl_fix_copy(option);
    return NULL;
}

/* Two edits of the same text cannot be made mechanically, but can by hand. */
static HlFix *in_words(const HlFix *a, const HlFix *b)
{
    g_autoptr(HlFix) words = hl_fix_copy(b);
    g_array_set_size(words->edits, 0);
    words->is_manual = true;
    HlFix *both = hl_fix_includes(a, b) ? NULL : hl_fix_combine(a, words);
    if (both)
        g_array_set_size(both->edits, 0);
    return both;
}

/* GCC gathers single elements, but seldom several members of a record. */
static bool gathers_records(const HlEvidence *e, const GArray *standing)
{
    HL_EACH_IN (const HlBlocker, blocker, standing)
        if (blocker->kind == HL_BLOCKER_GATHER && e->compiler == HL_COMPILER_GCC)
            return hl_evidence_machine_fact(e, HL_MACHINE_FACT_INDIRECT_ACCESS,
                                            HL_MACHINE_FACT(e, INDIRECT_ACCESS)) &&
                   !HL_LAST_FLAG(e->options, "-funroll-loops");
    return false;
}

/* No instruction gathers elements of under 32 bits. */
static bool gathers_bytes(const HlEvidence *e, const HlBlocker *blocker)
{
    return blocker->kind == HL_BLOCKER_GATHER && e->compiler == HL_COMPILER_GCC &&
           blocker->machine_fact && blocker->machine_fact->size &&
           blocker->machine_fact->size < sizeof(int32_t);
}

/* `first` with a fix for each further blocker. NULL if one has none, which `obstacle` then is. */
static HlFix *complete(const HlEvidence *e, const HlFix *first, const GArray *standing,
                       const GArray *found, const HlBlocker **obstacle)
{
    enum {
        MOST_BY_HAND = 2
    };
    g_autoptr(HlFix) whole = hl_fix_copy(first);
    unsigned by_hand = first->is_manual;
    for (guint i = 1; i < standing->len; i++) {
        const HlBlocker *blocker = &g_array_index(standing, HlBlocker, i);
        if (gathers_bytes(e, blocker) && !whole->ends_gathers && !whole->gains_alone) {
            *obstacle = blocker;
            return NULL;
        }
        if (!needs_fix(blocker))
            continue;
        g_autoptr(GPtrArray) options = hl_fixes_for(e, blocker, found, whole);
        if (is_tested_at_run_time(e, blocker) &&
            (!choose(options) || hl_fix_is_to_leave(choose(options))))
            continue;
        /* The first part may be that very fix, with the flag that later ones leave out. */
        g_autoptr(GPtrArray) alone =
            first->flags->len && first->edits_source ? hl_fixes_for(e, blocker, found, NULL) : NULL;
        if (is_lifted(whole, blocker, options) || (alone && is_lifted(whole, blocker, alone)))
            continue;
        const HlFix *next = choose_beside(options, whole);
        /* Once a call is rewritten by hand, it is another loop, and further words would be guesses.
         */
        const bool is_guess = next && next->is_manual && first->is_manual && first->callee;
        /* So it is after two changes by hand. */
        if (next && next->is_manual && by_hand == MOST_BY_HAND && !hl_fix_is_to_leave(next)) {
            whole->words =
                hl_intern_printf("%s; then report again, as other blockers remain", whole->words);
            whole->stays_scalar = true;
            return g_steal_pointer(&whole);
        }
        by_hand += next && next->is_manual;
        HlFix *both =
            next && !is_guess && !hl_fix_is_to_leave(next) ? hl_fix_combine(whole, next) : NULL;
        if (!both && next && !is_guess && whole->edits->len && next->edits->len)
            both = in_words(whole, next);
        if (!both && next && !whole->edits_source)
            both = covering_flags(e, blocker, found, whole);
        if (!both) {
            *obstacle = blocker;
            return NULL;
        }
        hl_fix_free(whole);
        whole = both;
    }
    if (hl_fix_is_long_relayout(whole)) {
        whole->words = hl_intern_printf(
            "%s; then report again, and measure, as the layout also changes other loops",
            whole->words);
        whole->stays_scalar = true;
    } else if (whole->parts->len > MAX(first->parts->len, 1) && !first->gains_alone)
        whole->words = hl_intern_printf("%s; %s is enough alone", whole->words,
                                        whole->parts->len > 2 ? "none" : "neither");
    if (!whole->is_manual && !whole->gains_alone && gathers_records(e, standing))
        whole->words = hl_intern_printf("%s; GCC may still decline to gather", whole->words);
    return g_steal_pointer(&whole);
}

static void add_new(GPtrArray *fixes, HlFix *fix)
{
    bool is_new = fix;
    for (guint i = 0; is_new && i < fixes->len; i++)
        is_new = !hl_fix_includes(fix, fixes->pdata[i]) || fix->gains_alone;
    for (guint i = 0; is_new && i < fixes->len; i++)
        is_new = ((const HlFix *)fixes->pdata[i])->words != fix->words;
    if (is_new)
        g_ptr_array_add(fixes, fix);
    else
        hl_fix_free(fix);
}

/* It only prepares for vector code. */
static bool is_for_own_file(const HlFix *fix)
{
    return g_str_has_prefix(fix->id, "own-file");
}

static int rank(const HlFix *fix)
{
    if (hl_fix_is_to_leave(fix))
        return 4;
    if (is_for_own_file(fix))
        return 3;
    if (fix->saves >= 0.5)
        return 0;
    /* A small saving goes behind what addresses the rest of the time. */
    if (fix->saves && fix->saves < 0.15 && !fix->is_manual)
        return 2;
    return fix->is_manual && !fix->replaces_loop ? 2 : !fix->replaces_loop;
}

static int by_rank(const void *a, const void *b)
{
    return HL_COMPARE(rank(a), rank(b));
}

static double expected_gain(const HlFix *fix)
{
    return sqrt(fix->merit.low * fix->merit.high) - 1;
}

/* An edit that is as safe, and should gain clearly more. Against a fix that may lose, it may also
 * change rounding. */
static bool is_better_edit(const HlFix *edit, const HlFix *first)
{
    const bool may_lose = first->merit.low < 0.98;
    const HlSafety bearable = MAX(first->safety, may_lose ? HL_SAFETY_CHANGES_ROUNDING : 0);
    if (!edit->edits_source || edit->is_manual || edit->safety > bearable || first->merit.low > 1)
        return false;
    return may_lose ? edit->merit.low >= 0.99 && expected_gain(edit) > expected_gain(first)
                    : edit->merit.low > 1 && edit->merit.high > first->merit.high;
}

/* Whether the other should gain next to nothing beside it. An edit that may gain nearly as much
 * stays before work by hand. */
static bool outweighs(const HlFix *fix, const HlFix *first)
{
    if (is_for_own_file(fix))
        return false;
    if (first->is_manual)
        return fix->merit.low > first->merit.high ||
               (!fix->is_manual && !first->saves && fix->merit.low >= first->merit.low &&
                fix->merit.high >= first->merit.high);
    if (!fix->is_manual && fix->safety <= first->safety && fix->merit.low >= first->merit.low &&
        first->merit.low >= 1 &&
        expected_gain(fix) >
            (first->edits_source && (fix->edits_source || fix->safety == first->safety) ? 2 : 1.2) *
                expected_gain(first))
        return true;
    return first->merit.low < 1 && fix->merit.low >= 1 &&
           expected_gain(fix) > fmax(4 * expected_gain(first), 0.02) &&
           !(fix->is_manual && first->merit.high - 1 > 0.55 * (fix->merit.high - 1));
}

/* The narrowest fix leads, unless the estimates speak clearly for another. */
static void lead_with_best(GPtrArray *fixes)
{
    for (guint i = 1; i < fixes->len; i++) {
        const HlFix *first = fixes->pdata[0], *other = fixes->pdata[i];
        if (first->merit.high && (is_better_edit(other, first) || outweighs(other, first)))
            g_ptr_array_insert(fixes, 0, g_ptr_array_steal_index(fixes, i));
    }
}

/* Where a blocker stays for good, a hot loop is still the better for doing less. */
static void add_savings(const GPtrArray *own, GPtrArray *fixes)
{
    if (!hl_fixes_are_all_to_leave(fixes))
        return;
    HL_EACH (const HlFix, fix, own)
        if (hl_fix_saves_scalar_work(fix)) {
            HlFix *saving = hl_fix_copy(fix);
            saving->gains_alone = saving->stays_scalar = true;
            saving->words =
                hl_intern_printf("%s; the loop stays scalar, and does less", fix->words);
            g_ptr_array_add(fixes, saving);
        }
}

/* Where the first call has to stay, another may still be worth inlining. */
static void add_inlining(const GPtrArray *options, GPtrArray *fixes)
{
    if (!hl_fixes_are_all_to_leave(fixes))
        return;
    HL_EACH (const HlFix, option, options)
        if (hl_fix_inlines(option) && !option->is_manual) {
            HlFix *copy = hl_fix_copy(option);
            copy->gains_alone = copy->stays_scalar = true;
            g_ptr_array_add(fixes, copy);
            return;
        }
}

static void remove_repeats(GPtrArray *fixes, guint from)
{
    for (guint i = fixes->len; i-- > from;)
        for (guint k = 0; k < from; k++)
            if ((hl_fix_includes(fixes->pdata[k], fixes->pdata[i]) &&
                 !((const HlFix *)fixes->pdata[k])->is_manual) ||
                ((const HlFix *)fixes->pdata[k])->words ==
                    ((const HlFix *)fixes->pdata[i])->words) {
                g_ptr_array_remove_index(fixes, i);
                break;
            }
}

/* A combination, whose parts were put together to lift every blocker. */
static bool is_only_for_vectors(const HlFix *fix)
{
    return fix->parts->len > 1 && !fix->gains_alone;
}

static bool is_likely_to_lose(const HlFix *fix)
{
    return hl_fix_needs_vectors(fix) && fix->merit.high &&
           (1 - fix->merit.low > (fix->is_manual ? 1 : 1.5) * (fix->merit.high - 1) ||
            fix->merit.low * fix->merit.high < 0.8);
}

/* For a loop that is vector code but for its ordered sums, and does not wait for those. */
static void widen_lanes(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (!e->machine || e->machine->form.kind != HL_FORM_LANES || !hl_target_of(e) ||
        hl_target_of(e) >= HL_TARGET_AVX || hl_proposal_has(p, " march ") ||
        !hl_propose_flags(
            p, "march", 20, hl_wider_target(e),
            HL_MACHINE_FACT(e, ERRNO_CALL)
                ? "to do its arithmetic in fewer instructions"
                : "for 256 bits: all but its sums is vector code, and it does not wait for those"))
        return;
    hl_estimate_gains(e, p->fixes);
}

/* Takes back advice that its own estimate speaks against, and what only prepares for it. */
static void drop_losers(const HlEvidence *e, const GArray *found, GPtrArray *fixes)
{
    const guint before = fixes->len;
    for (guint i = fixes->len; i-- > 0;)
        if (is_likely_to_lose(fixes->pdata[i]))
            g_ptr_array_remove_index(fixes, i);
    if (fixes->len == before)
        return;
    for (guint i = fixes->len; i-- > 0;)
        if (is_for_own_file(fixes->pdata[i]))
            g_ptr_array_remove_index(fixes, i);
    /* What relieves the limit in scalar code had given way to that advice. */
    if (!fixes->len) {
        hl_fixes_add_for_limit(e, found, fixes);
        hl_estimate_gains(e, fixes);
    }
    const HlProposal p = {.e = e, .fixes = fixes};
    if (!fixes->len)
        hl_fixes_add_of_kind(&p, &hl_fix_shared_walk);
    if (!fixes->len || e->loop->measurement.limit == HL_LIMIT_DIVIDE)
        widen_lanes(&p);
    if (fixes->len)
        return;
    hl_propose_rewrite(
        &p, "leave", "leave it%s: vector code is more likely to lose than to gain here",
        HL_MACHINE_FACT(e, INDIRECT_ACCESS) ? ", or store the data so that it need not be gathered"
                                            : "");
    /* Some advice is given only in place of that. */
    hl_fixes_add_for_limit(e, found, fixes);
    hl_estimate_gains(e, fixes);
}

/* A call is not what a loop waits for, where its time is at its own loads or in page faults. */
static bool misses_limit(const HlLoop *loop, const HlFix *fix)
{
    if (loop->measurement.stall == HL_STALL_FIRST_TOUCH)
        return hl_fix_inlines(fix);
    if (loop->measurement.limit != HL_LIMIT_MEMORY)
        return false;
    return hl_fix_inlines(fix) ? loop->measurement.waiting > 0.7
                               : fix->callee && fix->is_manual && !fix->gains_alone;
}

/* What is moved before a loop of one iteration runs as often there. */
static void drop_idle_hoists(const HlEvidence *e, GPtrArray *fixes)
{
    const guint before = fixes->len;
    for (guint i = e->loop->measurement.trips.high == 1 ? before : 0; i-- > 0;) {
        const HlFix *fix = fixes->pdata[i];
        if (fix->needs_same_loop &&
            hl_word_among(fix->id, " reciprocal hoist-call hoist-quotient hoist-read "))
            g_ptr_array_remove_index(fixes, i);
    }
    if (before && !fixes->len)
        hl_propose_leaving(&(HlProposal){.e = e, .fixes = fixes},
                           "it runs once at a time, so only its callers could share work");
}

/* What the run shows replaces what cannot help by it. */
static void fit_to_limit(const HlEvidence *e, const GArray *found, GPtrArray *fixes)
{
    const bool is_branchy = hl_is_too_branchy_for_vectors(e);
    for (guint i = hl_vectors_are_futile(e) ? fixes->len : 0; i-- > 0;)
        if (hl_fix_needs_vectors(fixes->pdata[i]) || is_for_own_file(fixes->pdata[i]) ||
            (is_branchy && is_only_for_vectors(fixes->pdata[i])))
            g_ptr_array_remove_index(fixes, i);
    for (guint i = fixes->len; i-- > 0;)
        if (misses_limit(e->loop, fixes->pdata[i]))
            g_ptr_array_remove_index(fixes, i);
    /* Tiles keep nothing in the cache that is not there already. */
    const HlMeasurement *m = &e->loop->measurement;
    const bool had_fixes = fixes->len;
    for (guint i = m->bytes && m->bytes <= m->caches.sizes[0] ? fixes->len : 0; i-- > 0;)
        if (g_str_equal(((const HlFix *)fixes->pdata[i])->id, "tile"))
            g_ptr_array_remove_index(fixes, i);
    if (had_fixes && !fixes->len)
        hl_propose_leaving(&(HlProposal){.e = e, .fixes = fixes},
                           "all that it walks fits the first cache, so the order hardly matters");
    /* Another order of the nest makes no call faster. */
    const bool mostly_calls = 3 * e->loop->time.self.weight < e->loop->time.own.weight;
    for (guint i = fixes->len; i-- > 0;)
        if (hl_fix_only_reorders(fixes->pdata[i]) &&
            (hl_evidence_crosswise_access(e) ? mostly_calls && fixes->len > 1
                                             : e->loop->measurement.limit == HL_LIMIT_CALL))
            g_ptr_array_remove_index(fixes, i);
    const guint before = fixes->len;
    hl_fixes_add_for_limit(e, found, fixes);
    remove_repeats(fixes, before);
    drop_idle_hoists(e, fixes);
    hl_estimate_gains(e, fixes);
    if (hl_loop_is_scalar(e->loop))
        drop_losers(e, found, fixes);
}

/* A fix for another blocker, which leaves a call or a chain as it is. */
static HlFix *beside_cause(const HlFix *fix, const HlBlocker *cause)
{
    HlFix *copy = hl_fix_copy(fix);
    const bool stays = cause->weight == HL_WEIGHT_INHERENT || cause->cause == HL_CAUSE_CALL;
    copy->stays_scalar |=
        stays && cause->execution != HL_NEVER_EXECUTED && !fix->replaces_loop && fix->gains_alone;
    return copy;
}

/* Nor do loops in what it calls. */
static bool takes_no_time(const HlEvidence *e, const HlBlocker *call)
{
    const HlLoopTime *time = &e->loop->time;
    return hl_execution_is_side_call(e, call) && 10 * time->total.weight < 11 * time->own.weight;
}

GPtrArray *hl_fixes_to_advise(const HlEvidence *e, const HlBlocker *cause, const GArray *found)
{
    g_autoptr(GArray) standing = hl_blockers_standing(e, cause, found);
    g_autoptr(GPtrArray) own = hl_fixes_for(e, cause, found, NULL);
    GPtrArray *fixes = g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free);
    const HlBlocker *obstacle = NULL;
    HL_EACH (const HlFix, fix, own) {
        /* To be rid of a call is a gain in itself, but a vector version of it takes a vector loop.
         */
        const bool gains =
            fix->gains_alone || (cause->cause == HL_CAUSE_CALL && !fix->drops_unused_code &&
                                 !hl_word_among(fix->id, " vector-math vector-call ") &&
                                 !(hl_fix_inlines(fix) && takes_no_time(e, cause)));
        const bool is_whole =
            fix->replaces_loop || is_for_own_file(fix) || hl_fix_is_to_leave(fix) ||
            (fix->gains_alone && fix->stays_scalar) ||
            (fix->safety == HL_SAFETY_REWRITE &&
             (fix->gains_alone || is_structural(cause) || g_str_equal(fix->id, "block-search")));
        HlFix *whole = is_whole || (gains && hl_is_too_branchy_for_vectors(e))
                           ? NULL
                           : complete(e, fix, standing, found, &obstacle);
        if (whole && gains && whole->is_manual && !fix->is_manual) {
            HlFix *alone = hl_fix_copy(fix);
            alone->stays_scalar = true;
            add_new(fixes, alone);
        }
        /* Nobody follows so long a list, where its first step gains by itself. */
        if (whole && gains && whole->parts->len > (guint)MOST_STEPS + !whole->is_manual)
            g_clear_pointer(&whole, hl_fix_free);
        if (!whole && (is_whole || gains)) {
            whole = hl_fix_copy(fix);
            whole->stays_scalar |= !is_whole;
        }
        add_new(fixes, whole);
    }
    for (guint i = 1; i < standing->len; i++) {
        const HlBlocker *blocker = &g_array_index(standing, HlBlocker, i);
        g_autoptr(GPtrArray) options = hl_fixes_for(e, blocker, found, NULL);
        if (e->loop->measurement.limit == HL_LIMIT_THROUGHPUT &&
            blocker->execution == HL_EXECUTED &&
            ((blocker->cause == HL_CAUSE_ALIASING && blocker->machine_fact) ||
             blocker->kind == HL_BLOCKER_CONDITIONAL_READ))
            add_savings(options, fixes);
        if (blocker->cause == HL_CAUSE_CALL && hl_call_time(e, blocker).share > COSTLY_CALL)
            add_inlining(options, fixes);
        const bool is_last_resort = obstacle && blocker == obstacle && !fixes->len;
        HL_EACH (const HlFix, option, options)
            if (is_last_resort || (option->gains_alone &&
                                   (blocker->execution != HL_NEVER_EXECUTED ||
                                    (blocker->cause == HL_CAUSE_EARLY_EXIT &&
                                     cause->cause != HL_CAUSE_CALL && !option->edits_source)) &&
                                   (!option->is_manual || option->replaces_loop)))
                add_new(fixes, beside_cause(option, cause));
    }
    /* Fewer loads and tests gain nothing while the loop waits for something else. */
    const HlLimit limit = e->loop->measurement.limit;
    if (e->loop->measurement.has_registers && limit != HL_LIMIT_MEMORY && limit != HL_LIMIT_DIVIDE)
        add_savings(own, fixes);
    fit_to_limit(e, found, fixes);
    hl_sort(fixes, by_rank);
    lead_with_best(fixes);
    /* A loop is left only where nothing else is known to help. */
    while (fixes->len > 1 && hl_fix_is_to_leave(fixes->pdata[fixes->len - 1]) &&
           (((const HlFix *)fixes->pdata[0])->gains_alone ||
            ((const HlFix *)fixes->pdata[0])->replaces_loop ||
            !((const HlFix *)fixes->pdata[0])->is_manual))
        g_ptr_array_remove_index(fixes, fixes->len - 1);

    return fixes;
}

/* Of a kind's variants, the one with the part's words, else the first that is still free. */
static const HlFix *single_for(const char *id, const char *words, const GPtrArray *singles,
                               GPtrArray *used)
{
    const HlFix *found = NULL;
    HL_EACH (const HlFix, single, singles)
        if (g_str_equal(single->id, id) && !g_ptr_array_find(used, single, NULL) &&
            (!found || single->words == words))
            found = single;
    g_ptr_array_add(used, (void *)found);
    return found;
}

HlFix *hl_fix_with_edits(const HlFix *advised, const GPtrArray *singles)
{
    g_autoptr(HlFix) fix = hl_fix_copy(advised);
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    g_auto(GStrv) ids = g_strsplit(advised->id, "+", -1);
    g_array_set_size(fix->edits, 0);
    for (guint i = 0; advised->edits_source && ids[i]; i++) {
        const char *words = i < advised->parts->len ? advised->parts->pdata[i] : advised->words;
        const HlFix *single = single_for(ids[i], words, singles, used);
        if (!single)
            return NULL;
        HL_EACH_IN (const HlCondition, condition, single->conditions)
            hl_fix_require(fix, *condition);
        HL_EACH_IN (const HlEdit, edit, single->edits)
            if (!hl_edits_add(fix->edits, *edit))
                return NULL;
    }
    return g_steal_pointer(&fix);
}
