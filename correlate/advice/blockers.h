/* The things that keep a loop scalar, each found from instructions, source and remarks together. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/blocker.h"

/* In a loop without a count, such as a decoder's, the state that each step hands on; else NULL. */
const HlBlocker *hl_blockers_chain(const HlEvidence *e, const GArray *found);

/* Each HlBlocker, the deepest first. They point into the evidence. */
GArray *hl_find_blockers(const HlEvidence *e);

/* For the rules in rules/. Sets the blocker's place and whether it ran, and adds it to `found`
 * unless it has no weight, or an earlier one of its cause says the same of that line. */
void hl_blockers_add(const HlEvidence *e, GArray *found, HlBlocker blocker);

/* Those of `found` that are worth the user's attention, after `cause` itself; none if that is no
 * obstacle. */
GArray *hl_blockers_standing(const HlEvidence *e, const HlBlocker *cause, const GArray *found);

/* With its place and whether it ran. */
HlBlocker hl_blocker_placed(const HlEvidence *e, HlBlocker blocker);

/* Whether it is floor or the like, on a target that has no vector instruction for that. */
bool hl_blocker_lacks_rounding_instruction(const HlEvidence *e, const HlBlocker *blocker);
