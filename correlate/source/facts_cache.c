#include "correlate/source/facts_cache.h"

#include "ccff/base/parallel.h"

typedef struct {
    HlSite site;
    HlSource *source;
} Expected;

struct HlFactsCache {
    HlSourceCache *sources;
    GPtrArray *expected; /* one without a line stands for the scan of its source */
    GHashTable *scans;   /* the files of those */
    HlWorkers *workers;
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
    facts_cache->scans = g_hash_table_new(NULL, NULL);
    g_mutex_init(&facts_cache->lock);
    return facts_cache;
}

void hl_facts_cache_free(HlFactsCache *facts_cache)
{
    g_mutex_clear(&facts_cache->lock);
    g_hash_table_unref(facts_cache->facts);
    g_hash_table_unref(facts_cache->scans);
    g_ptr_array_unref(facts_cache->expected);
    g_free(facts_cache);
}

void hl_facts_cache_expect_scan(HlFactsCache *facts_cache, HlSite site)
{
    if (site.line && site.file && g_hash_table_add(facts_cache->scans, (void *)site.file))
        g_ptr_array_add(facts_cache->expected,
                        g_memdup2(&(Expected){.site.file = site.file}, sizeof(Expected)));
}

void hl_facts_cache_expect(HlFactsCache *facts_cache, HlSite site)
{
    if (site.line && site.file)
        g_ptr_array_add(facts_cache->expected,
                        g_memdup2(&(Expected){.site = site}, sizeof(Expected)));
}

static void open_sources(const HlFactsCache *facts_cache)
{
    g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);
    HL_EACH (const Expected, expected, facts_cache->expected)
        g_hash_table_add(set, (void *)expected->site.file);
    g_autoptr(GPtrArray) files = hl_files_sorted(set);
    hl_source_cache_open_all(facts_cache->sources, files);
    HL_EACH (Expected, expected, facts_cache->expected)
        expected->source = hl_source_cache_source(facts_cache->sources, expected->site.file);
}

static void prepare(void *item, void *facts_cache)
{
    const Expected *expected = item;
    const HlSourceLoop *loop =
        expected->source
            ? hl_source_loop_at(expected->source, expected->site.line, expected->site.column)
            : NULL;
    if (loop)
        hl_facts_cache_get(facts_cache, expected->source, loop);
}

void hl_facts_cache_start(HlFactsCache *facts_cache)
{
    open_sources(facts_cache);
    facts_cache->workers = hl_workers_start(facts_cache->expected, prepare, facts_cache);
}

void hl_facts_cache_stop(HlFactsCache *facts_cache)
{
    g_clear_pointer(&facts_cache->workers, hl_workers_stop);
    g_ptr_array_set_size(facts_cache->expected, 0);
    g_hash_table_remove_all(facts_cache->scans);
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
