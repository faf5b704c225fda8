/* Which of a loop's blockers, or what else, is the reason that it runs as it does. */
#pragma once

#include "correlate/advice/blockers.h"

HlBlocker hl_decide_cause(const HlEvidence *e, const GArray *blockers);

/* The share of a loop's samples in one of its parts, in whole percent. */
const char *hl_percent_in_part(const HlMachine *machine, HlPart part);
