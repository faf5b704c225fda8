/* Writing files where the room may run out. */
#pragma once

#include "ccff/base/base.h"

/* Returns how many bytes were written. If that is not `size`, errno says why. */
size_t hl_write_all(int file, const void *bytes, size_t size);

/* For a scratch file, which may be left in part. On failure, errno says why. */
bool hl_write_file(const char *path, const void *bytes, size_t size);

/* Puts a file of the GBytes in `pieces` at `path`, or where its symbolic link leads. One that was
 * there passes on its mode and, if it may, its owner. After a failure or a signal, all is as it
 * was. With `sync`, the same holds for a loss of power. The error does not name the file. */
bool hl_replace_file(const char *path, const GPtrArray *pieces, bool sync, GError **error);

/* Whether a new file in a directory can take a byte. If not, errno says why. */
bool hl_has_room(const char *directory);

/* Whether a file is so large that the process's file size limit may have cut it. */
bool hl_is_at_size_limit(int file);
