/* A fix that compiled and may be worth a run, and the code in which it would show. */
#pragma once

#include "correlate/model/plan.h"
#include "correlate/trial/plan/region_time.h"
#include "correlate/trial/screening.h"

typedef struct {
    const HlLoopTrials *trials;
    HlAttempt *attempt;
    const HlFix *fix;
    HlRegion lines;  /* the loops that its edits change; without a file for flags alone */
    double prospect; /* how likely it is to gain, from 0 to 1 */
    HlAllowance needs;

    /* What the search has learned. */
    bool is_settled;
    unsigned suspects;    /* not 0: it was in a failed run, and may share one only with its like */
    HlRegion measured;    /* where `before` and `after` were taken */
    double before, after; /* weights; 0 until it has run */
    double to_beat;       /* what the fixes that it would replace had saved, which `before` lacks */
    const char *note;     /* why it was dropped */
} HlCandidate;

/* Each HlCandidate of the screened loops, once. */
GPtrArray *hl_candidates_new(const HlScreening *screening);

/* That which gets its flags: the loop's, or a callee's. */
const HlRecipe *hl_candidate_unit(const HlCandidate *candidate);

/* Whether it adds flags that bear on its whole unit to those of `steps`. */
bool hl_candidate_brings_flags(const HlCandidate *candidate, const GPtrArray *steps);

/* The code that it changes when it is added to `steps`, a list of HlCandidate. */
HlRegion hl_candidate_region(const HlCandidate *candidate, const GPtrArray *steps);

/* Whether the two cannot be in one program, or one makes the other pointless. */
bool hl_candidates_exclude(const HlCandidate *a, const HlCandidate *b);

/* Whether the time of `a`'s region `of_a` would show changes to `b`'s. */
bool hl_candidates_interfere(const HlCandidate *a, const HlRegion *of_a, const HlCandidate *b,
                             const HlRegion *of_b);
