/* Writing down, once a run has ended, what its profile cannot say. */
#pragma once

#include "correlate/profile/run_info.h"

/* Keeps the CPU time that the samples should cover, and the digest of each sampled file that has no
 * build ID. Writes nothing if there is no such file, and too little time for a gap. */
bool hl_summarize_run(const char *profile, HlCpuTime used, GError **error);
