/* Building the whole program, with its libraries, under a set of fixes. */
#pragma once

#include "correlate/trial/plan/candidate.h"

typedef struct HlProgram HlProgram;

/* Every build compiles the same units, so that it differs from another only by its fixes: those of
 * the `candidates`, and those that read a header which one of them edits. */
HlProgram *hl_program_new(HlScreening *screening, const GPtrArray *candidates, GError **error);
void hl_program_free(HlProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlProgram, hl_program_free)

/* An HlSubstitute for each binary. `steps` is a list of HlCandidate, and may be empty. */
GArray *hl_program_build(HlProgram *program, const GPtrArray *steps, GError **error);

/* Adds the flags that `steps` give each unit, as HlPlanFlags. */
void hl_program_flags(const HlProgram *program, const GPtrArray *steps, GArray *flags);
