#include "correlate/model/git_delta.h"

#include <zlib.h>

enum {
    MOST_COPIED = 0xffff, /* bytes in one instruction */
    MOST_INSERTED = 0x7f,
    LINE_BYTES = 52,
};

static void put_size(GString *delta, size_t size)
{
    for (; size > 0x7f; size >>= 7)
        g_string_append_c(delta, (char)(size | 0x80));
    g_string_append_c(delta, (char)size);
}

static void put_copy(GString *delta, size_t from, size_t size)
{
    for (size_t part; (part = MIN(size, MOST_COPIED)); from += part, size -= part) {
        /* Four bytes of offset and two of size follow. */
        const char bytes[] = {
            '\xbf',     (char)from,       (char)(from >> 8), (char)(from >> 16), (char)(from >> 24),
            (char)part, (char)(part >> 8)};
        g_string_append_len(delta, bytes, sizeof bytes);
    }
}

static GString *delta_of(const char *old, const char *new)
{
    const size_t before = strlen(old), after = strlen(new);
    size_t head = 0, tail = 0;
    while (old[head] && old[head] == new[head])
        head++;
    while (head + tail < MIN(before, after) && old[before - 1 - tail] == new[after - 1 - tail])
        tail++;
    GString *delta = g_string_new(NULL);
    put_size(delta, before);
    put_size(delta, after);
    put_copy(delta, 0, head);
    for (size_t at = head, part; (part = MIN(after - tail - at, MOST_INSERTED)); at += part) {
        g_string_append_c(delta, (char)part);
        g_string_append_len(delta, &new[at], (gssize)part);
    }
    put_copy(delta, before - tail, tail);
    return delta;
}

static void put_base85_line(GString *out, const guchar *bytes, size_t size)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                 "!#$%&()*+-;<=>?@^_`{|}~";
    g_string_append_c(out, digits[9 + size]); /* A for 1 to z for 52 */
    for (size_t at = 0; at < size; at += 4) {
        uint32_t value = 0;
        for (size_t i = at; i < at + 4; i++)
            value = value << 8 | (i < size ? bytes[i] : 0);
        for (uint32_t weight = 85 * 85 * 85 * 85; weight; weight /= 85)
            g_string_append_c(out, digits[value / weight % 85]);
    }
    g_string_append_c(out, '\n');
}

static char *blob_id(const char *text)
{
    g_autoptr(GString) blob = g_string_new(NULL);
    g_string_printf(blob, "blob %zu", strlen(text));
    g_string_append_c(blob, '\0');
    g_string_append(blob, text);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const guchar *)blob->str, blob->len);
}

void hl_git_delta_append(GString *out, const char *name, const char *old, const char *new)
{
    g_autoptr(GString) delta = delta_of(old, new);
    uLongf size = compressBound(delta->len);
    g_autofree guchar *packed = g_malloc(size);
    compress(packed, &size, (const Bytef *)delta->str, delta->len);
    g_autofree char *escaped = g_strescape(name + (*name == '/'), NULL), *from = blob_id(old),
                    *to = blob_id(new);
    g_string_append_printf(
        out, "diff --git \"a/%s\" \"b/%s\"\nindex %s..%s\nGIT binary patch\ndelta %zu\n", escaped,
        escaped, from, to, delta->len);
    for (size_t at = 0; at < size; at += LINE_BYTES)
        put_base85_line(out, packed + at, MIN(size - at, LINE_BYTES));
    g_string_append_c(out, '\n');
}
