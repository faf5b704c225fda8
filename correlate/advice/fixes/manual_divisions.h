/* Divisions that a loop could do without, where that is left to the user. */
#pragma once

#include "correlate/advice/evidence.h"

/* How, in words; NULL if the source shows no way. Interned. */
const char *hl_fewer_divisions(const HlEvidence *e);

/* The same for the remainder of a sum by a constant, which takes no divider. */
const char *hl_fewer_remainders(const HlEvidence *e);

/* For a loop that waits on the divider, where its source suggests nothing. */
const char *hl_cheaper_divisions(const HlEvidence *e);
