/* The section in ELF files. What changes is written anew at the end of the file, and a new section
 * gets the last index, so no offset, address or index that something refers to moves. */
#include <elf.h>
#include <stddef.h>
#include <zlib.h>
#include <zstd.h>

#include "ccff/base/limits.h"
#include "ccff/embed/container.h"

enum {
    COMPRESS_ZSTD = 2,    /* older <elf.h> lacks it */
    GNU_HEADER_SIZE = 12, /* of a ".zdebug" section */
};

typedef struct {
    const char *bytes;
    size_t size;
    bool wide, big_endian;
    size_t header_size, entry_size;
    const char *table; /* of section headers */
    size_t count, names_index;
    const char *names;
    size_t names_size;
} File;

#define MEMBER(Type, name) ((HlField){offsetof(Type, name), sizeof(((Type *)0)->name)})
#define FIELD(file, Type, name) \
    ((file)->wide ? MEMBER(Elf64_##Type, name) : MEMBER(Elf32_##Type, name))
#define GET(file, at, Type, name) hl_field_get(at, FIELD(file, Type, name), (file)->big_endian)
#define SET(file, at, Type, name, value) \
    hl_field_set(at, FIELD(file, Type, name), (file)->big_endian, value)

typedef struct {
    uint64_t start, size;
} Extent;

static bool recognize(const char *head, size_t size)
{
    return size >= SELFMAG && !memcmp(head, ELFMAG, SELFMAG);
}

static const char *entry(const File *file, size_t index)
{
    return file->table + index * file->entry_size;
}

static Extent extent_of(const File *file, size_t index)
{
    const char *section = index ? entry(file, index) : NULL;
    if (!section || GET(file, section, Shdr, sh_type) == SHT_NOBITS)
        return (Extent){0};
    return (Extent){GET(file, section, Shdr, sh_offset), GET(file, section, Shdr, sh_size)};
}

static bool read_table(File *file)
{
    const uint64_t offset = GET(file, file->bytes, Ehdr, e_shoff);
    if (!offset)
        return true;
    if (GET(file, file->bytes, Ehdr, e_shentsize) != file->entry_size ||
        !hl_fits(offset, 1, file->entry_size, file->size))
        return false;
    file->table = file->bytes + offset;
    file->count = GET(file, file->bytes, Ehdr, e_shnum) ?: GET(file, file->table, Shdr, sh_size);
    file->names_index = GET(file, file->bytes, Ehdr, e_shstrndx);
    if (file->names_index == SHN_XINDEX)
        file->names_index = GET(file, file->table, Shdr, sh_link);
    if (!hl_fits(offset, file->count, file->entry_size, file->size) ||
        file->names_index >= file->count)
        return false;
    for (size_t i = 1; i < file->count; i++) {
        const Extent extent = extent_of(file, i);
        if (extent.size && !hl_fits(extent.start, extent.size, 1, file->size))
            return false;
    }
    const Extent names = extent_of(file, file->names_index);
    file->names = names.size ? file->bytes + names.start : "";
    file->names_size = names.size;
    return true;
}

static bool open_file(File *file, GBytes *bytes, GError **error)
{
    *file = (File){.names = ""};
    file->bytes = g_bytes_get_data(bytes, &file->size);
    file->wide = file->size > EI_CLASS && file->bytes[EI_CLASS] == ELFCLASS64;
    file->big_endian = file->size > EI_DATA && file->bytes[EI_DATA] == ELFDATA2MSB;
    file->header_size = file->wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    file->entry_size = file->wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    return (file->size >= file->header_size && read_table(file)) ||
           hl_fail(error, HL_ERROR_FAILED,
                   "its ELF headers do not fit its %zu bytes; copy or build it again", file->size);
}

/* "" if it lies outside the table. */
static const char *name_of(const File *file, size_t index)
{
    const uint64_t at = GET(file, entry(file, index), Shdr, sh_name);
    return at < file->names_size && memchr(file->names + at, 0, file->names_size - at)
               ? file->names + at
               : "";
}

/* How a linker or objcopy has compressed a section, along with the other debug info. */
typedef struct {
    uint64_t method, size;
    size_t header_size;
} Packing;

static Packing packing_of(const File *file, size_t index)
{
    const Extent extent = extent_of(file, index);
    const char *start = file->bytes + extent.start;
    const size_t size = file->wide ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
    if (GET(file, entry(file, index), Shdr, sh_flags) & SHF_COMPRESSED && extent.size >= size)
        return (Packing){GET(file, start, Chdr, ch_type), GET(file, start, Chdr, ch_size), size};
    if (extent.size >= GNU_HEADER_SIZE && !memcmp(start, "ZLIB", 4))
        return (Packing){ELFCOMPRESS_ZLIB, hl_field_get(start, (HlField){4, 8}, true),
                         GNU_HEADER_SIZE};
    return (Packing){0};
}

/* NULL if it is damaged. */
static GBytes *contents_of(const File *file, GBytes *bytes, size_t index)
{
    const Extent extent = extent_of(file, index);
    const Packing packing = packing_of(file, index);
    if (!packing.header_size)
        return g_bytes_new_from_bytes(bytes, extent.start, extent.size);
    const char *packed = file->bytes + extent.start + packing.header_size;
    const size_t packed_size = extent.size - packing.header_size;
    if (hl_is_bomb(packed_size, packing.size, HL_MAX_GZIP_RATIO))
        return NULL;
    g_autofree Bytef *out = g_try_malloc(packing.size);
    uLongf size = packing.size;
    if (!out || (packing.method == COMPRESS_ZSTD
                     ? ZSTD_decompress(out, size, packed, packed_size) != size
                     : uncompress(out, &size, (const Bytef *)packed, packed_size) != Z_OK))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&out), size);
}

