/* Running a command so that nothing that it writes reaches the user's files. */
#pragma once

#include "correlate/trial/isolation/tracer.h"
#include "correlate/trial/run/comparison.h"
#include "correlate/trial/run/job_runner.h"

typedef struct {
    const char *path; /* a real path, such as that of the user's program or library */
    const char *file; /* what the run finds there */
} HlSubstitute;

typedef struct {
    const char *command; /* for the shell */
    const char *check;   /* one to run next, on its files and standard output; or NULL */
    const GArray *substitutes;
    double clock_rate;     /* how much too fast its clocks run; 0 leaves them alone */
    double time_limit;     /* 0 for only that of the runner */
    const char *recording; /* a new path in the runner's directory, to sample it into; or NULL */
    bool is_short;         /* and so sampled more often */
} HlRunRequest;

typedef struct {
    HlExit end;
    HlProducts products;
    bool used_substitute;
    bool failed_check;
} HlRun;

/* Every run starts from the user's files as they are. Fails if it cannot be isolated, or if the
 * runner is out of time or room. */
HlRun *hl_run_isolated(HlJobRunner *runner, const HlRunRequest *request, GError **error);

/* Two at once on one CPU, so that whatever slows that CPU slows them alike. Returns whether both
 * could be run. The caller frees them in either case. */
bool hl_run_together(HlJobRunner *runner, const HlRunRequest *requests, HlRun **runs);

void hl_run_free(HlRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRun, hl_run_free)
