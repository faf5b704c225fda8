#include "correlate/compare/identity.h"

#include "ccff/base/collections.h"
#include "correlate/model/names.h"
#include "correlate/source/scan/tokens.h"
#include "correlate/source/source_cache.h"

enum {
    SKETCH_SIZE = 32, /* the pairs with the least hashes, which two like texts mostly share */
    NAME_LENGTH = 16,
};

/* Equal on every machine and in every release, since saved reports hold its results. */
static uint32_t stable_hash(uint32_t hash, const char *text)
{
    do /* FNV-1a, with the closing NUL, which keeps words apart */
        hash = (hash ^ (uint8_t)*text) * 16777619u;
    while (*text++);
    return hash;
}

int hl_compare_hashes(const void *a, const void *b)
{
    return HL_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

const char *hl_shape(HlSource *source, const HlSourceLoop *loop)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlTokenRange range = hl_loop_syntax(loop)->whole;
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(uint32_t));
    uint32_t whole = 1, last = 1;
    for (uint32_t at = range.begin; at < range.end; at++) {
        const char *text = hl_token(tokens, at)->text;
        if (strchr("{}", *text))
            continue;
        g_array_append_vals(pairs, (uint32_t[]){stable_hash(last, text)}, 1);
        last = stable_hash(1, text);
        whole = stable_hash(whole, text);
    }
    g_array_sort(pairs, hl_compare_hashes);
    g_autoptr(GString) shape = g_string_new(NULL);
    g_string_append_printf(shape, "%08x", whole);
    const uint32_t *hashes = (const uint32_t *)pairs->data;
    for (guint i = 0, kept = 0; i < pairs->len && kept < SKETCH_SIZE; i++)
        if (!i || hashes[i] != hashes[i - 1]) {
            g_string_append_printf(shape, "%08x", hashes[i]);
            kept++;
        }
    return hl_intern(shape->str);
}

const char *hl_loop_shape(const HlAnalysis *analysis, const HlLoop *loop)
{
    if (analysis->saved || !loop->source)
        return loop->saved.shape;
    return hl_shape(hl_source_cache_source(analysis->sources, loop->site.file), loop->source);
}

/* `key` with the number of times that it was counted before. */
static const char *counted(GHashTable *counts, const char *key)
{
    const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
    g_hash_table_insert(counts, (void *)key, GUINT_TO_POINTER(count + 1));
    return hl_intern_printf("%s\n%u", key, count);
}

/* Every loop of the text is counted, so that a key does not depend on which ones were sampled. */
static void key_source(GHashTable *keys, HlSource *source)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const GPtrArray *loops = hl_source_loops(source);
    HL_EACH (HlSourceLoop, loop, loops) {
        const HlTokenRange header = hl_loop_syntax(loop)->header;
        uint32_t hash = 1;
        for (uint32_t at = header.begin; at < header.end; at++)
            hash = stable_hash(hash, hl_token(tokens, at)->text);
        const char *function = loop->function ? hl_name_plain(loop->function->name) : "";
        const char *key = counted(counts, hl_intern_printf("%s\n%08x", function, hash));
        g_hash_table_insert(keys, loop, (void *)key);
    }
}

GPtrArray *hl_loops_by_site(const HlAnalysis *analysis)
{
    G_STATIC_ASSERT(!offsetof(HlLoop, site));
    GPtrArray *loops = g_ptr_array_new();
    g_ptr_array_extend(loops, analysis->loops, NULL, NULL);
    hl_sort(loops, (GCompareFunc)hl_site_compare);
    return loops;
}

/* A table from each loop to what tells it from the others of its file. */
static GHashTable *key_loops(const HlAnalysis *analysis, const GPtrArray *sorted)
{
    GHashTable *keys = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) of_sources = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const HlLoop *last = NULL;
    HL_EACH (HlLoop, loop, sorted) {
        if (last && last->site.file != loop->site.file)
            g_hash_table_remove_all(counts);
        if (loop->source && !g_hash_table_contains(of_sources, loop->source))
            key_source(of_sources, hl_source_cache_source(analysis->sources, loop->site.file));
        const char *key = last && !hl_site_compare(&last->site, &loop->site)
                              ? g_hash_table_lookup(keys, last)
                          : loop->source ? g_hash_table_lookup(of_sources, loop->source)
                                         : counted(counts, hl_name_plain(loop->function ?: ""));
        g_hash_table_insert(keys, loop, (void *)key);
        last = loop;
    }
    return keys;
}

GHashTable *hl_identities(const HlAnalysis *analysis)
{
    g_autoptr(GPtrArray) sorted = hl_loops_by_site(analysis);
    g_autoptr(GHashTable) keys = key_loops(analysis, sorted);

    /* The file counts only where it has to, so that a function can move to another. */
    g_autoptr(GHashTable) homes = g_hash_table_new(NULL, NULL);
    GHashTable *names = g_hash_table_new(NULL, NULL);
    HL_EACH (HlLoop, loop, sorted) {
        const char *key = g_hash_table_lookup(keys, loop);
        if (HL_TABLE_AT(homes, key, (void *)loop->site.file) != loop->site.file)
            key = hl_intern_printf("%s\n%s", key, loop->site.file->name);
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
        g_hash_table_insert(names, loop,
                            (void *)(loop->saved.identity ?: hl_intern_len(sum, NAME_LENGTH)));
    }
    return names;
}
