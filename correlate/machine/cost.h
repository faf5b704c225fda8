/* The cycles that one pass of a machine loop needs at least, on a typical wide processor of today,
 * if all its data is in the nearest cache and its branches are predicted. */
#pragma once

#include "correlate/machine/dataflow.h"

typedef struct {
    double chain;   /* along the longest dependence from one pass to the next */
    double issue;   /* to start its instructions */
    double divider; /* for which its divisions and roots hold their unit */
    uint32_t instructions;
    bool chain_divides;
    /* Loads of more than a recent store holds, which must wait until that is in the cache. */
    uint32_t blocked_loads[8], blocked_count;
} HlPassCost;

/* `path` has the HlBlocks of one way through the loop. `pass` must have an `end`. */
HlPassCost hl_pass_cost(const HlDataFlow *pass, const GPtrArray *path);
