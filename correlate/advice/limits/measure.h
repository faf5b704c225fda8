/* Trip counts, strides and the limit of one loop, from its recording's figures and its samples. */
#pragma once

#include "correlate/model/analysis.h"

HlMeasurement hl_measure(const HlLoop *loop, const HlAnalysis *analysis);

/* Whether page faults can account for the run's time in the kernel. */
bool hl_faults_explain_system_time(const struct HlProfile *profile);

bool hl_may_make_system_calls(const HlLoop *loop);
