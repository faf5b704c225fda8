/* The feedback that travels inside binaries, and what it says about how they were built. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* Unpacks the blocks that the analysis needs, and adds their remarks, and those of the inputs' CCFF
 * documents, to the inputs' remarks. Fills `builds`, and tells the sites each source's hash. */
void hl_embedded_load(HlAnalysis *analysis, const HlInputs *inputs, HlCoverage coverage);
