#include "ccff/base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "ccff/base/cursor.h"
#include "ccff/base/files.h"
#include "ccff/base/limits.h"
#include "ccff/base/parallel.h"
#include "ccff/base/progress.h"

enum {
    CHUNK = 64 << 10,
    UNPACKED_BLOCK = 256 << 10,
};

struct HlInput {
    const char *name;
    int fd; /* `file` owns it */
    gzFile file;
    const char *utf16; /* the encoding's name, or NULL */
    size_t mark_size;
    char *head;
    size_t head_size;
    GString *pending; /* decoded, and read up to `offset` */
    size_t offset;
    GString *undecoded;
    bool is_regular;
    z_off_t counted; /* bytes of the file that were added to the progress */

    /* A gzip file is unpacked ahead of its reader. */
    HlAhead *ahead;
    HlCursor unpacked;
    GError *failure;
};

static ssize_t read_file(HlInput *input, void *buffer, size_t size, GError **error)
{
    const int count = gzread(input->file, buffer, (unsigned)MIN(size, (size_t)INT_MAX));
    const z_off_t reached = input->is_regular ? gzoffset(input->file) : input->counted + count;
    hl_progress_add((uint64_t)MAX(reached - input->counted, 0));
    input->counted = reached;
    /* zlib does not tell how much of a pipe it has read. */
    if (input->is_regular &&
        hl_is_bomb((uint64_t)reached, (uint64_t)gztell(input->file), HL_MAX_GZIP_RATIO)) {
        hl_fail(error, HL_ERROR_LIMIT,
                "it is past the limit of %d times its packed size; if it is sound, unpack it first",
                HL_MAX_GZIP_RATIO);
        return -1;
    }
    if (count > 0)
        return count;
    int status;
    gzerror(input->file, &status);
    if (status == Z_OK)
        return 0;
    if (status == Z_BUF_ERROR)
        hl_fail(error, HL_ERROR_TRUNCATED, "the gzip data ends early; copy or write it again");
    else
        hl_fail(error, HL_ERROR_FAILED, "%s",
                status == Z_ERRNO ? g_strerror(errno) : "the gzip data is damaged");
    return -1;
}

static bool unpack_block(void *source, GByteArray *block)
{
    HlInput *input = source;
    g_byte_array_set_size(block, UNPACKED_BLOCK);
    const ssize_t count = read_file(input, block->data, block->len, &input->failure);
    g_byte_array_set_size(block, (guint)MAX(count, 0));
    return count > 0;
}

static ssize_t read_raw(HlInput *input, void *buffer, size_t size, GError **error)
{
    if (!input->ahead)
        return read_file(input, buffer, size, error);
    while (!input->unpacked.left) {
        const GByteArray *block = hl_ahead_next(input->ahead);
        if (!block && input->failure)
            g_propagate_error(error, g_error_copy(input->failure));
        if (!block)
            return input->failure ? -1 : 0;
        input->unpacked = hl_cursor(block->data, block->len);
    }
    size = MIN(size, input->unpacked.left);
    memcpy(buffer, hl_cursor_skip(&input->unpacked, size), size);
    return (ssize_t)size;
}

/* Windows allows half a surrogate pair, which would fail the whole conversion. */
static void replace_lone_surrogates(GString *units, bool big_endian)
{
    uint8_t *high = (uint8_t *)units->str + !big_endian, *low = (uint8_t *)units->str + big_endian;
    for (size_t at = 0; at + 2 <= units->len; at += 2) {
        const bool first = (high[at] & 0xfc) == 0xd8;
        if (first && (at + 4 > units->len || (high[at + 2] & 0xfc) == 0xdc)) {
            at += 2;
        } else if ((high[at] & 0xf8) == 0xd8) {
            high[at] = 0xff;
            low[at] = 0xfd;
        }
    }
}

/* Moves the whole characters of `undecoded` to `pending`. */
static bool decode_utf16(HlInput *input, GError **error)
{
    replace_lone_surrogates(input->undecoded, g_str_equal(input->utf16, "UTF-16BE"));
    size_t used = 0, size = 0;
    g_autofree char *text = g_convert(input->undecoded->str, (gssize)input->undecoded->len, "UTF-8",
                                      input->utf16, &used, &size, NULL);
    if (!text)
        return hl_fail(error, HL_ERROR_FAILED, "it is marked as UTF-16, but is not valid UTF-16");
    g_string_append_len(input->pending, text, (gssize)size);
    g_string_erase(input->undecoded, 0, (gssize)used);
    return true;
}

