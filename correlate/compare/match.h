/* Finding each loop of one build again in another. */
#pragma once

#include "correlate/compare/loop_fingerprint.h"

/* Sets the `partner` of the HlFingerprints in both arrays, which are by site. `files` is from
 * hl_files_pair, and `unedited` is the set of `before`'s files whose lines have not moved. */
void hl_fingerprints_match(const GPtrArray *before, const GPtrArray *after, GHashTable *files,
                           GHashTable *unedited);
