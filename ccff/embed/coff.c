/* The section in COFF objects and PE images. */

#include "ccff/embed/container.h"

/* Where the file header of a kind of file has its fields. */
typedef struct {
    size_t size;
    HlField count, symbols, symbol_count;
    size_t symbol_size;
    uint64_t most_sections;
} Layout;

static const Layout plain = {20, {2, 2}, {8, 4}, {12, 4}, 18, 0xfeff},
                    big = {56, {44, 4}, {48, 4}, {52, 4}, 20, INT32_MAX};
static const char big_class[] = "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";
static const uint16_t machines[] = {0x14c, 0x1c4, 0x8664, 0xa641, 0xaa64};

static const HlField PE_OFFSET = {0x3c, 4}, MACHINE = {0, 2}, OPTIONAL_SIZE = {16, 2};
/* The optional header. */
static const HlField MAGIC = {0, 2}, SECTION_ALIGNMENT = {32, 4}, FILE_ALIGNMENT = {36, 4},
                     IMAGE_SIZE = {56, 4}, HEADERS_SIZE = {60, 4}, CHECKSUM = {64, 4};
/* A section header. */
static const HlField VIRTUAL_SIZE = {8, 4}, ADDRESS = {12, 4}, RAW_SIZE = {16, 4}, RAW = {20, 4},
                     RELOCATIONS = {24, 4}, LINES = {28, 4}, FLAGS = {36, 4};
/* The string table, which follows the symbols. */
static const HlField STRINGS_SIZE = {0, 4};
/* A data directory, and an entry of the debug directory. */
static const HlField DIRECTORY_ADDRESS = {0, 4}, DIRECTORY_SIZE = {4, 4}, DEBUG_RAW = {24, 4};

enum {
    NAME_SIZE = 8,
    ENTRY_SIZE = 40,
    DEBUG_ENTRY_SIZE = 28,
    BIG_CLASS_AT = 12,
    PE32_PLUS = 0x20b,
    SMALLEST_OPTIONAL = 96,
    LARGEST_FILE_ALIGNMENT = 0x10000,
    CERTIFICATE_DIRECTORY = 4,
    DEBUG_DIRECTORY = 6,
    FARTHEST_NAME = 9999999, /* its offset stands in seven digits */
    /* Readable, discardable data. In an object it is aligned to a byte, so that blocks touch, and
     * marked as information, without which GNU ld's --gc-sections drops it. */
    IMAGE_FLAGS = 0x42000040,
    OBJECT_FLAGS = 0x42100240,
};

/* Only a debug section is stripped, and GNU ld gives one a valid address only if its script names
 * it. This one, of SGI's DWARF 2, is in that script and out of use. */
static const char our_name[] = ".debug_weaknames", retired_name[NAME_SIZE] = ".debug.0";

/* Offsets into the file, since an edit moves its bytes in memory. */
typedef struct {
    char *bytes;
    size_t size;
    const Layout *layout;
    size_t header, optional, table, count; /* `optional` is 0 in an object */
} File;

static uint64_t get(const File *file, size_t at, HlField field)
{
    return hl_field_get(file->bytes + at, field, false);
}

static void set(File *file, size_t at, HlField field, uint64_t value)
{
    hl_field_set(file->bytes + at, field, false, value);
}

static size_t entry(const File *file, size_t index)
{
    return file->table + index * ENTRY_SIZE;
}

static uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}

static bool is_plain_object(const File *file)
{
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
        if (get(file, 0, MACHINE) == machines[i])
            return !get(file, 0, OPTIONAL_SIZE);
    return false;
}

static bool read_header(File *file, const char *bytes, size_t size)
{
    *file = (File){.bytes = (char *)bytes, .size = size, .layout = &plain};
    if (size >= PE_OFFSET.offset + PE_OFFSET.size && !memcmp(bytes, "MZ", 2)) {
        file->header = get(file, 0, PE_OFFSET) + 4;
        file->optional = file->header + plain.size;
        if (file->optional > size || memcmp(bytes + file->header - 4, "PE\0\0", 4) != 0)
            return false;
    } else if (size >= big.size && !get(file, 0, MACHINE) &&
               !memcmp(bytes + BIG_CLASS_AT, big_class, strlen(big_class))) {
        file->layout = &big;
    } else if (size < plain.size || !is_plain_object(file)) {
        return false;
    }
    file->table = file->optional ? file->optional + get(file, file->header, OPTIONAL_SIZE)
                                 : file->layout->size;
    file->count = get(file, file->header, file->layout->count);
    return true;
}

