/* What is left to the user of a loop that does not walk its data in order. */
#pragma once

#include "correlate/advice/proposal.h"

void hl_advise_on_stride(const HlProposal *p);

/* Advises what remains where the layout of an access's array is not for this loop to choose.
 * Returns false if it is. */
bool hl_advise_on_fixed_layout(const HlProposal *p, const char *access);

/* Whether two elements, as written, are of one array. */
bool hl_is_same_array(const char *a, const char *b);

/* A list of an element and those of other arrays that are read with it, by the same subscript from
 * scattered places; NULL if there are none. */
const char *hl_arrays_gathered_with(const HlEvidence *e, const char *element);

/* For vector code that a stride makes move its elements one by one. */
void hl_advise_on_lanes(const HlProposal *p);

/* For an access that is consecutive along an outer loop, which cannot become the inner one. */
void hl_advise_on_column(const HlProposal *p, const HlSourceFact *column);
