/* What source loops do, worked out once for all their copies, and ahead of need on spare cores. */
#pragma once

#include "correlate/source/facts/facts.h"
#include "correlate/source/source_cache.h"

typedef struct HlFactsCache HlFactsCache;

/* `sources` must outlive the result. */
HlFactsCache *hl_facts_cache_new(HlSourceCache *sources);
void hl_facts_cache_free(HlFactsCache *facts_cache);

/* These two say that a file's loops or functions, or the facts of the loop around a site, are
 * likely to be asked for. Other threads work through them in order, on the terms of
 * hl_source_cache_load, until they are stopped. */
void hl_facts_cache_expect_scan(HlFactsCache *facts_cache, const HlFile *file,
                                bool wants_functions);
void hl_facts_cache_expect(HlFactsCache *facts_cache, HlSite site);

/* The file of each expected loop then counts as asked for. */
void hl_facts_cache_stop(HlFactsCache *facts_cache);

const HlSourceFacts *hl_facts_cache_get(HlFactsCache *facts_cache, HlSource *source,
                                        const HlSourceLoop *loop);
