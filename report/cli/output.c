#include "report/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccff/base/files.h"
#include "ccff/base/signals.h"
#include "report/cli/command.h"

static bool is_standard_output(const char *path)
{
    return !path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
}

static int refuse_writing(const char *name, int failure)
{
    return hl_refuse("cannot write %s: %s", name, g_strerror(failure));
}

/* A file that the shell opened gets all of the text or none. The part that fitted is taken back
 * only if it is all that the file has gained, since others may be writing there too. */
static int write_stream(int file, const char *name, const GString *text)
{
    struct stat before, after;
    const bool is_file = !fstat(file, &before) && S_ISREG(before.st_mode);
    g_auto(HlHold) hold = is_file && hl_signals_hold(); /* a pipe could block for ever */
    const size_t written = hl_write_all(file, text->str, text->len);
    if (written == text->len)
        return HL_EXIT_DONE;
    const int failure = errno;
    if (is_file && !fstat(file, &after) && after.st_size == before.st_size + (off_t)written &&
        !ftruncate(file, before.st_size))
        lseek(file, 0, SEEK_END);
    return refuse_writing(name, failure);
}

/* A device, a pipe, or a name for an open descriptor, whose file must stay the one that is open. */
static bool is_stream(const char *path)
{
    struct stat status;
    return g_str_equal(path, "/dev/stderr") || g_str_has_prefix(path, "/dev/fd/") ||
           g_str_has_prefix(path, "/proc/self/fd/") ||
           (!stat(path, &status) && !S_ISREG(status.st_mode));
}

static int replace_file(const char *path, const GString *text)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(pieces, g_bytes_new_static(text->str, text->len));
    g_autoptr(GError) error = NULL;
    return hl_replace_file(path, pieces, true, &error)
               ? HL_EXIT_DONE
               : hl_refuse("cannot write %s: %s", path, error->message);
}

int hl_output(const char *path, const GString *text)
{
    hl_progress_end();
    if (is_standard_output(path))
        return write_stream(STDOUT_FILENO, "standard output", text);
    if (!is_stream(path))
        return replace_file(path, text);
    const int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0)
        return refuse_writing(path, errno);
    const int status = write_stream(file, path, text);
    close(file);
    return status;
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
