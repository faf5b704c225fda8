/* The distinct addresses of a profile, each looked up once. */
#pragma once

#include "correlate/analysis.h"

typedef struct {
    const HlImage *image;
    uint64_t offset, address; /* the address is 0 without a binary */
    HlLocation location;
    HlTally tally; /* with this address innermost; zero for one that only calls */
    HlLoop *loop;  /* the innermost that holds it; filled in later */
} HlSpot;

typedef struct HlSpots {
    GPtrArray *list;      /* HlSpot, by image and address */
    GHashTable *by_frame; /* HlFrame to HlSpot */
} HlSpots;

/* Empty for an analysis without a profile. */
HlSpots *hl_spots_locate(const HlAnalysis *analysis);
void hl_spots_free(HlSpots *spots);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSpots, hl_spots_free)
