/* What source loops do, worked out once for all their copies, and ahead of need on spare cores. */
#pragma once

#include "correlate/source/facts/facts.h"
#include "correlate/source/source_cache.h"

typedef struct HlFactsCache HlFactsCache;

/* `sources` must outlive the result. */
HlFactsCache *hl_facts_cache_new(HlSourceCache *sources);
void hl_facts_cache_free(HlFactsCache *facts_cache);

/* Says that the loops of a site's file are likely to be looked for. */
void hl_facts_cache_expect_scan(HlFactsCache *facts_cache, HlSite site);

/* Says that the loop around a site is likely to be asked about. */
void hl_facts_cache_expect(HlFactsCache *facts_cache, HlSite site);

/* Between these two, other threads work through what is expected, in order. */
void hl_facts_cache_start(HlFactsCache *facts_cache);
void hl_facts_cache_stop(HlFactsCache *facts_cache);

const HlSourceFacts *hl_facts_cache_get(HlFactsCache *facts_cache, HlSource *source,
                                        const HlSourceLoop *loop);
