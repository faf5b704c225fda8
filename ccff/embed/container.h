/* The files and blocks that hold embedded feedback. */
#pragma once

#include "ccff/embed/section.h"

/* The file formats that can hold the section. Error messages leave out the file's name. */

/* Linkers and strip take a name that starts with ".debug" for debug info. dwz refuses a file with
 * an unknown one that starts with ".debug_". */
#define HL_SECTION_NAME ".debug.ccff"
#define HL_OLD_SECTION_NAME ".ccff" /* of version 0.1.0; it is only read */

typedef struct {
    bool (*recognize)(const char *head, size_t size);
    /* Adds the GBytes of each section with feedback to `sections`. */
    bool (*find)(GBytes *file, GPtrArray *sections, GError **error);
    /* Adds to `pieces` the GBytes that, end to end, are `file` with `data` added to its section. */
    bool (*add)(GBytes *file, const GString *data, GPtrArray *pieces, GError **error);
    /* Whether it is sound, and has no debug section, ours included. */
    bool (*is_stripped)(GBytes *file);
} HlContainer;

extern const HlContainer hl_container_elf, hl_container_coff, hl_container_bitcode;

/* An unsigned number in a header. */
typedef struct {
    size_t offset, size;
} HlField;

static inline uint64_t hl_field_get(const char *header, HlField field, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < field.size; i++)
        value = value << 8 | (uint8_t)header[field.offset + (big_endian ? i : field.size - 1 - i)];
    return value;
}

static inline void hl_field_set(char *header, HlField field, bool big_endian, uint64_t value)
{
    for (size_t i = 0; i < field.size; i++, value >>= 8)
        header[field.offset + (big_endian ? field.size - 1 - i : i)] = (char)(value & 0xff);
}

/* Whether `count` items of `size` bytes at `offset` lie within `total` bytes. */
static inline bool hl_fits(uint64_t offset, uint64_t count, uint64_t size, uint64_t total)
{
    return offset <= total && count <= (total - offset) / size;
}

static inline void hl_append_zeros(GString *out, size_t count)
{
    for (; count; count--)
        g_string_append_c(out, 0);
}

/* The members of an `ar` archive: GNU's, BSD's or a thin one. */

bool hl_archive_recognize(const char *head, size_t size);

/* `bytes` is NULL in a thin archive, where `name` is a path from the archive's directory. */
typedef void (*HlMemberVisitor)(const char *name, GBytes *bytes, void *data);

/* After an error, the members before the damage have been visited. */
bool hl_archive_each(GBytes *archive, HlMemberVisitor visit, void *data, GError **error);

/* The blocks inside one section. docs/section.md specifies their bytes. */

/* Adds an HlPacked to `packed` for each block with a sound header. `problems` may be NULL. */
void hl_blocks_scan(GBytes *section, const char *holder, GPtrArray *packed, HlProblems *problems);
