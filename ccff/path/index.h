/* The regular files under some directories, by the ends of their paths. */
#pragma once

#include "ccff/base/base.h"

typedef struct HlFileIndex HlFileIndex;

/* `roots` are real paths. Reads at most `limit` directory entries, the shallowest first. Links to
 * files are listed; links to directories are not followed. */
HlFileIndex *hl_file_index_new(const GPtrArray *roots, size_t limit);
void hl_file_index_free(HlFileIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlFileIndex, hl_file_index_free)

/* False if the limit cut it short. */
bool hl_file_index_is_whole(const HlFileIndex *index);

/* Absolute paths, by depth and then by name. They last as long as the index. */
const GPtrArray *hl_file_index_all(const HlFileIndex *index);

/* For one of those very strings. The others are real paths. */
bool hl_file_index_is_link(const HlFileIndex *index, const char *file);

/* Element N lists the files whose last N + 1 parts are those of `path`, whatever their case and the
 * form of their accents. None is empty. The caller frees the outer array. */
GPtrArray *hl_file_index_endings(HlFileIndex *index, const char *path);
