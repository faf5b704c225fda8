#include "correlate/trial/plan/tune.h"

#include <sys/wait.h>

#include "ccff/base/progress.h"
#include "ccff/base/signals.h"
#include "correlate/profile/profile.h"
#include "correlate/trial/plan/outcome.h"

/* With four runs to prepare, one to confirm and ten to time, these come to about thirty. */
enum {
    SEARCH_RUNS = 15,
    OFFER_RUNS = 2, /* of those, for each wider allowance; one more measures it */
    MOST_ROUNDS = 12,
    SHARED_RUNS = 12, /* to time the plan on one CPU, where the machine's speed varies */
};

#define SCREENING_SHARE 0.4 /* of the time that is left */

const char *hl_tune_record(HlJobRunner *runner, const char *command, GError **error)
{
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(HlSubstitute));
    const HlRunRequest request = {.command = command,
                                  .substitutes = none,
                                  .recording =
                                      hl_intern_printf("%s/run", hl_job_runner_new_dir(runner))};
    hl_progress_begin("recording", 0);
    g_autoptr(HlRun) run = hl_run_isolated(runner, &request, error);
    if (!run || !run->end.status)
        return run ? request.recording : NULL;
    size_t size;
    const char *log =
        g_bytes_get_data(((const HlProduct *)run->products.items->pdata[1])->bytes, &size);
    g_autofree char *text = g_strchomp(g_strndup(log ?: "", size));
    const char *last = strrchr(text, '\n');
    hl_fail(error, HL_ERROR_FAILED, "the command fails with status %d%s%s",
            WIFEXITED(run->end.status) ? WEXITSTATUS(run->end.status)
                                       : 128 + WTERMSIG(run->end.status),
            *text ? ": " : "", last ? last + 1 : text);
    return NULL;
}

/* Returns whether the time was enough. */
static bool screen(HlScreening *screening, const GPtrArray *loops, HlTrials *results)
{
    HlJobRunner *runner = screening->builder->runner;
    const double reserve = hl_job_runner_time_left(runner) * (1 - SCREENING_SHARE);
    screening->is_tuning = true;
    bool is_whole = true;
    HL_EACH (HlLoop, loop, loops) {
        results[loop_at] = hl_trials_new();
        is_whole &= hl_job_runner_time_left(runner) > reserve && !hl_job_runner_out_of_time(runner);
        if (is_whole)
            hl_screening_add(screening, &loop, &results[loop_at], 1);
        else
            results[loop_at].untried = "the time for compiling was used up";
    }
    return is_whole;
}

static bool has_candidates(const HlSearch *search, HlAllowance allowance, HlAllowance so_far)
{
    HL_EACH (const HlCandidate, candidate, search->candidates)
        if (!candidate->is_settled && (candidate->needs | so_far) == allowance)
            return true;
    return false;
}

static unsigned count_offers(const HlSearch *search, HlAllowance allowance)
{
    unsigned count = 0;
    for (HlAllowance wider = allowance + 1; wider <= HL_ALLOW_ALL; wider++)
        count += (wider & allowance) == allowance && has_candidates(search, wider, allowance);
    return count;
}

/* Leaves time for `reserved` runs of the unchanged program. Returns false if that ended it. */
static bool improve(HlSearch *search, HlSelection *selection, HlAllowance allowance, unsigned runs,
                    unsigned reserved)
{
    HlJobRunner *runner = search->screening->builder->runner;
    const double seconds = hl_experiment_seconds(search->experiment, HL_CLOCK_WALL);
    for (unsigned run = 0; run < (hl_search_runs_pairs(search) ? (2 * runs + 2) / 3 : runs);
         run++) {
        const double each = MAX(search->run_seconds, seconds),
                     left = hl_job_runner_time_left(runner);
        const unsigned shared = reserved > 1 && hl_search_runs_pairs(search) ? SHARED_RUNS : 0;
        if (hl_job_runner_out_of_time(runner) ||
            (selection->steps->len && left < 2 * each + (reserved + shared) * seconds))
            return false;
        const double needed = (runs - run) * each + reserved * seconds;
        search->is_hurried = left < needed;
        hl_progress_expect(MIN(left, needed));
        if (!hl_search_step(search, selection, allowance))
            break;
    }
    return !hl_job_runner_out_of_time(runner);
}

