/* What a perf.data itself shows of time without samples: throttling, and threads that ended before
 * their first sample. */
#pragma once

#include "ccff/base/problem.h"
#include "correlate/profile/perf_events.h"
#include "correlate/profile/perf_stream.h"

typedef struct HlPerfGaps HlPerfGaps;

HlPerfGaps *hl_perf_gaps_new(void);
void hl_perf_gaps_free(HlPerfGaps *gaps);

/* Records may come in any order, but for those of one counter. */
void hl_perf_gaps_record(HlPerfGaps *gaps, const HlPerfEvents *events, HlPerfRecord record);
void hl_perf_gaps_sample(HlPerfGaps *gaps, const HlPerfSample *sample);

/* How many threads lived long, and have no sample. */
uint32_t hl_perf_gaps_sleepers(const HlPerfGaps *gaps);

/* Adds the time that the samples missed to each clock event's tally. */
void hl_perf_gaps_settle(const HlPerfGaps *gaps, const HlPerfEvents *events, const char *input,
                         HlProblems *problems);
