/* The user's own lambdas and functions that a loop's body inlines or calls. */
#pragma once

#include "correlate/source/source_cache.h"

/* The innermost place of the user's that holds code of the loop, below the loop's own text, and the
 * function that it is in. An accessor counts for its caller. Zero if there is none. */
HlCall hl_inlined_user_code(const HlLoop *loop, HlSourceCache *sources, HlLocation location);

/* Adds a sample's time to `time->inlined`: at its line in such code, and at its line in a function
 * of the user's that the loop called. `owner` is the loop's own place in the stack. */
void hl_inlined_code_tally(const HlLoop *loop, HlSourceCache *sources, const GPtrArray *stack,
                           guint owner, HlTally tally, HlLoopTime *time);
