#include "correlate/binary/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "ccff/base/limits.h"

enum {
    COMPRESS_ZSTD = 2,    /* ELFCOMPRESS_ZSTD, which older headers lack */
    OBJECT_BASE = 0x10000 /* keeps an object's code away from 0, which marks dropped code */
};

/* libdwfl's own search would ask debuginfod. */
static int find_no_debug_file(Dwfl_Module *module G_GNUC_UNUSED, void **data G_GNUC_UNUSED,
                              const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
                              const char *file G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
                              GElf_Word crc G_GNUC_UNUSED, char **found G_GNUC_UNUSED)
{
    return -1;
}

static bool lay_out_object(HlElfImage *image, const char *path, int fd, GError **error)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file,
                                             .section_address = dwfl_offline_section_address};
    g_clear_pointer(&image->elf, elf_end);
    image->layout = dwfl_begin(&callbacks);
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0); /* libdwfl keeps it on success */
    if (copy < 0)
        return hl_fail(error, HL_ERROR_FAILED, "%s", g_strerror(errno));
    image->module = dwfl_report_elf(image->layout, "", path, copy, OBJECT_BASE, false);
    dwfl_report_end(image->layout, NULL, NULL);
    if (image->module)
        image->elf = dwfl_module_getelf(image->module, &(GElf_Addr){0});
    else
        close(copy);
    return image->elf || hl_fail(error, HL_ERROR_FAILED, "damaged ELF object: %s", dwfl_errmsg(-1));
}

static bool read_elf(HlElfImage *image, const char *path, int fd, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return hl_fail(error, HL_ERROR_FAILED, "not a regular file");
    elf_version(EV_CURRENT);
    image->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (!image->elf || !gelf_getehdr(image->elf, &image->header))
        return hl_fail(error, HL_ERROR_UNKNOWN_FORMAT, "not an ELF file");
    uint64_t size = (uint64_t)status.st_size, table = image->header.e_shoff;
    if (table > size || (uint64_t)image->header.e_shnum * image->header.e_shentsize > size - table)
        return hl_fail(error, HL_ERROR_TRUNCATED, "the ELF file ends before its section table");
    if (image->header.e_type == ET_REL)
        return lay_out_object(image, path, fd, error);
    return elf_cntl(image->elf, ELF_C_FDREAD) == 0 ||
           hl_fail(error, HL_ERROR_FAILED, "%s", elf_errmsg(-1));
}

static void read_sections(HlElfImage *image)
{
    size_t count = 0, names = 0;
    elf_getshdrnum(image->elf, &count);
    elf_getshdrstrndx(image->elf, &names);
    for (size_t i = 0; i < count; i++) {
        HlSection *section = g_new0(HlSection, 1);
        const GElf_Shdr *header = &section->header;
        section->handle = elf_getscn(image->elf, i);
        gelf_getshdr(section->handle, &section->header);
        section->name = elf_strptr(image->elf, names, header->sh_name) ?: "";
        g_ptr_array_add(image->sections, section);
        if ((header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
            hl_range_map_add(image->allocated,
                             (HlRange){header->sh_addr, header->sh_addr + header->sh_size},
                             section);
    }
}

const char *hl_build_id_text(const void *bytes, ssize_t size)
{
    g_autoptr(GString) hex = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
    return size > 0 ? hl_intern(hex->str) : NULL;
}

static void free_section(void *section)
{
    g_free(((HlSection *)section)->unpacked);
    g_free(section);
}

HlElfImage *hl_elf_image_open(const char *path, GError **error)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        hl_fail(error, HL_ERROR_FAILED, "%s", g_strerror(errno));
        return NULL;
    }
    g_autoptr(HlElfImage) image = g_new0(HlElfImage, 1);
    image->sections = g_ptr_array_new_with_free_func(free_section);
    image->allocated = hl_range_map_new();
    bool is_read = read_elf(image, path, fd, error);
    close(fd);
    if (!is_read)
        return NULL;
    read_sections(image);
    const void *id = NULL;
    const ssize_t id_size = dwelf_elf_gnu_build_id(image->elf, &id);
    image->build_id = hl_build_id_text(id, id_size);
    return g_steal_pointer(&image);
}

