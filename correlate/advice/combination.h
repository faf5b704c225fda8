/* The fixes for a loop as a whole: each lifts all of its blockers, or gains without doing so. */
#pragma once

#include "correlate/advice/catalogue.h"

/* Each HlFix, the best first. `found` is from hl_find_blockers. */
GPtrArray *hl_fixes_to_advise(const HlEvidence *e, const HlBlocker *cause, const GArray *found);

/* An advised fix with the edits that its parts have among `singles`, which are from
 * hl_fixes_to_try. NULL if a part is left to the user. */
HlFix *hl_fix_with_edits(const HlFix *advised, const GPtrArray *singles);
