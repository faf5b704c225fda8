#include "correlate/binary/finder.h"

#include "ccff/path/path.h"
#include "correlate/binary/image.h"

struct HlDebugDirIndex {
    const char *const *dirs;
    GPtrArray *paths, *none;
    GHashTable *by_name, *by_id; /* interned text to paths */
};

HlDebugDirIndex *hl_debug_dir_index_new(const char *const *dirs)
{
    HlDebugDirIndex *dir_index = g_new(HlDebugDirIndex, 1);
    *dir_index = (HlDebugDirIndex){.dirs = dirs, .none = g_ptr_array_new()};
    return dir_index;
}

void hl_debug_dir_index_free(HlDebugDirIndex *dir_index)
{
    g_clear_pointer(&dir_index->paths, g_ptr_array_unref);
    g_clear_pointer(&dir_index->by_name, g_hash_table_unref);
    g_clear_pointer(&dir_index->by_id, g_hash_table_unref);
    g_ptr_array_unref(dir_index->none);
    g_free(dir_index);
}

static void walk(GPtrArray *paths, const char *top)
{
    g_autoptr(GDir) dir = g_dir_open(top, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(top, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, (void *)hl_intern(path));
        else if (!g_str_equal(name, ".git") && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            walk(paths, path);
    }
}

static GHashTable *index_by(HlDebugDirIndex *dir_index, const char *(*key_of)(const char *path))
{
    if (!dir_index->paths) {
        dir_index->paths = g_ptr_array_new();
        for (const char *const *dir = dir_index->dirs; *dir; dir++)
            walk(dir_index->paths, *dir);
        hl_sort(dir_index->paths, (GCompareFunc)g_strcmp0);
    }
    GHashTable *index = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    HL_EACH (const char, path, dir_index->paths) {
        const char *key = key_of(path);
        if (!key)
            continue;
        if (!g_hash_table_contains(index, key))
            g_hash_table_insert(index, (void *)key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(index, key), (void *)path);
    }
    return index;
}

static const char *build_id_of(const char *path)
{
    /* A build tree has many of these, and they have no build ID. */
    if (g_str_has_suffix(path, ".o") || g_str_has_suffix(path, ".dwo"))
        return NULL;
    g_autoptr(HlElfImage) image = hl_elf_image_open(path, NULL);
    return image ? image->build_id : NULL;
}

const GPtrArray *hl_debug_dir_index_named(HlDebugDirIndex *dir_index, const char *base_name)
{
    dir_index->by_name = dir_index->by_name ?: index_by(dir_index, hl_path_base);
    return g_hash_table_lookup(dir_index->by_name, hl_intern(base_name)) ?: dir_index->none;
}

const GPtrArray *hl_debug_dir_index_built(HlDebugDirIndex *dir_index, const char *build_id)
{
    dir_index->by_id = dir_index->by_id ?: index_by(dir_index, build_id_of);
    return g_hash_table_lookup(dir_index->by_id, build_id) ?: dir_index->none;
}
