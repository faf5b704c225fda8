/* Work on several cores. No result may depend on how many there are. */
#pragma once

#include "ccff/base/base.h"

/* Those that this process may use. */
unsigned hl_processor_count(void);

/* The same, up to 8; or HOTLOOP_THREADS. */
unsigned hl_thread_count(void);

/* A thread that leaves signals to the main one. NULL if the system has no more. */
GThread *hl_thread_start(const char *name, GThreadFunc run, void *data);

/* Calls `work(item, context)` for each element, in any order, and returns when all are done. */
void hl_parallel_each(const GPtrArray *items, GFunc work, void *context);

/* The same on the other cores alone, for work that only prepares what the caller may need. Items
 * begin in the order of adding. Stopping waits for those that have begun, and drops the rest. */
typedef struct HlWorkers HlWorkers;
HlWorkers *hl_workers_new(GFunc work, void *context);
void hl_workers_add(HlWorkers *workers, void *item);
void hl_workers_stop(HlWorkers *workers);

/* A stream of blocks, which another thread fills while the earlier ones are used. A short stream
 * starts no thread. */
typedef struct HlAhead HlAhead;

/* Appends to an empty block, and returns whether more may follow. */
typedef bool HlFill(void *source, GByteArray *block);

/* Until the result is freed or has ended, only `fill` may touch `source`. */
HlAhead *hl_ahead_new(HlFill *fill, void *source);
void hl_ahead_free(HlAhead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlAhead, hl_ahead_free)

/* Valid until the next call, and possibly empty; NULL at the end. */
const GByteArray *hl_ahead_next(HlAhead *ahead);
