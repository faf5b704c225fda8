/* What is left to the user of a loop whose data decides how far it goes. */
#pragma once

#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

/* The test that sets an element against a key, such as a[i] < x or p->id == id; else NULL. */
const HlNode *hl_key_test(const HlBody *body, const HlNode **element);

void hl_advise_on_exit(const HlProposal *p);
void hl_advise_on_count(const HlProposal *p);
void hl_advise_on_chase(const HlProposal *p);
