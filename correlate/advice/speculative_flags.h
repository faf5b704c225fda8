/* Flags that no finding asks for, but that often speed scalar code up. Only a timing can tell, so
 * they are never advice. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/model/fix.h"

/* Adds each HlFix for the loop's unit, and for the unit that has most of its callees' time. */
void hl_add_speculative_flags(const HlLoop *loop, const HlAnalysis *analysis, GPtrArray *fixes);
