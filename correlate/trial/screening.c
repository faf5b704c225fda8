#include "correlate/trial/screening.h"

#include "correlate/advice/diagnosis.h"
#include "correlate/advice/speculative_flags.h"
#include "correlate/input/images.h"
#include "correlate/source/source_cache.h"

enum {
    MOST_COMBINATIONS = 10, /* for one loop, in one round */
    LAST_RESORT = 30,       /* as a fix's breadth */
};

static void free_loop_trials(void *data)
{
    HlLoopTrials *trials = data;
    g_ptr_array_unref(trials->singles);
    g_ptr_array_unref(trials->advised);
    g_ptr_array_unref(trials->combined);
    g_ptr_array_unref(trials->attempts);
    g_free(trials);
}

HlScreening *hl_screening_new(const HlAnalysis *analysis, const HlBuilder *builder,
                              const GPtrArray *databases)
{
    const HlScreening screening = {
        .analysis = analysis,
        .builder = builder,
        .recipes = hl_recipes_new(analysis, databases),
        .by_change = g_hash_table_new(NULL, NULL),
        .variants = g_ptr_array_new_with_free_func((GDestroyNotify)hl_variant_free),
        .changes = g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free),
        .baselines = g_ptr_array_new(),
        .loops = g_ptr_array_new_with_free_func(free_loop_trials)};
    return g_memdup2(&screening, sizeof screening);
}

void hl_screening_free(HlScreening *screening)
{
    g_ptr_array_unref(screening->loops);
    g_ptr_array_unref(screening->baselines);
    g_ptr_array_unref(screening->variants);
    g_ptr_array_unref(screening->changes);
    g_hash_table_unref(screening->by_change);
    hl_recipes_free(screening->recipes);
    g_free(screening);
}

HlVariant *hl_screening_variant(HlScreening *run, const HlRecipe *unit, const HlFix *change)
{
    const char *key =
        hl_intern_printf("%p %p %s\n%s", (const void *)unit,
                         change ? (const void *)(change->partner ?: change->edited) : NULL,
                         change ? hl_fix_hint(change).flags : "",
                         (change ? hl_edits_patch(change->edits, NULL) : NULL) ?: "");
    HlVariant *variant = g_hash_table_lookup(run->by_change, key);
    if (variant)
        return variant;
    variant = g_memdup2(&(HlVariant){.change = change, .units = {unit}}, sizeof *variant);
    g_hash_table_insert(run->by_change, (void *)key, variant);
    g_ptr_array_add(run->variants, variant);
    if (!change)
        g_ptr_array_add(run->baselines, variant);
    g_autoptr(GError) error = NULL;
    if (change && change->partner &&
        !(variant->units[1] = hl_recipe_of_unit(run->recipes, change->partner, &error)))
        variant->failure = hl_intern(error->message);
    return variant;
}

/* A callee's unit is the one that is edited, and the loop's is linked with it. */
static HlVariant *variant_of_callee(HlScreening *run, const HlRecipe *own, const HlFix *change)
{
    g_autoptr(GError) error = NULL;
    const HlRecipe *edited = hl_recipe_of_unit(run->recipes, change->edited, &error);
    HlVariant *variant = hl_screening_variant(run, edited ? edited : own, change);
    if (edited) {
        hl_screening_variant(run, edited, NULL); /* the whole patch is checked against it */
        variant->units[1] = own;
    } else {
        variant->failure = hl_intern(error->message);
    }
    return variant;
}

static HlVariant *variant_for(HlScreening *run, const HlLoopTrials *trials, const HlFix *change)
{
    HlVariant *variant = change && change->edited ? variant_of_callee(run, trials->unit, change)
                                                  : hl_screening_variant(run, trials->unit, change);
    g_autoptr(GError) error = NULL;
    /* With link-time optimization, an object holds no machine code yet. */
    if ((variant->units[1] || trials->unit->line->lto) && !variant->link &&
        !(variant->link = hl_recipe_of_link(run->recipes, trials->loop->image, &error)))
        variant->failure = hl_intern(error->message);
    return variant;
}

