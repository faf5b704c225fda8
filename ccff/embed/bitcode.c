/* LLVM bitcode has no sections, but its readers skip a block whose ID they do not know. Ours goes
 * at the end, and holds one record, a blob. docs/section.md gives its bytes. */
#include "ccff/base/cursor.h"
#include "ccff/embed/container.h"

enum {
    WORD = 4,
    /* ENTER_SUBBLOCK in 2 bits, the ID 99 in 8, and the width of its abbreviations, 3, in 4. */
    OUR_START = 1 | 99 << 2 | 3 << 10,
    /* DEFINE_ABBREV in 3 bits and its 2 operands in 5: the literal code 1 in 9, and a blob in 4.
     * Then that abbreviation, 4, in 3. The blob's length follows, in groups of 5 bits. */
    OUR_RECORD = 2 | 2 << 3 | (1 | 1 << 1) << 8 | (5 << 1) << 17 | 4 << 21,
    RECORD_BITS = 24,
    LENGTH_GROUPS = 6,
    GROUP_BITS = 5,
};

static bool recognize(const char *head, size_t size)
{
    return size >= WORD && !memcmp(head, "BC\xc0\xde", WORD);
}

static size_t length_of_blob(uint64_t record)
{
    size_t length = 0;
    for (unsigned i = 0; i < LENGTH_GROUPS; i++)
        length |= (record >> (RECORD_BITS + i * (GROUP_BITS + 1)) & 31) << i * GROUP_BITS;
    return length;
}

static bool find(GBytes *file, GPtrArray *sections, GError **error)
{
    HlCursor rest = hl_cursor_from_bytes(file);
    const uint8_t *first = hl_cursor_skip(&rest, WORD);
    while (rest.left) {
        const uint32_t start = hl_cursor_u32(&rest);
        HlCursor block = hl_cursor_take(&rest, (uint64_t)hl_cursor_u32(&rest) * WORD);
        if (rest.failed || (start & 3) != 1)
            return hl_fail(error, HL_ERROR_TRUNCATED, "its LLVM bitcode is damaged or cut short");
        if (start != OUR_START)
            continue;
        const size_t length = length_of_blob(hl_cursor_u64(&block));
        const uint8_t *blob = hl_cursor_skip(&block, length);
        if (blob)
            g_ptr_array_add(sections, g_bytes_new_from_bytes(file, (size_t)(blob - first), length));
    }
    return true;
}

static bool add(GBytes *file, const GString *data, GPtrArray *pieces, GError **error)
{
    if (data->len >> LENGTH_GROUPS * GROUP_BITS)
        return hl_fail(error, HL_ERROR_FAILED, "the feedback is too large for LLVM bitcode");
    uint64_t record = OUR_RECORD;
    for (unsigned i = 0; i < LENGTH_GROUPS; i++) {
        const uint64_t more = i + 1 < LENGTH_GROUPS ? 32 : 0;
        record |= ((data->len >> i * GROUP_BITS & 31) | more)
                  << (RECORD_BITS + i * (GROUP_BITS + 1));
    }
    const size_t padding = (WORD - data->len % WORD) % WORD;
    GString *block = g_string_new(NULL);
    hl_append_zeros(block, 2 * (size_t)WORD + sizeof record);
    g_string_append_len(block, data->str, (gssize)data->len);
    hl_append_zeros(block, padding + WORD); /* END_BLOCK is 0 */
    hl_field_set(block->str, (HlField){0, WORD}, false, OUR_START);
    hl_field_set(block->str, (HlField){WORD, WORD}, false, block->len / WORD - 2);
    hl_field_set(block->str, (HlField){2 * (size_t)WORD, sizeof record}, false, record);
    g_ptr_array_add(pieces, g_bytes_ref(file));
    g_ptr_array_add(pieces, g_string_free_to_bytes(block));
    return true;
}

static bool is_stripped(GBytes *file G_GNUC_UNUSED)
{
    return false;
}

const HlContainer hl_container_bitcode = {recognize, find, add, is_stripped};
