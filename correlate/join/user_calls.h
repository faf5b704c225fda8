/* Finding the user's own call behind a loop in a library header. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* Sets `user_call` of each loop in a system header: from its inlined calls, else from the stacks,
 * else from the calls in the binary if just one of the user's leads there. */
void hl_callers_find(HlAnalysis *analysis, const HlSampledAddresses *addresses);
