#include "ccff/embed/container.h"

#include <zlib.h>
#include <zstd.h>

#include "ccff/base/limits.h"
#include "ccff/path/path.h"
#include "ccff/read/ccff_xml.h"

#define MAGIC "\x5c\x2a\x4d\x18" /* one of zstd's skippable frames */
#define TAG "CCFF"

enum {
    VERSION = 1,
    LEVEL = 3,
    LONGEST_SOURCE = 4096,
    /* Offsets in a header. */
    SKIP_AT = 4,
    TAG_AT = 8,
    VERSION_AT = 12,
    LENGTH_AT = 16,
    CRC_AT = 20,
    SOURCE_AT = 24,
};

typedef struct {
    size_t size, frame_size;
} Header;

static uint32_t word_at(const char *block, size_t offset)
{
    return (uint32_t)hl_field_get(block, (HlField){offset, 4}, false);
}

static void set_word(char *block, size_t offset, uint64_t value)
{
    hl_field_set(block, (HlField){offset, 4}, false, value);
}

static uint32_t header_crc(const char *block, size_t size)
{
    const Bytef *bytes = (const Bytef *)block;
    return (uint32_t)crc32_z(crc32_z(0, bytes, CRC_AT), bytes + SOURCE_AT, size - SOURCE_AT);
}

static size_t compress_into(char *frame, size_t room, const GString *text)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    const size_t size = ZSTD_compress2(context, frame, room, text->str, text->len);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size)) /* with room for the worst case, only memory can run out */
        g_error("zstd: %s", ZSTD_getErrorName(size));
    return size;
}

GBytes *hl_section_pack(HlBuild *build)
{
    g_autoptr(GString) text = g_string_new(NULL);
    hl_ccff_write(build, text);
    const char *source =
        build->source.file ? hl_path_join(build->source.dir, build->source.file) : "";
    const size_t header = SOURCE_AT + (strlen(source) > LONGEST_SOURCE ? 0 : strlen(source));
    const size_t room = ZSTD_compressBound(text->len);
    char *block = g_malloc(header + room);
    const size_t frame_size = compress_into(block + header, room, text);

    memcpy(block, MAGIC "...." TAG, VERSION_AT); /* NOLINT(bugprone-not-null-terminated-result) */
    set_word(block, SKIP_AT, header - TAG_AT);
    set_word(block, VERSION_AT, VERSION);
    set_word(block, LENGTH_AT, frame_size);
    memcpy(block + SOURCE_AT, source, header - SOURCE_AT);
    set_word(block, CRC_AT, header_crc(block, header));
    return g_bytes_new_take(g_realloc(block, header + frame_size), header + frame_size);
}

/* Whether a block of any version starts here. */
static bool starts_block(const char *at, size_t left)
{
    return left >= LENGTH_AT && !memcmp(at, MAGIC, 4) && !memcmp(at + TAG_AT, TAG, 4);
}

static bool read_header(const char *at, size_t left, Header *header)
{
    if (left < SOURCE_AT || !starts_block(at, left) || word_at(at, VERSION_AT) != VERSION)
        return false;
    *header = (Header){(size_t)word_at(at, SKIP_AT) + TAG_AT, word_at(at, LENGTH_AT)};
    return header->size >= SOURCE_AT && header->size <= MIN(left, SOURCE_AT + LONGEST_SOURCE) &&
           word_at(at, CRC_AT) == header_crc(at, header->size);
}

static const char *next_block(const char *at, const char *end)
{
    for (; (at = memmem(at, (size_t)(end - at), MAGIC, 4)); at++)
        if (starts_block(at, (size_t)(end - at)))
            return at;
    return end;
}

static const char *skip_padding(const char *at, const char *end)
{
    while (at < end && !*at)
        at++;
    return at;
}

/* The header's length is believed if the end or another block lies there. If not, this block may
 * have been cut short, and the next must not be lost with it. */
static const char *block_end(const char *at, const char *end, const Header *header)
{
    const char *frame = at + header->size;
    if (header->frame_size > (size_t)(end - frame))
        return next_block(frame, end);
    const char *stated = frame + header->frame_size, *after = skip_padding(stated, end);
    if (after == end || starts_block(after, (size_t)(end - after)))
        return stated;
    const char *next = next_block(frame, end);
    return MIN(stated, next);
}

