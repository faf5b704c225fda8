#include "correlate/binary/units.h"

#include <dwarf.h>

#include "ccff/base/pattern.h"

static const struct {
    const char *mark;
    HlCompiler compiler;
} producers[] = {
    {"GNU AS ", HL_COMPILER_UNKNOWN},    {"GNU ", HL_COMPILER_GCC},
    {"clang", HL_COMPILER_CLANG},        {"flang", HL_COMPILER_CLANG},
    {"oneAPI DPC++", HL_COMPILER_CLANG},
};

/* The numbers are codes that older releases of <dwarf.h> lack. */
static const struct {
    HlLanguage language;
    uint16_t codes[8];
} languages[] = {
    {HL_LANGUAGE_C, {DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11, 0x2c, 0x3e}},
    {HL_LANGUAGE_CXX,
     {DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_03, DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14,
      0x2a, 0x2b, 0x3a}},
    {HL_LANGUAGE_FORTRAN,
     {DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95, DW_LANG_Fortran03, DW_LANG_Fortran08,
      0x2d, 0x3f}},
};

static HlCompiler compiler_of(const char *producer)
{
    for (size_t i = 0; producer && i < G_N_ELEMENTS(producers); i++)
        if (strstr(producer, producers[i].mark))
            return producers[i].compiler;
    return HL_COMPILER_UNKNOWN;
}

static HlLanguage language_of(int code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        for (const uint16_t *known = languages[i].codes; *known; known++)
            if (*known == code)
                return languages[i].language;
    return HL_LANGUAGE_UNKNOWN;
}

const char *hl_entry_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t entry_number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    bool found = dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0;
    return found ? (uint32_t)value : 0;
}

void hl_units_entry_ranges(const HlUnits *units, Dwarf_Die *die, GArray *ranges)
{
    Dwarf_Addr base;
    HlRange range;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
        if (hl_elf_image_is_code(units->image, range))
            g_array_append_val(ranges, range);
}

static void read_files(HlDwarfUnit *unit);

/* A skeleton has no name, but the line table has the main file among its first. */
static const char *main_file_of(HlDwarfUnit *unit)
{
    static HlPattern compiled = {.source = "(?i)\\.(?:c|cc|cpp|cxx|c\\+\\+|f|for|ftn|f\\d\\d)$"};
    read_files(unit);
    HL_EACH (const char, file, unit->files)
        if (file && hl_match_string(&compiled, file, NULL))
            return file;
    return NULL;
}

static HlDwarfUnit *unit_of(HlUnits *units, Dwarf_CU *cu, const HlSplitFinder *finder)
{
    HlDwarfUnit *unit =
        g_hash_table_lookup(units->by_cu, cu) ?: g_hash_table_lookup(units->by_split_cu, cu);
    if (unit)
        return unit;
    unit = g_new0(HlDwarfUnit, 1);
    g_hash_table_insert(units->by_cu, cu, unit);
    dwarf_cu_die(cu, &unit->die, NULL, NULL, NULL, NULL, NULL, NULL);
    int tag = dwarf_tag(&unit->die);
    unit->is_partial = tag != DW_TAG_compile_unit && tag != DW_TAG_skeleton_unit;
    if (tag == DW_TAG_invalid)
        return unit;
    unit->root = hl_split_root(units->image, &unit->die, finder);
    if (unit->root.cu != cu)
        g_hash_table_insert(units->by_split_cu, unit->root.cu, unit);
    const char *producer = hl_intern(hl_entry_string(&unit->root, DW_AT_producer));
    unit->public = (HlUnit){
        .source.dir = hl_intern(hl_entry_string(&unit->die, DW_AT_comp_dir)),
        .source.file = hl_intern(hl_entry_string(&unit->root, DW_AT_name)),
        .producer = producer,
        .compiler = compiler_of(producer),
        .language = language_of(dwarf_srclang(&unit->root)),
        .machine = units->image->header.e_machine,
    };
    if (!unit->public.source.file && !unit->is_partial)
        unit->public.source.file = main_file_of(unit);
    unit->is_link_time = producer && g_str_has_prefix(producer, "GNU GIMPLE");
    return unit;
}

HlDwarfUnit *hl_units_of(HlUnits *units, Dwarf_CU *cu)
{
    return unit_of(units, cu, NULL);
}

static void free_unit(void *data)
{
    HlDwarfUnit *unit = data;
    g_clear_pointer(&unit->lines, hl_lines_free);
    g_clear_pointer(&unit->files, g_ptr_array_unref);
    g_free(unit);
}

