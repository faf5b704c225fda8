#include "correlate/record/packing.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/stat.h>
#include <zstd.h>

#include "ccff/base/files.h"
#include "correlate/profile/perf_stream.h"

enum {
    PIPE_HEADER_SIZE = 16,
    FEATURE_COMPRESSED = 27,
    COMPRESSION_ZSTD = 1,
    LEVEL = 1,
    /* Of one record's contents, which fit its 16-bit size even if they do not shrink. */
    MOST_UNPACKED = 60 << 10,
};

/* perf takes the size of its buffer from this. */
static void put_feature(GByteArray *out)
{
    const struct {
        struct perf_event_header header;
        uint64_t feature;
        uint32_t version, type, level, ratio, most_unpacked, padding;
    } record = {{HL_PERF_RECORD_FEATURE, 0, sizeof record},
                FEATURE_COMPRESSED,
                .type = COMPRESSION_ZSTD,
                .level = LEVEL,
                .most_unpacked = MOST_UNPACKED};
    g_byte_array_append(out, (const void *)&record, sizeof record);
}

/* What comes before the first sample stays plain, as perf reads the events apart. */
static HlCursor take_head(HlCursor *file)
{
    HlCursor rest = *file;
    size_t size = PIPE_HEADER_SIZE;
    hl_cursor_skip(&rest, size);
    for (HlPerfRecord record;
         hl_perf_next_record(&rest, &record) == HL_PERF_WHOLE && record.type != PERF_RECORD_SAMPLE;)
        size = file->left - rest.left;
    return hl_cursor_take(file, size);
}

/* Only whole records, so that a file that is cut loses no more than one chunk. */
static HlCursor take_chunk(HlCursor *file)
{
    HlCursor rest = hl_cursor_slice(*file, 0, MIN(file->left, MOST_UNPACKED));
    const size_t most = rest.left;
    for (HlPerfRecord record; hl_perf_next_record(&rest, &record) == HL_PERF_WHOLE;)
        continue;
    return hl_cursor_take(file, most - rest.left);
}

static bool put_chunk(GByteArray *out, ZSTD_CCtx *zstd, HlCursor *file)
{
    const HlCursor chunk = take_chunk(file);
    struct {
        struct perf_event_header header;
        uint8_t bytes[ZSTD_COMPRESSBOUND(MOST_UNPACKED)];
    } record;
    ZSTD_inBuffer from = {chunk.at, chunk.left, 0};
    ZSTD_outBuffer to = {record.bytes, sizeof record.bytes, 0};
    if (!chunk.left ||
        ZSTD_compressStream2(zstd, &to, &from, file->left ? ZSTD_e_flush : ZSTD_e_end))
        return false;
    record.header = (struct perf_event_header){HL_PERF_RECORD_COMPRESSED, 0,
                                               (uint16_t)(sizeof record.header + to.pos)};
    g_byte_array_append(out, (const void *)&record, record.header.size);
    return true;
}

/* Adds a GBytes for each record, as one array could not hold a long run. Returns their size. */
static size_t pack(HlCursor file, GPtrArray *pieces)
{
    const HlCursor head = take_head(&file);
    GByteArray *out = g_byte_array_new();
    g_byte_array_append(out, head.at, (guint)head.left);
    put_feature(out);
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
    size_t size = 0;
    bool is_whole;
    do {
        is_whole = put_chunk(out, zstd, &file);
        size += out->len;
        g_ptr_array_add(pieces, g_bytes_new(out->data, out->len));
        g_byte_array_set_size(out, 0);
    } while (is_whole && file.left);
    ZSTD_freeCCtx(zstd);
    g_byte_array_unref(out);
    return is_whole ? size : SIZE_MAX;
}

void hl_pack_profile(const char *path)
{
    struct stat status;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, false, NULL);
    if (!mapped || stat(path, &status) != 0)
        return;
    HlCursor file = hl_cursor(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped));
    file.big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    /* Its time stays that of the run's end, against which binaries are checked. */
    if (pack(file, pieces) < file.left && hl_replace_file(path, pieces, false, NULL))
        utimensat(AT_FDCWD, path, (const struct timespec[]){status.st_atim, status.st_mtim}, 0);
}
