#include "correlate/trial/run/experiment.h"

#include <unistd.h>

#include "ccff/base/progress.h"
#include "correlate/trial/run/comparison.h"
#include "correlate/trial/run/timing.h"

#define LARGE_GAIN 1.15

enum {
    MOST_ROUNDS = 100,
    TIME_SHARE = 5, /* further rounds may take a fifth of the time that is left */
    SECOND_LOOKS = 3,
    LEAST_SHARED_ROUNDS = 3,
    PATIENCE = 20, /* times the old program's seconds, and as many seconds more */
};

#define SHORT_RUN 1.0          /* seconds */
#define MOST_SHARED_MEMORY 1e9 /* bytes, of a program that may run twice at once */

struct HlExperiment {
    HlJobRunner *runner;
    HlExperimentOptions options;
    GArray *old;
    HlRun *first;
    HlReference *reference;
    bool paced;             /* it works until a clock says that it is done */
    bool needs_to_be_alone; /* two at once did not behave as one does */
    bool is_random;         /* its results keep varying in new places, so only --check can judge */
    unsigned surprises;     /* its runs that differed where no earlier ones had */
    GError *failure;
    GArray *times; /* HlRunTime, of the unchanged program */
    unsigned runs;
};

HlExperiment *hl_experiment_new(HlJobRunner *runner, const HlExperimentOptions *options,
                                GArray *old)
{
    const HlExperiment experiment = {runner, *options, .old = g_array_ref(old),
                                     .times = g_array_new(false, false, sizeof(HlRunTime))};
    return g_memdup2(&experiment, sizeof experiment);
}

void hl_experiment_free(HlExperiment *experiment)
{
    hl_reference_free(experiment->reference);
    hl_run_free(experiment->first);
    g_array_unref(experiment->old);
    g_array_unref(experiment->times);
    g_clear_error(&experiment->failure);
    g_free(experiment);
}

static HlRunTime time_of(const HlExperiment *experiment, const HlRun *run)
{
    HlPattern *metric = experiment->options.metric;
    return (HlRunTime){run->end,
                       metric || experiment->paced ? hl_printed_time(&run->products, metric) : 0};
}

static HlRun *run_any(HlExperiment *experiment, const HlRunRequest *request, GError **error)
{
    experiment->runs++;
    return hl_run_isolated(experiment->runner, request, error);
}

static const char *name_of(const HlExperiment *experiment)
{
    return experiment->options.name ?: "--run command";
}

static HlRun *run_old(HlExperiment *experiment, const char *check, GError **error)
{
    const HlRunRequest request = {
        .command = experiment->options.command, .check = check, .substitutes = experiment->old};
    g_autoptr(HlRun) run = run_any(experiment, &request, error);
    if (!run)
        return NULL;
    if (run->end.status || run->failed_check) {
        hl_fail(error, HL_ERROR_FAILED, "the %s fails with the unchanged program: %s",
                run->end.status ? name_of(experiment) : "--check command",
                run->end.status ? request.command : check);
        return NULL;
    }
    g_array_append_vals(experiment->times, (HlRunTime[]){time_of(experiment, run)}, 1);
    if (experiment->reference && experiment->options.check)
        experiment->surprises +=
            hl_reference_compare(experiment->reference, &run->products, false).output ==
            HL_OUTPUT_DIFFERENT;
    if (experiment->reference)
        hl_reference_learn(experiment->reference, &run->products);
    return g_steal_pointer(&run);
}

/* Two runs may print the same time by chance, and a faster program another. With fast clocks, every
 * field that comes from a clock changes, and a program that runs for a set time does less work. */
static bool run_with_fast_clocks(HlExperiment *experiment, GError **error)
{
    const HlExit *usual = &experiment->first->end;
    const HlRunRequest request = {.command = experiment->options.command,
                                  .substitutes = experiment->old,
                                  .clock_rate = CLAMP(2.5 / usual->wall, 8, 1000),
                                  .time_limit = 3 * usual->wall + 2};
    g_autoptr(HlRun) run = run_any(experiment, &request, error);
    if (!run)
        return false;
    const bool ran = run->end.finished && !run->end.status;
    experiment->paced = ran && run->end.cpu < 0.4 * usual->cpu - 0.01;
    /* A run that its clock cut short has other results too. */
    if (ran && !experiment->paced)
        hl_reference_learn(experiment->reference, &run->products);
    hl_reference_mask_times(experiment->reference, experiment->paced, experiment->options.metric);
    return true;
}

