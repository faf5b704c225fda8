/* Reads fields from untrusted bytes at any alignment. A read past the end yields zero or nothing
 * and sets `failed` for good, so a parser checks once, after its last field. */
#pragma once

#include "ccff/base/base.h"

typedef struct {
    const uint8_t *at;
    size_t left;
    bool big_endian;
    bool failed;
} HlCursor;

/* Little-endian until `big_endian` is set. The cursor borrows the bytes. */
HlCursor hl_cursor(const void *bytes, size_t size);
HlCursor hl_cursor_from_bytes(GBytes *bytes);

/* The `size` bytes that lie `offset` ahead. If some are missing: the rest, with `failed` set. */
HlCursor hl_cursor_slice(HlCursor cursor, uint64_t offset, uint64_t size);

/* Consumes a field of `size` bytes that holds text up to its first NUL, if any. Interned. */
const char *hl_cursor_text(HlCursor *cursor, uint64_t size);

/* Consumes `size` bytes and returns them, or NULL. */
static inline const uint8_t *hl_cursor_skip(HlCursor *cursor, uint64_t size)
{
    if (size > cursor->left) {
        cursor->left = 0;
        cursor->failed = true;
        return NULL;
    }
    const uint8_t *start = cursor->at;
    cursor->at += size;
    cursor->left -= size;
    return start;
}

/* Consumes `size` bytes, to be read through the cursor that it returns. */
static inline HlCursor hl_cursor_take(HlCursor *cursor, uint64_t size)
{
    HlCursor part = *cursor;
    part.failed |= !hl_cursor_skip(cursor, size);
    part.left = part.failed ? 0 : size;
    return part;
}

#define HL_CURSOR_READER(bits)                                       \
    static inline uint##bits##_t hl_cursor_u##bits(HlCursor *cursor) \
    {                                                                \
        uint##bits##_t value = 0;                                    \
        const uint8_t *start = hl_cursor_skip(cursor, sizeof value); \
        if (start)                                                   \
            memcpy(&value, start, sizeof value);                     \
        if (cursor->big_endian)                                      \
            return GUINT##bits##_FROM_BE(value);                     \
        return GUINT##bits##_FROM_LE(value);                         \
    }

/* hl_cursor_u16, hl_cursor_u32 and hl_cursor_u64 each consume one number. */
HL_CURSOR_READER(16)
HL_CURSOR_READER(32)
HL_CURSOR_READER(64)
