#pragma once

#include "correlate/source/source_cache.h"

/* The edits that a saved report's patch stands for, as hl_edits_keep gives them. NULL for no patch,
 * and for one that no longer fits the source. */
const HlEdit *hl_saved_edits(HlSourceCache *sources, const char *patch);
