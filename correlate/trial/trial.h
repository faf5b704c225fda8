/* Proving hints: recompiling with each candidate, and reading the machine code that results. */
#pragma once

#include "correlate/trial/run/experiment.h"
#include "correlate/trial/variant.h"

typedef struct {
    HlBuilder builder;
    const GPtrArray *databases;     /* paths of compile_commands.json */
    HlExperimentOptions experiment; /* with {} for the program; nothing runs without a command */
} HlTrialOptions;

/* Fills `trials` and `untried` of each HlLoop of `loops`, and puts its recommended fix first among
 * its hints. Adds the edits of those fixes to `edits`; they compile together. */
void hl_try(const HlAnalysis *analysis, const GPtrArray *loops, const HlTrialOptions *options,
            GArray *edits);
