/* What a thread was doing when it was sampled: a loop, other work, or waiting. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/profile/profile.h"

typedef enum {
    HL_DOING_WORK,
    HL_DOING_OPENMP, /* in the runtime, which is nearly all waiting */
    HL_DOING_MPI,
    HL_DOING_COUNT,
} HlDoing;

typedef struct {
    HlDoing doing;
    const HlLoop
        *loop; /* for work outside the kernel, the innermost loop on the stack; else NULL */
} HlActivity;

typedef struct HlActivities HlActivities;

HlActivities *hl_activities_new(const HlAnalysis *analysis);
void hl_activities_free(HlActivities *activities);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlActivities, hl_activities_free)

HlActivity hl_activity_of(const HlActivities *activities, const HlSlice *slice);

/* The program whose missing symbols may hide a runtime that is linked into it, or NULL. */
const HlImage *hl_activities_hidden(const HlActivities *activities);
