/* Where `omp simd reduction` gives no faster code, though flags for the whole file do. */
#pragma once

#include "correlate/advice/proposal.h"

/* For a proposal about a reduction. */
bool hl_flags_beat_directive(const HlProposal *p);
