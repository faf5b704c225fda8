/* Which stretches of source `annotate` shows. */
#pragma once

#include "report/common/view.h"

typedef struct {
    const HlFile *file;
    const char *function; /* NULL for a whole file */
    uint32_t first, last;
    HlTally tally;
} HlExcerpt;

/* Each HlExcerpt: those that the view names, else the hottest functions, else those with a missed
 * loop. Fails if a name matches nothing. */
GPtrArray *hl_excerpts_select(const HlAnalysis *analysis, const HlView *view, GError **error);
