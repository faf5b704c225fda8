/* The calls that stacks pass through: what each reaches, and what the user wrote for it. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* Code whose loops are not the user's to mend: a system library, or code without debug info. */
bool hl_address_is_library(const HlSampledAddress *sampled);

/* Fills in each address's `in_library` and `callback`, once stacks are complete. */
void hl_calls_tally(const HlSampledAddresses *addresses, const HlAnalysis *analysis);

/* Whether time under this call is a parallel runtime's, which mostly waits, and so no loop's. */
bool hl_call_enters_runtime(const HlSampledAddress *call);

/* What a sample's time is spent in, for the loop that holds element `owner` of its stack. */
HlLoopCallee hl_callee_of_stack(HlSourceCache *sources, const GPtrArray *stack, guint owner);
