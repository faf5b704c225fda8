/* What a loop is known by from one build to the next, and what its author asks of it. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/source/scan/source.h"

/* A table from each HlLoop to an interned name in hex, which outlasts edits around it and in its
 * body. The inlined copies of one source loop share it; two source loops never do. */
GHashTable *hl_identities(const HlAnalysis *analysis);

/* A sketch of a source loop's tokens, to tell how alike two texts are: words of eight hex digits,
 * for the whole text and then for some of its pairs of tokens. Interned. */
const char *hl_shape(HlSource *source, const HlSourceLoop *loop);

/* That of a loop as it was compiled; NULL if its text is not known. */
const char *hl_loop_shape(const HlAnalysis *analysis, const HlLoop *loop);

int hl_compare_hashes(const void *a, const void *b); /* of uint32_t */

/* The caller frees the array. */
GPtrArray *hl_loops_by_site(const HlAnalysis *analysis);

typedef enum {
    HL_MARK_NONE,
    HL_MARK_IGNORE,
    HL_MARK_MUST_VECTORIZE,
} HlMark;

/* By a `hotloop: ...` comment on the loop or on one around it; for a loop in a system header, on
 * the user's call. */
HlMark hl_loop_mark(const HlAnalysis *analysis, const HlLoop *loop);

/* Whether it is scalar, and must vectorize. A mark on a nest is about its innermost loops. */
bool hl_loop_breaks_mark(const HlAnalysis *analysis, const HlLoop *loop);

/* "ignore", "must-vectorize"; NULL for none. */
const char *hl_mark_name(HlMark mark);