/* Times the selection against the unchanged program. If it is not faster, empties it. */
static void prove(HlSearch *search, HlSelection *selection, HlTuning *tuning)
{
    if (!selection->steps->len)
        return;
    g_autoptr(GError) error = NULL;
    const bool rounds = hl_selection_rounds(selection);
    g_autoptr(GArray) built = hl_program_build(search->program, selection->steps, &error);
    if (built &&
        hl_experiment_run(search->experiment, built, rounds, &tuning->comparison, &tuning->timing,
                          &error) &&
        tuning->timing.speed == HL_SPEED_FASTER)
        return;
    if (hl_job_runner_out_of_time(search->screening->builder->runner)) {
        g_ptr_array_set_size(selection->steps, 0);
        g_ptr_array_extend(selection->steps, search->best_run.steps, NULL, NULL);
        tuning->comparison = search->best_run.comparison;
        tuning->timing = (HlTiming){HL_SPEED_FASTER, search->total / search->best_run.weight,
                                    .clock = HL_CLOCK_CPU, .rounds = 1};
        return;
    }
    const char *why =
        error ? hl_intern(error->message)
        : hl_comparison_refutes(&tuning->comparison, rounds)
            ? "together with the others, it changes the results"
        : tuning->timing.high > 2 * tuning->timing.low
            ? hl_intern_printf(
                  "the whole program ran at %.2f\u00d7, but its times vary too much to be sure",
                  tuning->timing.speedup)
            : hl_intern_printf("the whole program shows no clear gain, at %.2f\u00d7",
                               tuning->timing.speedup);
    HL_EACH (HlCandidate, step, selection->steps) {
        step->note = why;
        step->is_settled = hl_comparison_refutes(&tuning->comparison, rounds) || error;
    }
    g_ptr_array_set_size(selection->steps, 0);
    g_array_set_size(selection->gains, 0);
}

/* `wider` starts as the best selection that is within the allowance. */
static void offer(HlSearch *search, HlSelection *wider, HlAllowance allowance, HlOutcome *outcome)
{
    g_autoptr(GPtrArray) known = g_ptr_array_copy(wider->steps, NULL, NULL);
    improve(search, wider, allowance, OFFER_RUNS, 1);
    bool is_new = false;
    HL_EACH (const HlCandidate, step, wider->steps)
        is_new |= !g_ptr_array_find(known, step, NULL);
    g_autoptr(GArray) built = is_new ? hl_program_build(search->program, wider->steps, NULL) : NULL;
    const bool rounds = hl_selection_rounds(wider);
    HlSingleRun run;
    if (built && hl_experiment_run_once(search->experiment, built, rounds, NULL, &run, NULL) &&
        !hl_comparison_refutes(&run.comparison, rounds))
        hl_outcome_add_offer(outcome, wider->steps, run.speedup);
}

static void make_offers(HlSearch *search, const HlSelection *plan, HlAllowance allowance,
                        HlOutcome *outcome)
{
    g_auto(HlSelection) widest = hl_selection_copy(plan);
    for (HlAllowance wider = allowance + 1; wider <= HL_ALLOW_ALL; wider++) {
        if ((wider & allowance) != allowance)
            continue;
        const bool has_own = has_candidates(search, wider, allowance);
        g_auto(HlSelection) selection = hl_selection_copy(wider == HL_ALLOW_ALL ? &widest : plan);
        if (has_own || (wider == HL_ALLOW_ALL && outcome->tuning->offers->len > 1))
            offer(search, &selection, wider, outcome);
        if (selection.steps->len > widest.steps->len) {
            hl_selection_clear(&widest);
            widest = hl_selection_copy(&selection);
        }
    }
}

static const char *shortage_words(bool in_compiling)
{
    return hl_signals_noted() ? "the search was interrupted"
           : in_compiling
               ? "compiling took too long to try every loop; --time-limit SECONDS allows more time"
               : "the search was cut short; --time-limit SECONDS allows more time";
}

