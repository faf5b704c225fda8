/* The one catalogue of fixes: what `report` advises is what `try` tries and `explain` explains. */
#pragma once

#include "correlate/advice/proposal.h"

/* Each HlFix for the loop's cause, the narrowest first, without edits. */
GPtrArray *hl_fixes_to_advise(const HlEvidence *e, const HlBlocker *cause, const GArray *blockers);

/* Each HlFix that flags or edits can make, for any of the loop's blockers, the safest first. Where
 * there is none, `*why` says so. */
GPtrArray *hl_fixes_to_try(const HlLoop *loop, const HlAnalysis *analysis, const char **why);

/* Each HlFixHelp for a cause, the narrowest first. The caller frees the array. */
GPtrArray *hl_fixes_to_explain(HlCause cause);
