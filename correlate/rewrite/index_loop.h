/* A range-for over a container, written with an index. */
#pragma once

#include "correlate/rewrite/editor.h"

/* Adds the edits to `edits`, and returns the new header. NULL, having added none, where the loop
 * would not stay the same.
 * The elements are read through `data`, if that is not NULL. */
const char *hl_index_loop(HlEditor *editor, const char *data, GArray *edits);
