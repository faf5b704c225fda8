/* libdw reads packages only from release 0.191 on, and only beside the binary. So a unit's part of
 * each section is put together again as the .dwo file that it came from. */
#include "correlate/binary/package.h"

#include <sys/mman.h>
#include <unistd.h>

#include "ccff/base/cursor.h"
#include "ccff/base/limits.h"
#include "correlate/binary/image.h"

enum {
    COLUMN_STRING_OFFSETS = 6,
    COLUMN_KINDS = 9,
    FIELD = 4, /* bytes of an offset, in the index and in 32-bit DWARF */
};

/* By DW_SECT code. Macros are not read. */
static const char *const column_names[][COLUMN_KINDS] = {
    {[1] = ".debug_info.dwo",
     [3] = ".debug_abbrev.dwo",
     [4] = ".debug_line.dwo",
     [5] = ".debug_loc.dwo",
     [COLUMN_STRING_OFFSETS] = ".debug_str_offsets.dwo"},
    {[1] = ".debug_info.dwo",
     [3] = ".debug_abbrev.dwo",
     [4] = ".debug_line.dwo",
     [5] = ".debug_loclists.dwo",
     [COLUMN_STRING_OFFSETS] = ".debug_str_offsets.dwo",
     [8] = ".debug_rnglists.dwo"},
};

struct HlPackage {
    HlElfImage *image;
    bool is_standard; /* version 5 */
    uint32_t columns;
    HlCursor kinds, offsets, sizes;
    GHashTable *rows; /* a unit's ID to its row, from 1 */
    int extracted;    /* a descriptor, or -1 */
};

static HlCursor section_named(const HlPackage *package, const char *name)
{
    const HlSection *section = hl_elf_image_section_named(package->image, name);
    GElf_Chdr packing;
    if (section && gelf_getchdr(section->handle, &packing) && packing.ch_size <= HL_MAX_IN_MEMORY &&
        !hl_is_bomb(section->header.sh_size, packing.ch_size, HL_MAX_GZIP_RATIO))
        elf_compress(section->handle, 0, 0);
    size_t size;
    const uint8_t *bytes = hl_section_bytes(section, &size);
    return hl_cursor(bytes ?: (const uint8_t *)"", size);
}

static bool read_index(HlPackage *package)
{
    HlCursor index = section_named(package, ".debug_cu_index");
    const uint32_t version = hl_cursor_u32(&index);
    package->is_standard = version == 5;
    package->columns = hl_cursor_u32(&index);
    const uint64_t units = hl_cursor_u32(&index), slots = hl_cursor_u32(&index);
    if ((version != 2 && version != 5) || package->columns >= COLUMN_KINDS)
        return false;
    HlCursor ids = hl_cursor_take(&index, slots * sizeof(uint64_t));
    HlCursor rows = hl_cursor_take(&index, slots * FIELD);
    package->kinds = hl_cursor_take(&index, (uint64_t)package->columns * FIELD);
    package->offsets = hl_cursor_take(&index, units * package->columns * FIELD);
    package->sizes = hl_cursor_take(&index, units * package->columns * FIELD);
    for (uint64_t slot = 0; !index.failed && slot < slots; slot++) {
        const uint64_t id = hl_cursor_u64(&ids);
        const uint32_t row = hl_cursor_u32(&rows);
        if (row && row <= units)
            g_hash_table_insert(package->rows, g_memdup2(&id, sizeof id), GUINT_TO_POINTER(row));
    }
    return !index.failed;
}

HlPackage *hl_package_open(const char *path)
{
    HlElfImage *image = hl_elf_image_open(path, NULL);
    if (!image)
        return NULL;
    g_autoptr(HlPackage) package = g_new0(HlPackage, 1);
    package->image = image;
    package->rows = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    package->extracted = -1;
    const bool is_little =
        image->header.e_ident[EI_DATA] == ELFDATA2LSB && G_BYTE_ORDER == G_LITTLE_ENDIAN;
    return is_little && read_index(package) ? g_steal_pointer(&package) : NULL;
}

void hl_package_close(HlPackage *package)
{
    if (package->extracted >= 0)
        close(package->extracted);
    g_hash_table_unref(package->rows);
    hl_elf_image_close(package->image);
    g_free(package);
}

/* An ELF file in the making. */
typedef struct {
    GString *bytes, *names;
    GArray *headers; /* Elf64_Shdr */
} Object;