static bool prepare(HlExperiment *experiment, GError **error)
{
    const HlExperimentOptions *options = &experiment->options;
    if (!(experiment->first = run_old(experiment, options->check, error)))
        return false;
    if (!experiment->first->used_substitute)
        return hl_fail(error, HL_ERROR_FAILED, "the %s does not run %s on this machine",
                       name_of(experiment), g_array_index(experiment->old, HlSubstitute, 0).path);
    experiment->reference = hl_reference_new(&experiment->first->products, options->tolerance);
    return run_with_fast_clocks(experiment, error);
}

/* A date that ticked on, or a field that seldom varies, shows in a later run of the old program. */
static bool compare(HlExperiment *experiment, const HlRun *run, bool rounding,
                    HlComparison *comparison, GError **error)
{
    const bool checked = experiment->options.check;
    if (!run->end.finished || run->failed_check) {
        *comparison = (HlComparison){.output = HL_OUTPUT_DIFFERENT,
                                     .difference = run->end.finished ? "the --check command fails"
                                                                     : "the run does not end"};
        return true;
    }
    const unsigned surprises = experiment->surprises;
    for (int look = 0;; look++) {
        experiment->is_random |= experiment->surprises - surprises > SECOND_LOOKS / 2;
        if (experiment->is_random && !run->end.status) {
            *comparison =
                (HlComparison){.output = HL_OUTPUT_VARIES, .compared = "", .checked = true};
            return true;
        }
        *comparison =
            hl_reference_compare(experiment->reference, &run->products, checked && rounding);
        comparison->checked = checked;
        if (!hl_comparison_refutes(comparison, rounding) || look == SECOND_LOOKS || run->end.status)
            return true;
        g_autoptr(HlRun) again = run_old(experiment, NULL, error);
        if (!again)
            return false;
    }
}

static HlRunRequest request_for(const HlExperiment *experiment, const GArray *substitutes,
                                const char *check, const char *recording)
{
    const double seconds = experiment->first->end.wall;
    return (HlRunRequest){experiment->options.command, check,     substitutes,        0,
                          PATIENCE * (seconds + 1),    recording, seconds < SHORT_RUN};
}

bool hl_experiment_can_share_cpu(const HlExperiment *experiment)
{
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    unsigned serial = 0;
    HL_EACH_IN (const HlRunTime, time, experiment->times)
        serial += hl_is_serial(&time->end);
    return 2 * serial > experiment->times->len && !experiment->needs_to_be_alone &&
           !experiment->paced && !experiment->options.metric &&
           experiment->first->end.memory < MIN(MOST_SHARED_MEMORY, installed / 8);
}

/* The first is known to be right, and `*comparison` is the second's. False if either failed or the
 * first gave other results, as the two may have been in each other's way. */
static bool run_together(HlExperiment *experiment, const HlRunRequest *requests, bool rounding,
                         HlExit *ends, HlComparison *comparison)
{
    HlRun *runs[2];
    bool ran = hl_run_together(experiment->runner, requests, runs);
    experiment->runs += 2;
    for (int i = 0; i < 2 && ran; i++) {
        ends[i] = runs[i]->end;
        ran = ends[i].finished && !ends[i].status &&
              compare(experiment, runs[i], rounding, comparison, NULL) &&
              (i || !hl_comparison_refutes(comparison, rounding));
    }
    hl_run_free(runs[0]);
    hl_run_free(runs[1]);
    return ran;
}

