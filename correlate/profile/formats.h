/* Reading a profile of any known format. Several inputs may fill one HlProfile. */
#pragma once

#include "ccff/base/input.h"
#include "ccff/base/problem.h"
#include "correlate/profile/profile.h"

bool hl_profile_recognize(const HlInput *input);

/* Damage that reading gets past, such as a torn tail, goes to `problems`. */
bool hl_profile_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error);

/* Whether a directory as a whole is one profile, as `perf record --threads` writes. */
bool hl_profile_recognize_directory(const char *path);
bool hl_profile_read_directory(const char *path, HlProfile *profile, HlProblems *problems,
                               GError **error);
