/* What is left to the user about a value that one iteration hands to the next. */
#pragma once

#include "correlate/advice/proposal.h"

void hl_advise_on_chain(const HlProposal *p);

/* For an index that wraps around. */
void hl_advise_on_ring(const HlProposal *p, const HlBlocker *ring);

/* For x[n] beside x[i], where i runs up to n. False, having added nothing, for any other pair. */
bool hl_advise_on_last_meeting(const HlProposal *p, const HlSourceFact *dependence);

/* For a dependence at a run-time distance that goes through no cycle. */
void hl_advise_on_order(const HlProposal *p, const HlSourceFact *dependence);
