/* Tying machine loops to source loops, so that a sample belongs to a loop by its address. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* Adds a row for each loop of each sampled function or, without a profile, of every function, and
 * gives each address its loop. Code that cannot be decoded goes by its source lines. */
void hl_map_loops(HlAnalysis *analysis, const HlSampledAddresses *addresses);
