/* How work and waiting are spread over threads. Each array of tallies has one for each thread of
 * the profile's `thread_list`. */
#pragma once

#include "correlate/views/activity.h"

/* In weight. `imbalance` is the part of the busiest thread's time that even shares would save. */
typedef struct {
    unsigned count;
    double min, mean, max, imbalance;
    bool is_real; /* large, and beyond the sampling error */
} HlSpread;

typedef struct {
    const HlLoop *loop;
    HlTally *tallies; /* its own time */
    bool *members;    /* the threads that ran it, or belong to a team that did */
    HlSpread spread;  /* over those */
    const char *hint; /* NULL if there is none */
} HlLoopBalance;

typedef struct HlBalance {
    HlTally *doing[HL_DOING_COUNT];
    HlSpread work;
    GPtrArray *loops;      /* HlLoopBalance, for each loop with own time, in the analysis's order */
    const HlImage *hidden; /* as hl_activities_hidden */
} HlBalance;

/* NULL unless the profile has slices. */
HlBalance *hl_balance_new(const HlAnalysis *analysis);
void hl_balance_free(HlBalance *balance);
