/* Tells apart the copies of a loop that unrolling the loop around it made. Each has versions of its
 * own, and the compiler judged each by itself. */
#pragma once

#include "correlate/machine/code.h"

typedef struct {
    const HlBlock *entry; /* it dominates this copy and the later ones; NULL for the first */
    uint32_t bits;        /* of its widest vector code; 0 if it has none */
} HlUnrolledCopy;

/* Each HlUnrolledCopy, in the order in which they run. `versions` are the HlCodeLoops of one source
 * loop, all innermost and within the same machine loop; they get sorted. */
GArray *hl_unrolled_copies_find(const HlCode *code, GPtrArray *versions);

const HlUnrolledCopy *hl_unrolled_copy_at(const GArray *copies, const HlBlock *block);
