#include "ccff/base/cursor.h"

HlCursor hl_cursor(const void *bytes, size_t size)
{
    return (HlCursor){.at = bytes ? bytes : "", .left = size};
}

HlCursor hl_cursor_from_bytes(GBytes *bytes)
{
    return hl_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

HlCursor hl_cursor_slice(HlCursor cursor, uint64_t offset, uint64_t size)
{
    hl_cursor_skip(&cursor, offset);
    cursor.failed |= size > cursor.left;
    cursor.left = MIN(size, cursor.left);
    return cursor;
}

const char *hl_cursor_text(HlCursor *cursor, uint64_t size)
{
    const char *text = (const char *)hl_cursor_skip(cursor, size);
    return text ? hl_intern_len(text, strnlen(text, size)) : hl_intern("");
}