static bool recognize(const char *head, size_t size)
{
    File file;
    return read_header(&file, head, size);
}

/* In an image, the raw size is rounded up. */
static size_t content_size(const File *file, size_t section)
{
    const uint64_t raw = get(file, section, RAW) ? get(file, section, RAW_SIZE) : 0;
    const uint64_t exact = file->optional ? get(file, section, VIRTUAL_SIZE) : 0;
    return exact ? MIN(exact, raw) : raw;
}

static bool is_whole(const File *file)
{
    if (!hl_fits(file->table, file->count, ENTRY_SIZE, file->size) ||
        (file->optional && file->table - file->optional < SMALLEST_OPTIONAL))
        return false;
    for (size_t i = 0; i < file->count; i++)
        if (!hl_fits(get(file, entry(file, i), RAW), content_size(file, entry(file, i)), 1,
                     file->size))
            return false;
    return true;
}

static bool open_file(File *file, const char *bytes, size_t size, GError **error)
{
    return (read_header(file, bytes, size) && is_whole(file)) ||
           hl_fail(error, HL_ERROR_FAILED,
                   "its COFF headers do not fit its %zu bytes; copy or build it again", size);
}

/* The offset of the string table, or 0 if there is none that fits the file. */
static size_t strings_of(const File *file)
{
    const uint64_t symbols = get(file, file->header, file->layout->symbols);
    const uint64_t at =
        symbols + get(file, file->header, file->layout->symbol_count) * file->layout->symbol_size;
    return symbols && hl_fits(at, 1, STRINGS_SIZE.size, file->size) &&
                   hl_fits(at, get(file, at, STRINGS_SIZE), 1, file->size)
               ? at
               : 0;
}

/* Whether a section's name starts with `size` bytes of `text`. A long name stands as "/" and its
 * offset in the string table. */
static bool is_named(const File *file, size_t section, const char *text, size_t size)
{
    char field[NAME_SIZE + 1] = {0};
    memcpy(field, file->bytes + section, NAME_SIZE);
    if (*field != '/')
        return size <= sizeof field && !memcmp(field, text, size);
    const size_t strings = strings_of(file);
    const uint64_t offset = g_ascii_strtoull(field + 1, NULL, 10);
    return strings && hl_fits(offset, size, 1, get(file, strings, STRINGS_SIZE)) &&
           !memcmp(file->bytes + strings + offset, text, size);
}

static bool is_ours(const File *file, size_t section)
{
    return is_named(file, section, our_name, sizeof our_name);
}

static bool find(GBytes *bytes, GPtrArray *sections, GError **error)
{
    File file;
    if (!open_file(&file, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error))
        return false;
    for (size_t at = file.table; at < entry(&file, file.count); at += ENTRY_SIZE)
        if (is_ours(&file, at) ||
            is_named(&file, at, HL_OLD_SECTION_NAME, sizeof HL_OLD_SECTION_NAME))
            g_ptr_array_add(sections, g_bytes_new_from_bytes(bytes, get(&file, at, RAW),
                                                             content_size(&file, at)));
    return true;
}

static bool is_stripped(GBytes *bytes)
{
    File file;
    if (!open_file(&file, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL))
        return false;
    for (size_t at = file.table; at < entry(&file, file.count); at += ENTRY_SIZE)
        if (is_named(&file, at, ".debug", strlen(".debug")) ||
            is_named(&file, at, ".gnu.lto_", strlen(".gnu.lto_")))
            return false;
    return true;
}

/* The offset of one of an image's data directories, or 0 if that is absent or empty. */
static size_t directory(const File *file, size_t index)
{
    const size_t first = get(file, file->optional, MAGIC) == PE32_PLUS ? 112 : 96;
    const size_t at = file->optional + first + index * 8;
    return at + 8 <= file->table && get(file, at, DIRECTORY_SIZE) ? at : 0;
}

static void shift_pointer(File *file, size_t at, HlField field, size_t distance)
{
    if (get(file, at, field))
        set(file, at, field, get(file, at, field) + distance);
}

