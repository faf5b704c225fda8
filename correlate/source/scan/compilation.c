#include "correlate/source/scan/compilation.h"

#include "ccff/path/path.h"

#define MAX_LINE (1u << 22)

struct HlHeaders {
    bool (*may_read)(const char *path, void *data);
    void *data;
    GMutex lock;
    GHashTable *real_paths; /* a path as it was asked for to its real one, or NULL */
    GHashTable *sources;    /* a real path to its HlSource, or NULL */
    GHashTable *summaries;  /* by HlSource */
};

HlHeaders *hl_headers_new(bool (*may_read)(const char *path, void *data), void *data)
{
    HlHeaders *headers = g_new0(HlHeaders, 1);
    headers->may_read = may_read;
    headers->data = data;
    headers->real_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    headers->sources = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hl_source_free);
    headers->summaries = g_hash_table_new(NULL, NULL);
    g_mutex_init(&headers->lock);
    return headers;
}

void hl_headers_free(HlHeaders *headers)
{
    g_mutex_clear(&headers->lock);
    g_hash_table_unref(headers->real_paths);
    g_hash_table_unref(headers->sources);
    g_hash_table_unref(headers->summaries);
    g_free(headers);
}

HlSource *hl_headers_open(HlHeaders *headers, const char *path, bool *exists)
{
    void *real = NULL, *source = NULL;
    g_mutex_lock(&headers->lock);
    if (!g_hash_table_lookup_extended(headers->real_paths, path, NULL, &real)) {
        g_autofree char *found =
            g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
        real = (void *)hl_intern(found);
        g_hash_table_insert(headers->real_paths, g_strdup(path), real);
    }
    if (real && !g_hash_table_lookup_extended(headers->sources, real, NULL, &source)) {
        if (!hl_path_is_system(real) &&
            (!headers->may_read || headers->may_read(real, headers->data)))
            source = hl_source_open(real, NULL);
        g_hash_table_insert(headers->sources, real, source);
    }
    g_mutex_unlock(&headers->lock);
    *exists = real;
    return source;
}

const char *hl_headers_summary(HlHeaders *headers, const HlSource *source,
                               const char *(*summarize)(const HlSource *source))
{
    g_mutex_lock(&headers->lock);
    const char *summary = g_hash_table_lookup(headers->summaries, source);
    if (!summary)
        g_hash_table_insert(headers->summaries, (void *)source,
                            (char *)(summary = summarize(source)));
    g_mutex_unlock(&headers->lock);
    return summary;
}

static void free_code_lines(void *lines)
{
    g_array_unref(((HlCodeLines *)lines)->has_code);
    g_free(lines);
}

GHashTable *hl_code_lines_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_code_lines);
}

HlCodeLines *hl_code_lines_of(GHashTable *table, const char *path)
{
    HlCodeLines *lines = g_hash_table_lookup(table, path);
    if (!lines) {
        lines = g_new0(HlCodeLines, 1);
        lines->has_code = g_array_new(FALSE, TRUE, sizeof(bool));
        g_hash_table_insert(table, (char *)hl_intern(path), lines);
    }
    return lines;
}

void hl_code_lines_add(HlCodeLines *lines, uint32_t line)
{
    if (line > MAX_LINE)
        return;
    if (line >= lines->has_code->len)
        g_array_set_size(lines->has_code, line + 1);
    g_array_index(lines->has_code, bool, line) = true;
}

HlCompilation *hl_compilation_new(HlHeaders *headers)
{
    HlCompilation *compilation = g_new(HlCompilation, 1);
    *compilation = (HlCompilation){.headers = headers,
                                   .quote_dirs = g_ptr_array_new(),
                                   .dirs = g_ptr_array_new(),
                                   .likely_dirs = g_ptr_array_new(),
                                   .forced = g_ptr_array_new()};
    return compilation;
}

void hl_compilation_free(HlCompilation *compilation)
{
    g_ptr_array_unref(compilation->quote_dirs);
    g_ptr_array_unref(compilation->dirs);
    g_ptr_array_unref(compilation->likely_dirs);
    g_ptr_array_unref(compilation->forced);
    hl_source_free(compilation->predefined);
    g_free(compilation);
}
