#include "tests/unit/given.h"

#include <string.h>
#include <unistd.h>

HlInput *given_bytes(const void *bytes, size_t size, GError **error)
{
    g_autofree char *path = NULL;
    const int fd = g_file_open_tmp(NULL, &path, NULL);
    g_assert_cmpint(write(fd, bytes, size), ==, (ssize_t)size);
    close(fd);
    HlInput *input = hl_input_open(path, error);
    unlink(path);
    return input;
}

HlInput *given_text(const char *text)
{
    HlInput *input = given_bytes(text, strlen(text), NULL);
    g_assert_nonnull(input);
    return input;
}
