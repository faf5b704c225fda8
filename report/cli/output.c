#include "report/cli/output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/cli/command.h"

static bool is_standard_output(const char *path)
{
    return !path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
}

static int write_stream(FILE *stream, const char *name, const GString *text)
{
    if (!stream || fwrite(text->str, 1, text->len, stream) != text->len || fflush(stream))
        return hl_refuse("cannot write %s: %s", name, g_strerror(errno));
    return HL_EXIT_DONE;
}

static int replace_file(const char *path, mode_t mode, const GString *text)
{
    g_autofree char *target = realpath(path, NULL); /* a symbolic link stays one */
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(target ?: path, text->str, (gssize)text->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT, (int)mode, &error))
        return hl_refuse("cannot write %s: %s", path, error->message);
    return HL_EXIT_DONE;
}

int hl_output(const char *path, const GString *text)
{
    if (is_standard_output(path))
        return write_stream(stdout, "standard output", text);
    struct stat status;
    if (stat(path, &status))
        return replace_file(path, 0666, text);
    if (S_ISREG(status.st_mode))
        return replace_file(path, status.st_mode & 0777, text);

    FILE *device = fopen(path, "we");
    const int result = write_stream(device, path, text);
    if (device)
        fclose(device);
    return result;
}

unsigned hl_output_columns(const char *path)
{
    struct winsize size;
    if (!is_standard_output(path) || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
        return 0;
    return size.ws_col ?: 100;
}

bool hl_output_color(const char *path, const char *when, bool *color, GError **error)
{
    when = when ?: "auto";
    if (!g_strv_contains((const char *[]){"auto", "always", "never", NULL}, when))
        return hl_fail(error, HL_ERROR_USAGE, "--color takes auto, always or never, not '%s'",
                       when);
    *color = g_str_equal(when, "always") ||
             (g_str_equal(when, "auto") && hl_output_columns(path) &&
              !*(g_getenv("NO_COLOR") ?: "") && g_strcmp0(g_getenv("TERM"), "dumb"));
    return true;
}
