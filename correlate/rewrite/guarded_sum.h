/* Writing `if (test) sum += term` as a sum of the term or 0. */
#pragma once

#include "correlate/advice/proposal.h"

/* Adds those edits to a fix, and returns words such as "write line 5 as '...', and "; else "". */
const char *hl_unguard_sums(const HlProposal *p, HlFix *fix);
