/* The blocks inside one section. docs/section.md specifies their bytes. */
#pragma once

#include "ccff/embed/section.h"

/* Adds an HlPacked to `packed` for each block with a sound header. `problems` may be NULL. */
void hl_blocks_scan(GBytes *section, const char *holder, GPtrArray *packed, HlProblems *problems);

/* An array that owns the HlPacked put in it. */
GPtrArray *hl_packed_array_new(void);
