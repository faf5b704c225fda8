/* A scratch directory, and the commands that run for it: in parallel, and within a time limit. */
#pragma once

#include "ccff/base/base.h"

typedef struct {
    GPtrArray *words;   /* the command; no shell sees it */
    const char *dir;    /* NULL for the current one */
    const char *output; /* the file for its standard output; NULL if that is not wanted */
    bool finished;      /* it ran to its end, however that was */
    int status;         /* as from wait() */
    double seconds;
    const char *complaint; /* the first error that it printed, or NULL */
} HlJob;

typedef struct HlWorkshop HlWorkshop;

/* It holds signals until it is freed, so they only end its jobs. */
HlWorkshop *hl_workshop_new(double time_limit, unsigned parallel, GError **error);

/* Removes the directory. */
void hl_workshop_free(HlWorkshop *workshop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlWorkshop, hl_workshop_free)

/* A new, empty directory in it. Interned. */
const char *hl_workshop_bench(HlWorkshop *workshop);

/* Runs each HlJob. Each end is a step of the progress. */
void hl_workshop_run(HlWorkshop *workshop, const GPtrArray *jobs);

/* Also after a signal, and once the room has run out. */
bool hl_workshop_out_of_time(const HlWorkshop *workshop);

/* Writes a file in it. */
bool hl_workshop_write(HlWorkshop *workshop, const char *path, const char *text, GError **error);

/* Fails if a file could not be written whole. No job's outcome can be trusted then. */
bool hl_workshop_had_room(const HlWorkshop *workshop, GError **error);

/* Why a job failed; NULL if it succeeded. */
const char *hl_job_failure(const HlJob *job);

/* The command as it could be typed into a shell. Interned. */
const char *hl_job_spelling(const HlJob *job);