/* Adds a round, and its comparison to `*worst`. Each side goes first in every other one. */
static bool run_round(HlExperiment *experiment, const GArray *substitutes, bool rounding,
                      GArray *rounds, HlComparison *worst, GError **error)
{
    const HlRunRequest request =
        request_for(experiment, substitutes, rounds->len ? NULL : experiment->options.check, NULL);
    g_autoptr(HlRun) old = NULL, new = NULL;
    HlComparison comparison;
    if ((rounds->len % 2 && !(old = run_old(experiment, NULL, error))) ||
        !(new = run_any(experiment, &request, error)) ||
        (!old && !(old = run_old(experiment, NULL, error))) ||
        !compare(experiment, new, rounding, &comparison, error))
        return false;
    if (worst->output != HL_OUTPUT_ROUNDED || comparison.output == HL_OUTPUT_DIFFERENT ||
        comparison.largest > worst->largest)
        *worst = comparison;
    const HlRound round = {time_of(experiment, old), time_of(experiment, new)};
    g_array_append_val(rounds, round);
    hl_progress_add(1);
    return true;
}

static bool can_be_timed(const HlExperiment *experiment, const HlRound *round, GError **error)
{
    if ((round->old.printed > 0 && round->new.printed > 0) ||
        (!experiment->options.metric && !experiment->paced))
        return true;
    return hl_fail(error, HL_ERROR_FAILED, "%s",
                   experiment->options.metric
                       ? "--metric finds no number above 0 in the output"
                       : "the program runs for a set time; --metric takes the time that it prints");
}

static bool is_ready(HlExperiment *experiment, GError **error)
{
    if (experiment->failure || (!experiment->first && !prepare(experiment, &experiment->failure)))
        return hl_fail(error, HL_ERROR_FAILED, "%s", experiment->failure->message);
    return true;
}

/* `time` was left when the rounds began. A large gain gets twice the rounds and time, as a few
 * disturbed ones would otherwise cost it. */
static bool is_worth_a_round(const HlExperiment *experiment, const HlTiming *sofar, double time)
{
    const unsigned patience = sofar->speedup >= LARGE_GAIN ? 2 : 1,
                   most = experiment->options.most_rounds;
    return sofar->speed == HL_SPEED_UNDECIDED &&
           sofar->rounds < (most ? patience * most : MOST_ROUNDS) &&
           hl_job_runner_time_left(experiment->runner) > time * (1 - (double)patience / TIME_SHARE);
}

/* For a change that runs in turn have left open. The two programs also share the caches, so this
 * counts only within the interval of those runs. Returns whether it does. */
static bool time_together(HlExperiment *experiment, const GArray *substitutes, bool rounding,
                          HlTiming *timing)
{
    const double time = hl_job_runner_time_left(experiment->runner);
    if (timing->speed != HL_SPEED_UNDECIDED || !hl_experiment_can_share_cpu(experiment) ||
        time < 3 * LEAST_SHARED_ROUNDS * experiment->first->end.wall)
        return false;
    const HlRunRequest requests[] = {request_for(experiment, experiment->old, NULL, NULL),
                                     request_for(experiment, substitutes, NULL, NULL)};
    g_autoptr(GArray) rounds = g_array_new(false, false, sizeof(HlRound));
    HlTiming sofar = *timing;
    while (rounds->len < LEAST_SHARED_ROUNDS || is_worth_a_round(experiment, &sofar, time) ||
           (sofar.speed == HL_SPEED_UNDECIDED && rounds->len < 2 * LEAST_SHARED_ROUNDS &&
            hl_job_runner_time_left(experiment->runner) > 3 * experiment->first->end.wall)) {
        HlExit ends[2];
        HlComparison comparison;
        if (!run_together(experiment, requests, rounding, ends, &comparison) ||
            hl_comparison_refutes(&comparison, rounding)) {
            experiment->needs_to_be_alone = true;
            return false;
        }
        g_array_append_vals(rounds, &(HlRound){.old.end = ends[0], .new.end = ends[1]}, 1);
        hl_progress_add(1);
        if (rounds->len >= LEAST_SHARED_ROUNDS) {
            sofar = hl_timing_by(rounds, HL_CLOCK_CPU);
            sofar.rounds += timing->rounds;
        }
    }
    if (sofar.speedup < timing->low || sofar.speedup > timing->high)
        return false;
    *timing = sofar;
    return true;
}

