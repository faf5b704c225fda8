#include "correlate/source/source_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "ccff/read/build.h"
#include "correlate/source/compilations.h"
#include "correlate/source/scan/tokens.h"

struct HlSourceCache {
    HlResolver *resolver;
    HlProblems *problems;
    GHashTable *hashes; /* HlFile to the hash that it should have */
    GHashTable *actual; /* HlFile to the hash that it has, or NULL */
    GHashTable *hidden;
    int64_t built;       /* when the newest binary was written, in nanoseconds; 0 without one */
    GHashTable *sources; /* HlFile to HlSource or NULL */
    GHashTable *loads;   /* HlFile to HlSourceLoad; NULL while there are none */
    HlCompilations *compilations;
    HlHeaders *headers;
    GHashTable *header_hashes; /* as `hashes`, by real path, for any thread to read */
};

HlSourceCache *hl_source_cache_new(HlResolver *resolver, GHashTable *hidden, HlProblems *problems)
{
    HlSourceCache *cache = g_new0(HlSourceCache, 1);
    cache->resolver = resolver;
    cache->problems = problems;
    cache->hidden = hidden;
    cache->actual = g_hash_table_new(NULL, NULL);
    cache->hashes = g_hash_table_new(NULL, NULL);
    cache->sources = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hl_source_free);
    return cache;
}

void hl_source_cache_free(HlSourceCache *cache)
{
    if (!cache)
        return;
    g_hash_table_unref(cache->sources);
    g_clear_pointer(&cache->compilations, hl_compilations_free);
    g_clear_pointer(&cache->headers, hl_headers_free);
    g_clear_pointer(&cache->header_hashes, g_hash_table_unref);
    g_hash_table_unref(cache->hashes);
    g_hash_table_unref(cache->actual);
    hl_resolver_free(cache->resolver);
    g_free(cache);
}

HlResolver *hl_source_cache_resolver(const HlSourceCache *cache)
{
    return cache->resolver;
}

HlSite hl_site(HlSourceCache *cache, const HlPlace *place)
{
    return (HlSite){hl_resolve(cache->resolver, place), place->line, place->column};
}

void hl_source_cache_expect(HlSourceCache *cache, const HlFile *file, const char *hash)
{
    /* Units that saw different texts of a header cannot all match. */
    const char *known = g_hash_table_lookup(cache->hashes, file);
    if (hash)
        g_hash_table_insert(cache->hashes, (void *)file,
                            (void *)(known && known != hash ? hl_intern("") : hash));
}

/* `which` is STATX_MTIME or STATX_BTIME. In nanoseconds; 0 if it is not known. */
static int64_t time_of(const char *path, unsigned which)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, which, &status) || !(status.stx_mask & which))
        return 0;
    const struct statx_timestamp time = which == STATX_MTIME ? status.stx_mtime : status.stx_btime;
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

void hl_source_cache_add_binary(HlSourceCache *cache, const char *path)
{
    cache->built = MAX(cache->built, time_of(path, STATX_MTIME));
}

/* Without a hash, only dates tell. They say nothing of a later checkout. */
static bool is_newer_than_build(const HlSourceCache *cache, const char *path)
{
    if (!cache->built || time_of(path, STATX_MTIME) <= cache->built)
        return false;
    g_autofree char *dir = g_path_get_dirname(path);
    return time_of(dir, STATX_BTIME) <= cache->built;
}

/* Nor do they of a copy elsewhere. */
static bool was_written_after_build(const HlSourceCache *cache, const HlFile *file)
{
    return !file->is_system && !g_hash_table_contains(cache->hashes, file) &&
           !g_strcmp0(file->local, file->recorded) && is_newer_than_build(cache, file->local);
}

static bool may_read_header(const char *path, void *data)
{
    const HlSourceCache *cache = data;
    const char *expected = g_hash_table_lookup(cache->header_hashes, path);
    return !(cache->hidden && g_hash_table_contains(cache->hidden, path)) &&
           (expected ? hl_source_hash(path) == expected : !is_newer_than_build(cache, path));
}

HlHeaders *hl_source_cache_headers(HlSourceCache *cache)
{
    if (cache->headers)
        return cache->headers;
    cache->header_hashes = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    void *key, *hash;
    for (g_hash_table_iter_init(&each, cache->hashes); g_hash_table_iter_next(&each, &key, &hash);)
        if (key)
            g_hash_table_insert(cache->header_hashes,
                                (char *)hl_intern(((const HlFile *)key)->local), hash);
    return cache->headers = hl_headers_new(may_read_header, cache);
}

