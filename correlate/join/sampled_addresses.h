/* The distinct addresses of a profile, each looked up once. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/profile/named.h"

typedef struct {
    const HlImage *image;
    uint64_t offset, address; /* the address is 0 without a binary */
    HlLocation location;
    const HlNamed *named; /* NULL unless the profile gives it by name */
    HlTally tally;        /* with this address innermost; zero for one that only calls */
    HlLoop *loop;         /* the innermost that holds it; filled in later */
} HlSpot;

typedef struct HlSpots {
    GPtrArray *list;      /* HlSpot, by image and address */
    GHashTable *by_frame; /* HlFrame to HlSpot */
    GHashTable *skipped;  /* a sampled HlFrame to the HlSpot of a caller that its stack lacks */
} HlSpots;

/* Empty for an analysis without a profile. */
HlSpots *hl_spots_locate(const HlAnalysis *analysis);

/* Where the profile gives a line and no function, takes the function from the source. */
void hl_spots_name_functions(const HlSpots *spots, HlSites *sites);

void hl_spots_free(HlSpots *spots);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSpots, hl_spots_free)