static bool read_head(HlInput *input, GError **error)
{
    g_autofree char *raw = g_malloc0(CHUNK);
    const ssize_t count = read_raw(input, raw, CHUNK, error);
    if (count < 0)
        return false;
    input->utf16 = !memcmp(raw, "\xff\xfe", 2)   ? "UTF-16LE"
                   : !memcmp(raw, "\xfe\xff", 2) ? "UTF-16BE"
                                                 : NULL;
    input->mark_size = input->utf16 ? 2 : hl_bom_length(raw);
    g_string_append_len(input->utf16 ? input->undecoded : input->pending, raw + input->mark_size,
                        count - (ssize_t)input->mark_size);
    if (input->utf16 && !decode_utf16(input, error))
        return false;
    input->head_size = input->pending->len;
    input->head = g_memdup2(input->pending->str, input->head_size + 1);
    return true;
}

HlInput *hl_input_open(const char *path, GError **error)
{
    const bool standard = g_str_equal(path, "-");
    const int fd =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        hl_fail(error, HL_ERROR_FAILED, "%s", g_strerror(errno));
        return NULL;
    }
    g_autoptr(HlInput) input = g_new0(HlInput, 1);
    input->name = hl_intern(standard ? "standard input" : path);
    input->fd = fd;
    input->file = gzdopen(fd, "rb");
    input->pending = g_string_new(NULL);
    input->undecoded = g_string_new(NULL);
    gzbuffer(input->file, CHUNK);
    struct stat status;
    input->is_regular = !fstat(fd, &status) && S_ISREG(status.st_mode);
    if (!read_head(input, error))
        return NULL;
    /* Not from a pipe: closing would have to wait for its writer. */
    if (input->is_regular && !gzdirect(input->file))
        input->ahead = hl_ahead_new(unpack_block, input);
    return g_steal_pointer(&input);
}

void hl_input_close(HlInput *input)
{
    hl_ahead_free(input->ahead);
    g_clear_error(&input->failure);
    gzclose(input->file);
    g_string_free(input->pending, true);
    g_string_free(input->undecoded, true);
    g_free(input->head);
    g_free(input);
}

const char *hl_input_name(const HlInput *input)
{
    return input->name;
}

const char *hl_input_head(const HlInput *input, size_t *size)
{
    *size = input->head_size;
    return input->head;
}

ssize_t hl_input_read(HlInput *input, void *buffer, size_t size, GError **error)
{
    while (input->offset == input->pending->len) {
        const ssize_t count = read_raw(input, buffer, size, error);
        if (count <= 0 || !input->utf16)
            return count;
        input->offset = 0;
        g_string_truncate(input->pending, 0);
        g_string_append_len(input->undecoded, buffer, count);
        if (!decode_utf16(input, error))
            return -1;
    }
    size = MIN(size, input->pending->len - input->offset);
    memcpy(buffer, input->pending->str + input->offset, size);
    input->offset += size;
    return (ssize_t)size;
}

GBytes *hl_input_contents(HlInput *input, GError **error)
{
    if (input->is_regular && !input->ahead && !input->mark_size) {
        g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(input->fd, false, error);
        return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    }
    g_autoptr(GString) contents = g_string_new(NULL);
    g_autofree char *chunk = g_malloc(CHUNK);
    GError *fault = NULL;
    ssize_t count;
    while ((count = hl_input_read(input, chunk, CHUNK, &fault)) > 0) {
        if (contents->len + (size_t)count > HL_MAX_IN_MEMORY) {
            hl_fail(error, HL_ERROR_LIMIT,
                    "past the limit of %zu GiB for a pipe or gzip file; save it unpacked",
                    HL_MAX_IN_MEMORY >> 30);
            return NULL;
        }
        g_string_append_len(contents, chunk, count);
    }
    const bool usable = !count || g_error_matches(fault, HL_ERROR, HL_ERROR_TRUNCATED);
    if (fault)
        g_propagate_error(error, fault);
    return !usable ? NULL : g_string_free_to_bytes(g_steal_pointer(&contents));
}
