/* Keeping a minimum or maximum by its value, and not by where it is. */
#pragma once

#include "correlate/advice/proposal.h"

/* GCC cannot vectorize m = std::max(m, x) under `omp simd`, as the call takes the address of m.
 * Adds edits that write such calls with ?:, and returns words to begin the fix's with; else "". */
const char *hl_extrema_by_value(const HlProposal *p, HlFix *fix);
