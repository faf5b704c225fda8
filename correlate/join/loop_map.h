/* Tying machine loops to source loops, so that a sample belongs to a loop by its address. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* An HlLoop, with its `compiled` part, for each loop of each sampled function or, without a
 * profile, of every function. Code that cannot be decoded goes by its source lines. */
GPtrArray *hl_map_loops(const HlAnalysis *analysis, HlLoopMap *map);