static void attempt(HlScreening *run, HlLoopTrials *trials, HlFix *fix)
{
    HL_EACH (const HlAttempt, one, trials->attempts)
        if (hl_fix_equal(one->fix, fix))
            return;
    guint rank;
    if (!fix->gains_alone || !g_ptr_array_find(trials->advised, fix, &rank))
        rank = UINT_MAX;
    HlProof proof = {.edits = hl_edits_keep(fix->edits), .patch = hl_edits_patch(fix->edits, NULL)};
    if (proof.patch && !g_utf8_validate(proof.patch, -1, NULL))
        proof.binary_patch = hl_edits_binary_patch(fix->edits, NULL);
    const HlAttempt one = {fix, variant_for(run, trials, fix), proof, rank};
    g_ptr_array_add(trials->attempts, g_memdup2(&one, sizeof one));
}

static bool vectorized(const HlLoopTrials *trials, const HlAttempt *one)
{
    return trials->key.ran != HL_RAN_VECTOR &&
           hl_variant_ran(one->variant, &trials->key) == HL_RAN_VECTOR;
}

static bool succeeded(const HlLoopTrials *trials, const HlAttempt *one)
{
    return one->fix->gains_alone || (trials->key.ran == HL_RAN_VECTOR &&
                                     hl_variant_ran(one->variant, &trials->key) == HL_RAN_VECTOR)
               ? !one->variant->failure
               : vectorized(trials, one);
}

static bool could_improve(const HlLoopTrials *trials, const HlFix *fix)
{
    HL_EACH (const HlAttempt, one, trials->attempts)
        if (vectorized(trials, one) && one->fix->safety <= fix->safety)
            return false;
    return true;
}

static bool lifts_level(const HlFix *fix)
{
    return g_str_equal(fix->id, "optimize") || g_str_equal(fix->id, "cost-model");
}

/* Pairs or, with `third`, pairs together with it. */
static void combine(HlScreening *run, HlLoopTrials *trials, const HlFix *third)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    for (guint i = 0; i < trials->singles->len; i++)
        for (guint k = i + 1; k < trials->singles->len; k++) {
            const HlFix *a = trials->singles->pdata[i], *b = trials->singles->pdata[k];
            const unsigned levels = (unsigned)lifts_level(a) + lifts_level(b) + (third != NULL);
            g_autoptr(HlFix) pair = levels < 2 ? hl_fix_combine(a, b) : NULL;
            HlFix *whole = pair && third ? hl_fix_combine(pair, third) : g_steal_pointer(&pair);
            if (whole)
                g_ptr_array_add(trials->combined, whole);
            if (whole && could_improve(trials, whole))
                g_ptr_array_add(fresh, whole);
        }
    hl_sort(fresh, hl_fix_compare);
    for (guint i = 0; i < MIN(fresh->len, MOST_COMBINATIONS); i++)
        attempt(run, trials, fresh->pdata[i]);
}

static HlLoopTrials *begin_loop(HlScreening *run, const HlLoop *loop, HlTrials *result)
{
    const HlAnalysis *analysis = run->analysis;
    g_autoptr(GPtrArray) singles = hl_fixes_to_try(loop, analysis, &result->untried);
    g_autoptr(GPtrArray) advised = hl_advised_trials(loop, analysis, singles);
    if (run->is_tuning && advised->len)
        result->untried = NULL;
    const char *no_fix = result->untried;
    if (run->is_tuning)
        hl_add_speculative_flags(loop, analysis, singles);
    if (singles->len)
        result->untried = NULL;
    g_autoptr(GError) error = NULL;
    const HlFile *file = loop->site.file;
    if (hl_source_cache_has_changed(analysis->sources, file))
        result->untried = hl_intern_printf(
            "%s has changed since it was compiled; build and record again", file->name);
    else if (!loop->compiled.machine)
        result->untried = hl_intern_printf("its machine code cannot be checked: %s",
                                           hl_image_unchecked(loop->image));
    const HlRecipe *unit =
        result->untried ? NULL : hl_recipe_of_unit(run->recipes, loop->unit, &error);
    if (!unit) {
        if (error)
            result->untried = run->lacks_command = hl_intern(error->message);
        return NULL;
    }
    result->untried = no_fix;
    HlLoopTrials *trials = g_new(HlLoopTrials, 1);
    *trials = (HlLoopTrials){loop,
                             result,
                             {file->local, file->name, loop->site.line, loop->function,
                              loop->inlined_into, loop->compiled.ran},
                             unit,
                             NULL,
                             g_ptr_array_ref(singles),
                             g_ptr_array_ref(advised),
                             g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free),
                             g_ptr_array_new_with_free_func(g_free)};
    trials->baseline = variant_for(run, trials, NULL);
    return trials;
}

