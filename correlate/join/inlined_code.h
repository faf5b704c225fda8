/* The user's own lambdas and functions that were inlined into a loop's body. */
#pragma once

#include "correlate/source/source_cache.h"

/* The innermost place of the user's that holds code of the loop, below the loop's own text, and the
 * function that it is in. An accessor counts for its caller. Zero if there is none. */
HlCall hl_inlined_user_code(const HlLoop *loop, HlSourceCache *sources, HlLocation location);

/* Adds a sample's time to `time->inlined` if it fell in such code. */
void hl_inlined_code_tally(const HlLoop *loop, HlSourceCache *sources, HlLocation location,
                           HlTally tally, HlLoopTime *time);
