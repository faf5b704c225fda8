/* The files under the user's debug directories, which are walked once and only when asked. */
#pragma once

#include <glib.h>

typedef struct HlDebugDirIndex HlDebugDirIndex;

/* `dirs` ends with NULL, and must outlast the index. */
HlDebugDirIndex *hl_debug_dir_index_new(const char *const *dirs);
void hl_debug_dir_index_free(HlDebugDirIndex *dir_index);

/* Interned paths, possibly none. `build_id` is interned. */
const GPtrArray *hl_debug_dir_index_named(HlDebugDirIndex *dir_index, const char *base_name);
const GPtrArray *hl_debug_dir_index_built(HlDebugDirIndex *dir_index, const char *build_id);
