/* Which files of two builds stand for each other. */
#pragma once

#include "correlate/compare/loop_fingerprint.h"

/* A table from each HlFile of either build to that of the other whose path ends most alike. It
 * has the files with loops or remarks, and those that were compiled or read. */
GHashTable *hl_files_pair(const HlAnalysis *before, const HlAnalysis *after);

/* The set of the files of `before`'s fingerprints that are known to have their partners' text. */
GHashTable *hl_files_unedited(const HlAnalysis *before, const HlAnalysis *after, GHashTable *pairs,
                              const GPtrArray *fingerprints);