static bool find(GBytes *bytes, GPtrArray *sections, GError **error)
{
    static const char *const names[] = {HL_SECTION_NAME, ".zdebug.ccff", HL_OLD_SECTION_NAME, NULL};
    File file;
    if (!open_file(&file, bytes, error))
        return false;
    for (size_t i = 1; i < file.count; i++) {
        if (!extent_of(&file, i).size || !g_strv_contains(names, name_of(&file, i)))
            continue;
        GBytes *contents = contents_of(&file, bytes, i);
        if (!contents)
            return hl_fail(error, HL_ERROR_FAILED,
                           "its compressed %s section is damaged; copy or build it again",
                           name_of(&file, i));
        g_ptr_array_add(sections, contents);
    }
    return true;
}

static bool is_stripped(GBytes *bytes)
{
    File file;
    if (!open_file(&file, bytes, NULL))
        return false;
    for (size_t i = 1; i < file.count; i++)
        if (g_str_has_prefix(name_of(&file, i), ".debug") ||
            g_str_has_prefix(name_of(&file, i), ".zdebug") ||
            g_str_has_prefix(name_of(&file, i), ".gnu.lto_"))
            return false;
    return true;
}

/* 0 if there is none. One that is compressed, or part of the image, cannot grow. */
static size_t section_to_extend(const File *file)
{
    for (size_t i = 1; i < file->count; i++)
        if (g_str_equal(name_of(file, i), HL_SECTION_NAME) &&
            !(GET(file, entry(file, i), Shdr, sh_flags) & (SHF_ALLOC | SHF_GROUP | SHF_COMPRESSED)))
            return i;
    return 0;
}

/* The end of all that the headers refer to, but for the section `moved` and the section table. */
static uint64_t end_of_fixed_parts(const File *file, size_t moved)
{
    const uint64_t offset = GET(file, file->bytes, Ehdr, e_phoff);
    const uint64_t count = GET(file, file->bytes, Ehdr, e_phnum);
    const size_t size = file->wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    if (!hl_fits(offset, count, size, file->size))
        return file->size;
    uint64_t end = MAX(file->header_size, offset + count * size);
    for (size_t i = 0; i < count; i++) {
        const char *segment = file->bytes + offset + i * size;
        end = MAX(end, GET(file, segment, Phdr, p_offset) + GET(file, segment, Phdr, p_filesz));
    }
    for (size_t i = 1; i < file->count; i++) {
        const Extent extent = extent_of(file, i);
        if (i != moved && extent.size)
            end = MAX(end, extent.start + extent.size);
    }
    return MIN(end, file->size);
}

/* How much of the file stays: all, less the old copies of what is rewritten if they come last. */
static size_t kept_size(const File *file, size_t moved)
{
    if (!file->table)
        return file->size;
    const Extent old[] = {
        {(uint64_t)(file->table - file->bytes), file->count * file->entry_size},
        extent_of(file, moved),
    };
    uint64_t kept = file->size;
    for (size_t i = 0; i < G_N_ELEMENTS(old); i++) {
        const uint64_t padding = i ? sizeof(Elf64_Off) - 1 : 0;
        if (old[i].size && kept - (old[i].start + old[i].size) <= padding)
            kept = old[i].start;
    }
    const uint64_t fixed = end_of_fixed_parts(file, moved);
    return MAX(kept, fixed);
}

typedef struct {
    const File *file;
    size_t kept;
    GString *table; /* the new section headers */
    GString *tail;  /* what follows the kept bytes */
    size_t names_index;
} Edit;

static char *edited_entry(const Edit *edit, size_t index)
{
    return edit->table->str + index * edit->file->entry_size;
}

/* Names a new section at the end of `names`, and returns its index. */
static size_t new_section(Edit *edit, GString *names, const char *name)
{
    const size_t index = edit->table->len / edit->file->entry_size;
    hl_append_zeros(edit->table, edit->file->entry_size);
    SET(edit->file, edited_entry(edit, index), Shdr, sh_name, names->len);
    SET(edit->file, edited_entry(edit, index), Shdr, sh_addralign, 1);
    g_string_append_len(names, name, (gssize)strlen(name) + 1);
    return index;
}

