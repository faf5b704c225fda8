#include "correlate/source/facts_cache.h"

#include "ccff/base/parallel.h"

/* Without a line, only a scan. */
typedef struct {
    HlSite site;
    HlSourceLoad *load;
    bool wants_functions;
} Expected;

struct HlFactsCache {
    HlSourceCache *sources;
    GPtrArray *expected;
    HlWorkers *workers; /* NULL while nothing is expected */
    GMutex lock;
    GHashTable *facts; /* HlSourceLoop to a pointer to its HlSourceFacts, which is set once */
};

static void free_slot(void *slot)
{
    hl_source_facts_free(*(HlSourceFacts **)slot);
    g_free(slot);
}

HlFactsCache *hl_facts_cache_new(HlSourceCache *sources)
{
    HlFactsCache *facts_cache = g_new0(HlFactsCache, 1);
    facts_cache->sources = sources;
    facts_cache->expected = g_ptr_array_new_with_free_func(g_free);
    facts_cache->facts = g_hash_table_new_full(NULL, NULL, NULL, free_slot);
    g_mutex_init(&facts_cache->lock);
    return facts_cache;
}

void hl_facts_cache_free(HlFactsCache *facts_cache)
{
    g_mutex_clear(&facts_cache->lock);
    g_hash_table_unref(facts_cache->facts);
    g_ptr_array_unref(facts_cache->expected);
    g_free(facts_cache);
}

static void prepare(void *item, void *facts_cache)
{
    const Expected *expected = item;
    HlSource *source = hl_source_load_finish(expected->load);
    if (source && expected->wants_functions)
        hl_source_functions(source);
    const HlSourceLoop *loop =
        source ? hl_source_loop_at(source, expected->site.line, expected->site.column) : NULL;
    if (loop)
        hl_facts_cache_get(facts_cache, source, loop);
}

static void expect(HlFactsCache *facts_cache, HlSite site, bool wants_functions)
{
    HlSourceLoad *load = hl_source_cache_load(facts_cache->sources, site.file);
    if (!load)
        return;
    Expected *expected = g_memdup2(&(Expected){site, load, wants_functions}, sizeof *expected);
    g_ptr_array_add(facts_cache->expected, expected);
    if (!facts_cache->workers)
        facts_cache->workers = hl_workers_new(prepare, facts_cache);
    hl_workers_add(facts_cache->workers, expected);
}

void hl_facts_cache_expect_scan(HlFactsCache *facts_cache, const HlFile *file, bool wants_functions)
{
    expect(facts_cache, (HlSite){.file = file}, wants_functions);
}

void hl_facts_cache_expect(HlFactsCache *facts_cache, HlSite site)
{
    if (site.line)
        expect(facts_cache, site, false);
}

void hl_facts_cache_stop(HlFactsCache *facts_cache)
{
    HL_EACH (const Expected, expected, facts_cache->expected)
        if (expected->site.line)
            hl_source_cache_source(facts_cache->sources, expected->site.file);
    g_clear_pointer(&facts_cache->workers, hl_workers_stop);
    g_ptr_array_set_size(facts_cache->expected, 0);
    hl_source_cache_drop_loads(facts_cache->sources);
}

const HlSourceFacts *hl_facts_cache_get(HlFactsCache *facts_cache, HlSource *source,
                                        const HlSourceLoop *loop)
{
    g_mutex_lock(&facts_cache->lock);
    HlSourceFacts **slot = g_hash_table_lookup(facts_cache->facts, loop);
    if (!slot)
        g_hash_table_insert(facts_cache->facts, (void *)loop, slot = g_new0(HlSourceFacts *, 1));
    g_mutex_unlock(&facts_cache->lock);
    if (g_once_init_enter(slot))
        g_once_init_leave(slot, hl_source_facts(source, loop));
    return *slot;
}
