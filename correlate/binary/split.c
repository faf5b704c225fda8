#include "correlate/binary/split.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

#include "correlate/binary/units.h"

const char *hl_split_fault(const char *path, uint64_t id)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return "absent";
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return "unreadable";
    Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
    const char *fault = "unreadable";
    uint8_t type;
    uint64_t own;
    for (Dwarf_CU *cu = NULL; fault && !dwarf_get_units(dwarf, cu, &cu, NULL, &type, NULL, NULL);)
        if (type == DW_UT_split_compile &&
            !dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &own, NULL, NULL))
            fault = own == id ? NULL : "another build";
    dwarf_end(dwarf);
    close(fd);
    return fault;
}

static Dwarf_Die linked_root(Dwarf_Die *skeleton)
{
    Dwarf_Die root = {0};
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &root, NULL, NULL, NULL);
    return root.addr ? root : *skeleton;
}

static Elf_Data *strings_holding(const HlElfImage *image, const char *text)
{
    HL_EACH (const HlSection, section, image->sections) {
        Elf_Data *data =
            g_str_has_suffix(section->name, "_str") ? elf_getdata(section->handle, NULL) : NULL;
        if (data && (uintptr_t)text - (uintptr_t)data->d_buf < data->d_size)
            return data;
    }
    return NULL;
}

/* libdw cannot be told where a .dwo is: it opens the name in the skeleton. So for that one call
 * the string section is replaced by one that has the path in the name's place. */
static Dwarf_Die redirected_root(const HlElfImage *image, Dwarf_Die *skeleton, const char *name,
                                 const char *path)
{
    Elf_Data *strings = strings_holding(image, name);
    if (!strings)
        return linked_root(skeleton);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    const Elf_Data original = *strings;
    const size_t length = strlen(absolute) + 1;
    g_autofree char *stand_in = g_malloc0(original.d_size + length);
    memcpy(stand_in + (name - (const char *)original.d_buf), absolute, length);
    strings->d_buf = stand_in;
    strings->d_size += length;
    const Dwarf_Die root = linked_root(skeleton);
    *strings = original;
    return root;
}

Dwarf_Die hl_split_root(const HlElfImage *image, Dwarf_Die *unit, const HlSplitFinder *finder)
{
    uint8_t type;
    uint64_t id;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, &id, NULL, NULL) || type != DW_UT_skeleton)
        return *unit;
    const char *name =
        hl_entry_string(unit, DW_AT_dwo_name) ?: hl_entry_string(unit, DW_AT_GNU_dwo_name);
    if (!name)
        return *unit;
    const char *dir = g_path_is_absolute(name) ? NULL : hl_entry_string(unit, DW_AT_comp_dir);
    g_autofree char *recorded = g_build_filename(dir ?: "", name, NULL);
    const char *path = finder                         ? finder->find(finder->data, recorded, id)
                       : hl_split_fault(recorded, id) ? NULL
                                                      : recorded;
    if (!path)
        return *unit;
    const bool in_place = g_path_is_absolute(path) && g_str_equal(path, recorded);
    return in_place ? linked_root(unit) : redirected_root(image, unit, name, path);
}
