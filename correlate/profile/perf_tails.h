/* perf's clock starts anew in each thread, so no sample stands for a thread's tail: its time after
 * the last one, which is all of a short thread. The bursts of the fine clock show where the tails
 * go, and the run's CPU time how long they are. */
#pragma once

#include "correlate/profile/perf_events.h"
#include "correlate/profile/perf_stream.h"

typedef struct HlPerfTails HlPerfTails;

HlPerfTails *hl_perf_tails_new(void);
void hl_perf_tails_free(HlPerfTails *tails);

/* Takes each sample record, in any order. */
void hl_perf_tails_note(HlPerfTails *tails, HlPerfEvents *events, const HlPerfRecord *record);

/* After the last. `user_time` is the run's, in nanoseconds; 0 if it is not known. */
void hl_perf_tails_settle(HlPerfTails *tails, uint64_t user_time);

/* The time that a sample of the fine clock stands for; 0 if it is not to be counted. */
uint64_t hl_perf_tails_weight(const HlPerfTails *tails, const HlPerfRecord *record,
                              const HlPerfSample *sample);