static bool find_plan(HlSearch *search, const GArray *unchanged, HlAllowance allowance,
                      unsigned rounds, HlOutcome *outcome, GError **error)
{
    HlTuning *tuning = outcome->tuning;
    g_auto(HlSelection) plan = {0};
    HlComparison own;
    if (!hl_search_begin(search, unchanged, &plan, &own, error))
        return false;
    const bool is_blind = hl_comparison_is_blind(&own);
    if (is_blind && has_candidates(search, HL_ALLOW_ALL, HL_ALLOW_ALL))
        tuning->note = "the program has no results to compare, so only safe fixes were tried; give "
                       "--check COMMAND for more";
    allowance = is_blind ? 0 : allowance;
    const unsigned for_offers = is_blind ? 0 : count_offers(search, allowance) * (OFFER_RUNS + 1);
    const bool finished =
        improve(search, &plan, allowance, SEARCH_RUNS - for_offers, 2 * rounds + 1);
    hl_search_confirm(search, &plan);
    prove(search, &plan, tuning);
    outcome->seconds_per_weight =
        hl_experiment_seconds(search->experiment, tuning->timing.clock) / search->total;
    hl_outcome_set_plan(outcome, search->program, plan.steps);
    if (!is_blind)
        make_offers(search, &plan, allowance, outcome);
    if (!finished)
        tuning->note = shortage_words(false);
    tuning->seconds = hl_experiment_seconds(search->experiment, tuning->timing.clock);
    tuning->runs += hl_experiment_runs(search->experiment);
    return true;
}

static bool search_candidates(HlScreening *screening, const HlTrialOptions *options,
                              HlAllowance allowance, HlOutcome *outcome, GError **error)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(HlProgram) program = hl_program_new(screening, outcome->candidates, error);
    g_autoptr(GArray) unchanged = program ? hl_program_build(program, none, error) : NULL;
    if (!unchanged)
        return false;
    HlExperimentOptions settings = options->experiment;
    settings.name = "command";
    settings.most_rounds = MAX(MOST_ROUNDS, settings.rounds);
    g_auto(HlSearch) search = {
        .screening = screening,
        .program = program,
        .candidates = outcome->candidates,
        .experiment = hl_experiment_new(screening->builder->runner, &settings, unchanged)};
    const bool done = find_plan(&search, unchanged, allowance, settings.rounds, outcome, error);
    hl_experiment_free(search.experiment);
    return done;
}

/* Why the first unit did not build unchanged, if none did; else NULL. */
static const char *common_failure(const HlScreening *screening)
{
    const char *first = NULL;
    HL_EACH (const HlVariant, baseline, screening->baselines) {
        if (!baseline->failure)
            return NULL;
        first = first ?: baseline->failure;
    }
    return first;
}

HlTuning *hl_tune(const HlAnalysis *analysis, const GPtrArray *loops, const HlTrialOptions *options,
                  HlAllowance allowance, GError **error)
{
    g_autoptr(HlScreening) screening =
        hl_screening_new(analysis, &options->builder, options->databases);
    g_autofree HlTrials *results = g_new(HlTrials, loops->len);
    const bool is_whole = screen(screening, loops, results);
    g_autoptr(GPtrArray) candidates = hl_candidates_new(screening);
    g_auto(HlOutcome) outcome = hl_outcome_new(candidates);
    outcome.tuning->runs = 1;
    bool done =
        !candidates->len || search_candidates(screening, options, allowance, &outcome, error);
    if (!done && hl_job_runner_out_of_time(options->builder.runner)) {
        g_clear_error(error);
        done = true;
    }
    if (hl_job_runner_out_of_time(options->builder.runner) || (!is_whole && !outcome.tuning->note))
        outcome.tuning->note = shortage_words(!is_whole);
    hl_outcome_conclude(&outcome);
    HL_EACH (const HlLoopTrials, trials, screening->loops)
        hl_loop_trials_conclude(trials);
    HL_EACH (HlLoop, loop, loops)
        hl_loop_set_trials(loop, results[loop_at]);
    if (!screening->baselines->len && screening->lacks_command) {
        hl_fail(error, HL_ERROR_FAILED, "%s. %s", screening->lacks_command, HL_HOW_TO_BUILD);
        return NULL;
    }
    const char *failure =
        hl_job_runner_out_of_time(options->builder.runner) ? NULL : common_failure(screening);
    if (done && failure)
        done = hl_fail(error, HL_ERROR_FAILED,
                       "with its own command, %s. Run tune in the environment of the build, with "
                       "its modules and variables such as OMPI_CXX",
                       failure);
    return done ? g_steal_pointer(&outcome.tuning) : NULL;
}
