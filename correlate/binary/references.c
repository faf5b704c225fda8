#include "correlate/binary/references.h"

#include "correlate/binary/parts.h"

static bool table_mentions(const HlElfImage *image, const HlSection *table,
                           const char *const *names)
{
    GElf_Sym entry;
    const char *name;
    for (size_t i = 0; table && (name = hl_symbol_entry_read(image, table, i, &entry)); i++)
        if (g_strv_contains(names, name))
            return true;
    return false;
}

bool hl_binary_mentions(const HlBinary *binary, const char *const *names)
{
    const HlElfImage *image = binary->image;
    const HlSection *dynamic = hl_elf_image_section_named(image, ".dynsym");
    return table_mentions(image, dynamic ?: hl_elf_image_section_named(image, ".symtab"), names);
}