static HlSource *with_compilation(const HlSourceCache *cache, const HlFile *file, HlSource *source)
{
    if (source && !file->is_system && cache->compilations)
        hl_source_set_compilation(source, hl_compilations_of(cache->compilations, file->local));
    return source;
}

void hl_source_cache_set_compilations(HlSourceCache *cache, HlCompilations *compilations)
{
    cache->compilations = compilations;
    g_autoptr(GList) files = hl_source_cache_files(cache);
    for (const GList *each = files; each; each = each->next)
        with_compilation(cache, each->data, g_hash_table_lookup(cache->sources, each->data));
}

static const char *actual_hash(HlSourceCache *cache, const HlFile *file)
{
    if (file->local && !g_hash_table_contains(cache->actual, file))
        g_hash_table_insert(cache->actual, (void *)file, (void *)hl_source_hash(file->local));
    return g_hash_table_lookup(cache->actual, file);
}

const char *hl_source_cache_built_hash(HlSourceCache *cache, const HlFile *file, bool trust_disk)
{
    const char *expected = g_hash_table_lookup(cache->hashes, file);
    if (expected)
        return *expected ? expected : NULL;
    return trust_disk && hl_source_cache_source(cache, file) ? actual_hash(cache, file) : NULL;
}

GList *hl_source_cache_files(const HlSourceCache *cache)
{
    GList *files = NULL;
    GHashTableIter each;
    void *file, *source;
    for (g_hash_table_iter_init(&each, cache->sources);
         g_hash_table_iter_next(&each, &file, &source);)
        if (source)
            files = g_list_prepend(files, file);
    return files;
}

bool hl_source_cache_has_changed(HlSourceCache *cache, const HlFile *file)
{
    if (was_written_after_build(cache, file)) {
        hl_problem(cache->problems, HL_PROBLEM_SOURCE_CHANGED,
                   "%s was written after the binary, so its text is not shown; build again",
                   file->name);
        return true;
    }
    const char *expected = g_hash_table_lookup(cache->hashes, file);
    const char *actual = expected ? actual_hash(cache, file) : NULL;
    if (!actual || actual == expected)
        return false;
    hl_problem(
        cache->problems, HL_PROBLEM_SOURCE_CHANGED,
        "%s has changed since it was compiled, so its text is not shown; build again, or point "
        "--map at the version that was built",
        file->name);
    return true;
}

static bool is_hidden(const HlSourceCache *cache, const HlFile *file)
{
    return cache->hidden && g_hash_table_contains(cache->hidden, hl_intern(file->local));
}

struct HlSourceLoad {
    const HlSourceCache *cache;
    const HlFile *file;
    gsize is_done;
    HlSource *source;
    const char *hash;
    bool is_kept; /* the cache owns the source */
};

static void free_load(void *data)
{
    HlSourceLoad *load = data;
    if (!load->is_kept)
        hl_source_free(load->source);
    g_free(load);
}

HlSourceLoad *hl_source_cache_load(HlSourceCache *cache, const HlFile *file)
{
    if (!cache->loads)
        cache->loads = g_hash_table_new_full(NULL, NULL, NULL, free_load);
    HlSourceLoad *load = g_hash_table_lookup(cache->loads, file);
    if (load || !file || !file->local || is_hidden(cache, file))
        return load;
    void *source = NULL;
    const bool is_kept = g_hash_table_lookup_extended(cache->sources, file, NULL, &source);
    load = g_memdup2(&(HlSourceLoad){cache, file, is_kept, source, NULL, is_kept}, sizeof *load);
    return hl_table_add(cache->loads, file, load);
}

HlSource *hl_source_load_finish(HlSourceLoad *load)
{
    if (g_once_init_enter(&load->is_done)) {
        const HlFile *file = load->file;
        const char *expected = g_hash_table_lookup(load->cache->hashes, file);
        load->hash = expected ? hl_source_hash(file->local) : NULL;
        if (load->hash == expected && !was_written_after_build(load->cache, file))
            load->source = with_compilation(load->cache, file, hl_source_open(file->local, NULL));
        g_once_init_leave(&load->is_done, true);
    }
    return load->source;
}

