/* A scratch directory, and the commands that run for it: in parallel, and within a time limit. */
#pragma once

#include "ccff/base/base.h"

typedef struct {
    GPtrArray *words;      /* the command; no shell sees it */
    const char *dir;       /* NULL for the current one */
    bool finished;         /* it ran to its end, however that was */
    int status;            /* as from wait() */
    const char *complaint; /* the first error that it printed, or NULL */
} HlJob;

typedef struct HlJobRunner HlJobRunner;

/* It holds signals until it is freed, so they only end its jobs. */
HlJobRunner *hl_job_runner_new(double time_limit, unsigned parallel, GError **error);

/* Removes the directory. */
void hl_job_runner_free(HlJobRunner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlJobRunner, hl_job_runner_free)

/* A new, empty directory in it. Interned. */
const char *hl_job_runner_new_dir(HlJobRunner *runner);

/* Runs each HlJob. Each end is a step of the progress. */
void hl_job_runner_run(HlJobRunner *runner, const GPtrArray *jobs);

/* Also after a signal, and once the room has run out. */
bool hl_job_runner_out_of_time(const HlJobRunner *runner);

double hl_job_runner_time_left(const HlJobRunner *runner);

/* Takes the errno of a file that could not be written in it, or 0. */
void hl_job_runner_note_shortage(HlJobRunner *runner, int failure);

/* Writes a file in it. */
bool hl_job_runner_write(HlJobRunner *runner, const char *path, const char *text, GError **error);

/* Fails if a file could not be written whole. No job's outcome can be trusted then. */
bool hl_job_runner_had_room(const HlJobRunner *runner, GError **error);

/* Why a job failed; NULL if it succeeded. */
const char *hl_job_failure(const HlJob *job);

/* The command as it could be typed into a shell. Interned. */
const char *hl_job_spelling(const HlJob *job);
