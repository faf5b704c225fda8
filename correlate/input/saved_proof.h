/* The hints, trials and proofs of a saved report. */
#pragma once

#include "correlate/input/saved.h"

void hl_saved_read_hints(HlLoop *loop, yajl_val row);
HlTrials hl_saved_trials(yajl_val row);
