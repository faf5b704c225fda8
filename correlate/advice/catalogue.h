/* The one catalogue of fixes: what `report` advises is what `try` tries and `explain` explains. */
#pragma once

#include "correlate/advice/proposal.h"

/* Each HlFix for one blocker of those `found`, the narrowest first; edits may be missing. `with` is
 * the fix that they would join, or NULL. */
GPtrArray *hl_fixes_for(const HlEvidence *e, const HlBlocker *blocker, const GArray *found,
                        const HlFix *with);

/* Adds to `fixes`, which are those for its blockers, the ones for what limits a loop. */
void hl_fixes_add_for_limit(const HlEvidence *e, const GArray *found, GPtrArray *fixes);

/* Each HlFix that flags or edits can make, for any of the loop's blockers, the safest first. Where
 * there is none, `*why` says so. */
GPtrArray *hl_fixes_to_try(const HlLoop *loop, const HlAnalysis *analysis, const char **why);

/* Each HlFixHelp for a cause, the narrowest first. The caller frees the array. */
GPtrArray *hl_fixes_to_explain(HlCause cause);

/* Lets one kind of fix ask another, whose proposals the run may refute as it does any. */
void hl_fixes_add_of_kind(const HlProposal *p, const HlFixKind *kind);

extern const HlFixKind hl_fix_contiguous, hl_fix_inline, hl_fix_interchange, hl_fix_restrict,
    hl_fix_shared_walk, hl_fix_simd, hl_fix_tiling;
