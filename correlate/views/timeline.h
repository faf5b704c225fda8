/* What each thread did over time, and the phases of the run. */
#pragma once

#include "correlate/views/activity.h"

typedef struct {
    HlActivity activity; /* work or waiting, whichever has more time; then the main kind of that */
    HlTally tally;       /* of all activities */
    HlTally doing[HL_DOING_COUNT];
} HlMoment;

typedef struct {
    uint32_t first, end; /* buckets */
    HlActivity activity; /* the main work; waiting only if there is none */
    double share;        /* of the phase's time, in that activity */
    HlTally tally;
} HlPhase;

typedef struct {
    uint32_t buckets;
    HlMoment *moments; /* `buckets` of them for each thread */
    GArray *phases;    /* HlPhase, which together cover every bucket */
} HlTimeline;

/* NULL unless the profile has slices with times. */
HlTimeline *hl_timeline_new(const HlAnalysis *analysis);
void hl_timeline_free(HlTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlTimeline, hl_timeline_free)

/* Seconds into the run at which a bucket starts. */
static inline double hl_bucket_time(const HlProfile *profile, uint32_t bucket)
{
    return ((double)profile->from + (double)profile->step * bucket) / 1e9;
}
