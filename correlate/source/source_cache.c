#include "correlate/source/source_cache.h"

#include "ccff/base/parallel.h"
#include "ccff/read/build.h"
#include "correlate/source/scan/tokens.h"

struct HlSites {
    HlResolver *resolver;
    HlProblems *problems;
    GHashTable *hashes; /* HlFile to the hash that it should have */
    GHashTable *actual; /* HlFile to the hash that it has, or NULL */
    GHashTable *hidden;
    GHashTable *sources; /* HlFile to HlSource or NULL */
};

const HlFile hl_unknown_file = {.name = "<unknown file>", .recorded = "<unknown file>"};

int hl_site_compare(const HlSite *a, const HlSite *b)
{
    if (a->file != b->file)
        return g_strcmp0(a->file ? a->file->name : NULL, b->file ? b->file->name : NULL)
                   ?: g_strcmp0(a->file ? a->file->local : NULL, b->file ? b->file->local : NULL);
    return HL_COMPARE(a->line, b->line) ?: HL_COMPARE(a->column, b->column);
}

static int compare_files(const void *a, const void *b)
{
    return hl_site_compare(&(HlSite){.file = a}, &(HlSite){.file = b});
}

GPtrArray *hl_files_sorted(GHashTable *set)
{
    GPtrArray *files = g_ptr_array_new();
    GHashTableIter each;
    void *file;
    for (g_hash_table_iter_init(&each, set); g_hash_table_iter_next(&each, &file, NULL);)
        if (file)
            g_ptr_array_add(files, file);
    hl_sort(files, compare_files);
    return files;
}

HlSites *hl_sites_new(HlResolver *resolver, GHashTable *hidden, HlProblems *problems)
{
    HlSites *sites = g_new0(HlSites, 1);
    sites->resolver = resolver;
    sites->problems = problems;
    sites->hidden = hidden;
    sites->actual = g_hash_table_new(NULL, NULL);
    sites->hashes = g_hash_table_new(NULL, NULL);
    sites->sources = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hl_source_free);
    return sites;
}

void hl_sites_free(HlSites *sites)
{
    if (!sites)
        return;
    g_hash_table_unref(sites->sources);
    g_hash_table_unref(sites->hashes);
    g_hash_table_unref(sites->actual);
    hl_resolver_free(sites->resolver);
    g_free(sites);
}

HlResolver *hl_sites_resolver(const HlSites *sites)
{
    return sites->resolver;
}

HlSite hl_site(HlSites *sites, const HlPlace *place)
{
    return (HlSite){hl_resolve(sites->resolver, place), place->line, place->column};
}

void hl_sites_expect(HlSites *sites, const HlFile *file, const char *hash)
{
    /* Units that saw different texts of a header cannot all match. */
    const char *known = g_hash_table_lookup(sites->hashes, file);
    if (hash)
        g_hash_table_insert(sites->hashes, (void *)file,
                            (void *)(known && known != hash ? hl_intern("") : hash));
}

static const char *actual_hash(HlSites *sites, const HlFile *file)
{
    if (file->local && !g_hash_table_contains(sites->actual, file))
        g_hash_table_insert(sites->actual, (void *)file, (void *)hl_source_hash(file->local));
    return g_hash_table_lookup(sites->actual, file);
}

const char *hl_sites_built_hash(HlSites *sites, const HlFile *file, bool trust_disk)
{
    const char *expected = g_hash_table_lookup(sites->hashes, file);
    if (expected)
        return *expected ? expected : NULL;
    return trust_disk && hl_sites_source(sites, file) ? actual_hash(sites, file) : NULL;
}

GList *hl_sites_files(const HlSites *sites)
{
    GList *files = NULL;
    GHashTableIter each;
    void *file, *source;
    for (g_hash_table_iter_init(&each, sites->sources);
         g_hash_table_iter_next(&each, &file, &source);)
        if (source)
            files = g_list_prepend(files, file);
    return files;
}

bool hl_sites_has_changed(HlSites *sites, const HlFile *file)
{
    const char *expected = g_hash_table_lookup(sites->hashes, file);
    const char *actual = expected ? actual_hash(sites, file) : NULL;
    if (!actual || actual == expected)
        return false;
    hl_problem(
        sites->problems, HL_PROBLEM_SOURCE_CHANGED,
        "%s has changed since it was compiled, so its text is not shown; build again, or point "
        "--map at the version that was built",
        file->name);
    return true;
}

