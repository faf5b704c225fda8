#include "correlate/source/compilations.h"

#include "correlate/binary/types.h"

static void free_compilation(void *data)
{
    HlCompilation *compilation = data;
    if (compilation->types)
        hl_debug_types_free((HlDebugTypes *)compilation->types);
    hl_compilation_free(compilation);
}

HlCompilations *hl_compilations_new(HlHeaders *headers)
{
    HlCompilations *all = g_new(HlCompilations, 1);
    *all = (HlCompilations){headers,
                            g_ptr_array_new_with_free_func(free_compilation),
                            g_hash_table_new(NULL, NULL),
                            hl_code_lines_new(),
                            g_ptr_array_new(),
                            g_ptr_array_new_with_free_func((GDestroyNotify)hl_debug_types_free)};
    hl_compilations_add(all, NULL);
    return all;
}

void hl_compilations_free(HlCompilations *all)
{
    g_ptr_array_unref(all->list);
    g_hash_table_unref(all->by_path);
    g_hash_table_unref(all->code_lines);
    g_ptr_array_unref(all->fortran_files);
    g_ptr_array_unref(all->module_types);
    g_free(all);
}

HlCompilation *hl_compilations_add(HlCompilations *all, const char *main_file)
{
    HlCompilation *compilation = hl_compilation_new(all->headers);
    compilation->main_file = hl_intern(main_file);
    compilation->code_lines = all->code_lines;
    compilation->others = all->fortran_files;
    compilation->module_types = all->module_types;
    g_ptr_array_add(all->list, compilation);
    if (main_file)
        g_hash_table_insert(all->by_path, (char *)compilation->main_file, compilation);
    return compilation;
}

const HlCompilation *hl_compilations_of(const HlCompilations *all, const char *path)
{
    return g_hash_table_lookup(all->by_path, hl_intern(path)) ?: all->list->pdata[0];
}
