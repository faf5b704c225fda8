#include "ccff/base/files.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    CHUNK = 16 << 10
};

static bool check_size(size_t size, size_t most, const char *what, GError **error)
{
    return size <= most || hl_fail(error, HL_ERROR_LIMIT, "it is past the limit of %zu MiB for %s",
                                   most >> 20, what);
}

GString *hl_whole_input(HlInput *input, size_t most, const char *what, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char chunk[CHUNK];
    ssize_t count;
    while ((count = hl_input_read(input, chunk, sizeof chunk, error)) > 0) {
        if (!check_size(text->len + (size_t)count, most, what, error))
            return NULL;
        g_string_append_len(text, chunk, count);
    }
    return count < 0 ? NULL : g_steal_pointer(&text);
}

bool hl_whole_check(const char *path, size_t most, const char *what, size_t *size, GError **error)
{
    struct stat status;
    *size = 0;
    if (stat(path, &status))
        return hl_fail(error, HL_ERROR_FAILED, "%s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return hl_fail(error, HL_ERROR_FAILED, "not a regular file");
    *size = (size_t)status.st_size;
    return check_size(*size, most, what, error);
}

GString *hl_whole_file(const char *path, size_t most, const char *what, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;
    if (!hl_whole_check(path, most, what, &size, error) ||
        (size && !g_file_get_contents(path, &text, &size, error)))
        return NULL;
    return g_string_new_len(text, (gssize)size);
}
