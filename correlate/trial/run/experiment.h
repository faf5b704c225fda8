/* Running a program in turn with changed versions of it, to compare their results and speed. */
#pragma once

#include "ccff/base/pattern.h"
#include "correlate/model/proof.h"
#include "correlate/trial/run/isolated_run.h"

typedef struct {
    const char *command, *check; /* as in HlRunRequest */
    HlPattern *metric;           /* finds the time in the output; or NULL */
    double tolerance;
    unsigned rounds;      /* at least */
    unsigned most_rounds; /* while the outcome is open; 0 for as many as the time allows */
    const char *name;     /* of the command in messages; NULL for "--run" */
} HlExperimentOptions;

typedef struct HlExperiment HlExperiment;

/* `old` holds the HlSubstitutes that make the unchanged program. Nothing runs yet. */
HlExperiment *hl_experiment_new(HlJobRunner *runner, const HlExperimentOptions *options,
                                GArray *old);
void hl_experiment_free(HlExperiment *experiment);

/* `rounding`: the change may alter it. A wrong result is not timed. On failure the program was not
 * timed, but `*comparison` may have been made. */
bool hl_experiment_run(HlExperiment *experiment, const GArray *substitutes, bool rounding,
                       HlComparison *comparison, HlTiming *timing, GError **error);

typedef struct {
    HlComparison comparison;
    double speedup; /* over the unchanged program's usual time; 0 if it was sampled */
    double pace;    /* the time that a program which runs for a set time printed; else 0 */
    bool is_short;  /* and so sampled more often than by default */
} HlSingleRun;

/* One run of a changed program, sampled into `recording` unless that is NULL. */
bool hl_experiment_run_once(HlExperiment *experiment, const GArray *substitutes, bool rounding,
                            const char *recording, HlSingleRun *result, GError **error);

/* Whether two versions may run at once on one CPU, where a busy host slows them alike. That takes a
 * program that is serial and small, and is timed by its CPU time. */
bool hl_experiment_can_share_cpu(const HlExperiment *experiment);
void hl_experiment_keep_alone(HlExperiment *experiment);

/* Samples two programs so, of which the first is known to be right; `*comparison` is the second's.
 * False if they did not both run as usual, which only a run alone can blame on a change. */
bool hl_experiment_sample_together(HlExperiment *experiment, const GArray *const *substitutes,
                                   bool rounding, const char *const *recordings,
                                   HlComparison *comparison);

/* The unchanged program's median time so far, and how often any version has run. */
double hl_experiment_seconds(const HlExperiment *experiment, HlClock clock);
unsigned hl_experiment_runs(const HlExperiment *experiment);
