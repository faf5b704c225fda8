#include "correlate/source/facts_cache.h"

#include "ccff/base/parallel.h"

typedef struct {
    HlSite site;
    HlSource *source;
} Expected;

struct HlStudy {
    HlSites *sites;
    GPtrArray *expected;
    HlCrew *crew;
    GMutex lock;
    GHashTable *traits; /* HlSourceLoop to a pointer to its HlTraits, which is set once */
};

static void free_slot(void *slot)
{
    hl_traits_free(*(HlTraits **)slot);
    g_free(slot);
}

HlStudy *hl_study_new(HlSites *sites)
{
    HlStudy *study = g_new0(HlStudy, 1);
    study->sites = sites;
    study->expected = g_ptr_array_new_with_free_func(g_free);
    study->traits = g_hash_table_new_full(NULL, NULL, NULL, free_slot);
    g_mutex_init(&study->lock);
    return study;
}

void hl_study_free(HlStudy *study)
{
    g_mutex_clear(&study->lock);
    g_hash_table_unref(study->traits);
    g_ptr_array_unref(study->expected);
    g_free(study);
}

void hl_study_expect(HlStudy *study, HlSite site)
{
    if (site.line && site.file)
        g_ptr_array_add(study->expected, g_memdup2(&(Expected){.site = site}, sizeof(Expected)));
}

static void open_sources(const HlStudy *study)
{
    g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);
    HL_EACH (const Expected, expected, study->expected)
        g_hash_table_add(set, (void *)expected->site.file);
    g_autoptr(GPtrArray) files = hl_files_sorted(set);
    hl_sites_open_all(study->sites, files);
    HL_EACH (Expected, expected, study->expected)
        expected->source = hl_sites_source(study->sites, expected->site.file);
}

static void prepare(void *item, void *study)
{
    const Expected *expected = item;
    const HlSourceLoop *loop =
        expected->source
            ? hl_source_loop_at(expected->source, expected->site.line, expected->site.column)
            : NULL;
    if (loop)
        hl_study_traits(study, expected->source, loop);
}

void hl_study_start(HlStudy *study)
{
    open_sources(study);
    /* From the far end, so that the caller seldom waits for the same file or loop. */
    void **items = study->expected->pdata;
    for (guint low = 0, high = study->expected->len; low + 1 < high; low++) {
        void *last = items[--high];
        items[high] = items[low];
        items[low] = last;
    }
    study->crew = hl_crew_start(study->expected, prepare, study);
}

void hl_study_stop(HlStudy *study)
{
    g_clear_pointer(&study->crew, hl_crew_stop);
    g_ptr_array_set_size(study->expected, 0);
}

const HlTraits *hl_study_traits(HlStudy *study, HlSource *source, const HlSourceLoop *loop)
{
    g_mutex_lock(&study->lock);
    HlTraits **slot = g_hash_table_lookup(study->traits, loop);
    if (!slot)
        g_hash_table_insert(study->traits, (void *)loop, slot = g_new0(HlTraits *, 1));
    g_mutex_unlock(&study->lock);
    if (g_once_init_enter(slot))
        g_once_init_leave(slot, hl_source_traits(source, loop));
    return *slot;
}
