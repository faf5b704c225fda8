/* Proving hints: recompiling with each candidate, and reading the machine code that results. */
#pragma once

#include "correlate/advice/trial/variant.h"

typedef struct {
    HlBuilder builder;
    const GPtrArray *databases; /* paths of compile_commands.json */
    const char *run;            /* the command to time, with {} for the program; NULL for none */
    unsigned rounds;
} HlTrialOptions;

/* Fills `trials` and `untried` of each HlLoop of `loops`, and puts its proven fix first among its
 * hints. Adds the edits of those fixes to `edits`. */
void hl_try(const HlAnalysis *analysis, const GPtrArray *loops, const HlTrialOptions *options,
            GArray *edits);
