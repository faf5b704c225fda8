/* The reader of each format. The contracts are those of formats.h. */
#pragma once

#include "ccff/base/lines.h"
#include "correlate/profile/formats.h"

/* Ends the reading of `lines`. Where they were cut, that is a problem and the samples count. */
bool hl_text_profile_finish(HlLineReader *lines, const char *name, HlProblems *problems,
                            GError **error);

bool hl_perf_recognize(const HlInput *input);
bool hl_perf_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error);

bool hl_callgrind_recognize(const HlInput *input);
bool hl_callgrind_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error);

bool hl_perf_script_recognize(const HlInput *input);
bool hl_perf_script_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error);

bool hl_vtune_recognize(const HlInput *input);
bool hl_vtune_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error);
