/* Carries the program's hotloop_pause() and hotloop_resume() to perf, and lets perf adapt. */
#pragma once

#include "correlate/record/samplers.h"

typedef struct {
    GStrv environment; /* for the command */
    int listener;      /* the rest is private */
    HlPerf *perf;
    GThread *thread;
} HlControlServer;

HlControlServer *hl_control_server_new(GError **error);

/* Serves calls until the server is freed; `perf` must last until then. */
void hl_control_server_start(HlControlServer *server, HlPerf *perf);

void hl_control_server_free(HlControlServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlControlServer, hl_control_server_free)
