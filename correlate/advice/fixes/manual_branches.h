/* What is left to the user about a branch that stays in a loop. */
#pragma once

#include "correlate/advice/proposal.h"

void hl_advise_on_branch(const HlProposal *p);
