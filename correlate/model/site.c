#include "correlate/model/site.h"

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
