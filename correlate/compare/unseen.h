/* Whether a loop that only the old build shows is gone, or is hidden by what the new one lacks. */
#pragma once

#include "correlate/compare/changes.h"
#include "correlate/compare/loop_fingerprint.h"

/* After pairing, adds an HL_CHANGE_UNSEEN for each old loop that the new build neither shows nor
 * shows to be gone. `settled` is the set of the fingerprints that have a change. */
void hl_unseen_add(HlChanges *changes, const GPtrArray *fingerprints, GHashTable *settled);