void hl_elf_image_close(HlElfImage *image)
{
    if (image->layout) {
        dwfl_end(image->layout);
    } else {
        dwarf_end(image->dwarf);
        elf_end(image->elf);
    }
    hl_range_map_free(image->allocated);
    g_ptr_array_unref(image->sections);
    g_free(image);
}

bool hl_elf_image_has_code(const HlElfImage *image)
{
    HL_EACH (const HlSection, section, image->sections)
        if (section->header.sh_flags & SHF_EXECINSTR)
            return section->header.sh_type != SHT_NOBITS;
    return image->header.e_phnum > 0; /* its section table may have been removed */
}

bool hl_elf_image_has_dwarf(const HlElfImage *image)
{
    /* A dwz multifile may hold strings alone. */
    static const char *const names[] = {".debug_info", ".zdebug_info", ".debug_str"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const HlSection *section = hl_elf_image_section_named(image, names[i]);
        if (section && section->header.sh_type != SHT_NOBITS)
            return true;
    }
    return false;
}

/* libelf knows only zlib before release 0.189. */
static void unpack_zstd(Elf *elf, HlSection *section)
{
    GElf_Chdr packing;
    if (!gelf_getchdr(section->handle, &packing) || packing.ch_type != COMPRESS_ZSTD ||
        packing.ch_size > HL_MAX_IN_MEMORY ||
        hl_is_bomb(section->header.sh_size, packing.ch_size, HL_MAX_ZSTD_RATIO) ||
        elf_compress(section->handle, 0, 0) >= 0)
        return;
    Elf_Data *raw = elf_rawdata(section->handle, NULL), *data = elf_getdata(section->handle, NULL);
    size_t skip = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT), size = packing.ch_size;
    g_autofree void *bytes = g_try_malloc(size);
    if (!bytes || !raw || !data ||
        ZSTD_decompress(bytes, size, (char *)raw->d_buf + skip, raw->d_size - skip) != size)
        return;
    raw->d_buf = data->d_buf = section->unpacked = g_steal_pointer(&bytes);
    raw->d_size = data->d_size = section->header.sh_size = size;
    raw->d_type = data->d_type = ELF_T_BYTE;
    section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    gelf_update_shdr(section->handle, &section->header);
}

Dwarf *hl_elf_image_dwarf(HlElfImage *image)
{
    HL_EACH (HlSection, section, image->sections)
        unpack_zstd(image->elf, section);
    if (!image->dwarf)
        image->dwarf = image->module ? dwfl_module_getdwarf(image->module, &(Dwarf_Addr){0})
                                     : dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    return image->dwarf;
}

const HlSection *hl_elf_image_section(const HlElfImage *image, size_t index)
{
    return index < image->sections->len ? image->sections->pdata[index] : NULL;
}

const HlSection *hl_elf_image_section_named(const HlElfImage *image, const char *name)
{
    HL_EACH (const HlSection, section, image->sections) {
        if (g_str_equal(section->name, name))
            return section;
    }
    return NULL;
}

const HlSection *hl_elf_image_section_at(const HlElfImage *image, uint64_t address)
{
    return hl_range_map_find(image->allocated, address);
}

uint8_t *hl_section_bytes(const HlSection *section, size_t *size)
{
    const Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
    *size = data && data->d_buf ? data->d_size : 0;
    return *size ? data->d_buf : NULL;
}

bool hl_elf_image_is_code(const HlElfImage *image, HlRange range)
{
    const HlSection *section = hl_elf_image_section_at(image, range.start);
    return range.start && range.start < range.end && section &&
           (section->header.sh_flags & SHF_EXECINSTR);
}
