#include "ccff/path/index.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "ccff/path/path.h"

/* The files whose paths end alike. It is split by the part before that ending on first use. */
typedef struct {
    GPtrArray *files;
    GHashTable *longer; /* a folded part to its Ending */
} Ending;

struct HlFileIndex {
    GStringChunk *text;
    Ending *all;
    GHashTable *links; /* the files that are symbolic links */
    size_t entries, limit;
};

static Ending *new_ending(void)
{
    return g_memdup2(&(Ending){g_ptr_array_new(), NULL}, sizeof(Ending));
}

static void free_ending(void *data)
{
    Ending *ending = data;
    g_ptr_array_unref(ending->files);
    g_clear_pointer(&ending->longer, g_hash_table_unref);
    g_free(ending);
}

static bool is_skipped(const char *path, const char *name)
{
    static const char *const names[] = {".", "..", ".git", ".hg", ".svn", NULL};
    static const char *const paths[] = {"/proc", "/sys", "/dev", NULL};
    return g_strv_contains(names, name) || g_strv_contains(paths, path);
}

/* As d_type, but DT_LNK only for a link to a regular file. Most entries need no system call. */
static int type_of(DIR *dir, const struct dirent *entry)
{
    struct stat status;
    int type = entry->d_type;
    if (type == DT_UNKNOWN && !fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
        type = (int)IFTODT(status.st_mode);
    if (type == DT_LNK &&
        (fstatat(dirfd(dir), entry->d_name, &status, 0) || !S_ISREG(status.st_mode)))
        type = DT_UNKNOWN;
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
        if (type != DT_REG && type != DT_LNK && type != DT_DIR)
            continue;
        char *kept = g_string_chunk_insert(index->text, child);
        g_ptr_array_add(type == DT_DIR ? dirs : files, kept);
        if (type == DT_LNK)
            g_hash_table_add(index->links, kept);
    }
    closedir(dir);
    append_sorted(index->all->files, files);
    append_sorted(queue, dirs);
}

HlFileIndex *hl_file_index_new(const GPtrArray *roots, size_t limit)
{
    HlFileIndex *index = g_new0(HlFileIndex, 1);
    index->text = g_string_chunk_new(1 << 16);
    index->all = new_ending();
    index->links = g_hash_table_new(NULL, NULL);
    index->limit = limit;
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_extend(queue, (GPtrArray *)roots, NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal); /* roots may nest */
    for (guint i = 0; i < queue->len && hl_file_index_is_whole(index); i++)
        if (g_hash_table_add(seen, queue->pdata[i]))
            read_directory(index, queue->pdata[i], queue);
    return index;
}

void hl_file_index_free(HlFileIndex *index)
{
    if (!index)
        return;
    g_hash_table_unref(index->links);
    free_ending(index->all);
    g_string_chunk_free(index->text);
    g_free(index);
}

bool hl_file_index_is_whole(const HlFileIndex *index)
{
    return index->entries <= index->limit;
}

const GPtrArray *hl_file_index_all(const HlFileIndex *index)
{
    return index->all->files;
}

bool hl_file_index_is_link(const HlFileIndex *index, const char *file)
{
    return g_hash_table_contains(index->links, file);
}

/* The part of a path that has `after` others behind it, folded; NULL if there is none. */
static char *part_of(const char *path, unsigned after)
{
    const char *end = path + strlen(path), *slash;
    while ((slash = memrchr(path, '/', (size_t)(end - path))) && after) {
        end = slash;
        after--;
    }
    const char *start = slash ? slash + 1 : path;
    g_autofree char *part = g_strndup(start, (size_t)(end - start));
    return after || !*part ? NULL : hl_path_fold(part, true);
}

static void split(Ending *ending, unsigned parts)
{
    ending->longer = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_ending);
    HL_EACH (char, path, ending->files) {
        g_autofree char *part = part_of(path, parts);
        if (!part)
            continue;
        Ending *longer = g_hash_table_lookup(ending->longer, part);
        if (!longer)
            g_hash_table_insert(ending->longer, g_steal_pointer(&part), longer = new_ending());
        g_ptr_array_add(longer->files, path);
    }
}

GPtrArray *hl_file_index_endings(HlFileIndex *index, const char *path)
{
    GPtrArray *groups = g_ptr_array_new();
    for (Ending *ending = index->all; ending;) {
        g_autofree char *part = part_of(path, groups->len);
        if (part && !ending->longer)
            split(ending, groups->len);
        if ((ending = part ? g_hash_table_lookup(ending->longer, part) : NULL))
            g_ptr_array_add(groups, ending->files);
    }
    return groups;
}
