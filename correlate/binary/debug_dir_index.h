/* The files under the user's debug directories, which are walked once and only when asked. */
#pragma once

#include <glib.h>

typedef struct HlShelf HlShelf;

/* `dirs` ends with NULL, and must outlast the shelf. */
HlShelf *hl_shelf_new(const char *const *dirs);
void hl_shelf_free(HlShelf *shelf);

/* Interned paths, possibly none. `build_id` is interned. */
const GPtrArray *hl_shelf_named(HlShelf *shelf, const char *base_name);
const GPtrArray *hl_shelf_built(HlShelf *shelf, const char *build_id);
