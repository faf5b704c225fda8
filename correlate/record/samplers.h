/* The two ways to sample a command. Each writes one perf.data file. */
#pragma once

#include "ccff/base/base.h"
#include "correlate/record/protocol.h"
#include "correlate/record/snapshots.h"

#include <sys/types.h>

typedef struct {
    const char *path; /* of the profile */
    unsigned frequency;
    bool adapts; /* perf may sample faster while threads are short */
    bool stacks; /* whole ones, and not only the nearest callers */
    bool start_paused;
    uint64_t limit; /* bytes; 0 for none */
    HlSnapshotMemory memory;
} HlSampling;

/* `perf record`, attached to a process. It is not the command's parent, so the command's streams,
 * environment and status never pass through it. */
typedef struct HlPerf HlPerf;

/* Returns once perf is sampling `pid`. The error is a clause that says why it cannot. */
HlPerf *hl_perf_attach(const HlSampling *sampling, pid_t pid, GError **error);

/* Returns once perf has obeyed, or has ended. */
void hl_perf_set_paused(HlPerf *perf, bool paused);

/* Whether it has been paused at any time. */
bool hl_perf_was_paused(const HlPerf *perf);

/* perf's clock starts anew in each thread, so it never samples one that is shorter than its period.
 * This runs bursts of a faster clock while many threads end. Returns the milliseconds after which
 * to call it again, or -1 for never. */
int hl_perf_adapt(HlPerf *perf);

/* Completes the file, and frees `perf`. Fails if perf or a write did. `is_full` is whether sampling
 * stopped at the data limit. */
bool hl_perf_finish(HlPerf *perf, bool *is_full, GError **error);

/* The preloaded library in sampler/. */
typedef struct {
    GStrv environment;    /* for the command */
    char *link_directory; /* private */
    char *control_path;   /* private */
} HlBuiltin;

/* Starts the profile. */
HlBuiltin *hl_builtin_new(const HlSampling *sampling, GError **error);
void hl_builtin_free(HlBuiltin *builtin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBuiltin, hl_builtin_free)

/* What the command has left in the control file. */
HlControl hl_builtin_control(const HlBuiltin *builtin);

/* The CPU time that the samples in its profile stand for. */
double hl_builtin_seconds(const char *path);

/* Fails if the profile could not be written to its end, which is then that of a whole record. */
bool hl_builtin_finish(const HlBuiltin *builtin, const char *path, GError **error);

/* Why a program will not load the library. */
typedef struct {
    const char *reason; /* follows the program's name */
    const char *remedy;
    bool loader_complains; /* if it is asked to */
} HlObstacle;

/* NULL if there is none. */
const HlObstacle *hl_builtin_obstacle(const char *program);