static const char *changed_loops(const HlLoopTrials *trials, const HlVariant *from,
                                 const HlVariant *to)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    HL_EACH_IN (const HlBuiltLoop, loop, from->loops) {
        const char *place = hl_intern_printf("%s:%u", loop->name, loop->line);
        if (loop->ran == HL_RAN_SCALAR && hl_variant_ran(from, loop) == HL_RAN_SCALAR &&
            hl_variant_ran(to, loop) == HL_RAN_VECTOR &&
            !(loop->local == trials->key.local && loop->line == trials->key.line) &&
            g_hash_table_add(seen, (void *)place))
            g_string_append_printf(list, "%s%s", list->len ? "\n" : "", place);
    }
    return hl_intern(list->str);
}

static int by_fix(const void *left, const void *right)
{
    const HlAttempt *a = left, *b = right;
    return HL_COMPARE(a->rank, b->rank) ?: hl_fix_compare(a->fix, b->fix);
}

static void assess(const HlLoopTrials *trials)
{
    hl_sort(trials->attempts, by_fix);
    HL_EACH (HlAttempt, one, trials->attempts) {
        HlProof *proof = &one->proof;
        proof->vectorized = vectorized(trials, one);
        proof->note = one->variant->failure;
        if (!succeeded(trials, one))
            continue;
        proof->verdict = hl_proof_verdict(proof, one->fix->safety, one->fix->rounds);
        proof->gained = changed_loops(trials, trials->baseline, one->variant);
        proof->lost =
            one->fix->replaces_loop ? "" : changed_loops(trials, one->variant, trials->baseline);
    }
}

static bool has_baseline(const HlLoopTrials *trials)
{
    /* A build lists a loop that holds others only once it is vector code. */
    bool needs_loop = !trials->loop->compiled.machine->has_inner;
    HL_EACH (const HlAttempt, one, trials->attempts)
        needs_loop &= !one->fix->gains_alone;
    const HlVariant *baseline = trials->baseline;
    if (!baseline->failure &&
        !(needs_loop && hl_variant_ran(baseline, &trials->key) == HL_RAN_UNKNOWN))
        return true;
    trials->result->untried = hl_intern_printf(
        "with its own command, %s", baseline->failure ?: "the unit does not have this loop");
    return false;
}

static const HlFix *level_of(const HlLoopTrials *trials)
{
    HL_EACH (const HlFix, fix, trials->singles)
        if (g_str_equal(fix->id, "optimize"))
            return fix;
    return NULL;
}

/* All of `parts` but `without`, as far as they fit together. NULL unless that is several. */
static const HlAttempt *attempt_together(HlScreening *run, HlLoopTrials *trials,
                                         const GPtrArray *parts, const HlFix *without)
{
    g_autoptr(HlFix) whole = NULL;
    HL_EACH (const HlFix, part, parts) {
        HlFix *more = part == without ? NULL
                      : whole         ? hl_fix_combine(whole, part)
                                      : hl_fix_copy(part);
        if (!more)
            continue;
        hl_fix_free(whole);
        whole = more;
    }
    if (!whole || !whole->parts->len || hl_job_runner_out_of_time(run->builder->runner))
        return NULL;
    const guint before = trials->attempts->len;
    attempt(run, trials, whole);
    g_ptr_array_add(trials->combined, g_steal_pointer(&whole));
    hl_variants_build(run->builder, run->variants);
    return trials->attempts->len > before ? trials->attempts->pdata[before] : NULL;
}

/* For a loop with more blockers than were seen: every fix at once, less those that are not needed,
 * the least safe first. */
static void eliminate(HlScreening *run, HlLoopTrials *trials)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    HL_EACH (HlFix, single, trials->singles)
        if (!single->replaces_loop && !single->partner && single->breadth < LAST_RESORT &&
            (!lifts_level(single) || !level_of(trials) || single == level_of(trials)))
            g_ptr_array_add(parts, single);
    const HlAttempt *best = attempt_together(run, trials, parts, NULL);
    if (!best || !vectorized(trials, best))
        return;
    for (guint i = parts->len; i-- > 0;) {
        const HlAttempt *fewer = attempt_together(run, trials, parts, parts->pdata[i]);
        if (fewer && !vectorized(trials, fewer))
            continue;
        if (fewer) {
            g_ptr_array_remove(trials->attempts, (void *)best);
            best = fewer;
        }
        if (fewer || parts->len > 2)
            g_ptr_array_remove_index(parts, i);
    }
}

