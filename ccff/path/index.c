#include "ccff/path/index.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "ccff/path/path.h"

struct HlFileIndex {
    GStringChunk *text;
    GPtrArray *files;
    GHashTable *by_base; /* a folded base name to a GSList of paths */
    size_t entries, limit;
};

static bool is_skipped(const char *path, const char *name)
{
    static const char *const names[] = {".", "..", ".git", ".hg", ".svn", NULL};
    static const char *const paths[] = {"/proc", "/sys", "/dev", NULL};
    return g_strv_contains(names, name) || g_strv_contains(paths, path);
}

/* As d_type, but a link to a regular file counts as one. Most entries need no system call. */
static int type_of(DIR *dir, const struct dirent *entry)
{
    struct stat status;
    int type = entry->d_type;
    if (type == DT_UNKNOWN && !fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
        type = (int)IFTODT(status.st_mode);
    if (type == DT_LNK && !fstatat(dirfd(dir), entry->d_name, &status, 0) &&
        S_ISREG(status.st_mode))
        type = DT_REG;
    return type;
}

static void append_sorted(GPtrArray *all, GPtrArray *some)
{
    hl_sort(some, (GCompareFunc)g_strcmp0);
    g_ptr_array_extend(all, some, NULL, NULL);
}

static void read_directory(HlFileIndex *index, const char *path, GPtrArray *queue)
{
    DIR *dir = opendir(path);
    if (!dir)
        return;
    g_autoptr(GPtrArray) files = g_ptr_array_new(), dirs = g_ptr_array_new();
    for (const struct dirent *entry; (entry = readdir(dir)) && ++index->entries <= index->limit;) {
        g_autofree char *child = g_strconcat(path, path[1] ? "/" : "", entry->d_name, NULL);
        const int type = is_skipped(child, entry->d_name) ? DT_UNKNOWN : type_of(dir, entry);
        if (type == DT_REG || type == DT_DIR)
            g_ptr_array_add(type == DT_REG ? files : dirs,
                            g_string_chunk_insert(index->text, child));
    }
    closedir(dir);
    append_sorted(index->files, files);
    append_sorted(queue, dirs);
}

static void group_by_base(HlFileIndex *index)
{
    HL_EACH (char, path, index->files) {
        char *base = hl_path_fold(strrchr(path, '/') + 1, true);
        GSList *others = g_hash_table_lookup(index->by_base, base);
        if (others) {
            others->next = g_slist_prepend(others->next, path);
            g_free(base);
        } else {
            g_hash_table_insert(index->by_base, base, g_slist_prepend(NULL, path));
        }
    }
}

HlFileIndex *hl_file_index_new(const GPtrArray *roots, size_t limit)
{
    HlFileIndex *index = g_new0(HlFileIndex, 1);
    index->text = g_string_chunk_new(1 << 16);
    index->files = g_ptr_array_new();
    index->by_base =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_slist_free);
    index->limit = limit;
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_extend(queue, (GPtrArray *)roots, NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal); /* roots may nest */
    for (guint i = 0; i < queue->len && hl_file_index_is_whole(index); i++)
        if (g_hash_table_add(seen, queue->pdata[i]))
            read_directory(index, queue->pdata[i], queue);
    group_by_base(index);
    return index;
}

void hl_file_index_free(HlFileIndex *index)
{
    if (!index)
        return;
    g_hash_table_unref(index->by_base);
    g_ptr_array_unref(index->files);
    g_string_chunk_free(index->text);
    g_free(index);
}

bool hl_file_index_is_whole(const HlFileIndex *index)
{
    return index->entries <= index->limit;
}

const GPtrArray *hl_file_index_all(const HlFileIndex *index)
{
    return index->files;
}

const GSList *hl_file_index_named(const HlFileIndex *index, const char *base)
{
    g_autofree char *folded = hl_path_fold(base, true);
    return g_hash_table_lookup(index->by_base, folded);
}
