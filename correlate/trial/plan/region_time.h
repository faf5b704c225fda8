/* The time that a sampled run spent in a stretch of source, with the calls that it made. Edits keep
 * the numbers of lines, so a stretch means the same in every build. */
#pragma once

#include "correlate/model/analysis.h"

/* With neither a file nor a unit, the whole program. */
typedef struct {
    const HlFile *file;
    uint32_t first, last;
    const HlFile *unit; /* a main file */
} HlRegion;

static inline bool hl_regions_overlap(const HlRegion *a, const HlRegion *b)
{
    return a->file && a->file == b->file && a->first <= b->last && b->first <= a->last;
}

typedef struct {
    double weight;
    double variance; /* from the number of samples */
} HlRegionTime;

typedef struct HlRunProfile HlRunProfile;

/* Outlives the analysis. With a `total` other than 0, weights are scaled to add up to that. */
HlRunProfile *hl_run_profile_new(const HlAnalysis *analysis, double total);
void hl_run_profile_free(HlRunProfile *profile);

void hl_run_profile_scale(HlRunProfile *profile, double factor);

HlRegionTime hl_region_time(const HlRunProfile *profile, const HlRegion *region);

/* Whether much of the time of one stretch is in the other too, as it is through a call. */
bool hl_regions_share_time(const HlRunProfile *profile, const HlRegion *a, const HlRegion *b);
