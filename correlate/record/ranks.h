/* This process's place in a parallel job, and lists of ranks such as "0,2-3". */
#pragma once

#include "ccff/base/base.h"

#define HL_MAX_RANKS (1 << 24)

typedef struct {
    int rank;
    int size;       /* 0 if the launcher does not say */
    const char *id; /* the same in all ranks of the job; may be empty */
    bool is_unique; /* no earlier job can have had this ID */
} HlRank;

/* False if no launcher started this process. */
bool hl_rank_from_environment(HlRank *rank);

/* The lowest rank from `from` on that `list` holds; -1 if there is none or the list is malformed.
 * An empty list holds all ranks. */
int hl_ranks_next(const char *list, int from);
