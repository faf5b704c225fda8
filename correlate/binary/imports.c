#include "correlate/binary/imports.h"

#include "correlate/binary/relocations.h"

struct HlImports {
    const HlElfImage *image;
    const HlSymbols *symbols;
    GPtrArray *all;
    HlRangeMap *slots, *stubs;
};

enum {
    SLOT_SIZE = 4,   /* the smallest on any machine */
    STUB_SIZE = 16,  /* the largest that is decoded here */
    OBJECT_SLOT = 16 /* the room between an object's made-up slots */
};

static const uint64_t object_slots = 0x70000000; /* within reach of a 32-bit displacement */
static const uint64_t near_slots = 0x7000000;    /* and of AArch64's calls */

static void add(HlImports *imports, HlRangeMap *map, HlImport import)
{
    HlImport *copy = g_memdup2(&import, sizeof import);
    g_ptr_array_add(imports->all, copy);
    hl_range_map_add(map, import.range, copy);
}

static void add_slot(HlImports *imports, uint64_t address, const char *name, unsigned type)
{
    HlImport slot = {name, {address, address + SLOT_SIZE}, HL_IMPORT_UNTYPED};
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        slot.kind = HL_IMPORT_FUNCTION;
    else if (type != STT_NOTYPE)
        slot.kind = HL_IMPORT_VARIABLE;
    if (name && *name)
        add(imports, imports->slots, slot);
}

static bool read_relocation(const HlSection *table, int index, GElf_Rela *relocation)
{
    Elf_Data *data = elf_getdata(table->handle, NULL);
    if (table->header.sh_type == SHT_RELA)
        return gelf_getrela(data, index, relocation);
    GElf_Rel plain;
    if (!gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

static void read_slots(HlImports *imports, const HlSection *table)
{
    const HlSection *names = hl_elf_image_section(imports->image, table->header.sh_link);
    GElf_Rela relocation;
    for (int i = 0; read_relocation(table, i, &relocation); i++) {
        /* The program may change a pointer that is anywhere else. */
        const HlSection *home = hl_elf_image_section_at(imports->image, relocation.r_offset);
        if (!home || !g_str_has_prefix(home->name, ".got"))
            continue;
        GElf_Sym entry = {.st_info = STT_FUNC};
        size_t index = GELF_R_SYM(relocation.r_info);
        const char *name = index
                               ? hl_symbol_entry_read(imports->image, names, index, &entry)
                               : hl_symbols_entry(imports->symbols, (uint64_t)relocation.r_addend);
        add_slot(imports, relocation.r_offset, name, GELF_ST_TYPE(entry.st_info));
    }
}

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return GUINT32_FROM_LE(word);
}

/* adrp x16, page; ldr x17, [x16, offset] */
static uint64_t aarch64_slot(const uint8_t *code, uint64_t address)
{
    uint32_t adrp = word_at(code), ldr = word_at(code + 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = ((adrp >> 3) & 0x1ffffc) | ((adrp >> 29) & 3);
    pages = (pages ^ 0x100000) - 0x100000;
    return (((address >> 12) + pages) << 12) + ((ldr >> 10) & 0xfff) * 8;
}

static const struct {
    unsigned machine;
    size_t length;
    uint64_t (*slot)(const uint8_t *code, uint64_t address);
} stub_forms[] = {
    {EM_X86_64, 6, hl_x86_stub_slot},
    {EM_AARCH64, 8, aarch64_slot},
};

/* Linkers order and pad stubs differently, so each is known by the slot that it jumps through. */
static void read_stubs(HlImports *imports, const HlSection *section, size_t form)
{
    size_t size, length = stub_forms[form].length;
    const uint8_t *code = hl_section_bytes(section, &size);
    uint64_t base = section->header.sh_addr, end = base + size;
    for (size_t at = size < length ? 0 : size - length + 1; at-- > 0;) {
        uint64_t address = stub_forms[form].slot(code + at, base + at);
        const HlImport *slot = hl_range_map_find(imports->slots, address);
        if (!slot || slot->range.start != address)
            continue;
        uint64_t start = (base + at) & ~(uint64_t)7; /* takes in endbr64 and prefixes */
        add(imports, imports->stubs,
            (HlImport){slot->name, {start, MIN(end, start + STUB_SIZE)}, HL_IMPORT_STUB});
        end = start;
    }
}

/* libdwfl has applied the absolute relocations; this applies the others. */
static void relocate(HlImports *imports, const HlSection *table)
{
    const HlSection *names = hl_elf_image_section(imports->image, table->header.sh_link);
    const HlSection *target = hl_elf_image_section(imports->image, table->header.sh_info);
    if (!target || !(target->header.sh_flags & SHF_ALLOC))
        return;
    size_t size;
    uint8_t *bytes = hl_section_bytes(target, &size);
    GElf_Rela relocation;
    for (int i = 0; size >= 4 && read_relocation(table, i, &relocation); i++) {
        const size_t index = GELF_R_SYM(relocation.r_info);
        const HlRelocationForm *form =
            hl_relocation_form(imports->image->header.e_machine, GELF_R_TYPE(relocation.r_info));
        GElf_Sym entry;
        const char *name = hl_symbol_entry_read(imports->image, names, index, &entry);
        if (!name || !form || relocation.r_offset > size - 4)
            continue;
        if (form->is_slot || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_COMMON) {
            entry.st_value = (form->is_near ? near_slots : object_slots) + index * OBJECT_SLOT;
            add_slot(imports, entry.st_value, name, GELF_ST_TYPE(entry.st_info));
        }
        hl_relocation_apply(form, bytes + relocation.r_offset,
                            target->header.sh_addr + relocation.r_offset,
                            entry.st_value + (uint64_t)relocation.r_addend);
    }
}

HlImports *hl_imports_read(const HlElfImage *image, const HlSymbols *symbols)
{
    HlImports *imports = g_new(HlImports, 1);
    *imports = (HlImports){image, symbols, g_ptr_array_new_with_free_func(g_free),
                           hl_range_map_new(), hl_range_map_new()};
    HL_EACH (const HlSection, section, image->sections) {
        if (section->header.sh_type != SHT_RELA && section->header.sh_type != SHT_REL)
            continue;
        if (section->header.sh_flags & SHF_ALLOC)
            read_slots(imports, section);
        else if (image->header.e_type == ET_REL)
            relocate(imports, section);
    }
    HL_EACH (const HlSection, section, image->sections) {
        if (!g_str_has_prefix(section->name, ".plt") && !g_str_equal(section->name, ".iplt"))
            continue;
        for (size_t form = 0; form < G_N_ELEMENTS(stub_forms); form++)
            if (stub_forms[form].machine == image->header.e_machine)
                read_stubs(imports, section, form);
    }
    return imports;
}

void hl_imports_free(HlImports *imports)
{
    g_ptr_array_unref(imports->all);
    hl_range_map_free(imports->slots);
    hl_range_map_free(imports->stubs);
    g_free(imports);
}

const HlImport *hl_imports_find(const HlImports *imports, uint64_t address)
{
    return hl_range_map_find(imports->stubs, address) ?: hl_range_map_find(imports->slots, address);
}
