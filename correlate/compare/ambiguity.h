/* Whether a scalar loop that seems new, or that the compiler has new words for, may be an old
 * vector loop. */
#pragma once

#include "correlate/compare/changes.h"
#include "correlate/compare/loop_fingerprint.h"

/* What leaves that open, and the remedy; NULL if nothing does. The loops have been paired, and
 * `files` is from hl_files_pair. */
const char *hl_ambiguity(const HlChanges *changes, const GPtrArray *old_fingerprints,
                         const HlFingerprint *new, GHashTable *files);
