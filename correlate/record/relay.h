/* Writes what perf sends down a pipe to the profile. Samples lose their registers and their copy of
 * the stack on the way, and gain their callers, so the program's data is never in a file. */
#pragma once

#include "correlate/record/samplers.h"

typedef struct HlRelay HlRelay;

/* Starts a thread that reads `pipe` to its end and closes it. Once no more can be written, it sends
 * `perf` SIGTERM. */
HlRelay *hl_relay_start(const HlSampling *sampling, int pipe, pid_t perf);

/* The threads that have ended so far. */
unsigned hl_relay_exits(const HlRelay *relay);

typedef struct {
    bool is_full;    /* at the data limit */
    int write_error; /* errno */
} HlRelayEnd;

/* Waits for the end of the pipe, and frees `relay`. The profile ends with a whole record. */
HlRelayEnd hl_relay_finish(HlRelay *relay);
