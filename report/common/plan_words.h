/* What every format says of a run of `tune`. Text is interned. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/model/plan.h"

/* "app runs 2.31× faster (2.40 s to 1.04 s; 2.27 to 2.36). Its output is identical." */
const char *hl_plan_headline(const HlAnalysis *analysis);

/* The same at more length, in parts. Without a plan there is only the claim. */
typedef struct {
    const char *claim;   /* "app runs 2.31× faster" */
    const char *basis;   /* a sentence on its range, and how it was timed */
    const char *results; /* sentences on what was compared */
} HlPlanResult;

HlPlanResult hl_plan_result(const HlAnalysis *analysis);

/* "1.46 s", "12 ms" */
const char *hl_plan_seconds(double time);

/* "src/field.c:41", or the file alone. */
const char *hl_plan_step_place(const HlPlanStep *step);

/* "1.46 s to 0.10 s"; "" if that was not measured. */
const char *hl_plan_step_times(const HlPlanStep *step);

/* Its change, and those times in parentheses. */
const char *hl_plan_step_words(const HlPlanStep *step);

/* "src/flux.c needs -fno-math-errno: ..." */
const char *hl_plan_flags_words(const HlPlanFlags *entry);

/* "With --allow promise, 4.90× in one run" */
const char *hl_plan_offer_words(const HlOffer *offer);

/* One form of the plan's patch, after comments that name its flags and promises. NULL for NULL. */
const char *hl_plan_patch_file(const HlTuning *tuning, const char *patch);

/* Sentences on the flags to add and the promises made. The caller frees this list and the next two.
 */
GPtrArray *hl_plan_duties(const HlTuning *tuning);

/* Sentences on the loops for which nothing could be run. */
GPtrArray *hl_plan_unfixed(const HlAnalysis *analysis);

/* Sentences on what wider allowances would add, and on what was dropped or left out. */
GPtrArray *hl_plan_alternatives(const HlAnalysis *analysis);
