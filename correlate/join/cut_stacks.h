/* Stacks that end within a library, before any of the user's code. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* How the stack of a sample goes on beyond its last recorded frame. */
typedef struct {
    const HlFrame *frame; /* the next caller, in the stack of */
    const HlFrame *leaf;  /* this other sample */
} HlContinuation;

/* Samples from less deep in the same routine get further. So a cut stack is continued as those are
 * that pass through its outermost routine, in their proportions. Fills `addresses->continued`. */
void hl_cut_stacks_continue(HlSampledAddresses *addresses, const HlProfile *profile);
