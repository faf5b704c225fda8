/* What a patch changes beyond its own lines, by way of the functions, macros, types and variables
 * that those lines declare. */
#pragma once

#include "correlate/compare/patch.h"
#include "correlate/model/analysis.h"

/* From then on, `patch` also touches what it reaches in this build, and each scalar loop that must
 * vectorize. It may affect the rest of each function that changes, and of each unit whose
 * declarations do. It may be NULL. */
void hl_patch_follow(HlPatch *patch, const HlAnalysis *analysis);
