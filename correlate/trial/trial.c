#include "correlate/trial/trial.h"

#include "correlate/advice/diagnosis.h"
#include "correlate/input/images.h"
#include "correlate/source/source_cache.h"
#include "correlate/trial/patch_check.h"
#include "correlate/trial/variant_timer.h"

enum {
    MOST_COMBINATIONS = 10, /* for one loop, in one round */
    MOST_TIMED = 4,
};

typedef struct {
    HlFix *fix;
    HlVariant *variant;
    HlProof proof;
    unsigned rank; /* of a hint that gains alone, among the hints; else UINT_MAX */
} Attempt;

/* One loop's trials. */
typedef struct {
    const HlLoop *loop;
    HlTrials *result;
    HlBuiltLoop key;
    const HlRecipe *unit;
    HlVariant *baseline;
    GPtrArray *singles;  /* HlFix */
    GPtrArray *advised;  /* HlFix: the hints as they are printed */
    GPtrArray *combined; /* HlFix: owns the pairs and triples */
    GPtrArray *attempts;
} LoopTrials;

typedef struct {
    const HlTrialOptions *options;
    HlRecipes *recipes;
    GHashTable *by_change; /* so that one compile serves every loop that asks for it */
    GPtrArray *variants;
    GPtrArray *baselines;  /* HlVariant, one for each unit */
    HlVariantTimer *timer; /* NULL without a command to run */
    GArray *edits;         /* of the fixes that are recommended so far */
} TrialRun;

static void free_loop_trials(void *data)
{
    LoopTrials *trials = data;
    g_ptr_array_unref(trials->singles);
    g_ptr_array_unref(trials->advised);
    g_ptr_array_unref(trials->combined);
    g_ptr_array_unref(trials->attempts);
    g_free(trials);
}

static void need_link(const TrialRun *run, const LoopTrials *trials, HlVariant *variant)
{
    g_autoptr(GError) error = NULL;
    if (!variant->link &&
        !(variant->link = hl_recipe_of_link(run->recipes, trials->loop->image, &error)))
        variant->failure = hl_intern(error->message);
}

static HlVariant *variant_for(const TrialRun *run, const LoopTrials *trials, const HlFix *change,
                              const char *patch)
{
    const char *key = hl_intern_printf("%p %p %s\n%s", (const void *)trials->unit,
                                       change ? (const void *)change->partner : NULL,
                                       change ? hl_fix_hint(change).flags : "", patch ?: "");
    HlVariant *variant = g_hash_table_lookup(run->by_change, key);
    if (variant)
        return variant;
    variant = g_memdup2(&(HlVariant){.change = change, .units = {trials->unit}}, sizeof *variant);
    g_hash_table_insert(run->by_change, (void *)key, variant);
    g_ptr_array_add(run->variants, variant);
    if (!change)
        g_ptr_array_add(run->baselines, variant);
    g_autoptr(GError) error = NULL;
    if (change && change->partner &&
        !(variant->units[1] = hl_recipe_of_unit(run->recipes, change->partner, &error)))
        variant->failure = hl_intern(error->message);
    /* With link-time optimization, an object holds no machine code yet. */
    if (variant->units[1] || trials->unit->line->lto)
        need_link(run, trials, variant);
    return variant;
}

static void attempt(const TrialRun *run, LoopTrials *trials, HlFix *fix)
{
    HL_EACH (const Attempt, one, trials->attempts)
        if (hl_fix_equal(one->fix, fix))
            return;
    guint rank;
    if (!fix->gains_alone || !g_ptr_array_find(trials->advised, fix, &rank))
        rank = UINT_MAX;
    HlProof proof = {.edits = hl_edits_keep(fix->edits), .patch = hl_edits_patch(fix->edits, NULL)};
    if (proof.patch && !g_utf8_validate(proof.patch, -1, NULL))
        proof.binary_patch = hl_edits_binary_patch(fix->edits, NULL);
    const Attempt one = {fix, variant_for(run, trials, fix, proof.patch), proof, rank};
    g_ptr_array_add(trials->attempts, g_memdup2(&one, sizeof one));
}

static bool vectorized(const LoopTrials *trials, const Attempt *one)
{
    return trials->key.ran != HL_RAN_VECTOR &&
           hl_variant_ran(one->variant, &trials->key) == HL_RAN_VECTOR;
}

static bool succeeded(const LoopTrials *trials, const Attempt *one)
{
    return one->fix->gains_alone ? !one->variant->failure : vectorized(trials, one);
}

static bool could_improve(const LoopTrials *trials, const HlFix *fix)
{
    HL_EACH (const Attempt, one, trials->attempts)
        if (vectorized(trials, one) && one->fix->safety <= fix->safety)
            return false;
    return true;
}

static bool lifts_level(const HlFix *fix)
{
    return g_str_equal(fix->id, "optimize") || g_str_equal(fix->id, "cost-model");
}

