/* The text report's entries: the copies of one source loop that fare the same, summed. */
#pragma once

#include "report/common/view.h"

typedef struct {
    HlLoop sum;        /* the hottest copy with the time of all; it owns only that time */
    GPtrArray *copies; /* HlLoop, hottest first */
    bool is_kept;      /* by --changed */
    bool is_split;     /* other copies of its source loop have samples and another entry */
} HlEntry;

/* Each HlEntry, by own time and then in the order of the analysis's loops. */
GPtrArray *hl_entries_new(const HlAnalysis *analysis, const HlView *view);

/* Which copies an entry stands for, with their shares; NULL if its loop has just the one. */
const char *hl_entry_copies(const HlAnalysis *analysis, const HlEntry *entry);