static void report_skipped(const char *at, size_t left, size_t offset, const char *holder,
                           HlProblems *problems)
{
    if (starts_block(at, left) && word_at(at, VERSION_AT) > VERSION)
        hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: skipped embedded feedback in format version %u, which is newer than this "
                   "hotloop's version %d; upgrade hotloop",
                   holder, word_at(at, VERSION_AT), VERSION);
    else
        hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: skipped a damaged block at byte %zu of its feedback section; rebuild it",
                   holder, offset);
}

void hl_blocks_scan(GBytes *section, const char *holder, GPtrArray *packed, HlProblems *problems)
{
    size_t size;
    const char *start = g_bytes_get_data(section, &size);
    if (!size)
        return;
    const char *end = start + size;
    bool reported = false; /* one message for each run of unreadable bytes */
    for (const char *at = start, *next; (at = skip_padding(at, end)) < end; at = next) {
        const size_t offset = (size_t)(at - start);
        Header header;
        if (!read_header(at, size - offset, &header)) {
            if (problems && !reported)
                report_skipped(at, size - offset, offset, holder, problems);
            reported = true;
            next = next_block(at + 1, end);
            continue;
        }
        reported = false;
        next = block_end(at, end, &header);
        const HlPacked found = {
            .holder = holder,
            .source = hl_intern_len(at + SOURCE_AT, header.size - SOURCE_AT),
            .bytes = g_bytes_new_from_bytes(section, offset, (size_t)(next - at)),
        };
        g_ptr_array_add(packed, g_memdup2(&found, sizeof found));
    }
}

static void free_packed(void *packed)
{
    g_bytes_unref(((HlPacked *)packed)->bytes);
    g_free(packed);
}

GPtrArray *hl_packed_array_new(void)
{
    return g_ptr_array_new_with_free_func(free_packed);
}

static bool unpack(GBytes *bytes, GPtrArray *builds, GError **error)
{
    size_t size;
    const char *block = g_bytes_get_data(bytes, &size);
    Header header;
    if (!read_header(block, size, &header) || size - header.size != header.frame_size)
        return hl_fail(error, HL_ERROR_TRUNCATED, "is damaged (it ends early)");
    const char *frame = block + header.size;
    const unsigned long long length = ZSTD_getFrameContentSize(frame, header.frame_size);
    if (length == ZSTD_CONTENTSIZE_ERROR || length == ZSTD_CONTENTSIZE_UNKNOWN)
        return hl_fail(error, HL_ERROR_FAILED, "is damaged (no zstd frame with a size)");
    if (length > HL_MAX_UNPACKED)
        return hl_fail(error, HL_ERROR_LIMIT, "is past the limit of %zu MiB unpacked",
                       HL_MAX_UNPACKED >> 20);
    /* Unlike a stream, a small block has no allowance: a section may hold any number of them. */
    if (length / HL_MAX_ZSTD_RATIO > header.frame_size)
        return hl_fail(error, HL_ERROR_LIMIT, "is past the limit of %d times its packed size",
                       HL_MAX_ZSTD_RATIO);
    g_autofree char *text = g_malloc0(length + 1);
    const size_t got = ZSTD_decompress(text, length, frame, header.frame_size);
    if (ZSTD_isError(got))
        return hl_fail(error, HL_ERROR_FAILED, "is damaged (%s)", ZSTD_getErrorName(got));
    g_autoptr(GError) syntax = NULL;
    if (!hl_ccff_parse(text, got, builds, &syntax) || builds->len != 1)
        return hl_fail(error, HL_ERROR_FAILED, "is damaged (%s)",
                       syntax ? syntax->message : "not one document");
    return true;
}

HlBuild *hl_section_unpack(const HlPacked *packed, HlProblems *problems)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)hl_build_free);
    g_autoptr(GError) error = NULL;
    if (unpack(packed->bytes, builds, &error))
        return g_ptr_array_steal_index(builds, 0);
    hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
               "%s: a block of embedded feedback%s%s %s and was skipped; rebuild it",
               packed->holder, *packed->source ? " on " : "", packed->source, error->message);
    return NULL;
}
