/* What a recorded stack leaves out. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* A tail call hides its caller, and so to frame pointers does a function that sets up no frame.
 * Fills `addresses->skipped` where the machine code leaves one choice, appends the new addresses to
 * the list, and gives each call its `callee`. */
void hl_stacks_complete(HlSampledAddresses *addresses, const HlAnalysis *analysis);

/* Replaces the contents of `stack` with the HlSampledAddresses of a sample, innermost first. */
void hl_stack_of(const HlSampledAddresses *addresses, const HlFrame *leaf, GPtrArray *stack);

/* Whether a stack ends before main or a thread's start because no more of it was recorded. */
bool hl_stack_is_cut(const HlSampledAddresses *addresses, const HlFrame *leaf);

/* Raises short-stacks if much of the time is in stacks that end early. */
void hl_stacks_check(const HlAnalysis *analysis);
