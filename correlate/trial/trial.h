/* Proving hints: recompiling with each candidate, and reading the machine code that results. */
#pragma once

#include "correlate/trial/run/experiment.h"
#include "correlate/trial/variant.h"

typedef struct {
    HlBuilder builder;
    const GPtrArray *databases;     /* paths of compile_commands.json */
    HlExperimentOptions experiment; /* with {} for the program; nothing runs without a command */
} HlTrialOptions;

/* An element for each HlLoop of `loops`; the caller frees the array. Adds the edits of the
 * recommended fixes to `edits`; they compile together. */
HlTrials *hl_try(const HlAnalysis *analysis, const GPtrArray *loops, const HlTrialOptions *options,
                 GArray *edits);
