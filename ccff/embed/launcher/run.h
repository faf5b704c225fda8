/* Running a compiler as if the user had: with their streams, descriptors and signals. */
#pragma once

#include <sys/types.h>

#include "ccff/base/base.h"

/* A descriptor that the compiler inherits and opens by name. The number is fixed because the name
 * can end up in the debug info, and is far from those of make's job server. */
#define HL_CHANNEL_FD 97
#define HL_CHANNEL "/dev/fd/" G_STRINGIFY(HL_CHANNEL_FD)

/* What the child gets in place of ours. 0 leaves one as it is. */
typedef struct {
    int out, err, channel;
} HlStreams;

/* Until hl_run_wait, a signal that would end us goes to the child. Fails as a shell would, with
 * `*status` set to 126 or 127 as a wait status. */
bool hl_run_start(const GPtrArray *argv, HlStreams streams, int *status, GError **error);

/* The child's wait status. A signal that we got meanwhile takes effect now or, under another hold,
 * is the status. */
int hl_run_wait(void);

/* Replaces this process. Returns a wait status only if that failed. */
int hl_run_instead(const char *const *argv, GError **error);

/* Copies standard input, so that each child reads it from its start. */
bool hl_run_keep_input(GError **error);

/* Sets up `ends` as a stream whose reader can tell its writers apart. */
bool hl_run_shared_stream(int ends[2]);

/* Reads such a stream to its end, and writes it to `to` with each process's text in one piece. */
void hl_run_untangle(int from, int to);
