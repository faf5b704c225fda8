/* Putting off the signals that end a process, so that its temporary files can go first. For the
 * main thread only. */
#pragma once

#include <sys/types.h>

#include "ccff/base/base.h"

/* While a hold lasts, SIGHUP, SIGINT, SIGQUIT, SIGTERM and SIGPIPE are only noted. One that is
 * ignored stays so. Holds nest, and a noted signal takes effect when the last one ends:
 *
 *     g_auto(HlHold) hold = hl_signals_hold(); */
typedef bool HlHold;
HlHold hl_signals_hold(void);
void hl_signals_release(HlHold hold);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(HlHold, hl_signals_release, false)

/* The noted signal, or 0. */
int hl_signals_noted(void);

/* Takes a noted Ctrl-C as dealt with, so that it does not end the process. */
void hl_signals_forget_interrupt(void);

/* Also sends such signals to `child`, and one that was noted before. 0 ends that. */
void hl_signals_pass_to(pid_t child);

/* Ends every hold, as a forked child must. */
void hl_signals_release_all(void);

/* From now on, a write past the file size limit fails with EFBIG and does not end the process.
 * Programs that it starts are not affected. */
void hl_signals_survive_size_limit(void);
