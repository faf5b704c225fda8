/* What the calls in a file pass to a function. */
#pragma once

#include "correlate/source/scan/source.h"

/* Two arrays that a function uses: each a parameter, or else a global. */
typedef struct {
    const char *function;
    unsigned count; /* of its parameters */
    const char *names[2];
    int positions[2];  /* -1 for a global */
    bool by_reference; /* to objects, which an assignment copies */
} HlArrayPair;

HlArrayPair hl_array_pair(HlSource *source, const HlSourceFunction *function, const char *a,
                          const char *b);

/* The line of a call that makes them the same array, or parts of one that are not seen to be apart;
 * else 0. */
uint32_t hl_source_overlapping_call(HlSource *source, const HlArrayPair *pair);
