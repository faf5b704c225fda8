#include "ccff/base/progress.h"

static GMutex lock;
static HlProgress progress;

void hl_progress_begin(const char *task, uint64_t total)
{
    g_mutex_lock(&lock);
    progress = (HlProgress){task, 0, total};
    g_mutex_unlock(&lock);
}

void hl_progress_add(uint64_t done)
{
    g_mutex_lock(&lock);
    progress.done += done;
    g_mutex_unlock(&lock);
}

HlProgress hl_progress(void)
{
    g_mutex_lock(&lock);
    const HlProgress now = progress;
    g_mutex_unlock(&lock);
    return now;
}
