/* Intel distributes a loop into chunks, each with some of its statements and a verdict of its own.
 * All have the loop's place, so only the dependences that it lists tell what a scalar one holds. */
#pragma once

#include "correlate/advice/evidence.h"

/* Whether a fact is about a dependence in a chunk other than those that stayed scalar. */
bool hl_is_in_other_chunk(const HlEvidence *e, const HlSourceFact *fact);

/* The array that a scalar chunk's dependence pairs with `stored`, or NULL. */
const char *hl_chunk_partner(const HlEvidence *e, const char *stored);
