/* The directory that `hotloop record` writes. */
#pragma once

#include "ccff/base/problem.h"

/* The paths of the profiles that make up the newest run in `directory`, or NULL if it is not a
 * recording. The array owns them. */
GPtrArray *hl_recording_files(const char *directory, HlProblems *problems);
