/* Trip counts, strides and the limit of one loop, from its recording's figures and its samples. */
#pragma once

#include "correlate/model/analysis.h"

HlMeasurement hl_measure(const HlLoop *loop, const HlAnalysis *analysis);