static bool is_hidden(const HlSites *sites, const HlFile *file)
{
    return sites->hidden && g_hash_table_contains(sites->hidden, hl_intern(file->local));
}

HlSource *hl_sites_source(HlSites *sites, const HlFile *file)
{
    void *source = NULL;
    if (!file || !file->local || g_hash_table_lookup_extended(sites->sources, file, NULL, &source))
        return source;
    g_autoptr(GError) error = NULL;
    source = is_hidden(sites, file) || hl_sites_has_changed(sites, file)
                 ? NULL
                 : hl_source_open(file->local, &error);
    if (error)
        hl_problem(sites->problems, HL_PROBLEM_SOURCE_MISSING, "%s cannot be shown: %s", file->name,
                   error->message);
    g_hash_table_insert(sites->sources, (void *)file, source);
    return source;
}

typedef struct {
    const HlFile *file;
    HlSource *source;
    const char *hash;
} Load;

static void load_source(void *item, void *data)
{
    Load *load = item;
    const HlSites *sites = data;
    const char *expected = g_hash_table_lookup(sites->hashes, load->file);
    load->hash = expected ? hl_source_hash(load->file->local) : NULL;
    if (load->hash == expected)
        load->source = hl_source_open(load->file->local, NULL);
}

void hl_sites_open_all(HlSites *sites, const GPtrArray *files)
{
    g_autoptr(GPtrArray) loads = g_ptr_array_new_with_free_func(g_free);
    HL_EACH (const HlFile, file, files)
        if (file->local && !g_hash_table_contains(sites->sources, file) && !is_hidden(sites, file))
            g_ptr_array_add(loads, g_memdup2(&(Load){.file = file}, sizeof(Load)));
    hl_parallel_each(loads, load_source, sites);
    /* hl_sites_source says what is wrong with the others. */
    HL_EACH (const Load, load, loads) {
        if (load->hash)
            g_hash_table_insert(sites->actual, (void *)load->file, (void *)load->hash);
        if (load->source)
            g_hash_table_insert(sites->sources, (void *)load->file, load->source);
    }
}

const HlSourceLoop *hl_sites_loop(HlSites *sites, HlSite site)
{
    HlSource *source = site.line ? hl_sites_source(sites, site.file) : NULL;
    g_autoptr(GError) error = NULL;
    if (source && !hl_source_scan(source, &error))
        hl_problem(sites->problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: %s, so its loops are not known", site.file->name, error->message);
    return source ? hl_source_loop_at(source, site.line, site.column) : NULL;
}

/* The first few, so that a message stays readable. */
static const char *listed(const GPtrArray *texts)
{
    return hl_list_some(texts->pdata, texts->len, 6);
}

void hl_sites_require(HlSites *sites, const HlFile *file)
{
    if (!file || file->local || *file->name == '<') /* "<built-in>", "<artificial>" */
        return;
    if (file->candidates && file->rival)
        hl_problem(sites->problems, HL_PROBLEM_AMBIGUOUS_PATH,
                   "%s and %s fit %s equally well; say which it is with --map FROM=TO", file->name,
                   file->rival, listed(file->candidates));
    else if (file->candidates)
        hl_problem(sites->problems, HL_PROBLEM_AMBIGUOUS_PATH,
                   "%s could be any of %s; choose with --map FROM=TO or a narrower --source-root",
                   file->name, listed(file->candidates));
    else if (file->rival)
        hl_problem(sites->problems, HL_PROBLEM_SOURCE_MISSING,
                   "%s was not found: the file of that name under %s stands for %s; give "
                   "--source-root DIR or --map FROM=TO",
                   file->name, hl_resolver_roots(sites->resolver), file->rival);
    else
        hl_problem(sites->problems, HL_PROBLEM_SOURCE_MISSING,
                   "%s was not found (tried %s); give --source-root DIR or --map FROM=TO",
                   file->name, listed(file->tried));
}

bool hl_sites_mentions(HlSites *sites, const HlFile *file, const HlSourceLoop *loop,
                       const char *word)
{
    if (!loop)
        return false;
    const GArray *tokens = hl_source_syntax(hl_sites_source(sites, file))->tokens;
    const HlTokenRange whole = hl_loop_syntax(loop)->whole;
    for (uint32_t at = whole.begin; at < whole.end; at++)
        if (g_str_has_suffix(hl_token(tokens, at)->text, word))
            return true;
    return false;
}
