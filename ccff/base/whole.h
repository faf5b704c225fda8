/* Reading all of a file, up to a size. Error messages leave out its name. */
#pragma once

#include "ccff/base/input.h"

/* The rest of an input. `what` names its kind for the message, as "a source file". */
GString *hl_whole_input(HlInput *input, size_t most, const char *what, GError **error);

/* For a path that data names: fails, without opening it, unless it is a regular file of at most
 * `most` bytes. Files of /proc say that they are empty, and may block or never end, so a caller
 * opens none whose `size` is 0. */
bool hl_whole_check(const char *path, size_t most, const char *what, size_t *size, GError **error);

/* The bytes of such a file, as they are. */
GString *hl_whole_file(const char *path, size_t most, const char *what, GError **error);
