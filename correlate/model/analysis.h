/* The one result that every writer shows: remarks and samples, joined. */
#pragma once

#include "correlate/model/loop.h"

/* A function with code of its own; what was inlined into it counts as its time. */
typedef struct {
    const char *name; /* a label in brackets where there is no symbol */
    HlSite site;
    const HlImage *image;
    const HlScope *scope; /* NULL where there is no symbol */
    HlTally tally;
} HlFunction;

typedef struct {
    HlSite site;       /* the line is 0, and the file may be NULL, in a labelled row */
    const char *label; /* "[kernel]", "[libc.so.6]", "[no line]"; NULL for a source line */
    HlTally tally;     /* with this line innermost */
    HlTally inlined;   /* in code that was inlined here */
} HlLine;

typedef struct {
    const HlProfile *profile; /* NULL without one */
    GPtrArray *images;        /* HlImage, heaviest first */
    GPtrArray *functions;     /* HlFunction, heaviest first */
    GPtrArray *lines;         /* HlLine, heaviest first */
    GPtrArray *notes;         /* HlNote, by site */
    GPtrArray *loops;         /* HlLoop, by own time, then by site */
    GPtrArray *codes;         /* HlCode, which the loops point into */
    GHashTable *outside;      /* HlImage to the HlTally of its time that is no loop's own */
    const HlUnit *main_unit;  /* that of the heaviest function which has one; else NULL */
    GHashTable *builds;  /* the HlFile of a unit's main file to its HlBuild, where that is known */
    GPtrArray *unpacked; /* the HlBuilds that it owns */
    struct HlSampledAddresses *addresses;       /* the profile's distinct addresses, each with its loop */
    struct HlBalance *balance;   /* NULL unless the profile has slices */
    const struct HlSaved *saved; /* the report that it was restored from; else NULL */
    bool has_feedback;
    GPtrArray *checks; /* HlCheck, by image */
    HlSourceCache *sources;
    struct HlFactsCache *facts_cache;
    HlProblems *problems;
} HlAnalysis;

typedef enum {
    HL_ALL_LOOPS,
    HL_SAMPLED_LOOPS, /* given a profile, units without samples stay packed, and loops without
                         samples get no cause */
    HL_NO_CAUSES,     /* only what each loop's machine code is */
} HlCoverage;

/* Takes over `resolver`. The inputs and problems must outlive the result. */
HlAnalysis *hl_analyze(const HlInputs *inputs, HlResolver *resolver, HlCoverage coverage,
                       HlProblems *problems);
void hl_analysis_free(HlAnalysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlAnalysis, hl_analysis_free)

/* From 0 to 1; 0 without a profile. */
double hl_share(const HlAnalysis *analysis, HlTally tally);

/* How a unit was compiled or, for a NULL unit, a main file: by the debug info and the feedback. */
const struct HlBuildOptions *hl_analysis_options(const HlAnalysis *analysis, const HlUnit *unit,
                                                 const HlFile *file);

/* Half the width of the 95% confidence interval of a share, from 0 to 1; 0 if nothing was sampled.
 */
double hl_share_margin(const HlAnalysis *analysis, double share);
