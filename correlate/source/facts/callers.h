/* What all the callers of a function show of its arguments. */
#pragma once

#include "correlate/source/facts/arguments.h"

/* Whether only this file can call the function, and each call makes the two different objects:
 * declared arrays, vectors or allocations. */
bool hl_calls_keep_apart(HlSource *source, const HlSourceFunction *function,
                         const HlArrayPair *pair);
