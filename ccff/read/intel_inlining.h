/* The inlining reports in an Intel optimization report. */
#pragma once

#include "ccff/read/reader.h"

typedef struct HlIntelInlining HlIntelInlining;

HlIntelInlining *hl_intel_inlining_new(const HlLog *log);

/* Says that the report has a section on this routine. `name` is interned. */
void hl_intel_inlining_routine(HlIntelInlining *inlining, const char *name);

/* As HlDialect's `line` and `end`. */
bool hl_intel_inlining_line(HlIntelInlining *inlining, const char *text, size_t length);
void hl_intel_inlining_end(HlIntelInlining *inlining);

/* Whether the next line may belong to a report that has begun. */
bool hl_intel_inlining_is_open(const HlIntelInlining *inlining);
