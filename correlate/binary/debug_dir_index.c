#include "correlate/binary/debug_dir_index.h"

#include "ccff/path/path.h"
#include "correlate/binary/image.h"

struct HlShelf {
    const char *const *dirs;
    GPtrArray *paths, *none;
    GHashTable *by_name, *by_id; /* interned text to paths */
};

HlShelf *hl_shelf_new(const char *const *dirs)
{
    HlShelf *shelf = g_new(HlShelf, 1);
    *shelf = (HlShelf){.dirs = dirs, .none = g_ptr_array_new()};
    return shelf;
}

void hl_shelf_free(HlShelf *shelf)
{
    g_clear_pointer(&shelf->paths, g_ptr_array_unref);
    g_clear_pointer(&shelf->by_name, g_hash_table_unref);
    g_clear_pointer(&shelf->by_id, g_hash_table_unref);
    g_ptr_array_unref(shelf->none);
    g_free(shelf);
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

static GHashTable *index_by(HlShelf *shelf, const char *(*key_of)(const char *path))
{
    if (!shelf->paths) {
        shelf->paths = g_ptr_array_new();
        for (const char *const *dir = shelf->dirs; *dir; dir++)
            walk(shelf->paths, *dir);
        hl_sort(shelf->paths, (GCompareFunc)g_strcmp0);
    }
    GHashTable *index = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    HL_EACH (const char, path, shelf->paths) {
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

const GPtrArray *hl_shelf_named(HlShelf *shelf, const char *base_name)
{
    shelf->by_name = shelf->by_name ?: index_by(shelf, hl_path_base);
    return g_hash_table_lookup(shelf->by_name, hl_intern(base_name)) ?: shelf->none;
}

const GPtrArray *hl_shelf_built(HlShelf *shelf, const char *build_id)
{
    shelf->by_id = shelf->by_id ?: index_by(shelf, build_id_of);
    return g_hash_table_lookup(shelf->by_id, build_id) ?: shelf->none;
}
