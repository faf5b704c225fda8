/* The machine loop that has most of a source loop's samples, tied to the source's accesses. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/machine/dataflow.h"

enum {
    HL_FAR_WIDER = 4 /* times the span of another access, so that they are not of one array */
};

/* One access of the machine loop. */
typedef struct {
    const HlMemoryUse *use;
    const HlAccessFigures *figures; /* of its group; never NULL */
    bool leads;                     /* it is the first of that group */
    int64_t step;                   /* in bytes for each pass; 0 if it has none that is known */
    HlSite site;
    const HlAccess *written; /* NULL if it is not known */
    uint64_t reused_after;   /* passes, after which it meets the same elements; 0 if not known */
} HlMachineAccess;

typedef struct {
    const HlEvidence *e;
    const HlVersion *version;
    const HlLoopFigures *figures; /* never NULL, but may be empty */
    HlDataFlow *pass;
    GArray *accesses;    /* HlMachineAccess, without spills and constants */
    unsigned iterations; /* of the source in each pass; 0 if that is not known */
    bool is_triangular;  /* its count goes evenly with the counter of a loop around it */
} HlHotVersion;

/* measure.c. NULL for a loop that has none. */
const HlLoopFigures *hl_figures_of(const HlEvidence *e, const HlCodeLoop *loop);

/* accesses.c. Fills in a version's accesses and iterations, and what is measured of them. */
void hl_measure_accesses(HlHotVersion *hot, HlMeasurement *m);

/* limit.c. From the places of the samples; `hot` has a `pass` with an end. */
void hl_judge_limit(const HlHotVersion *hot, HlMeasurement *m);
