/* Follows a build log to tell which directory the compiler ran in. */
#pragma once

#include "ccff/base/base.h"

typedef struct HlLogDirs HlLogDirs;

HlLogDirs *hl_log_dirs_new(void);
void hl_log_dirs_free(HlLogDirs *dirs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlLogDirs, hl_log_dirs_free)

/* A line that changes the directory holds one of these; see log_prefilter.h. */
extern const char *const hl_log_dirs_keywords[];

/* Takes each line that has a keyword, NUL-terminated, and returns its directory: interned, NULL
 * where the log does not say, or a list (see path.h) where parallel jobs leave it open. */
const char *hl_log_dirs_follow(HlLogDirs *dirs, const char *text, size_t length);

/* The same for a line that has none. */
const char *hl_log_dirs_of(HlLogDirs *dirs, const char *text);

/* Tells that the latest line was a compiler's feedback. */
void hl_log_dirs_answered(HlLogDirs *dirs);
