/* What the recorder and the preloaded sampler agree on. The recorder starts a perf.data file in
 * pipe form; every sampled process appends whole records to it. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "correlate/profile/callers.h"

/* The longest chain without -g. qsort alone is 20 calls deep in a million elements. */
#define HL_NEAREST_FRAMES 48

/* Holds "PERIOD_NS,STACKS,PATH": STACKS is 0 or 1, and PATH is absolute. */
#define HL_SAMPLER_VARIABLE "HOTLOOP_SAMPLER"

/* Tells hotloop.h where to send the state. Programs have that compiled in, so it cannot change. */
#define HL_CONTROL_VARIABLE "HOTLOOP_CONTROL"
#define HL_PAUSED 'p'

/* While the command runs, a file beside the profile that every sampled process maps. */
#define HL_CONTROL_SUFFIX ".control"
typedef struct {
    char state; /* 0 until the first pause or resume */
    char is_full;
    char met_size_limit; /* a process dropped a record, as its RLIMIT_FSIZE is near */
    char reserved;
    int32_t write_error;       /* errno; no process writes after one */
    uint64_t limit;            /* of the profile's size; 0 for none */
    uint64_t snapshots_cookie; /* 0 if there are no HlSnapshots */
    int64_t snapshots_id;
} HlControl;

/* AddressSanitizer otherwise refuses to start behind a preloaded library. */
#define HL_ASAN_OPTION "verify_asan_link_order=0"

#define HL_SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)

/* Ends every record but a sample. */
typedef struct {
    uint32_t pid, tid;
    uint64_t time;
} HlSampleId;

/* A call chain follows. */
typedef struct {
    struct perf_event_header header;
    uint64_t ip;
    HlSampleId id;
    uint64_t period;
} HlSampleRecord;
