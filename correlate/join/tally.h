/* Adding samples up by function, line and loop. Each sample counts once in each table. */
#pragma once

#include "correlate/join/sampled_addresses.h"

void hl_tally_functions(HlAnalysis *analysis, const HlSampledAddresses *addresses);
void hl_tally_lines(HlAnalysis *analysis, const HlSampledAddresses *addresses);

/* After each address was given its loop. */
void hl_tally_loops(HlAnalysis *analysis, const HlSampledAddresses *addresses);

/* The name of code without a symbol: "[libm.so.6]". Interned. */
const char *hl_image_label(const HlImage *image);
