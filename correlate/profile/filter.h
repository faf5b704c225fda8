/* Which samples of a profile are kept, and in how much detail. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_DETAIL_NONE,
    HL_DETAIL_THREADS,
    HL_DETAIL_TIMES, /* by thread too */
} HlDetail;

/* All zero keeps every sample. */
typedef struct {
    bool timed;
    uint64_t from, to;       /* nanoseconds into the run; `to` is excluded */
    GArray *threads, *ranks; /* lists of numbers; NULL for all */
    HlDetail detail;
} HlFilter;

/* Each text is the value of its option, or NULL. */
bool hl_filter_parse(HlFilter *filter, const char *time, const char *threads, const char *ranks,
                     GError **error);
void hl_filter_clear(HlFilter *filter);

/* Whether a list, which may be NULL for all, holds a number. */
bool hl_filter_lists(const GArray *list, uint64_t number);

/* `rank` is -1 for none. */
bool hl_filter_keeps_rank(const HlFilter *filter, int rank);

/* "0-3,8" for a set of GUINT_TO_POINTER numbers, cut short if it is long. Interned. */
const char *hl_filter_spell(GHashTable *numbers);