HlUnits *hl_units_read(HlElfImage *image, bool with_dwarf, const HlSplitFinder *finder)
{
    HlUnits *units = g_new(HlUnits, 1);
    *units = (HlUnits){image,
                       g_ptr_array_new(),
                       g_hash_table_new_full(NULL, NULL, NULL, free_unit),
                       hl_range_map_new(),
                       g_hash_table_new(NULL, NULL),
                       g_ptr_array_new()};
    Dwarf *dwarf = with_dwarf ? hl_elf_image_dwarf(image) : NULL;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(HlRange));
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, NULL, NULL) == 0;) {
        HlDwarfUnit *unit = unit_of(units, cu, finder);
        if (unit->is_partial)
            continue;
        g_ptr_array_add(units->all, unit);
        if (unit->is_link_time)
            g_ptr_array_add(units->link_time, unit);
        hl_units_entry_ranges(units, &unit->die, g_array_set_size(ranges, 0));
        for (guint i = 0; i < ranges->len; i++)
            hl_range_map_add(units->unit_at, g_array_index(ranges, HlRange, i), unit);
    }
    return units;
}

void hl_units_free(HlUnits *units)
{
    g_ptr_array_unref(units->all);
    g_ptr_array_unref(units->link_time);
    g_hash_table_unref(units->by_cu);
    g_hash_table_unref(units->by_split_cu);
    hl_range_map_free(units->unit_at);
    g_free(units);
}

/* libdw puts the compilation directory before some names. A relative one must come off again, or
 * joining the two would repeat it. */
static const char *relative_to(const char *dir, const char *file)
{
    if (!file || !dir || !*dir || g_path_is_absolute(dir) || !g_str_has_prefix(file, dir))
        return file;
    return file[strlen(dir)] == '/' ? file + strlen(dir) + 1 : file;
}

static void read_files(HlDwarfUnit *unit)
{
    Dwarf_Files *files;
    size_t count;
    unit->files = g_ptr_array_new();
    if (dwarf_getsrcfiles(&unit->die, &files, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        const char *file =
            relative_to(unit->public.source.dir, dwarf_filesrc(files, i, NULL, NULL));
        /* Before DWARF 5, entry 0 is a placeholder of libdw's. */
        g_ptr_array_add(unit->files, g_strcmp0(file, "???") ? (char *)hl_intern(file) : NULL);
    }
}

static HlPlace place_in(HlDwarfUnit *unit, uint64_t file, uint32_t line, uint32_t column)
{
    if (!unit->files)
        read_files(unit);
    if (file >= unit->files->len || !unit->files->pdata[file])
        return (HlPlace){0};
    return (HlPlace){unit->public.source.dir, unit->files->pdata[file], line, column};
}

/* NULL if it has none. */
static const HlLines *lines_of(const HlUnits *units, HlDwarfUnit *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!unit->lines &&
        dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) == 0)
        unit->lines = hl_lines_read(units->image, offset);
    return unit->lines;
}

HlPlace hl_units_place(const HlUnits *units, HlDwarfUnit *unit, uint64_t address,
                       HlRowChoice choice)
{
    const HlLineRow *row =
        lines_of(units, unit) ? hl_lines_find(unit->lines, address, choice) : NULL;
    return row ? place_in(unit, row->file, row->line, row->column) : (HlPlace){0};
}

void hl_units_each_line(const HlUnits *units, HlDwarfUnit *unit,
                        void (*visit)(const HlPlace *place, void *data), void *data)
{
    if (!lines_of(units, unit))
        return;
    if (!unit->files)
        read_files(unit);
    HL_EACH (const char, file, unit->files)
        if (file)
            visit(&(HlPlace){.dir = unit->public.source.dir, .file = file}, data);
    HL_EACH (const GArray, rows, hl_lines_sequences(unit->lines))
        HL_EACH_IN (const HlLineRow, row, rows) {
            const HlPlace place = place_in(unit, row->file, row->line, row->column);
            if (place.file)
                visit(&place, data);
        }
}

HlPlace hl_units_entry_place(HlUnits *units, Dwarf_Die *die, unsigned file, unsigned line,
                             unsigned column)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    if (dwarf_formudata(dwarf_attr_integrate(die, file, &attribute), &index) != 0)
        return (HlPlace){0};
    /* The index counts in the unit of the attribute, which under LTO is not that of the entry. */
    return place_in(hl_units_of(units, attribute.cu), index, entry_number(die, line),
                    entry_number(die, column));
}
