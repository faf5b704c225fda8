/* Small questions about files and their names. */
#pragma once

#include "ccff/base/base.h"

/* Whether it is a regular file with these first bytes, of which there are at most 16. */
bool hl_file_starts_with(const char *path, const char *magic);

/* The names in a directory, sorted; none if it cannot be read. The array owns them. */
GPtrArray *hl_directory_names(const char *path, GCompareFunc compare, GError **error);

/* Whether `tail` is the last whole parts of a path, which may be NULL. */
bool hl_path_ends_with(const char *path, const char *tail);
