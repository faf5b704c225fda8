/* Regular expressions over bytes, compiled on first use. Safe from any thread. */
#pragma once

#include "ccff/base/base.h"

/* Declare one as `static HlPattern name = {.source = "..."}`. */
typedef struct {
    const char *source;
    void *code;
    bool is_native;
} HlPattern;

enum {
    HL_MAX_GROUPS = 12
};

/* A part of the text; `start` is NULL for a group that took no part. */
typedef struct {
    const char *start;
    size_t length;
} HlSpan;

typedef struct {
    HlSpan group[HL_MAX_GROUPS]; /* 0 is the whole match */
} HlMatch;

/* `match` may be NULL. */
bool hl_match(HlPattern *pattern, const char *text, size_t length, HlMatch *match);
bool hl_match_string(HlPattern *pattern, const char *text, HlMatch *match);

/* A pattern that a user wrote, in which ^ and $ match at each line. */
HlPattern *hl_pattern_new(const char *source, GError **error);
void hl_pattern_free(HlPattern *pattern);

/* The HlSpan of each match's first group or, in a pattern without groups, of the whole match. */
GArray *hl_match_all(HlPattern *pattern, HlSpan text);

/* A table whose rows each begin with an HlPattern that is anchored by "^". */
typedef struct {
    const void *rows;
    size_t count, row_size;
    HlPattern all;
} HlPatternTable;

#define HL_PATTERN_TABLE(array)                                                    \
    {                                                                              \
        .rows = (array), .count = G_N_ELEMENTS(array), .row_size = sizeof *(array) \
    }

/* The first row that matches, or NULL. It tries them as one pattern, which is far quicker. */
const void *hl_match_row(HlPatternTable *table, const char *text, size_t length, HlMatch *match);

/* Interned; NULL for a group that took no part. */
const char *hl_span_intern(HlSpan span);

/* Without the blanks at its end. */
static inline HlSpan hl_span_chomp(HlSpan span)
{
    while (span.length && g_ascii_isspace(span.start[span.length - 1]))
        span.length--;
    return span;
}

/* Its leading digits, or 0. Saturates. */
uint32_t hl_span_number(HlSpan span);
