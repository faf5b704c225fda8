/* An amount of sampled time. */
#pragma once

#include "ccff/base/base.h"

typedef struct {
    uint64_t samples, weight;
} HlTally;

static inline void hl_tally_add(HlTally *sum, HlTally more)
{
    sum->samples += more.samples;
    sum->weight += more.weight;
}

/* Time that the sampler missed has weight and no samples. */
static inline bool hl_tally_any(HlTally tally)
{
    return tally.samples || tally.weight;
}

/* Whether a piece of code had samples. */
typedef enum {
    HL_EXECUTION_UNKNOWN, /* there is no profile, or its samples are too few */
    HL_EXECUTED,
    HL_NEVER_EXECUTED,
} HlExecution;
