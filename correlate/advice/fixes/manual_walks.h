/* What is left to the user of a loop whose data decides how far it goes. */
#pragma once

#include "correlate/advice/proposal.h"

void hl_advise_on_exit(const HlProposal *p);
void hl_advise_on_count(const HlProposal *p);
void hl_advise_on_chase(const HlProposal *p);
