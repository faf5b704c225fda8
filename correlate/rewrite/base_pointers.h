/* Under `omp simd reduction`, GCC loads an array's address anew for each element if that lies
 * behind a pointer, and so makes vector code that is no faster. */
#pragma once

#include "correlate/advice/proposal.h"

/* Adds the edits that copy such addresses into locals. Returns the words for that, or "". */
const char *hl_hoist_base_pointers(const HlProposal *p, HlFix *fix);

/* The same for the container of a range-based for. Returns the local's name, or NULL. */
const char *hl_hoist_range_data(const HlProposal *p, HlFix *fix);
