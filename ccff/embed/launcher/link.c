#include "ccff/embed/launcher/link.h"

#include <string.h>

#include "ccff/embed/section.h"

static bool is_bitcode(const char *path)
{
    static const char magic[] = {'B', 'C', '\xc0', '\xde'};
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    return file && g_mapped_file_get_length(file) >= sizeof magic &&
           !memcmp(g_mapped_file_get_contents(file), magic, sizeof magic);
}

bool hl_link_has_bitcode(const HlCommandLine *line)
{
    HL_EACH (const HlWord, file, line->files)
        if (file->role == HL_WORD_INPUT && is_bitcode(file->text))
            return true;
    return false;
}

/* Empty for a file that is no binary, such as a linker script. */
static GPtrArray *blocks_of(const char *path)
{
    g_autoptr(HlProblems) ignored = hl_problems_new();
    const bool regular = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return (regular ? hl_section_find(path, ignored, NULL) : NULL) ?: g_ptr_array_new();
}

static bool was_for_lto(const HlBuild *build)
{
    HL_EACH (const char, word, build->command)
        if (g_str_has_prefix(word, "-flto"))
            return !build->is_link;
    return false;
}

static void carry(const HlPacked *packed, GPtrArray *blocks)
{
    g_autoptr(HlProblems) ignored = hl_problems_new();
    g_autoptr(HlBuild) build = hl_section_unpack(packed, ignored);
    if (!build || !was_for_lto(build))
        return;
    hl_remarks_free(build->remarks);
    build->remarks = hl_remarks_new();
    g_ptr_array_add(blocks, hl_section_pack(build));
}

void hl_link_carry_units(const HlCommandLine *line, const char *product, GPtrArray *blocks)
{
    static const char shared_library[] = "\\.(so(\\.[0-9.]+)?|dll)$";
    g_autoptr(GPtrArray) kept = blocks_of(product);
    g_autoptr(GHashTable) present = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    HL_EACH (const HlPacked, packed, kept)
        g_hash_table_add(present, packed->bytes);
    HL_EACH (const HlWord, file, line->files) {
        if (file->role != HL_WORD_INPUT || g_regex_match_simple(shared_library, file->text, 0, 0))
            continue;
        g_autoptr(GPtrArray) units = blocks_of(file->text);
        HL_EACH (const HlPacked, packed, units)
            if (!g_hash_table_contains(present, packed->bytes))
                carry(packed, blocks);
    }
}

bool hl_link_has_mapped_unit(const char *product)
{
    g_autoptr(GPtrArray) units = blocks_of(product);
    HL_EACH (const HlPacked, packed, units) {
        if (!*packed->source ||
            (*packed->source == '/' && g_file_test(packed->source, G_FILE_TEST_EXISTS)))
            continue;
        g_autoptr(HlProblems) ignored = hl_problems_new();
        g_autoptr(HlBuild) build = hl_section_unpack(packed, ignored);
        for (guint i = 0; build && i < build->command->len; i++)
            if (strstr(build->command->pdata[i], "-prefix-map="))
                return true;
    }
    return false;
}