bool hl_experiment_run(HlExperiment *experiment, const GArray *substitutes, bool rounding,
                       HlComparison *comparison, HlTiming *timing, GError **error)
{
    const unsigned least = experiment->options.rounds;
    hl_progress_begin("timing a trial", 0);
    *comparison = (HlComparison){0};
    *timing = (HlTiming){0};
    if (!is_ready(experiment, error))
        return false;
    const double time = hl_job_runner_time_left(experiment->runner);
    g_autoptr(GArray) rounds = g_array_new(false, false, sizeof(HlRound));
    HlTiming sofar = {0};
    while (rounds->len < least || is_worth_a_round(experiment, &sofar, time)) {
        if (!run_round(experiment, substitutes, rounding, rounds, comparison, error))
            return false;
        if (hl_comparison_refutes(comparison, rounding))
            return true;
        if (!can_be_timed(experiment, &g_array_index(rounds, HlRound, rounds->len - 1), error))
            return false;
        if (rounds->len >= least)
            sofar = hl_timing_of(rounds);
        if (rounds->len == least && time_together(experiment, substitutes, rounding, &sofar))
            break;
    }
    *timing = sofar;
    return true;
}

static int ascending(const void *a, const void *b)
{
    return HL_COMPARE(*(const double *)a, *(const double *)b);
}

static double median_time(const HlExperiment *experiment, HlClock clock)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(double));
    HL_EACH_IN (const HlRunTime, time, experiment->times)
        if (clock != HL_CLOCK_PRINTED || time->printed > 0)
            g_array_append_vals(all,
                                clock == HL_CLOCK_PRINTED ? &time->printed
                                : clock == HL_CLOCK_CPU   ? &time->end.cpu
                                                          : &time->end.wall,
                                1);
    g_array_sort(all, ascending);
    return all->len ? g_array_index(all, double, (all->len - 1) / 2) : 0;
}

bool hl_experiment_run_once(HlExperiment *experiment, const GArray *substitutes, bool rounding,
                            const char *recording, HlSingleRun *result, GError **error)
{
    hl_progress_begin("running the trials", 0);
    if (!is_ready(experiment, error))
        return false;
    const HlRunRequest request =
        request_for(experiment, substitutes, experiment->options.check, recording);
    g_autoptr(HlRun) run = run_any(experiment, &request, error);
    if (!run || !compare(experiment, run, rounding, &result->comparison, error))
        return false;
    if (substitutes == experiment->old && request.check && !run->end.status && !run->failed_check &&
        hl_comparison_refutes(&result->comparison, rounding)) {
        experiment->is_random = true;
        compare(experiment, run, rounding, &result->comparison, NULL);
    }
    const HlRunTime time = time_of(experiment, run);
    const bool printed = time.printed > 0 && median_time(experiment, HL_CLOCK_PRINTED) > 0;
    result->speedup = recording
                          ? 0
                          : median_time(experiment, printed ? HL_CLOCK_PRINTED : HL_CLOCK_WALL) /
                                (printed ? time.printed : time.end.wall);
    result->is_short = request.is_short;
    result->pace = experiment->paced ? time.printed : 0;
    return true;
}

bool hl_experiment_sample_together(HlExperiment *experiment, const GArray *const *substitutes,
                                   bool rounding, const char *const *recordings,
                                   HlComparison *comparison)
{
    hl_progress_begin("running the trials", 0);
    const HlRunRequest requests[] = {
        request_for(experiment, substitutes[0], NULL, recordings[0]),
        request_for(experiment, substitutes[1], experiment->options.check, recordings[1])};
    return run_together(experiment, requests, rounding, (HlExit[2]){0}, comparison);
}

void hl_experiment_keep_alone(HlExperiment *experiment)
{
    experiment->needs_to_be_alone = true;
}

double hl_experiment_seconds(const HlExperiment *experiment, HlClock clock)
{
    return median_time(experiment, clock == HL_CLOCK_CPU ? clock : HL_CLOCK_WALL);
}

unsigned hl_experiment_runs(const HlExperiment *experiment)
{
    return experiment->runs;
}
