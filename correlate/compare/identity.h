/* What a loop is known by from one build to the next, and what its author asks of it. */
#pragma once

#include "correlate/analysis.h"

/* A table from each HlLoop to an interned name in hex, which outlasts edits around it and in its
 * body. The inlined copies of one source loop share it; two source loops never do. */
GHashTable *hl_identities(const HlAnalysis *analysis);

typedef enum {
    HL_MARK_NONE,
    HL_MARK_IGNORE,
    HL_MARK_MUST_VECTORIZE,
} HlMark;

/* By a `hotloop: ...` comment on the loop. */
HlMark hl_loop_mark(const HlAnalysis *analysis, const HlLoop *loop);
