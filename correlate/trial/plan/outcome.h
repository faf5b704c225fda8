/* Writing what the search learned of its candidates into an HlTuning, and into their proofs. */
#pragma once

#include "correlate/trial/plan/search.h"

typedef struct {
    HlTuning *tuning;
    GPtrArray *candidates;
    GPtrArray *planned, *offered; /* HlCandidate */
    double seconds_per_weight;
} HlOutcome;

HlOutcome hl_outcome_new(GPtrArray *candidates);
void hl_outcome_clear(HlOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlOutcome, hl_outcome_clear)

/* Once the tuning has their timing and comparison. */
void hl_outcome_set_plan(HlOutcome *outcome, const HlProgram *program, const GPtrArray *steps);

/* Unless it is no faster than what needs less. */
void hl_outcome_add_offer(HlOutcome *outcome, const GPtrArray *steps, double speedup);

/* Lists those that were run and are in neither. */
void hl_outcome_conclude(HlOutcome *outcome);
