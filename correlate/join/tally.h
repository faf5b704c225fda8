/* Adding samples up by function, line and loop. Each sample counts once in each table. */
#pragma once

#include "correlate/join/sampled_addresses.h"

HlHotspots hl_tally_hotspots(const HlAnalysis *analysis);

/* An element for each of the analysis's loops; the caller frees the array. Adds the time that is no
 * loop's own to `outside`. */
HlLoopTime *hl_tally_loops(const HlAnalysis *analysis, GHashTable *outside);
