/* The directory that `hotloop record` writes. docs/record.md specifies its layout. */
#pragma once

#include "ccff/base/problem.h"
#include "correlate/record/ranks.h"

#define HL_DEFAULT_RECORDING "hotloop.data"

/* The paths of the profiles that make up the newest run in `directory`, or NULL if it is not a
 * recording. The array owns them. `directory` may also be one run of a recording. If there are
 * none, a problem says why. Problems also name missing and empty ranks. */
GPtrArray *hl_recording_files(const char *directory, HlProblems *problems);

/* Makes a new run in `directory`, which must be missing, empty or a recording. Returns the path
 * that its profile is to have. Safe while others do the same. */
char *hl_recording_add_run(const char *directory, GError **error);

/* The same for one rank: all ranks of a job get a file in one run, and none waits for another.
 * `picked` lists the ranks that record, as for hl_ranks_next. */
char *hl_recording_add_rank(const char *directory, const HlRank *rank, const char *picked,
                            GError **error);

/* Takes back such a profile, and its run if that holds no other. */
void hl_recording_remove_run(const char *profile);

/* Renames a profile that lacks the end of its run, so that every report on it says so. Returns the
 * path that it now has. Interned. */
const char *hl_recording_mark_partial(const char *profile);

/* The MPI rank whose profile `path` is, by its name; -1 if it is no rank's. */
int hl_recording_rank(const char *path);
