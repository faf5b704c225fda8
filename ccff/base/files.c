#include "ccff/base/files.h"

#include <fcntl.h>
#include <unistd.h>

bool hl_file_starts_with(const char *path, const char *magic)
{
    char head[16];
    const int file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    const ssize_t size = read(file, head, sizeof head);
    close(file);
    return size >= (ssize_t)strlen(magic) && !memcmp(head, magic, strlen(magic));
}

GPtrArray *hl_directory_names(const char *path, GCompareFunc compare, GError **error)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(path, 0, error);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(names, g_strdup(name));
    hl_sort(names, compare);
    return names;
}

bool hl_path_ends_with(const char *path, const char *tail)
{
    return path && g_str_has_suffix(path, tail) &&
           (g_str_equal(path, tail) || path[strlen(path) - strlen(tail) - 1] == '/');
}
