#include "ccff/base/progress.h"

static GMutex lock;
static HlProgress progress;

void hl_progress_begin(const char *task, uint64_t total)
{
    g_mutex_lock(&lock);
    progress = (HlProgress){task, 0, total, progress.ends};
    g_mutex_unlock(&lock);
}

void hl_progress_add(uint64_t done)
{
    g_mutex_lock(&lock);
    progress.done += done;
    g_mutex_unlock(&lock);
}

void hl_progress_expect(double seconds_left)
{
    g_mutex_lock(&lock);
    progress.ends = g_get_monotonic_time() + (int64_t)(seconds_left * G_USEC_PER_SEC);
    g_mutex_unlock(&lock);
}

HlProgress hl_progress(void)
{
    g_mutex_lock(&lock);
    const HlProgress now = progress;
    g_mutex_unlock(&lock);
    return now;
}