/* Gives a section the bytes of the tail from `start` on. */
static void place_section(Edit *edit, size_t index, unsigned type, size_t start)
{
    char *section = edited_entry(edit, index);
    SET(edit->file, section, Shdr, sh_type, type);
    SET(edit->file, section, Shdr, sh_offset, edit->kept + start);
    SET(edit->file, section, Shdr, sh_size, edit->tail->len - start);
}

/* Appending keeps every offset into the table of names, which Clang shares with the symbols. */
static size_t create_section(Edit *edit)
{
    const File *file = edit->file;
    g_string_append_len(edit->tail, file->names, (gssize)file->names_size);
    if (!file->names_size)
        hl_append_zeros(edit->tail, 1);
    if (!file->count)
        hl_append_zeros(edit->table, file->entry_size);
    if (!edit->names_index)
        edit->names_index = new_section(edit, edit->tail, ".shstrtab");
    const size_t index = new_section(edit, edit->tail, HL_SECTION_NAME);
    place_section(edit, edit->names_index, SHT_STRTAB, 0);
    return index;
}

/* Ends the tail with the section table, and returns a file header that points at it. */
static GBytes *finish(Edit *edit)
{
    const File *file = edit->file;
    char *header = g_memdup2(file->bytes, file->header_size);
    const size_t count = edit->table->len / file->entry_size;
    const bool many = count >= SHN_LORESERVE, far = edit->names_index >= SHN_LORESERVE;
    hl_append_zeros(edit->tail, -(edit->kept + edit->tail->len) % sizeof(Elf64_Off));
    SET(file, header, Ehdr, e_shoff, edit->kept + edit->tail->len);
    SET(file, header, Ehdr, e_shentsize, file->entry_size);
    SET(file, header, Ehdr, e_shnum, many ? 0 : count);
    SET(file, header, Ehdr, e_shstrndx, far ? SHN_XINDEX : edit->names_index);
    SET(file, edit->table->str, Shdr, sh_size, many ? count : 0);
    SET(file, edit->table->str, Shdr, sh_link, far ? edit->names_index : 0);
    g_string_append_len(edit->tail, edit->table->str, (gssize)edit->table->len);
    return g_bytes_new_take(header, file->header_size);
}

/* Zeros stand for the old copy of the section, so that no feedback outlives its removal. */
static void add_kept_pieces(const File *file, GBytes *bytes, Extent old, size_t kept,
                            GPtrArray *pieces)
{
    size_t at = file->header_size;
    if (old.size && old.start >= at && old.start + old.size <= kept) {
        g_ptr_array_add(pieces, g_bytes_new_from_bytes(bytes, at, old.start - at));
        g_ptr_array_add(pieces, g_bytes_new_take(g_malloc0(old.size), old.size));
        at = old.start + old.size;
    }
    g_ptr_array_add(pieces, g_bytes_new_from_bytes(bytes, at, kept - at));
}

static bool overlap(Extent a, Extent b)
{
    return a.size && b.size && a.start < b.start + b.size && b.start < a.start + a.size;
}

/* The file header and the old copy of the section are overwritten, so nothing may share them. */
static bool is_editable(const File *file, size_t existing)
{
    const Extent header = {0, file->header_size}, old = extent_of(file, existing);
    for (size_t i = 1; i < file->count; i++)
        if (overlap(extent_of(file, i), header) ||
            (i != existing && overlap(extent_of(file, i), old)))
            return false;
    return !existing || existing != file->names_index;
}

static bool add(GBytes *bytes, const GString *data, GPtrArray *pieces, GError **error)
{
    File file;
    if (!open_file(&file, bytes, error))
        return false;
    const size_t existing = section_to_extend(&file);
    if (!is_editable(&file, existing))
        return hl_fail(error, HL_ERROR_FAILED, "its ELF sections overlap; copy or build it again");
    const Extent old = existing ? extent_of(&file, existing) : (Extent){0};
    g_autoptr(GString) table = g_string_new_len(file.table, (gssize)(file.count * file.entry_size));
    Edit edit = {&file, kept_size(&file, existing ?: file.names_index), table, g_string_new(NULL),
                 file.names_index};
    const size_t index = existing ?: create_section(&edit);
    const size_t start = edit.tail->len;
    if (old.size)
        g_string_append_len(edit.tail, file.bytes + old.start, (gssize)old.size);
    g_string_append_len(edit.tail, data->str, (gssize)data->len);
    place_section(&edit, index, SHT_PROGBITS, start);

    g_ptr_array_add(pieces, finish(&edit));
    add_kept_pieces(&file, bytes, old, edit.kept, pieces);
    const uint64_t size = edit.kept + edit.tail->len;
    g_ptr_array_add(pieces, g_string_free_to_bytes(edit.tail));
    return file.wide || size <= UINT32_MAX ||
           hl_fail(error, HL_ERROR_LIMIT, "it would pass the 4 GiB of a 32-bit ELF file");
}

const HlContainer hl_container_elf = {recognize, find, add, is_stripped};
