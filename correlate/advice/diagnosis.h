/* A loop's cause, and what to do about it. */
#pragma once

#include "correlate/model/analysis.h"

HlDiagnosis hl_diagnose(const HlLoop *loop, const HlAnalysis *analysis);

/* How to get feedback from the compiler of `unit`, which may be NULL. */
const char *hl_advice_feedback_flags(const HlUnit *unit);
