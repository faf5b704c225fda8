#include "ccff/embed/launcher/steps.h"

#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"
#include "ccff/embed/command_store.h"
#include "ccff/embed/section.h"

enum {
    SHORTEST = 4 /* fewer bytes are found in numbers and expressions by chance */
};

typedef struct {
    const char *const *values;
    GArray *found;     /* HlSpan, in libdw's image of the file */
    GHashTable *names; /* where other attributes' strings end, since they may share a constant's */
} Search;

/* Debug info that the user asked for is left as the compiler wrote it. */
static void add_defined_strings(const HlCommandLine *line, GHashTable *values)
{
    static HlPattern definition = {.source = "^[^=]+=[^\"]*\"(.+)\""};
    HlMatch match;
    HL_EACH (const HlWord, word, line->words)
        if (!line->sets_debug && hl_match_string(&definition, word->text, &match) &&
            match.group[1].length >= SHORTEST)
            g_hash_table_add(values, g_strcompress(hl_span_intern(match.group[1])));
}

static void add_those_of_units(const char *product, GHashTable *values)
{
    g_autoptr(HlProblems) ignored = hl_problems_new();
    g_autoptr(GPtrArray) blocks = hl_section_find(product, ignored, NULL);
    for (guint i = 0; blocks && i < blocks->len; i++) {
        const HlPacked *packed = blocks->pdata[i];
        g_autoptr(HlBuild) build = *packed->source ? hl_section_unpack(packed, ignored) : NULL;
        g_autoptr(GPtrArray) kept = hl_command_store_find(build ? build->key : NULL);
        HL_EACH (const HlBuild, whole, kept) {
            g_autoptr(HlCommandLine) line = hl_command_line_of(whole->command);
            add_defined_strings(line, values);
        }
    }
}

static int search_attribute(Dwarf_Attribute *attribute, void *data)
{
    const Search *search = data;
    const unsigned name = dwarf_whatattr(attribute);
    const char *text = dwarf_formstring(attribute);
    Dwarf_Block block = {text ? strlen(text) : 0, (unsigned char *)text};
    if (name != DW_AT_const_value && name != DW_AT_location) {
        if (text)
            g_hash_table_add(search->names, (char *)text + block.length);
    } else if (text || !dwarf_formblock(attribute, &block)) {
        const char *end = (const char *)block.data + block.length;
        for (const char *const *next = search->values, *value; (value = *next); next++) {
            HlSpan at = {(const char *)block.data, strlen(value)};
            for (; at.length &&
                   (at.start = memmem(at.start, (size_t)(end - at.start), value, at.length));
                 at.start += at.length)
                g_array_append_val(search->found, at);
        }
    }
    return DWARF_CB_OK;
}

static void search_tree(Search *search, Dwarf_Die *parent, unsigned depth)
{
    dwarf_getattrs(parent, search_attribute, search, 0);
    Dwarf_Die die;
    for (int end = depth > HL_MAX_NESTING || dwarf_child(parent, &die); !end;
         end = dwarf_siblingof(&die, &die))
        search_tree(search, &die, depth + 1);
}

static bool overwrite(const Search *search, Dwarf *dwarf, const char *product)
{
    size_t size;
    const char *image = elf_rawfile(dwarf_getelf(dwarf), &size);
    const int file = open(product, O_WRONLY | O_CLOEXEC);
    bool written = file >= 0;
    for (guint i = 0; written && i < search->found->len; i++) {
        const HlSpan span = g_array_index(search->found, HlSpan, i);
        const size_t offset = (uintptr_t)span.start - (uintptr_t)image;
        /* A compressed section lies outside the image. */
        if (offset >= size ||
            g_hash_table_contains(search->names, span.start + strnlen(span.start, size - offset)))
            continue;
        g_autofree char *mask = g_strnfill(span.length, '*');
        written = pwrite(file, mask, span.length, (off_t)offset) == (ssize_t)span.length;
    }
    return file >= 0 && !close(file) && written;
}

bool hl_mask_defined_strings(const HlCommandLine *line, const char *product, bool lto,
                             GError **error)
{
    g_autoptr(GHashTable) set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (line->sources->len)
        add_defined_strings(line, set);
    if (lto)
        add_those_of_units(product, set);
    g_autofree const char **values = (const char **)g_hash_table_get_keys_as_array(set, NULL);
    if (!*values)
        return true;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(HlSpan));
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    Search search = {values, found, names};
    Dwarf *dwarf;
    Dwfl *session = hl_open_debug_info(product, &dwarf);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);)
        search_tree(&search, &unit, 0);
    const bool done = !found->len || overwrite(&search, dwarf, product) ||
                      hl_fail(error, HL_ERROR_FAILED,
                              "warning: the debug info of %s holds a string from -D, and cannot be "
                              "changed: %s; strip it before you ship it",
                              product, g_strerror(errno));
    dwfl_end(session);
    return done;
}
