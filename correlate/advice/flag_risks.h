/* What a compiler flag may do to a program's results. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/fix.h"

/* Adds flags, which have blanks between them, and their conditions. Returns the code that they are
 * known to break, as "the compensated sum at sum.c:9", or NULL. */
const char *hl_fix_add_flags(HlFix *fix, const HlEvidence *e, const char *flags);

/* Whether there are such flags, and they break no code that is known. */
bool hl_flags_are_usable(const HlEvidence *e, const char *flags);

/* Where the build already lets the compiler fuse or regroup arithmetic as it sees fit, any change
 * in what it optimizes may change rounding. Adds that condition there. */
void hl_fix_require_same_rounding(HlFix *fix, const HlEvidence *e);

/* Whether a build with the flags of `given` has the effect of all that are `wanted`. */
bool hl_flags_imply(const GPtrArray *given, const GPtrArray *wanted);

extern const HlConditionKind hl_uses_vector_math;

/* Whether what they would break is in the loop's function, and so would move with it. */
bool hl_flags_break_own_function(const HlEvidence *e, const char *flags);
