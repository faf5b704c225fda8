/* Counts the threads that have ended, in a perf.data that perf is still writing. */
#pragma once

#include "ccff/base/base.h"

/* Starts as zero but for its path. */
typedef struct {
    const char *path;
    uint64_t offset; /* of the first record that has not been counted */
    uint64_t count;
} HlExits;

/* Reads only what was added since the last call. */
uint64_t hl_exits_count(HlExits *exits);
