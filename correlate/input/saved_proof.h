/* The hints, trials and proofs of a saved report. */
#pragma once

#include "correlate/input/saved.h"

void hl_saved_read_hints(const HlAnalysis *analysis, HlLoop *loop, yajl_val row);
HlTrials hl_saved_trials(const HlAnalysis *analysis, yajl_val row);
