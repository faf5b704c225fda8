/* Running a program in turn with changed versions of it, to compare their results and speed. */
#pragma once

#include "ccff/base/pattern.h"
#include "correlate/model/proof.h"
#include "correlate/trial/run/isolated_run.h"

typedef struct {
    const char *command, *check; /* as in HlRunRequest */
    HlPattern *metric;           /* finds the time in the output; or NULL */
    double tolerance;
    unsigned rounds; /* at least */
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
