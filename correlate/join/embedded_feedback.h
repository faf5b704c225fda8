/* The feedback that travels inside binaries, and what it says about how they were built. */
#pragma once

#include "correlate/input/inputs.h"
#include "correlate/join/sampled_addresses.h"

/* Unpacks the blocks that the analysis needs, adds their remarks, and those of the inputs' CCFF
 * documents, to the inputs' remarks, and places them all. Tells the source cache each file's hash.
 */
HlFeedback hl_feedback_load(const HlAnalysis *analysis, const HlInputs *inputs,
                            HlCoverage coverage);
