/* Which files of two builds stand for each other. */
#pragma once

#include "correlate/model/analysis.h"

/* A table from each HlFile of either build to that of the other whose path ends most alike. It
 * has the files with loops or remarks, and those that were compiled or read. */
GHashTable *hl_files_pair(const HlAnalysis *before, const HlAnalysis *after);

/* Whether both builds are known to have the same text in a file of `before` and its partner. */
bool hl_files_same_text(const HlAnalysis *before, const HlAnalysis *after, GHashTable *pairs,
                        const HlFile *file);
