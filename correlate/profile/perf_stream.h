/* Cuts a stream of perf.data into records, unpacking those that `perf record -z` compressed. */
#pragma once

#include "ccff/base/cursor.h"

/* The record types that perf adds to the kernel's, and one that older kernel headers lack. */
enum {
    HL_PERF_RECORD_CALLCHAIN_DEFERRED = 22,
    HL_PERF_RECORD_ATTR = 64,
    HL_PERF_RECORD_TRACING_DATA = 66,
    HL_PERF_RECORD_BUILD_ID = 67,
    HL_PERF_RECORD_AUXTRACE = 71,
    HL_PERF_RECORD_EVENT_UPDATE = 78,
    HL_PERF_RECORD_FEATURE = 80,
    HL_PERF_RECORD_COMPRESSED = 81,
    HL_PERF_RECORD_COMPRESSED2 = 83,
};

typedef struct {
    uint32_t type;
    uint16_t misc;
    HlCursor body;
} HlPerfRecord;

typedef enum {
    HL_PERF_WHOLE,
    HL_PERF_CUT, /* it ends inside a record */
    HL_PERF_DAMAGED,
    HL_PERF_TOO_LARGE, /* it unpacks to more than HL_MAX_ZSTD_RATIO allows */
} HlPerfEnding;

/* The record's bytes last only for the call. */
typedef void HlPerfVisitor(HlPerfRecord *record, void *context);

/* Consumes one record, or nothing unless the result is HL_PERF_WHOLE. */
HlPerfEnding hl_perf_next_record(HlCursor *stream, HlPerfRecord *record);

/* Visits each record in turn, and leaves `stream` at the first that it cannot read. */
HlPerfEnding hl_perf_walk(HlCursor *stream, HlPerfVisitor *visit, void *context);
