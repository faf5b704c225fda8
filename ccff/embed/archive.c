#include "ccff/embed/container.h"

#include <ar.h>

#include "ccff/base/cursor.h"

#define THIN_MAGIC "!<thin>\n"
#define BSD_NAME "#1/"

enum {
    LONGEST_NAME = 4096
};

bool hl_archive_recognize(const char *head, size_t size)
{
    return size >= SARMAG && (!memcmp(head, ARMAG, SARMAG) || !memcmp(head, THIN_MAGIC, SARMAG));
}

static uint64_t decimal(const char *field, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size && g_ascii_isdigit(field[i]); i++)
        value = value * 10 + (uint64_t)(field[i] - '0');
    return value;
}

/* The symbol index and the table of long names. */
static bool is_table(const struct ar_hdr *header)
{
    return header->ar_name[0] == '/' && !g_ascii_isdigit(header->ar_name[1]);
}

/* A BSD name is consumed from the start of `body`. */
static char *member_name(const struct ar_hdr *header, HlCursor long_names, HlCursor *body)
{
    const char *field = header->ar_name;
    const size_t size = sizeof header->ar_name, prefix = strlen(BSD_NAME);
    HlCursor text = hl_cursor(field, size);
    if (*field == '/')
        text = hl_cursor_slice(long_names, decimal(field + 1, size - 1), LONGEST_NAME);
    else if (!memcmp(field, BSD_NAME, prefix) && g_ascii_isdigit(field[prefix]))
        text = hl_cursor_take(body, decimal(field + prefix, size - prefix));
    char *name = g_strndup(text.left ? (const char *)text.at : "", text.left);
    name[strcspn(name, "\n")] = 0;
    if (g_str_has_suffix(g_strchomp(name), "/"))
        name[strlen(name) - 1] = 0;
    return name;
}

bool hl_archive_each(GBytes *archive, HlMemberVisitor visit, void *data, GError **error)
{
    HlCursor rest = hl_cursor_from_bytes(archive), long_names = hl_cursor("", 0);
    const uint8_t *start = hl_cursor_skip(&rest, SARMAG);
    const bool thin = !memcmp(start, THIN_MAGIC, SARMAG);
    while (rest.left) {
        const size_t offset = (size_t)(rest.at - start);
        const struct ar_hdr *header = (const void *)hl_cursor_skip(&rest, sizeof *header);
        const bool inside = header && (!thin || is_table(header));
        const uint64_t size = inside ? decimal(header->ar_size, sizeof header->ar_size) : 0;
        HlCursor body = hl_cursor_take(&rest, size);
        if (!header || rest.failed || memcmp(header->ar_fmag, ARFMAG, sizeof header->ar_fmag) != 0)
            return hl_fail(error, HL_ERROR_TRUNCATED,
                           "the archive is unreadable from byte %zu on; copy or build it again",
                           offset);
        hl_cursor_skip(&rest, MIN(size % 2, rest.left));
        if (!memcmp(header->ar_name, "//", 2))
            long_names = body;
        if (is_table(header))
            continue;
        g_autofree char *name = member_name(header, long_names, &body);
        g_autoptr(GBytes) bytes =
            thin ? NULL : g_bytes_new_from_bytes(archive, (size_t)(body.at - start), body.left);
        visit(name, bytes, data);
    }
    return true;
}
