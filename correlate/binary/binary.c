#include "correlate/binary/binary.h"

#include "correlate/binary/parts.h"

HlBinary *hl_binary_open(const char *path, GError **error)
{
    HlElfImage *image = hl_elf_image_open(path, error);
    if (!image)
        return NULL;
    HlBinary *binary = g_new0(HlBinary, 1);
    binary->path = hl_intern(path);
    binary->image = image;
    return binary;
}

void hl_binary_close(HlBinary *binary)
{
    if (!binary)
        return;
    g_clear_pointer(&binary->scopes, hl_scopes_free);
    g_clear_pointer(&binary->units, hl_units_free);
    g_clear_pointer(&binary->imports, hl_imports_free);
    g_clear_pointer(&binary->symbols, hl_symbols_free);
    hl_elf_image_close(binary->image);
    g_clear_pointer(&binary->debug, hl_elf_image_close);
    g_clear_pointer(&binary->shared, hl_elf_image_close);
    g_free(binary);
}

static const HlSymbols *symbols_of(HlBinary *binary)
{
    if (!binary->symbols) {
        const HlElfImage *debug = hl_binary_debug_image(binary);
        const HlSection *table = hl_elf_image_section_named(debug, ".symtab");
        const bool has_table = table && table->header.sh_type == SHT_SYMTAB;
        binary->symbols = hl_symbols_read(has_table ? debug : binary->image);
    }
    return binary->symbols;
}

static const HlImports *imports_of(HlBinary *binary)
{
    if (!binary->imports)
        binary->imports = hl_imports_read(binary->image, symbols_of(binary));
    return binary->imports;
}

static HlUnits *units_of(HlBinary *binary)
{
    /* Without a finder to check it, libdw would open whatever has the name of dwz's file. */
    if (!binary->units)
        binary->units = hl_units_read(
            binary->image, !hl_elf_image_section_named(binary->image, ".gnu_debugaltlink"), NULL);
    return binary->units;
}

static HlScopes *scopes_of(HlBinary *binary)
{
    if (!binary->scopes)
        binary->scopes = hl_scopes_new(units_of(binary), symbols_of(binary));
    return binary->scopes;
}

const char *hl_binary_path(const HlBinary *binary)
{
    return binary->path;
}

const char *hl_binary_build_id(const HlBinary *binary)
{
    return binary->image->build_id;
}

const char *hl_binary_digest(const HlBinary *binary)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    size_t size = 0;
    const guchar *file = (const guchar *)elf_rawfile(binary->image->elf, &size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(binary->image->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || segment.p_offset > size)
            continue;
        /* The segment may hold the ELF header, which strip changes. */
        const uint64_t start = MAX(segment.p_offset, sizeof(Elf64_Ehdr));
        const uint64_t end = segment.p_offset + MIN(segment.p_filesz, size - segment.p_offset);
        if (start < end)
            g_checksum_update(sum, file + start, (gssize)(end - start));
    }
    return hl_intern(g_checksum_get_string(sum));
}

unsigned hl_binary_machine(const HlBinary *binary)
{
    return binary->image->header.e_machine;
}

bool hl_binary_has_debug_info(HlBinary *binary)
{
    return units_of(binary)->all->len > 0;
}

bool hl_binary_holds_code(const HlBinary *binary)
{
    return hl_elf_image_has_code(binary->image);
}

bool hl_binary_holds_dwarf(const HlBinary *binary)
{
    return hl_elf_image_has_dwarf(binary->image);
}

const char *hl_binary_debug_path(const HlBinary *binary)
{
    return binary->debug_path;
}

bool hl_binary_address(const HlBinary *binary, uint64_t offset, uint64_t *address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->image->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && offset >= segment.p_offset &&
            offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

bool hl_binary_offset(const HlBinary *binary, uint64_t address, uint64_t *offset)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->image->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
            *offset = address - segment.p_vaddr + segment.p_offset;
            return true;
        }
    }
    return false;
}

HlLocation hl_binary_locate(HlBinary *binary, uint64_t address)
{
    HlDwarfUnit *unit = hl_range_map_find(units_of(binary)->unit_at, address);
    HlLocation location = {.scope = hl_scopes_find(scopes_of(binary), unit, address)};
    if (unit) {
        location.place = hl_units_place(binary->units, unit, address, HL_ROW_LAST);
    } else if (!location.scope) {
        const HlImport *import = hl_imports_find(imports_of(binary), address);
        if (import && import->kind == HL_IMPORT_STUB)
            location.scope = hl_scopes_of_stub(binary->scopes, import);
    }
    return location;
}

const GPtrArray *hl_binary_units(HlBinary *binary)
{
    return units_of(binary)->all;
}

const GPtrArray *hl_binary_functions(HlBinary *binary, const HlUnit *unit)
{
    return hl_scopes_functions(scopes_of(binary), (HlDwarfUnit *)unit);
}

const GPtrArray *hl_binary_symbol_functions(HlBinary *binary)
{
    return hl_scopes_functions(scopes_of(binary), NULL);
}

const HlScope *hl_binary_symbol_function(HlBinary *binary, uint64_t address)
{
    return hl_scopes_find(scopes_of(binary), NULL, address);
}

bool hl_binary_is_exported(HlBinary *binary, uint64_t address)
{
    const HlSymbol *function = hl_range_map_find(symbols_of(binary)->function_at, address);
    return function && function->binding == STB_GLOBAL;
}

const GArray *hl_binary_ranges(HlBinary *binary, const HlScope *function)
{
    return hl_scopes_ranges(scopes_of(binary), function);
}

const uint8_t *hl_binary_bytes(HlBinary *binary, uint64_t address, size_t *available)
{
    if (binary->image->header.e_type == ET_REL)
        imports_of(binary); /* relocates the code */
    *available = 0;
    const HlSection *section = hl_elf_image_section_at(binary->image, address);
    if (!section || (section->header.sh_flags & (SHF_WRITE | SHF_EXECINSTR)) == SHF_WRITE)
        return NULL;
    size_t size, offset = address - section->header.sh_addr;
    const uint8_t *bytes = hl_section_bytes(section, &size);
    if (offset >= size)
        return NULL;
    *available = size - offset;
    return bytes + offset;
}

const char *hl_binary_callee(HlBinary *binary, uint64_t address)
{
    const HlImport *import = hl_imports_find(imports_of(binary), address);
    if (import && import->range.start == address && import->kind != HL_IMPORT_VARIABLE)
        return hl_symbol_unversioned(import->name);
    return hl_symbol_unversioned(hl_symbols_entry(symbols_of(binary), address));
}

const char *hl_binary_data_symbol(HlBinary *binary, uint64_t address)
{
    const HlSymbol *variable = hl_range_map_find(symbols_of(binary)->variable_at, address);
    if (variable)
        return hl_symbol_unversioned(variable->name);
    const HlImport *slot = hl_imports_find(imports_of(binary), address);
    bool is_data = slot && (slot->kind == HL_IMPORT_VARIABLE || slot->kind == HL_IMPORT_UNTYPED);
    return is_data ? hl_symbol_unversioned(slot->name) : NULL;
}