static bool is_solved(const HlLoopTrials *trials)
{
    HL_EACH (const HlAttempt, one, trials->attempts)
        if (vectorized(trials, one))
            return true;
    return trials->key.ran == HL_RAN_VECTOR || trials->baseline->failure;
}

void hl_screening_add(HlScreening *run, HlLoop *const *loops, HlTrials *results, unsigned count)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++) {
        HlLoopTrials *trials = begin_loop(run, loops[i], &results[i]);
        if (!trials)
            continue;
        g_ptr_array_add(all, trials);
        g_ptr_array_add(run->loops, trials);
        HL_EACH (HlFix, advised, trials->advised)
            if (advised->gains_alone || trials->key.ran != HL_RAN_VECTOR || run->is_tuning)
                attempt(run, trials, advised);
    }
    if (run->is_tuning)
        hl_variants_build(run->builder, run->variants);
    /* No further promise is asked of a loop that vectorizes without one. */
    for (int promises = 0; promises < 2; promises++) {
        HL_EACH (HlLoopTrials, trials, all)
            HL_EACH (HlFix, single, trials->singles)
                if ((single->safety >= HL_SAFETY_NEEDS_PROMISE) == promises &&
                    (!(promises || (run->is_tuning && single->edits->len)) || single->gains_alone ||
                     could_improve(trials, single)))
                    attempt(run, trials, single);
        hl_variants_build(run->builder, run->variants);
    }
    if (run->builder->planned)
        return;
    /* Below -O3, a pair may also need that. */
    for (int triples = 0; !run->is_tuning && triples < 2; triples++) {
        HL_EACH (HlLoopTrials, trials, all)
            if (!trials->baseline->failure && (!triples || level_of(trials)) &&
                !hl_job_runner_out_of_time(run->builder->runner))
                combine(run, trials, triples ? level_of(trials) : NULL);
        hl_variants_build(run->builder, run->variants);
    }
    HL_EACH (HlLoopTrials, trials, all)
        if (!is_solved(trials))
            eliminate(run, trials);
    HL_EACH (HlLoopTrials, trials, all)
        if (has_baseline(trials))
            assess(trials);
        else
            g_ptr_array_set_size(trials->attempts, 0);
}

bool hl_loop_trials_saw_overlap(const HlLoopTrials *trials)
{
    HL_EACH (const HlAttempt, one, trials->attempts)
        if (hl_comparison_refutes(&one->proof.comparison, one->fix->rounds) &&
            hl_fix_hint(one->fix).assumes_no_overlap)
            return true;
    return false;
}

static HlHint hint_of(const HlAttempt *one)
{
    HlHint hint = hl_fix_hint(one->fix);
    hint.tried = true;
    hint.proof = one->proof;
    return hint;
}

/* Whether a trial says what became of a hint, which then no longer stands as advice. */
static bool answers(const HlAttempt *one, const HlHint *hint)
{
    if (one->proof.verdict == HL_VERDICT_FAILED)
        return g_str_equal(hint->id, one->fix->id) && hint->flags == hl_fix_hint(one->fix).flags;
    const bool measured = one->proof.verdict == HL_VERDICT_REFUTED || one->proof.timing.speed ||
                          one->proof.comparison.output;
    if (one->proof.recommended)
        return g_str_equal(hint->id, one->fix->id);
    return measured && hl_fix_has_part(one->fix, hint->id);
}

/* The recommended fix goes before all hints, and one that left the loop scalar behind them. */
void hl_loop_trials_conclude(const HlLoopTrials *trials)
{
    HlTrials *result = trials->result;
    const GArray *advised = trials->loop->diagnosis.hints;
    g_array_append_vals(result->hints, advised->data, advised->len);
    HL_EACH (const HlAttempt, one, trials->attempts) {
        const HlHint tried = hint_of(one);
        bool answered = false;
        g_array_append_val(result->tried, tried);
        for (guint i = result->hints->len; i-- > 0;) {
            const HlHint *hint = &g_array_index(result->hints, HlHint, i);
            const bool refuted = hint->assumes_no_overlap && hl_loop_trials_saw_overlap(trials);
            if (hint->tried || (!refuted && !answers(one, hint)))
                continue;
            answered |= !refuted;
            g_array_remove_index(result->hints, i);
        }
        if (one->proof.recommended)
            g_array_prepend_val(result->hints, tried);
        else if (answered && one->proof.verdict == HL_VERDICT_FAILED)
            g_array_append_val(result->hints, tried);
    }
}
