#include "ccff/embed/launcher/steps.h"

#include "ccff/base/files.h"
#include "ccff/base/pattern.h"
#include "ccff/embed/command_store.h"
#include "ccff/embed/section.h"
#include "ccff/path/path.h"

bool hl_link_has_bitcode(const HlCommandLine *line)
{
    HL_EACH (const HlWord, file, line->files)
        if (file->role == HL_WORD_INPUT && hl_file_starts_with(file->text, "BC\xc0\xde"))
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

/* The link may spell a file's directory in another way. */
static char *loop_name(const HlRemark *remark)
{
    return g_strdup_printf("%s:%u:%u", hl_path_base(remark->loop.file), remark->loop.line,
                           remark->loop.column);
}

static GHashTable *judged_loops(HlRemarks *remarks)
{
    GHashTable *judged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!remarks)
        return judged;
    const GPtrArray *all = hl_remarks_sorted(remarks);
    HL_EACH (const HlRemark, remark, all)
        if (remark->loop.file && remark->role != HL_ROLE_NOTE)
            g_hash_table_add(judged, loop_name(remark));
    return judged;
}

static HlRemarks *standing_remarks(HlRemarks *earlier, GHashTable *judged)
{
    HlRemarks *standing = hl_remarks_new();
    const GPtrArray *all = hl_remarks_sorted(earlier);
    HL_EACH (const HlRemark, remark, all) {
        g_autofree char *loop = remark->loop.file ? loop_name(remark) : NULL;
        const bool is_done =
            remark->kind == HL_KIND_PASSED && remark->role != HL_ROLE_NOT_VECTORIZED;
        if (is_done || (loop && !g_hash_table_contains(judged, loop)))
            hl_remarks_add(standing, remark);
    }
    return standing;
}

HlRemarks *hl_link_standing_remarks(HlRemarks *earlier, HlRemarks *linked)
{
    g_autoptr(GHashTable) judged = judged_loops(linked);
    return standing_remarks(earlier, judged);
}

/* Those of a fat object are about its machine code, which the link does not use. */
static bool has_remarks_on_bitcode(const HlBuild *build)
{
    return build->compiler == HL_COMPILER_CLANG &&
           !g_ptr_array_find(build->command, hl_intern("-ffat-lto-objects"), NULL);
}

static void carry(const HlPacked *packed, GHashTable *judged, const char *digest, GPtrArray *blocks)
{
    g_autoptr(HlProblems) ignored = hl_problems_new();
    g_autoptr(HlBuild) build = hl_section_unpack(packed, ignored);
    if (!build || !was_for_lto(build))
        return;
    g_autoptr(HlRemarks) earlier = build->remarks;
    build->remarks =
        has_remarks_on_bitcode(build) ? standing_remarks(earlier, judged) : hl_remarks_new();
    hl_command_store_rekey(build, digest); /* the bytecode may hold what the product does not */
    g_ptr_array_add(blocks, hl_command_store_pack(build, NULL, digest));
}

/* The values of a one-letter option, such as -L. */
static GPtrArray *values_of(const HlCommandLine *line, const char *option)
{
    GPtrArray *values = g_ptr_array_new();
    HL_EACH (const HlWord, word, line->words) {
        const HlWord *next = word->has_value ? line->words->pdata[++word_at] : NULL;
        if (g_str_has_prefix(word->text, option))
            g_ptr_array_add(values, (char *)(next ? next->text : word->text + strlen(option)));
    }
    return values;
}

/* The objects and archives that a link names, or finds by -l in the directories that it names. */
static GPtrArray *static_inputs(const HlCommandLine *line)
{
    static HlPattern shared_library = {.source = "\\.(so(\\.[0-9.]+)?|dll)$"};
    static HlPattern static_option = {.source = "^-static(-pie)?$|-Bstatic"};
    GPtrArray *paths = g_ptr_array_new();
    HL_EACH (const HlWord, file, line->files)
        if (file->role == HL_WORD_INPUT && !hl_match_string(&shared_library, file->text, NULL))
            g_ptr_array_add(paths, (char *)file->text);
    g_autoptr(GPtrArray) dirs = values_of(line, "-L"), names = values_of(line, "-l");
    bool is_static = false;
    HL_EACH (const HlWord, word, line->words)
        is_static |= hl_match_string(&static_option, word->text, NULL);
    HL_EACH (const char, name, names)
        HL_EACH (const char, dir, dirs) {
            const char *archive = *name == ':' ? hl_intern_printf("%s/%s", dir, name + 1)
                                               : hl_intern_printf("%s/lib%s.a", dir, name);
            if (!is_static &&
                g_file_test(hl_intern_printf("%s/lib%s.so", dir, name), G_FILE_TEST_EXISTS))
                break;
            if (g_file_test(archive, G_FILE_TEST_EXISTS)) {
                if (!hl_match_string(&shared_library, archive, NULL))
                    g_ptr_array_add(paths, (char *)archive);
                break;
            }
        }
    return paths;
}

void hl_link_carry_units(const HlCompile *compile, const char *product, const char *digest,
                         GPtrArray *blocks)
{
    g_autoptr(GPtrArray) kept = blocks_of(product), inputs = static_inputs(compile->line);
    g_autoptr(GHashTable) judged = judged_loops(compile->remarks);
    g_autoptr(GHashTable) present = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    HL_EACH (const HlPacked, packed, kept)
        g_hash_table_add(present, packed->bytes);
    HL_EACH (const char, input, inputs) {
        g_autoptr(GPtrArray) units = blocks_of(input);
        HL_EACH (const HlPacked, packed, units)
            if (!g_hash_table_contains(present, packed->bytes))
                carry(packed, judged, digest, blocks);
    }
}

bool hl_link_has_mapped_unit(const char *product)
{
    g_autoptr(GPtrArray) units = blocks_of(product);
    HL_EACH (const HlPacked, packed, units) {
        if (*packed->source == '/' && !g_str_has_prefix(packed->source, "/proc/") &&
            g_file_test(packed->source, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(HlProblems) ignored = hl_problems_new();
        g_autoptr(HlBuild) build = hl_section_unpack(packed, ignored);
        if (build && build->is_mapped)
            return true;
    }
    return false;
}
