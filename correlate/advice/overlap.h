/* Promises that arrays do not overlap, and the calls that refute them. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/fix.h"

/* A call that passes overlapping arrays to the loop's function. */
typedef struct {
    HlSite site; /* zero if none was found */
    const char *stored, *other;
} HlOverlappingCall;

HlOverlappingCall hl_find_overlapping_call(const HlEvidence *e);

/* Adds what reordering the loop's accesses takes: a promise for the arrays that the code does not
 * show to be apart. Returns false if a call refutes that. */
bool hl_fix_require_apart(HlFix *fix, const HlEvidence *e);

/* The same for these HlOverlap, with each array named, and none that all callers keep apart. */
bool hl_fix_require_distinct(HlFix *fix, const HlEvidence *e, const GArray *overlaps);

/* Whether sampled registers show the arrays to overlap that a fix takes to be apart. */
bool hl_run_refutes(const HlEvidence *e, const HlFix *fix);

extern const HlConditionKind hl_needs_separate_rows;
