/* Finding the user's own call behind a loop in a library header. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* An element for each of the analysis's loops, which is zero unless the loop is in a system header.
 * It comes from the inlined calls, else from the stacks, else from the calls in the binary if just
 * one of the user's leads there. The caller frees the array. */
HlCall *hl_user_calls_find(const HlAnalysis *analysis);
