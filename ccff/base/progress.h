/* How far the work has come, for report/ to show. Safe from any thread. */
#pragma once

#include "ccff/base/base.h"

typedef struct {
    const char *task;     /* such as "reading the inputs"; NULL before the first */
    uint64_t done, total; /* in the task's own unit; `total` is 0 if it is not known */
    int64_t ends;         /* when all work should be done, by the monotonic clock; 0 if not known */
} HlProgress;

/* `task` is a literal. */
void hl_progress_begin(const char *task, uint64_t total);
void hl_progress_add(uint64_t done);
void hl_progress_expect(double seconds_left);
HlProgress hl_progress(void);
