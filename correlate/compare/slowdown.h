/* How much more time a loop may take once it has lost its vectors, for a profile from before. */
#pragma once

#include "correlate/model/analysis.h"

/* A generous factor; infinite if the loop now does work of unknown size. `before` may be NULL, and
 * `after` is a loop of `analysis`. */
double hl_slowdown(const HlLoop *before, const HlLoop *after, const HlAnalysis *analysis);
