#include "correlate/profile/perf_stream.h"

#include <zstd.h>

#include "ccff/base/limits.h"

enum {
    RECORD_HEADER_SIZE = 8,
    UNPACKED_SIZE = 256 << 10, /* holds the largest record several times */
};

/* One zstd stream runs through all the compressed records, and inner records straddle them. */
typedef struct {
    ZSTD_DStream *zstd;
    ZSTD_outBuffer unpacked;
    uint64_t taken, given; /* bytes so far */
} Unpacker;

static bool is_bomb(const Unpacker *unpacker)
{
    return hl_is_bomb(unpacker->taken, unpacker->given, HL_MAX_ZSTD_RATIO);
}

/* Two types are followed by bytes that their size leaves out. */
static uint64_t payload_size(HlPerfRecord record)
{
    return record.type == HL_PERF_RECORD_AUXTRACE       ? hl_cursor_u64(&record.body)
           : record.type == HL_PERF_RECORD_TRACING_DATA ? hl_cursor_u32(&record.body)
                                                        : 0;
}

HlPerfEnding hl_perf_next_record(HlCursor *stream, HlPerfRecord *record)
{
    HlCursor rest = *stream;
    record->type = hl_cursor_u32(&rest);
    record->misc = hl_cursor_u16(&rest);
    const uint16_t size = hl_cursor_u16(&rest);
    if (rest.failed)
        return HL_PERF_CUT;
    if (size < RECORD_HEADER_SIZE || record->type > UINT16_MAX)
        return HL_PERF_DAMAGED;
    record->body = hl_cursor_take(&rest, size - RECORD_HEADER_SIZE);
    hl_cursor_skip(&rest, payload_size(*record));
    if (rest.failed)
        return HL_PERF_CUT;
    *stream = rest;
    return HL_PERF_WHOLE;
}

/* Visits the whole records that were unpacked, and keeps the start of the next. */
static bool drain(ZSTD_outBuffer *unpacked, bool big_endian, HlPerfVisitor *visit, void *context)
{
    HlCursor inner = hl_cursor(unpacked->dst, unpacked->pos);
    inner.big_endian = big_endian;
    HlPerfRecord record;
    HlPerfEnding ending;
    while ((ending = hl_perf_next_record(&inner, &record)) == HL_PERF_WHOLE)
        visit(&record, context);
    memmove(unpacked->dst, inner.at, inner.left);
    unpacked->pos = inner.left;
    return ending != HL_PERF_DAMAGED && unpacked->pos < unpacked->size;
}

static bool unpack(Unpacker *unpacker, HlPerfRecord *record, HlPerfVisitor *visit, void *context)
{
    if (!unpacker->zstd) {
        unpacker->zstd = ZSTD_createDStream();
        unpacker->unpacked = (ZSTD_outBuffer){g_malloc(UNPACKED_SIZE), UNPACKED_SIZE, 0};
    }
    HlCursor payload = record->body;
    if (record->type == HL_PERF_RECORD_COMPRESSED2)
        payload = hl_cursor_take(&record->body, hl_cursor_u64(&record->body));
    ZSTD_inBuffer packed = {payload.at, payload.left, 0};
    for (bool full = false; full || packed.pos < packed.size;) {
        const size_t taken = packed.pos, kept = unpacker->unpacked.pos;
        if (ZSTD_isError(ZSTD_decompressStream(unpacker->zstd, &unpacker->unpacked, &packed)))
            return false;
        unpacker->taken += packed.pos - taken;
        unpacker->given += unpacker->unpacked.pos - kept;
        if (is_bomb(unpacker))
            return false;
        full = unpacker->unpacked.pos == unpacker->unpacked.size;
        if (!drain(&unpacker->unpacked, payload.big_endian, visit, context))
            return false;
    }
    return !payload.failed;
}

HlPerfEnding hl_perf_walk(HlCursor *stream, HlPerfVisitor *visit, void *context)
{
    Unpacker unpacker = {0};
    HlPerfEnding ending = HL_PERF_WHOLE;
    HlPerfRecord record;
    for (HlCursor rest = *stream; rest.left; *stream = rest) {
        ending = hl_perf_next_record(&rest, &record);
        if (ending != HL_PERF_WHOLE)
            break;
        if (record.type != HL_PERF_RECORD_COMPRESSED && record.type != HL_PERF_RECORD_COMPRESSED2)
            visit(&record, context);
        else if (!unpack(&unpacker, &record, visit, context)) {
            ending = is_bomb(&unpacker) ? HL_PERF_TOO_LARGE : HL_PERF_DAMAGED;
            break;
        }
    }
    ZSTD_freeDStream(unpacker.zstd);
    g_free(unpacker.unpacked.dst);
    return ending == HL_PERF_WHOLE && unpacker.unpacked.pos ? HL_PERF_CUT : ending;
}
