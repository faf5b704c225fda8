/* What source loops do, worked out once for all their copies, and ahead of need on spare cores. */
#pragma once

#include "correlate/source/source_cache.h"
#include "correlate/source/facts/facts.h"

typedef struct HlStudy HlStudy;

/* `sites` must outlive the result. */
HlStudy *hl_study_new(HlSites *sites);
void hl_study_free(HlStudy *study);

/* Says that the loop around a site is likely to be asked about. */
void hl_study_expect(HlStudy *study, HlSite site);

/* Between these two, other threads work through what is expected. */
void hl_study_start(HlStudy *study);
void hl_study_stop(HlStudy *study);

const HlTraits *hl_study_traits(HlStudy *study, HlSource *source, const HlSourceLoop *loop);