static void add_section(Object *object, const char *name, const void *bytes, size_t size)
{
    const Elf64_Shdr header = {.sh_name = (Elf64_Word)object->names->len,
                               .sh_type = SHT_PROGBITS,
                               .sh_offset = object->bytes->len,
                               .sh_size = size,
                               .sh_addralign = 1};
    g_array_append_val(object->headers, header);
    g_string_append_len(object->names, name, (gssize)strlen(name) + 1);
    g_string_append_len(object->bytes, bytes, (gssize)size);
}

/* All units share one table of strings, so each gets a copy of those that it names. */
static bool add_strings(const HlPackage *package, Object *object, HlCursor offsets)
{
    const HlCursor all = section_named(package, ".debug_str.dwo");
    g_autoptr(GString) own_offsets = g_string_new(NULL), own = g_string_new(NULL);
    const HlCursor head = hl_cursor_take(&offsets, package->is_standard ? 2 * FIELD : 0);
    g_string_append_len(own_offsets, (const char *)head.at, (gssize)head.left);
    while (offsets.left >= FIELD) {
        const uint32_t from = hl_cursor_u32(&offsets), to = (uint32_t)own->len;
        const uint8_t *end = from < all.left ? memchr(all.at + from, 0, all.left - from) : NULL;
        /* Only a damaged unit names the same strings over and over. */
        if (!end || own->len > 2 * all.left)
            return false;
        g_string_append_len(own, (const char *)all.at + from, end + 1 - (all.at + from));
        g_string_append_len(own_offsets, (const char *)&to, FIELD);
    }
    add_section(object, ".debug_str_offsets.dwo", own_offsets->str, own_offsets->len);
    add_section(object, ".debug_str.dwo", own->str, own->len);
    return true;
}

static bool add_contributions(const HlPackage *package, Object *object, uint32_t row)
{
    const uint64_t width = (uint64_t)package->columns * FIELD;
    HlCursor kinds = package->kinds;
    HlCursor offsets = hl_cursor_slice(package->offsets, (row - 1) * width, width);
    HlCursor sizes = hl_cursor_slice(package->sizes, (row - 1) * width, width);
    for (uint32_t column = 0; column < package->columns; column++) {
        const uint32_t kind = hl_cursor_u32(&kinds), offset = hl_cursor_u32(&offsets),
                       size = hl_cursor_u32(&sizes);
        const char *name = kind < COLUMN_KINDS ? column_names[package->is_standard][kind] : NULL;
        if (!name || !size)
            continue;
        const HlCursor part = hl_cursor_slice(section_named(package, name), offset, size);
        if (part.failed)
            return false;
        if (kind != COLUMN_STRING_OFFSETS)
            add_section(object, name, part.at, part.left);
        else if (!add_strings(package, object, part))
            return false;
    }
    return true;
}

static void finish(Object *object, const GElf_Ehdr *model)
{
    const Elf64_Shdr names = {
        .sh_type = SHT_STRTAB, .sh_offset = object->bytes->len, .sh_size = object->names->len};
    g_array_append_val(object->headers, names);
    g_string_append_len(object->bytes, object->names->str, (gssize)object->names->len);
    while (object->bytes->len % sizeof(uint64_t))
        g_string_append_c(object->bytes, 0);
    Elf64_Ehdr header = {.e_type = ET_REL,
                         .e_machine = model->e_machine,
                         .e_version = EV_CURRENT,
                         .e_shoff = object->bytes->len,
                         .e_ehsize = sizeof header,
                         .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = (Elf64_Half)object->headers->len,
                         .e_shstrndx = (Elf64_Half)(object->headers->len - 1)};
    memcpy(header.e_ident, model->e_ident, EI_NIDENT);
    header.e_ident[EI_CLASS] = ELFCLASS64;
    memcpy(object->bytes->str, &header, sizeof header);
    g_string_append_len(object->bytes, object->headers->data,
                        (gssize)(object->headers->len * sizeof(Elf64_Shdr)));
}

const char *hl_package_extract(HlPackage *package, uint64_t id)
{
    const uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(package->rows, &id));
    g_autoptr(GString) bytes = g_string_new(NULL), names = g_string_new_len("", 1);
    g_autoptr(GArray) headers = g_array_new(false, true, sizeof(Elf64_Shdr));
    Object object = {g_string_set_size(bytes, sizeof(Elf64_Ehdr)), names,
                     g_array_set_size(headers, 1)};
    if (!row || !add_contributions(package, &object, row))
        return NULL;
    finish(&object, &package->image->header);
    if (package->extracted >= 0)
        close(package->extracted);
    package->extracted = memfd_create("dwo", MFD_CLOEXEC);
    const bool written = package->extracted >= 0 &&
                         write(package->extracted, bytes->str, bytes->len) == (ssize_t)bytes->len;
    return written ? hl_intern_printf("/proc/self/fd/%d", package->extracted) : NULL;
}
