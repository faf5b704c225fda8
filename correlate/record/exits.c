#include "correlate/record/exits.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "correlate/profile/perf_stream.h"

enum {
    DATA_OFFSET_FIELD = 40, /* in the file's header */
    CHUNK_SIZE = 128 << 10, /* more than any record */
};

/* Returns whether there may be more. */
static bool count_chunk(HlExits *exits, int file, uint8_t *chunk)
{
    const ssize_t size = pread(file, chunk, CHUNK_SIZE, (off_t)exits->offset);
    HlCursor records = hl_cursor(chunk, (size_t)MAX(size, 0));
    records.big_endian = G_BYTE_ORDER == G_BIG_ENDIAN;
    for (HlPerfRecord record; hl_perf_next_record(&records, &record) == HL_PERF_WHOLE;)
        exits->count += record.type == PERF_RECORD_EXIT;
    exits->offset += (uint64_t)(records.at - chunk);
    return size == CHUNK_SIZE && records.at != chunk;
}

uint64_t hl_exits_count(HlExits *exits)
{
    const int file = open(exits->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return exits->count;
    g_autofree uint8_t *chunk = g_malloc(CHUNK_SIZE);
    if (exits->offset || pread(file, &exits->offset, sizeof exits->offset, DATA_OFFSET_FIELD) > 0)
        while (exits->offset && count_chunk(exits, file, chunk))
            continue;
    close(file);
    return exits->count;
}
