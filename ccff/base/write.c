#include "ccff/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccff/base/signals.h"

#define TEMPORARY ".hotloop-XXXXXX"

size_t hl_write_all(int file, const void *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t step; done < size; done += (size_t)step)
        if ((step = TEMP_FAILURE_RETRY(write(file, (const char *)bytes + done, size - done))) < 0)
            break;
    return done;
}

bool hl_write_file(const char *path, const void *bytes, size_t size)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    const bool written = hl_write_all(file, bytes, size) == size;
    return !close(file) && written;
}

static bool write_pieces(int file, const GPtrArray *pieces)
{
    HL_EACH (GBytes, piece, pieces) {
        const size_t size = g_bytes_get_size(piece);
        if (hl_write_all(file, g_bytes_get_data(piece, NULL), size) != size)
            return false;
    }
    return true;
}

/* Where the owner cannot be kept, the copy must not run with the rights of the new one. */
static bool copy_permissions(int file, const struct stat *old)
{
    const bool same_owner = !fchown(file, old->st_uid, old->st_gid);
    return !fchmod(file, old->st_mode & (same_owner ? ALLPERMS : ACCESSPERMS));
}

/* g_file_set_contents takes one piece, and keeps neither link, mode nor owner. */
bool hl_replace_file(const char *path, const GPtrArray *pieces, bool sync, GError **error)
{
    struct stat old;
    const bool exists = !stat(path, &old);
    g_autofree char *target = realpath(path, NULL);
    g_autofree char *dir = g_path_get_dirname(target ?: path);
    g_autofree char *temporary = g_build_filename(dir, TEMPORARY, NULL);
    g_auto(HlHold) hold = hl_signals_hold();
    const int file = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, exists ? 0600 : 0666);
    if (file < 0)
        return hl_fail(error, HL_ERROR_FAILED, "cannot make a file in its directory: %s",
                       g_strerror(errno));
    const bool written = write_pieces(file, pieces) &&
                         (!exists || (copy_permissions(file, &old) && (!sync || !fsync(file))));
    if (!close(file) && written && !rename(temporary, target ?: path))
        return true;
    hl_fail(error, HL_ERROR_FAILED, "%s", g_strerror(errno));
    unlink(temporary);
    return false;
}

bool hl_has_room(const char *directory)
{
    g_autofree char *probe = g_build_filename(directory, TEMPORARY, NULL);
    g_auto(HlHold) hold = hl_signals_hold();
    const int file = g_mkstemp_full(probe, O_WRONLY | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    const bool written = hl_write_all(file, "?", 1), closed = !close(file);
    return !unlink(probe) && written && closed;
}

bool hl_is_at_size_limit(int file)
{
    struct rlimit limit;
    struct stat status;
    return !getrlimit(RLIMIT_FSIZE, &limit) && !fstat(file, &status) &&
           (rlim_t)status.st_size >= limit.rlim_cur;
}
