/* The one result that every writer shows: remarks and samples, joined. */
#pragma once

#include "ccff/base/problem.h"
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
    GPtrArray *functions;    /* HlFunction, heaviest first */
    GPtrArray *lines;        /* HlLine, heaviest first */
    const HlUnit *main_unit; /* that of the heaviest function which has one; else NULL */
} HlHotspots;

typedef struct {
    bool exists;
    GPtrArray *notes;    /* HlNote, by site */
    GHashTable *builds;  /* the HlFile of a unit's main file to its HlBuild, where that is known */
    GPtrArray *unpacked; /* the HlBuilds that it owns */
} HlFeedback;

typedef struct {
    GHashTable *by_address; /* an HlSampledAddress to the innermost HlLoop that holds it */
    GPtrArray *codes;       /* these own the HlCode and HlMachine that the loops point to */
    GPtrArray *machines;
} HlLoopMap;

/* A call to a library that no loop is known to have made. */
typedef struct {
    HlSite site;
    const char *name; /* as the user wrote it */
    HlTally tally;
} HlLoneCall;

typedef struct HlAnalysis {
    const struct HlProfile *profile; /* NULL without one */
    const struct HlSaved *saved;     /* the report that it was restored from; else NULL */
    struct HlSourceCache *sources;
    struct HlFactsCache *facts_cache;
    HlProblems *problems;

    /* The result of each stage, in the order of analyze.c. */
    GPtrArray *images; /* HlImage, heaviest first */
    struct HlSampledAddresses *addresses;
    HlHotspots hotspots;
    HlFeedback feedback;
    GPtrArray *loops; /* HlLoop, by own time and the kernel's for it, then by site */
    HlLoopMap map;
    GHashTable *outside;       /* HlImage to the HlTally of its time that is no loop's own */
    HlTally unreached;         /* of that, in stacks that were cut before they reached a loop */
    GArray *lone_calls;        /* HlLoneCall: those with 1% of the time, the heaviest first */
    struct HlBalance *balance; /* NULL unless the profile has slices */
    GPtrArray *checks;         /* HlCheck, by image */
    struct HlTuning *tuning;   /* NULL unless `tune` ran */
} HlAnalysis;

typedef enum {
    HL_ALL_LOOPS,
    HL_SAMPLED_LOOPS, /* given a profile, units without samples stay packed, and loops without
                         samples get no cause */
    HL_MAJOR_LOOPS,   /* the same, but only loops that may have HL_MAJOR_SHARE get a cause */
    HL_NO_CAUSES,     /* only what each loop's machine code is */
} HlCoverage;

#define HL_MAJOR_SHARE 0.01

/* analyze.h's functions, for the stages that analyze another build. */
struct HlInputs;
typedef struct {
    HlAnalysis *(*run)(const struct HlInputs *inputs, HlResolver *resolver, HlCoverage coverage,
                       HlProblems *problems);
    void (*free)(HlAnalysis *analysis);
} HlAnalyzer;
