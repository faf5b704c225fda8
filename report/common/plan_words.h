/* What every format says of a run of `tune`. Text is interned. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/model/plan.h"

/* "app runs 2.31× faster (2.40 s to 1.04 s; 2.27 to 2.36). Its output is identical." */
const char *hl_plan_headline(const HlAnalysis *analysis);

/* "src/field.c:41", or the file alone. */
const char *hl_plan_step_place(const HlPlanStep *step);

/* "1.46 s to 0.10 s"; "" if that was not measured. */
const char *hl_plan_step_times(const HlPlanStep *step);

/* Its change, and those times in parentheses. */
const char *hl_plan_step_words(const HlPlanStep *step);

/* Sentences on the flags to add and the promises made. The caller frees this list and the next. */
GPtrArray *hl_plan_duties(const HlTuning *tuning);

/* Sentences on what wider allowances would add, and on what was dropped or left out. */
GPtrArray *hl_plan_alternatives(const HlAnalysis *analysis);