void hl_source_cache_drop_loads(HlSourceCache *cache)
{
    g_clear_pointer(&cache->loads, g_hash_table_unref);
}

/* NULL if there is none, or if something is wrong with the file. */
static HlSource *take_load(HlSourceCache *cache, const HlFile *file)
{
    HlSourceLoad *load = cache->loads ? g_hash_table_lookup(cache->loads, file) : NULL;
    if (!load)
        return NULL;
    HlSource *source = hl_source_load_finish(load);
    load->is_kept = true;
    if (load->hash)
        g_hash_table_insert(cache->actual, (void *)file, (void *)load->hash);
    return source;
}

HlSource *hl_source_cache_source(HlSourceCache *cache, const HlFile *file)
{
    void *source = NULL;
    if (!file || !file->local || g_hash_table_lookup_extended(cache->sources, file, NULL, &source))
        return source;
    g_autoptr(GError) error = NULL;
    source = take_load(cache, file);
    if (!source && !is_hidden(cache, file) && !hl_source_cache_has_changed(cache, file))
        source = with_compilation(cache, file, hl_source_open(file->local, &error));
    if (error)
        hl_problem(cache->problems, HL_PROBLEM_SOURCE_MISSING, "%s cannot be shown: %s", file->name,
                   error->message);
    return hl_table_add(cache->sources, file, source);
}

static void check_scan(HlSourceCache *cache, const HlFile *file, HlSource *source)
{
    g_autoptr(GError) error = NULL;
    if (source && !hl_source_scan(source, &error))
        hl_problem(cache->problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: %s, so its loops are not known", file->name, error->message);
}

const HlSourceLoop *hl_source_cache_loop(HlSourceCache *cache, HlSite site)
{
    HlSource *source = site.line ? hl_source_cache_source(cache, site.file) : NULL;
    if (source && hl_source_may_loop(source))
        check_scan(cache, site.file, source);
    return source ? hl_source_loop_at(source, site.line, site.column) : NULL;
}

/* The first few, so that a message stays readable. */
static const char *listed(const GPtrArray *texts)
{
    return hl_list_some(texts->pdata, texts->len, 6);
}

void hl_source_cache_require(HlSourceCache *cache, const HlFile *file)
{
    check_scan(cache, file, g_hash_table_lookup(cache->sources, file));
    if (!file || file->local || *file->name == '<') /* "<built-in>", "<artificial>" */
        return;
    if (file->candidates && file->rival)
        hl_problem(cache->problems, HL_PROBLEM_AMBIGUOUS_PATH,
                   "%s and %s fit %s equally well; say which it is with --map FROM=TO", file->name,
                   file->rival, listed(file->candidates));
    else if (file->candidates)
        hl_problem(cache->problems, HL_PROBLEM_AMBIGUOUS_PATH,
                   "%s could be any of %s; choose with --map FROM=TO or a narrower --source-root",
                   file->name, listed(file->candidates));
    else if (file->rival)
        hl_problem(cache->problems, HL_PROBLEM_SOURCE_MISSING,
                   "%s was not found: the file of that name under %s stands for %s; give "
                   "--source-root DIR or --map FROM=TO",
                   file->name, hl_resolver_roots(cache->resolver), file->rival);
    else
        hl_problem(cache->problems, HL_PROBLEM_SOURCE_MISSING,
                   "%s was not found (tried %s); give --source-root DIR or --map FROM=TO",
                   file->name, listed(file->tried));
}

bool hl_source_cache_mentions(HlSourceCache *cache, const HlFile *file, const HlSourceLoop *loop,
                              const char *word)
{
    if (!loop)
        return false;
    const GArray *tokens = hl_source_syntax(hl_source_cache_source(cache, file))->tokens;
    const HlTokenRange whole = hl_loop_syntax(loop)->whole;
    for (uint32_t at = whole.begin; at < whole.end; at++)
        if (g_str_has_suffix(hl_token(tokens, at)->text, word))
            return true;
    return false;
}

HlSite hl_loop_site_of(const HlLoop *loop, HlSourceCache *sources, HlLocation location)
{
    const HlSite site = hl_site(sources, (HlPlace[]){hl_place_in(location, loop->scope)});
    const bool inside = site.file == loop->site.file && site.line >= loop->site.line &&
                        (site.line <= loop->end_line || !loop->end_line);
    return inside ? site : (HlSite){0};
}
