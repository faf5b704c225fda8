/* What a recording says of its run. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/model/build_options.h"
#include "correlate/profile/run_info.h"
#include "correlate/record/snapshots.h"

/* What an analysis says of the run and the build as a whole. */

/* From 0 to 1; 0 without a profile. */
double hl_share(const HlAnalysis *analysis, HlTally tally);

/* How a unit was compiled or, for a NULL unit, a main file: by the debug info and the feedback. */
const HlBuildOptions *hl_analysis_options(const HlAnalysis *analysis, const HlUnit *unit,
                                          const HlFile *file);

/* Half the width of the 95% confidence interval of a share, from 0 to 1; 0 if nothing was sampled.
 */
double hl_share_margin(const HlAnalysis *analysis, double share);

/* The main unit's compiler and chief flags, as "GCC 12.2 -O3", live or saved; NULL if not known. */
const char *hl_analysis_build(const HlAnalysis *analysis);

/* Keeps the CPU time that the samples should cover, the use of memory, the digest of each sampled
 * file that has no build ID, and the figures that `snapshots`, which may be NULL, give. Writes
 * nothing if there is none of those, and too little time for a gap. */
bool hl_summarize_run(const char *profile, HlCpuTime used, HlPageUse memory,
                      const HlSnapshots *snapshots, GError **error);
