/* A scratch directory, and the commands that run for it: in parallel, and within a time limit. */
#pragma once

#include "ccff/base/base.h"

typedef struct {
    GPtrArray *words; /* the command; no shell sees it */
    const char *dir;  /* NULL for the current one */
    const char *log;  /* takes its standard error and, without `output`, its standard output */
    const char *output;
    bool finished; /* it ran to its end, however that was */
    int status;    /* as from wait() */
    double seconds;
} HlJob;

typedef struct HlWorkshop HlWorkshop;

/* Until it is freed, SIGINT, SIGTERM and SIGHUP only end its jobs. */
HlWorkshop *hl_workshop_new(double time_limit, unsigned parallel, GError **error);

/* Removes the directory, and then raises such a signal again. */
void hl_workshop_free(HlWorkshop *workshop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlWorkshop, hl_workshop_free)

/* A new, empty directory in it. Interned. */
const char *hl_workshop_bench(HlWorkshop *workshop);

/* Runs each HlJob. `progress`, which may be NULL, hears of each end. */
void hl_workshop_run(HlWorkshop *workshop, const GPtrArray *jobs,
                     void (*progress)(unsigned done, unsigned all));

bool hl_workshop_out_of_time(const HlWorkshop *workshop);

/* Why a job failed, from the first error in its log; NULL if it succeeded. */
const char *hl_job_failure(const HlJob *job);

/* The command as it could be typed into a shell. Interned. */
const char *hl_job_spelling(const HlJob *job);
