/* Carries the program's hotloop_pause() and hotloop_resume() to perf, and lets perf adapt. */
#pragma once

#include "correlate/record/samplers.h"

typedef struct {
    GStrv environment; /* for the command */
    int listener;      /* the rest is private */
    HlPerf *perf;
    GThread *thread;
} HlRelay;

HlRelay *hl_relay_new(GError **error);

/* Serves calls until the relay is freed; `perf` must last until then. */
void hl_relay_start(HlRelay *relay, HlPerf *perf);

void hl_relay_free(HlRelay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRelay, hl_relay_free)
