/* What frame pointers leave out of a stack. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* A function that sets up no frame hides its caller. Fills `addresses->skipped` where the machine
 * code leaves one choice, and appends the new addresses to the list. */
void hl_stacks_complete(HlSampledAddresses *addresses, const HlAnalysis *analysis);

/* Replaces the contents of `stack` with the HlSampledAddresses of a sample, innermost first. */
void hl_stack_of(const HlSampledAddresses *addresses, const HlFrame *leaf, GPtrArray *stack);

/* Raises short-stacks if much of the time is in stacks that end early. */
void hl_stacks_check(const HlAnalysis *analysis);
