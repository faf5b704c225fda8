/* Time in gfortran's MATMUL. */
#pragma once

#include "correlate/advice/proposal.h"

/* Returns whether the routine is that one, and there is advice. */
bool hl_advise_on_product(const HlProposal *p, const char *routine);
