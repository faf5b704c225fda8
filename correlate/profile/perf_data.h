/* Linux perf's perf.data, in file, pipe and directory form. The contracts are those of formats.h.
 */
#pragma once

#include "correlate/profile/formats.h"

bool hl_perf_recognize(const HlInput *input);
bool hl_perf_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error);

bool hl_perf_recognize_directory(const char *path);
bool hl_perf_read_directory(const char *path, HlProfile *profile, HlProblems *problems,
                            GError **error);
