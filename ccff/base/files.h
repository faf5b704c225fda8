/* Files as a whole: telling them apart, reading and replacing them. */
#pragma once

#include "ccff/base/input.h"

/* Small questions about files and their names. */

/* Whether it is a regular file with these first bytes, of which there are at most 16. */
bool hl_file_starts_with(const char *path, const char *magic);

/* The names in a directory, sorted; none if it cannot be read. The array owns them. */
GPtrArray *hl_directory_names(const char *path, GCompareFunc compare, GError **error);

/* Whether `tail` is the last whole parts of a path, which may be NULL. */
bool hl_path_ends_with(const char *path, const char *tail);

/* Reading all of a file, up to a size. Error messages leave out its name. */

/* The rest of an input. `what` names its kind for the message, as "a source file". */
GString *hl_whole_input(HlInput *input, size_t most, const char *what, GError **error);

/* For a path that data names: fails, without opening it, unless it is a regular file of at most
 * `most` bytes. Files of /proc say that they are empty, and may block or never end, so a caller
 * opens none whose `size` is 0. */
bool hl_whole_check(const char *path, size_t most, const char *what, size_t *size, GError **error);

/* The bytes of such a file, as they are. */
GString *hl_whole_file(const char *path, size_t most, const char *what, GError **error);

/* Writing files where the room may run out. */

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

/* The bytes of the UTF-8 byte-order mark that a string starts with; 0 without one. */
static inline size_t hl_bom_length(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
}
