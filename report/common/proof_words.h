#pragma once

#include "correlate/model/loop.h"

/* What came of a trial, in words. */
const char *hl_proof_outcome(const HlProof *proof);

/* A change and what came of it. */
const char *hl_trial_words(const HlHint *trial);

/* The HlHints to name: all that were refuted and, for a loop without a fix, a few of the others. */
GPtrArray *hl_trials_turned_down(const HlLoop *loop);
