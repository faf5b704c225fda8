/* What is left to the user about a call that stays in a loop. */
#pragma once

#include "correlate/advice/proposal.h"

extern const HlConditionKind hl_only_if;

void hl_advise_on_call(const HlProposal *p);
