/* A loop's cause, and what to do about it. */
#pragma once

#include "correlate/model/analysis.h"

HlDiagnosis hl_diagnose(const HlLoop *loop, const HlAnalysis *analysis);

/* Each HlFix that the loop's hints are of, and that flags and edits can make, in the hints' order.
 * `singles` are from hl_fixes_to_try. */
GPtrArray *hl_advised_trials(const HlLoop *loop, const HlAnalysis *analysis,
                             const GPtrArray *singles);

/* How to get feedback from the compiler of `unit`, which may be NULL. */
const char *hl_advice_feedback_flags(const HlUnit *unit);
