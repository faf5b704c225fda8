/* What `tune` found: the fixes that make a program faster together, and those that do not. */
#pragma once

#include "correlate/model/proof.h"
#include "correlate/model/site.h"

/* The kinds of fix that a plan may hold besides safe ones, as bits. */
typedef enum {
    HL_ALLOW_PROMISE = 1,
    HL_ALLOW_ROUNDING = 2,
    HL_ALLOW_ALL = 3,
} HlAllowance;

/* "promise,rounding", as --allow takes it. */
const char *hl_allowance_name(HlAllowance allowance);
bool hl_allowance_parse(const char *text, HlAllowance *allowance);

typedef struct {
    HlSite site; /* of its loop; for flags alone, their file, without a line */
    const char *function;
    HlHint hint;          /* without a proof */
    double before, after; /* CPU seconds in the code that it changes; 0 if they were not measured */
    const char *note;     /* why it was dropped; else NULL */
} HlPlanStep;

typedef struct {
    const HlFile *file;
    const char *flags; /* with blanks between them */
    const char *how;   /* what to write where, for the user's build system */
} HlPlanFlags;

/* What a wider allowance would add. */
typedef struct {
    HlAllowance allowance;
    double speedup; /* of the whole program, in one run */
    GArray *steps;  /* HlPlanStep: those that are not in the plan */
} HlOffer;

typedef struct HlTuning {
    GArray *steps;       /* HlPlanStep, by the time that they save; empty if there is no plan */
    GArray *flags;       /* HlPlanFlags */
    GPtrArray *promises; /* text */
    const char *patch;   /* NULL if flags alone do it */
    const char *binary_patch; /* as in HlProof */
    const char *patch_path;   /* where it was written; else NULL */
    HlTiming timing;          /* without an interval if there was time for one run only */
    HlComparison comparison;
    double seconds; /* that the unchanged program takes */

    GArray *offers;  /* HlOffer */
    GArray *dropped; /* HlPlanStep */
    unsigned runs;
    const char *note; /* what cut the search short, or narrowed it; else NULL */
} HlTuning;

HlTuning *hl_tuning_new(void);
void hl_tuning_free(HlTuning *tuning);

/* Returns the new offer's list of steps. */
GArray *hl_tuning_add_offer(HlTuning *tuning, HlAllowance allowance, double speedup);
