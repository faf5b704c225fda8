#include "correlate/trial/trial.h"

#include "correlate/trial/patch_check.h"
#include "correlate/trial/screening.h"
#include "correlate/trial/variant_timer.h"

enum {
    MOST_TIMED = 4,
};

typedef struct {
    const HlTrialOptions *options;
    const GPtrArray *baselines;
    HlVariantTimer *timer; /* NULL without a command to run */
    GArray *edits;         /* of the fixes that are recommended so far */
} TrialRun;

static bool has_better_hint(const HlLoop *loop)
{
    return hl_loop_hints(loop)->len &&
           hl_hint_outranks_vectorizing(&g_array_index(hl_loop_hints(loop), HlHint, 0));
}

/* For a change that did what it aims at. Returns whether it could be recommended. */
static bool judge(const TrialRun *run, const HlLoopTrials *trials, HlAttempt *one)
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
static bool is_better(const HlAttempt *one, const HlAttempt *best)
{
    const double margin = one->fix->safety > best->fix->safety ? 1.25 : 1.05;
    return one->proof.timing.low > best->proof.timing.speedup * margin;
}

static void settle(const TrialRun *run, const HlLoopTrials *trials)
{
    HlAttempt *best = NULL;
    unsigned timed = 0;
    bool has_vector_code = false;
    HL_EACH (HlAttempt, one, trials->attempts) {
        HlProof *proof = &one->proof;
        if (proof->verdict == HL_VERDICT_FAILED)
            continue;
        /* Ways to the same vector code are alike in speed; ways to do less work are not. */
        const bool may_win = !best || (run->timer && (one->fix->gains_alone || !has_vector_code));
        if (hl_fix_hint(one->fix).assumes_no_overlap && hl_loop_trials_saw_overlap(trials)) {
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
    hl_loop_trials_conclude(trials);
}

HlTrials *hl_try(const HlAnalysis *analysis, const GPtrArray *loops, const HlTrialOptions *options,
                 GArray *edits)
{
    g_autoptr(HlScreening) screening =
        hl_screening_new(analysis, &options->builder, options->databases);
    g_autoptr(HlVariantTimer) timer =
        options->experiment.command ? hl_variant_timer_new(analysis, screening->recipes,
                                                           &options->builder, &options->experiment)
                                    : NULL;
    HlTrials *results = g_new(HlTrials, loops->len);
    for (guint i = 0; i < loops->len; i++)
        results[i] = hl_trials_new();
    hl_screening_add(screening, (HlLoop *const *)loops->pdata, results, loops->len);
    const TrialRun run = {options, screening->baselines, timer, edits};
    HL_EACH (const HlLoopTrials, trials, screening->loops)
        if (!options->builder.planned)
            settle(&run, trials);
    return results;
}
