/* The user's command: forked, held until a sampler is ready, then run as a shell would run it. */
#pragma once

#include "correlate/profile/run_info.h"

#include <signal.h>

typedef struct {
    pid_t pid;
    int gate; /* a socket: a byte lets the child go, and errno comes back if exec fails */
} HlChild;

typedef struct {
    int exec_error; /* errno, if the command never started; EINTR for a signal that was noted */
    int wait_status;
    bool interrupted; /* by Ctrl-C */
    int stop_signal;  /* that, or another that told us to stop; else 0 */
    HlCpuTime used;   /* with that of the children that it waited for */
    HlPageUse memory; /* likewise */
} HlChildEnd;

/* A NULL `environment` is ours. The child must then be either run or cancelled. */
bool hl_child_hold(HlChild *child, char *const *argv, char *const *environment, GError **error);

/* Lets it go and waits for its end, passing on the signals that are sent to us. They stay blocked
 * afterwards, so that a second Ctrl-C cannot cut the profile short. */
HlChildEnd hl_child_run(HlChild *child);

/* A signal to stop that has come since the end of the last child, or 0. */
int hl_child_pending_stop(void);

void hl_child_cancel(HlChild *child);
