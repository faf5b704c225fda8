#include "correlate/compare/steps.h"

#include "ccff/base/collections.h"
#include "ccff/path/path.h"
#include "correlate/binary/binary.h"
#include "correlate/source/source_cache.h"

static GPtrArray *files_of(const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlLoop, loop, analysis->loops)
        g_hash_table_add(set, (void *)loop->site.file);
    HL_EACH (const HlNote, note, analysis->feedback.notes)
        g_hash_table_add(set, (void *)note->site.file);
    HL_EACH (const HlImage, image, analysis->images) {
        if (!image->binary || image->is_system)
            continue;
        const GPtrArray *units = hl_binary_units(image->binary);
        HL_EACH (const HlUnit, unit, units)
            g_hash_table_add(set, (void *)hl_site(analysis->sources, &unit->source).file);
    }
    g_autoptr(GList) read = hl_source_cache_files(analysis->sources);
    for (const GList *item = read; item; item = item->next)
        g_hash_table_add(set, item->data);
    return hl_files_sorted(set);
}

typedef struct {
    const HlFile *before, *after;
    size_t fit;
} Candidate;

static size_t fit_of(const HlFile *a, const HlFile *b)
{
    if (g_str_equal(a->name, b->name))
        return SIZE_MAX;
    const char *left = a->local ?: a->name, *right = b->local ?: b->name;
    size_t parts = 0;
    for (size_t i = strlen(left), j = strlen(right); i && j && left[i - 1] == right[j - 1]; j--)
        parts += left[--i] == '/';
    return parts;
}

static int best_first(const void *a, const void *b)
{
    return HL_COMPARE(((const Candidate *)b)->fit, ((const Candidate *)a)->fit);
}

GHashTable *hl_files_pair(const HlAnalysis *before, const HlAnalysis *after)
{
    g_autoptr(GPtrArray) old = files_of(before), new = files_of(after);
    g_autoptr(GHashTable) by_base = hl_multimap_new();
    HL_EACH (HlFile, file, new)
        g_ptr_array_add(hl_multimap_at(by_base, hl_path_base(file->name)), file);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    HL_EACH (const HlFile, file, old) {
        const GPtrArray *namesakes = hl_multimap_at(by_base, hl_path_base(file->name));
        HL_EACH (const HlFile, other, namesakes)
            g_array_append_vals(candidates, &(Candidate){file, other, fit_of(file, other)}, 1);
    }
    g_array_sort(candidates, best_first);
    GHashTable *pairs = g_hash_table_new(NULL, NULL);
    HL_EACH_IN (const Candidate, pair, candidates) {
        if (g_hash_table_contains(pairs, pair->before) || g_hash_table_contains(pairs, pair->after))
            continue;
        g_hash_table_insert(pairs, (void *)pair->before, (void *)pair->after);
        g_hash_table_insert(pairs, (void *)pair->after, (void *)pair->before);
    }
    return pairs;
}

GHashTable *hl_files_unedited(const HlAnalysis *before, const HlAnalysis *after, GHashTable *pairs,
                              const GPtrArray *fingerprints)
{
    GHashTable *unedited = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlFingerprint, fingerprint, fingerprints) {
        const HlFile *file = fingerprint->site.file, *partner = g_hash_table_lookup(pairs, file);
        const char *hash =
            partner ? hl_source_cache_built_hash(before->sources, file, !before->saved) : NULL;
        if (hash && hash == hl_source_cache_built_hash(after->sources, partner, !after->saved))
            g_hash_table_add(unedited, (void *)file);
    }
    return unedited;
}
