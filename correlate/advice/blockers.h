/* The things that keep a loop scalar, each found from instructions, source and remarks together. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/blocker.h"

/* Each HlBlocker, the deepest first. They point into the evidence. */
GArray *hl_find_blockers(const HlEvidence *e);

/* Whether it is floor or the like, on a target that has no vector instruction for that. */
bool hl_blocker_lacks_rounding_instruction(const HlEvidence *e, const HlBlocker *blocker);