/* The build ID is found through these entries. */
static void shift_debug_entries(File *file, size_t distance)
{
    const size_t debug = directory(file, DEBUG_DIRECTORY);
    if (!debug)
        return;
    const uint64_t count = get(file, debug, DIRECTORY_SIZE) / DEBUG_ENTRY_SIZE;
    for (size_t at = file->table; at < entry(file, file->count); at += ENTRY_SIZE) {
        const uint64_t within = get(file, debug, DIRECTORY_ADDRESS) - get(file, at, ADDRESS);
        if (!hl_fits(within, count, DEBUG_ENTRY_SIZE, content_size(file, at)))
            continue;
        const uint64_t first = get(file, at, RAW) + within;
        if (first >= entry(file, file->count))
            for (size_t i = 0; i < count; i++)
                shift_pointer(file, first + i * DEBUG_ENTRY_SIZE, DEBUG_RAW, distance);
        return;
    }
}

/* Inserts zeros after the headers, which end at `end`. */
static void grow_headers(File *file, GString *out, size_t end, size_t distance)
{
    if (file->optional)
        shift_debug_entries(file, distance);
    shift_pointer(file, file->header, file->layout->symbols, distance);
    for (size_t at = file->table; at < entry(file, file->count); at += ENTRY_SIZE) {
        shift_pointer(file, at, RAW, distance);
        shift_pointer(file, at, RELOCATIONS, distance);
        shift_pointer(file, at, LINES, distance);
    }
    g_autofree char *zeros = g_malloc0(distance);
    file->bytes = g_string_insert_len(out, (gssize)end, zeros, (gssize)distance)->str;
    file->size = out->len;
}

static bool make_room_in_image(File *file, GString *out)
{
    static const char vacant[ENTRY_SIZE];
    const size_t used = entry(file, file->count), end = get(file, file->optional, HEADERS_SIZE);
    if (end < used || end > out->len || !file->count ||
        memcmp(file->bytes + used, vacant, MIN(end - used, ENTRY_SIZE)) != 0)
        return false;
    if (end - used >= ENTRY_SIZE)
        return true;
    const size_t distance = round_up(ENTRY_SIZE, get(file, file->optional, FILE_ALIGNMENT));
    if (end + distance > get(file, file->table, ADDRESS))
        return false;
    grow_headers(file, out, end, distance);
    set(file, file->optional, HEADERS_SIZE, end + distance);
    return true;
}

/* The offset of our name in the string table, which grows at the end of the file if it lacks it.
 * 0 if the table is too long. */
static size_t add_name(File *file, GString *out)
{
    const size_t strings = strings_of(file);
    const size_t size = strings ? get(file, strings, STRINGS_SIZE) : 0;
    const size_t offset = MAX(size, STRINGS_SIZE.size);
    const char *known =
        memmem(file->bytes + strings, MIN(size, FARTHEST_NAME), our_name, sizeof our_name);
    if (known)
        return (size_t)(known - file->bytes) - strings;
    if (offset > FARTHEST_NAME)
        return 0;
    const size_t symbols = strings ? get(file, file->header, file->layout->symbols) : 0;
    if (!strings) {
        set(file, file->header, file->layout->symbols, out->len);
        set(file, file->header, file->layout->symbol_count, 0);
        hl_append_zeros(out, offset);
    } else if (strings + offset != out->len) {
        set(file, file->header, file->layout->symbols, out->len);
        g_string_append_len(out, out->str + symbols, (gssize)(strings + offset - symbols));
    }
    const size_t table = out->len - offset;
    file->bytes = g_string_append_len(out, our_name, sizeof our_name)->str;
    file->size = out->len;
    set(file, table, STRINGS_SIZE, offset + sizeof our_name);
    return offset;
}

