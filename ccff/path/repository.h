/* Files as version control, patches and review services name them. Results are interned. */
#pragma once

#include "ccff/path/resolver.h"

/* The top of the git checkout that holds an absolute directory, or NULL. */
const char *hl_git_top(const char *dir);

/* The directory that a file's repository starts in: the checkout that holds its source root, else
 * the one that holds the file, else the source root. NULL if it has none, or was not found. */
const char *hl_repository_of(const HlFile *file);

/* Its path from there, which is never absolute and has no "..". A file that was not found keeps its
 * recorded name, if that is such a path. NULL otherwise, and for a system file. */
const char *hl_repository_path(const HlFile *file);