/* Pairs or, with `third`, pairs together with it. */
static void combine(const TrialRun *run, LoopTrials *trials, const HlFix *third)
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

static LoopTrials *begin_loop(const TrialRun *run, const HlAnalysis *analysis, const HlLoop *loop,
                              HlTrials *result)
{
    g_autoptr(GPtrArray) singles = hl_fixes_to_try(loop, analysis, &result->untried);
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
        result->untried = error ? hl_intern(error->message) : result->untried;
        return NULL;
    }
    LoopTrials *trials = g_new(LoopTrials, 1);
    *trials = (LoopTrials){loop,
                           result,
                           {file->local, file->name, loop->site.line, loop->function,
                            loop->inlined_into, loop->compiled.ran},
                           unit,
                           NULL,
                           g_ptr_array_ref(singles),
                           hl_advised_trials(loop, analysis, singles),
                           g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free),
                           g_ptr_array_new_with_free_func(g_free)};
    trials->baseline = variant_for(run, trials, NULL, NULL);
    return trials;
}

static const char *changed_loops(const LoopTrials *trials, const HlVariant *from,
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

static bool has_part(const char *id, const char *part)
{
    g_auto(GStrv) parts = g_strsplit(id, "+", -1);
    return g_strv_contains((const char *const *)parts, part);
}

/* Whether a run has shown that arrays overlap which a fix took to be apart. */
static bool has_seen_overlap(const LoopTrials *trials)
{
    HL_EACH (const Attempt, one, trials->attempts)
        if (hl_comparison_refutes(&one->proof.comparison, one->fix->rounds) &&
            hl_fix_hint(one->fix).assumes_no_overlap)
            return true;
    return false;
}

static bool has_better_hint(const HlLoop *loop)
{
    return hl_loop_hints(loop)->len &&
           hl_hint_outranks_vectorizing(&g_array_index(hl_loop_hints(loop), HlHint, 0));
}

/* For a change that did what it aims at. Returns whether it could be recommended. */
static bool judge(const TrialRun *run, const LoopTrials *trials, Attempt *one)
{
    HlProof *proof = &one->proof;
    const HlFix *fix = one->fix;
    if ((proof->note =
             hl_patch_failure(&run->options->builder, run->baselines, run->edits, one->variant))) {
        if (!hl_job_runner_out_of_time(run->options->builder.runner))
            proof->verdict = HL_VERDICT_REFUTED;
        return false;
    }
    if (run->timer)
        hl_variant_timer_measure(run->timer, trials->loop->image, trials->baseline, one->variant,
                                 proof);
    proof->verdict = hl_proof_verdict(proof, fix->safety, fix->rounds);
    if (proof->verdict == HL_VERDICT_REFUTED || proof->timing.speed)
        return proof->verdict == HL_VERDICT_PROVEN;
    /* A fix that is not safe needs the comparison that was asked for. */
    const bool compared = proof->comparison.output && !hl_comparison_is_blind(&proof->comparison);
    return (one->rank != UINT_MAX || (proof->vectorized && !has_better_hint(trials->loop))) &&
           (!run->timer || compared || fix->safety == HL_SAFETY_SAFE);
}

/* One that is less safe has to be clearly faster. */
static bool is_better(const Attempt *one, const Attempt *best)
{
    const double margin = one->fix->safety > best->fix->safety ? 1.25 : 1.05;
    return one->proof.timing.low > best->proof.timing.speedup * margin;
}

static int by_fix(const void *left, const void *right)
{
    const Attempt *a = left, *b = right;
    return HL_COMPARE(a->rank, b->rank) ?: hl_fix_compare(a->fix, b->fix);
}

static HlHint hint_of(const Attempt *one)
{
    HlHint hint = hl_fix_hint(one->fix);
    hint.tried = true;
    hint.proof = one->proof;
    return hint;
}

/* Whether a trial says what became of a hint, which then no longer stands as advice. */
static bool answers(const Attempt *one, const HlHint *hint)
{
    if (one->proof.verdict == HL_VERDICT_FAILED)
        return g_str_equal(hint->id, one->fix->id) && hint->flags == hl_fix_hint(one->fix).flags;
    const bool measured = one->proof.verdict == HL_VERDICT_REFUTED || one->proof.timing.speed ||
                          one->proof.comparison.output;
    if (one->proof.recommended)
        return g_str_equal(hint->id, one->fix->id);
    return measured && has_part(one->fix->id, hint->id);
}

/* The recommended fix goes before all hints, and one that left the loop scalar behind them. */
static void attach(const LoopTrials *trials)
{
    HlTrials *result = trials->result;
    const GArray *advised = trials->loop->diagnosis.hints;
    g_array_append_vals(result->hints, advised->data, advised->len);
    HL_EACH (const Attempt, one, trials->attempts) {
        const HlHint tried = hint_of(one);
        bool answered = false;
        g_array_append_val(result->tried, tried);
        for (guint i = result->hints->len; i-- > 0;) {
            const HlHint *hint = &g_array_index(result->hints, HlHint, i);
            const bool refuted = hint->assumes_no_overlap && has_seen_overlap(trials);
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

static void settle(const TrialRun *run, const LoopTrials *trials)
{
    HlTrials *result = trials->result;
    bool needs_loop = true;
    HL_EACH (const Attempt, one, trials->attempts)
        needs_loop &= !one->fix->gains_alone;
    if (trials->baseline->failure ||
        (needs_loop && hl_variant_ran(trials->baseline, &trials->key) == HL_RAN_UNKNOWN)) {
        result->untried =
            hl_intern_printf("with its own command, %s",
                             trials->baseline->failure ?: "the unit does not have this loop");
        return;
    }
    hl_sort(trials->attempts, by_fix);
    Attempt *best = NULL;
    unsigned timed = 0;
    bool has_vector_code = false;
    HL_EACH (Attempt, one, trials->attempts) {
        HlProof *proof = &one->proof;
        proof->vectorized = vectorized(trials, one);
        proof->note = one->variant->failure;
        if (!succeeded(trials, one))
            continue;
        proof->verdict = hl_proof_verdict(proof, one->fix->safety, one->fix->rounds);
        proof->gained = changed_loops(trials, trials->baseline, one->variant);
        proof->lost =
            one->fix->replaces_loop ? "" : changed_loops(trials, one->variant, trials->baseline);
        /* Ways to the same vector code are alike in speed; ways to do less work are not. */
        const bool may_win = !best || (run->timer && (one->fix->gains_alone || !has_vector_code));
        if (hl_fix_hint(one->fix).assumes_no_overlap && has_seen_overlap(trials)) {
            proof->verdict = HL_VERDICT_REFUTED;
            proof->note = "it rests on a promise that another trial's run refuted";
        } else if (may_win && timed < MOST_TIMED) {
            const bool holds = judge(run, trials, one);
            timed += proof->timing.speed != HL_SPEED_UNTIMED;
            has_vector_code |= holds && proof->vectorized;
            best = holds && (!best || is_better(one, best)) ? one : best;
        }
    }
    if (best) {
        best->proof.recommended = true;
        HL_EACH_IN (const HlEdit, edit, best->fix->edits)
            hl_edits_add(run->edits, *edit);
    }
    attach(trials);
}

static const HlFix *level_of(const LoopTrials *trials)
{
    HL_EACH (const HlFix, fix, trials->singles)
        if (g_str_equal(fix->id, "optimize"))
            return fix;
    return NULL;
}

HlTrials *hl_try(const HlAnalysis *analysis, const GPtrArray *loops, const HlTrialOptions *options,
                 GArray *edits)
{
    g_autoptr(HlRecipes) recipes = hl_recipes_new(analysis, options->databases);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_loop_trials);
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func((GDestroyNotify)hl_variant_free);
    g_autoptr(GHashTable) by_change = g_hash_table_new(NULL, NULL);
    g_autoptr(HlVariantTimer) timer =
        options->experiment.command
            ? hl_variant_timer_new(analysis, recipes, &options->builder, &options->experiment)
            : NULL;
    g_autoptr(GPtrArray) baselines = g_ptr_array_new();
    const TrialRun run = {options, recipes, by_change, variants, baselines, timer, edits};
    HlTrials *results = g_new(HlTrials, loops->len);
    HL_EACH (const HlLoop, loop, loops) {
        results[loop_at] = hl_trials_new();
        LoopTrials *trials = begin_loop(&run, analysis, loop, &results[loop_at]);
        if (trials)
            g_ptr_array_add(all, trials);
    }
    HL_EACH (LoopTrials, trials, all)
        HL_EACH (HlFix, advised, trials->advised)
            if (advised->gains_alone || trials->key.ran != HL_RAN_VECTOR)
                attempt(&run, trials, advised);
    /* No further promise is asked of a loop that vectorizes without one. */
    for (int promises = 0; promises < 2; promises++) {
        HL_EACH (LoopTrials, trials, all)
            HL_EACH (HlFix, single, trials->singles)
                if ((single->safety >= HL_SAFETY_NEEDS_PROMISE) == promises &&
                    (!promises || single->gains_alone || could_improve(trials, single)))
                    attempt(&run, trials, single);
        hl_variants_build(&options->builder, variants);
    }
    if (options->builder.planned)
        return results;
    /* Below -O3, a pair may also need that. */
    for (int triples = 0; triples < 2; triples++) {
        HL_EACH (LoopTrials, trials, all)
            if (!trials->baseline->failure && (!triples || level_of(trials)) &&
                !hl_job_runner_out_of_time(options->builder.runner))
                combine(&run, trials, triples ? level_of(trials) : NULL);
        hl_variants_build(&options->builder, variants);
    }
    HL_EACH (const LoopTrials, trials, all)
        settle(&run, trials);
    return results;
}
