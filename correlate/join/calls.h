/* The calls that stacks pass through: what each reaches, and what the user wrote for it. */
#pragma once

#include "correlate/join/sampled_addresses.h"

/* Code whose loops are not the user's to mend: a system library, or code without debug info. */
bool hl_address_is_library(const HlSampledAddress *sampled);

/* Fills in each address's `in_library` and `callback`, once stacks are complete. */
void hl_calls_tally(const HlSampledAddresses *addresses, const HlAnalysis *analysis);

/* The element of a stack whose loop the sample is for; else the length. `in_runtime` is whether the
 * search ended at a call into OpenMP or MPI, which mostly waits. */
guint hl_owner_of_stack(const HlAnalysis *analysis, const GPtrArray *stack, bool *in_runtime);

/* For `analysis->lone_calls`, once the loops are mapped. */
GArray *hl_lone_calls_find(const HlAnalysis *analysis);

/* What a sample's time is spent in, for the loop that holds element `owner` of its stack. */
HlLoopCallee hl_callee_of_stack(HlSourceCache *sources, const GPtrArray *stack, guint owner);