/* Returns the offset of a new last section header, or 0 if there is no room for one. */
static size_t new_section(File *file, GString *out)
{
    const size_t at = entry(file, file->count);
    if (file->count >= file->layout->most_sections ||
        (file->optional && !make_room_in_image(file, out)))
        return 0;
    if (!file->optional)
        grow_headers(file, out, at, ENTRY_SIZE);
    const size_t name = add_name(file, out);
    if (!name)
        return 0;
    set(file, file->header, file->layout->count, ++file->count);
    char field[NAME_SIZE + 1] = {0};
    g_snprintf(field, sizeof field, "/%zu", name);
    memcpy(file->bytes + at, field, NAME_SIZE);
    set(file, at, FLAGS, file->optional ? IMAGE_FLAGS : OBJECT_FLAGS);
    if (file->optional)
        set(file, at, ADDRESS,
            round_up(get(file, file->optional, IMAGE_SIZE),
                     get(file, file->optional, SECTION_ALIGNMENT)));
    return at;
}

/* Moves the bytes of the section to `content`. Returns its header's offset if it can grow, else 0:
 * in an image only the last can, and the others must keep their addresses. */
static size_t empty_section(File *file, GString *out, GString *content)
{
    for (size_t at = file->table; at < entry(file, file->count); at += ENTRY_SIZE) {
        const size_t start = get(file, at, RAW), size = content_size(file, at);
        if (!is_ours(file, at) || (size && start < entry(file, file->count)))
            continue;
        g_string_append_len(content, file->bytes + start, (gssize)size);
        memset(file->bytes + start, 0, size);
        if (file->optional && at != entry(file, file->count - 1)) {
            memcpy(file->bytes + at, retired_name, NAME_SIZE);
            return 0;
        }
        if (size && start + get(file, at, RAW_SIZE) == out->len)
            g_string_truncate(out, start);
        return at;
    }
    return 0;
}

static void update_image(File *file, size_t size, size_t section, size_t content_size)
{
    set(file, section, VIRTUAL_SIZE, content_size);
    set(file, file->optional, IMAGE_SIZE,
        round_up(get(file, section, ADDRESS) + content_size,
                 get(file, file->optional, SECTION_ALIGNMENT)));
    if (!get(file, file->optional, CHECKSUM))
        return;
    set(file, file->optional, CHECKSUM, 0);
    uint64_t sum = 0;
    for (size_t at = 0; at < size; at += 2) { /* an odd size reads the string's final NUL */
        sum += get(file, at, (HlField){0, 2});
        sum = (sum & 0xffff) + (sum >> 16);
    }
    set(file, file->optional, CHECKSUM, sum + size);
}

static bool check_image(const File *file, GError **error)
{
    if (directory(file, CERTIFICATE_DIRECTORY))
        return hl_fail(error, HL_ERROR_FAILED,
                       "a change would break its signature; embed before signing it");
    const uint64_t alignment = get(file, file->optional, FILE_ALIGNMENT);
    return (alignment && alignment <= LARGEST_FILE_ALIGNMENT &&
            get(file, file->optional, SECTION_ALIGNMENT)) ||
           hl_fail(error, HL_ERROR_FAILED, "its PE header has a bad alignment; build it again");
}

static bool add(GBytes *bytes, const GString *data, GPtrArray *pieces, GError **error)
{
    g_autoptr(GString) out =
        g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    File file;
    if (!open_file(&file, out->str, out->len, error) ||
        (file.optional && !check_image(&file, error)))
        return false;
    g_autoptr(GString) content = g_string_new(NULL);
    const size_t section = empty_section(&file, out, content) ?: new_section(&file, out);
    if (!section)
        return hl_fail(error, HL_ERROR_FAILED,
                       "its headers have no room for another section; give the feedback to "
                       "'hotloop report' as an input");
    g_string_append_len(content, data->str, (gssize)data->len);

    const size_t alignment = file.optional ? get(&file, file.optional, FILE_ALIGNMENT) : 1;
    const size_t start = round_up(out->len, alignment), size = round_up(content->len, alignment);
    if (start + size > UINT32_MAX)
        return hl_fail(error, HL_ERROR_LIMIT, "it would pass the 4 GiB of a COFF file");
    hl_append_zeros(out, start - out->len);
    g_string_append_len(out, content->str, (gssize)content->len);
    hl_append_zeros(out, size - content->len);
    file.bytes = out->str;
    set(&file, section, RAW, start);
    set(&file, section, RAW_SIZE, size);
    if (file.optional)
        update_image(&file, out->len, section, content->len);
    g_ptr_array_add(pieces, g_string_free_to_bytes(g_steal_pointer(&out)));
    return true;
}

const HlContainer hl_container_coff = {recognize, find, add, is_stripped};
