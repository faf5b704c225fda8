/* Finding blocks in files, and adding them. */
#include "ccff/embed/section.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "ccff/base/files.h"
#include "ccff/embed/container.h"

static const HlContainer *const containers[] = {&hl_container_elf, &hl_container_coff,
                                                &hl_container_bitcode};

static const HlContainer *container_of(const char *head, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(containers); i++)
        if (containers[i]->recognize(head, size))
            return containers[i];
    return NULL;
}

bool hl_section_recognize(const char *head, size_t size)
{
    return container_of(head, size) || hl_archive_recognize(head, size);
}

static GBytes *map_file(const char *path, GError **error)
{
    struct stat status;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not block */
    g_autoptr(GMappedFile) mapped = NULL;
    if (file < 0 || fstat(file, &status))
        hl_fail(error, HL_ERROR_FAILED, "cannot open it: %s", g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        hl_fail(error, HL_ERROR_FAILED, "not a regular file; name a program, library or object");
    else
        mapped = g_mapped_file_new_from_fd(file, false, error);
    if (file >= 0)
        close(file);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

static bool refuse_format(GError **error)
{
    return hl_fail(error, HL_ERROR_UNKNOWN_FORMAT,
                   "not an ELF, PE or COFF file; name a program, library or object");
}

typedef struct {
    const char *path;
    GPtrArray *packed;
    HlProblems *problems;
    GHashTable *seen; /* the files that a thin archive has named; NULL inside one of them */
} Search;

static bool search_object(const Search *search, GBytes *file, const char *holder, GError **error)
{
    const HlContainer *container =
        container_of(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!container)
        return refuse_format(error);
    if (!container->find(file, sections, error))
        return false;
    HL_EACH (GBytes, section, sections)
        hl_blocks_scan(section, holder, search->packed, search->problems);
    return true;
}

static bool search_file(Search *search, const char *holder, GError **error);

/* A member may lie in an ordinary archive, whose path then stands once for each of its members. */
static void search_thin_member(const Search *search, const char *name, const char *holder,
                               GError **error)
{
    g_autofree char *dir = g_path_get_dirname(search->path);
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "" : dir, name, NULL);
    if (search->seen && g_hash_table_add(search->seen, g_strdup(path)))
        search_file(&(Search){path, search->packed, search->problems, NULL}, holder, error);
}

static void search_member(const char *name, GBytes *bytes, void *data)
{
    const Search *search = data;
    const char *holder = hl_intern_printf("%s(%s)", search->path, name);
    g_autoptr(GError) error = NULL;
    if (bytes)
        search_object(search, bytes, holder, &error);
    else
        search_thin_member(search, name, holder, &error);
    if (error && !g_error_matches(error, HL_ERROR, HL_ERROR_UNKNOWN_FORMAT))
        hl_problem_from_error(search->problems, holder, error);
}

static bool search_file(Search *search, const char *holder, GError **error)
{
    g_autoptr(GBytes) file = map_file(search->path, error);
    if (!file)
        return false;
    if (!hl_archive_recognize(g_bytes_get_data(file, NULL), g_bytes_get_size(file)))
        return search_object(search, file, holder, error);
    g_autoptr(GError) damage = NULL;
    if (!hl_archive_each(file, search_member, search, &damage))
        hl_problem_from_error(search->problems, holder, damage);
    return true;
}

GPtrArray *hl_section_find(const char *path, HlProblems *problems, GError **error)
{
    g_autoptr(GPtrArray) packed = hl_packed_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!search_file(&(Search){path, packed, problems, seen}, hl_intern(path), error))
        return NULL;
    return g_steal_pointer(&packed);
}

bool hl_section_is_stripped(const char *path)
{
    g_autoptr(GBytes) file = map_file(path, NULL);
    const HlContainer *container =
        file ? container_of(g_bytes_get_data(file, NULL), g_bytes_get_size(file)) : NULL;
    return container && container->is_stripped(file);
}

/* Those of `blocks` that are not among `stored`, end to end and each once. */
static GString *join_new(const GPtrArray *blocks, const GPtrArray *stored)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    HL_EACH (const HlPacked, packed, stored)
        g_hash_table_add(known, packed->bytes);
    GString *data = g_string_new(NULL);
    HL_EACH (GBytes, block, blocks)
        if (g_hash_table_add(known, block))
            g_string_append_len(data, g_bytes_get_data(block, NULL),
                                (gssize)g_bytes_get_size(block));
    return data;
}

/* The new file gets the old one's extended attributes, such as its capabilities and its ACL. */
static bool replace(const char *path, const GPtrArray *pieces, GError **error)
{
    const int old = open(path, O_RDONLY | O_CLOEXEC);
    g_autofree char *names = g_malloc(XATTR_LIST_MAX), *value = g_malloc(XATTR_SIZE_MAX);
    const ssize_t length = flistxattr(old, names, XATTR_LIST_MAX);
    bool done = hl_replace_file(path, pieces, false, error);
    for (const char *name = names; done && name - names < length; name += strlen(name) + 1) {
        const ssize_t size = fgetxattr(old, name, value, XATTR_SIZE_MAX);
        /* The system may have set one of its own, such as a security label. */
        if (size >= 0 && setxattr(path, name, value, (size_t)size, 0) &&
            getxattr(path, name, NULL, 0) < 0)
            done = hl_fail(error, HL_ERROR_FAILED,
                           "the feedback is in, but you may not set its attribute %s; restore that",
                           name);
    }
    if (old >= 0)
        close(old);
    return done;
}

bool hl_section_add(const char *path, const GPtrArray *blocks, GError **error)
{
    g_autoptr(GBytes) file = map_file(path, error);
    if (!file)
        return false;
    size_t size;
    const char *head = g_bytes_get_data(file, &size);
    if (hl_archive_recognize(head, size))
        return hl_fail(error, HL_ERROR_UNKNOWN_FORMAT,
                       "it is an archive; embed into its objects, or into the linked program");
    g_autoptr(GPtrArray) stored = hl_packed_array_new();
    if (!search_object(&(Search){.path = path, .packed = stored}, file, path, error))
        return false;
    g_autoptr(GString) data = join_new(blocks, stored);
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    return !data->len || (container_of(head, size)->add(file, data, pieces, error) &&
                          replace(path, pieces, error));
}
