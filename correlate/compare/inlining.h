/* Calls that one build inlined and the next does not. */
#pragma once

#include "correlate/compare/changes.h"
#include "correlate/compare/profile_shares.h"

/* Adds an HlChange for each that is hot or, without a profile, that is in a loop. `timed_by` leads
 * from a loop of the new build to the HlFingerprint that has its share. */
void hl_inlining_compare(HlChanges *changes, const HlShares *shares, GHashTable *timed_by);
