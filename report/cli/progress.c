#include "report/cli/output.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ccff/base/parallel.h"
#include "ccff/base/progress.h"

#define ERASE "\r\033[K"

enum {
    DELAY = G_USEC_PER_SEC,
    INTERVAL = G_USEC_PER_SEC / 10,
};

static struct {
    gint64 start; /* of the first showing */
    GAsyncQueue *stop;
    GThread *thread;
} meter;

static void draw(gint64 elapsed)
{
    const HlProgress now = hl_progress();
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "hotloop: %s", now.task ?: "working");
    if (now.total)
        g_string_append_printf(line, ": %.0f%%",
                               MIN(100 * (double)now.done / (double)now.total, 99));
    const int left = (int)((now.ends - g_get_monotonic_time()) / G_USEC_PER_SEC);
    g_string_append_printf(line, " (%d s", (int)(elapsed / G_USEC_PER_SEC));
    if (now.ends && left > 0)
        g_string_append_printf(line, "; about %d s left at most", left);
    g_string_append_c(line, ')');
    struct winsize size;
    if (!ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_col)
        g_string_truncate(line, size.ws_col - 1U); /* a line that wraps cannot be erased */
    fprintf(stderr, ERASE "%s", line->str);
}

static void *run(void *unused G_GNUC_UNUSED)
{
    bool drawn = false;
    while (!g_async_queue_timeout_pop(meter.stop, INTERVAL)) {
        const gint64 elapsed = g_get_monotonic_time() - meter.start;
        const pid_t foreground = tcgetpgrp(STDERR_FILENO);
        if (elapsed >= DELAY && (foreground < 0 || foreground == getpgrp())) {
            draw(elapsed);
            drawn = true;
        }
    }
    if (drawn)
        fputs(ERASE, stderr);
    return NULL;
}

void hl_progress_show(void)
{
    if (meter.thread || !isatty(STDERR_FILENO) || !g_strcmp0(g_getenv("TERM"), "dumb"))
        return;
    if (!meter.stop) {
        meter.start = g_get_monotonic_time();
        meter.stop = g_async_queue_new();
        atexit(hl_progress_end);
    }
    meter.thread = hl_thread_start("progress", run, NULL);
}

void hl_progress_end(void)
{
    if (!meter.thread)
        return;
    g_async_queue_push(meter.stop, &meter);
    g_clear_pointer(&meter.thread, g_thread_join);
}
