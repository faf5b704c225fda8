/* From a slow program to the set of fixes that makes it fastest, built, compared and timed as one.
 */
#pragma once

#include "correlate/model/plan.h"
#include "correlate/trial/trial.h"

#define HL_HOW_TO_BUILD                                                                         \
    "Build it anew with 'hotloop cc' before each compile and link command: make clean && make " \
    "CC=hotloop-gcc CXX=hotloop-g++ FC=hotloop-gfortran, or cmake "                             \
    "'-DCMAKE_C_COMPILER_LAUNCHER=hotloop;cc' '-DCMAKE_C_LINKER_LAUNCHER=hotloop;cc' and the "  \
    "same for CXX"

/* Runs the command once, under the sampler. Returns the recording's path. */
const char *hl_tune_record(HlJobRunner *runner, const char *command, GError **error);

/* Sets the trials of each HlLoop of `loops`, the hottest first. NULL if nothing could be tried. */
HlTuning *hl_tune(const HlAnalysis *analysis, const GPtrArray *loops, const HlTrialOptions *options,
                  HlAllowance allowance, GError **error);
