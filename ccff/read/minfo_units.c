#include "ccff/read/vendors.h"

#include "ccff/base/pattern.h"
#include "ccff/path/path.h"

#define SOURCE "\\.(?i:c|cc|cpp|cxx|c\\+\\+|cu|cuf|f|for|fpp|ftn|f77|f90|f95|f03|f08)"

struct HlMinfoUnits {
    HlPlace current;
    bool by_header;
    unsigned silent; /* commands since the last message */
    bool detached;   /* messages do not follow their command: make -j, or two streams */
    GString *all;
    GHashTable *listed; /* the paths in `all` */
};

HlMinfoUnits *hl_minfo_units_new(void)
{
    HlMinfoUnits *units = g_new0(HlMinfoUnits, 1);
    units->all = g_string_new(NULL);
    units->listed = g_hash_table_new(NULL, NULL);
    return units;
}

void hl_minfo_units_free(HlMinfoUnits *units)
{
    g_string_free(units->all, true);
    g_hash_table_unref(units->listed);
    g_free(units);
}

static bool read_command(HlMinfoUnits *units, const char *dir, const char *text)
{
    static HlPattern source = {.source = "^[^-].*" SOURCE "$"};
    g_auto(GStrv) words = NULL;
    g_autofree char *command = g_strdup(text);
    if (!g_shell_parse_argv(g_strdelimit(command, "\\", '/'), NULL, &words, NULL))
        return false;
    unsigned count = 0;
    HlPlace last = {0};
    for (char **word = words; *word; word++) {
        const char *before = word == words ? "" : word[-1];
        if (g_str_equal(before, "cd"))
            dir = hl_path_join(dir, *word);
        if (g_str_equal(before, "-o") || !hl_match_string(&source, *word, NULL))
            continue;
        last = (HlPlace){.dir = dir, .file = hl_intern(*word)};
        const char *path = hl_path_join(dir, *word);
        if (g_hash_table_add(units->listed, (void *)path))
            g_string_append_printf(units->all, "%s\n", path);
        count++;
    }
    if (!count)
        return false;
    units->current = count == 1 ? last : (HlPlace){0};
    units->by_header = false;
    units->silent++;
    return true;
}

bool hl_minfo_units_read(HlMinfoUnits *units, const char *dir, const char *text, size_t length)
{
    static HlPattern header = {.source = "^((?:[A-Za-z]:)?[^\\s:][^:]*" SOURCE "):$"};
    /* A wrapper such as mpif90 or ftn is known by the flag. */
    static HlPattern command = {
        .source =
            "(?<![^\\s/\\\\\"])(?:nv(?:c|c\\+\\+|fortran)|pg(?:cc|c\\+\\+|CC|fortran|f77|f9[05])"
            ")(?:\\.exe)?\"? |\\s-M(?:neg)?info\\b"};
    HlMatch match;
    if ((strstr(text, "nv") || strstr(text, "pg") || strstr(text, "info")) &&
        hl_match(&command, text, length, NULL))
        return read_command(units, dir, text);
    if (!length || text[length - 1] != ':' || !hl_match(&header, text, length, &match))
        return false;
    units->current = (HlPlace){.dir = dir, .file = hl_span_intern(match.group[1])};
    units->by_header = true;
    return true;
}

HlPlace hl_minfo_units_claim(HlMinfoUnits *units)
{
    units->detached |= units->silent > 1;
    units->silent = 0;
    return hl_minfo_units_current(units);
}

HlPlace hl_minfo_units_current(const HlMinfoUnits *units)
{
    return units->by_header || !units->detached ? units->current : (HlPlace){0};
}

const char *hl_minfo_units_all(const HlMinfoUnits *units)
{
    return units->all->len ? hl_intern_len(units->all->str, units->all->len - 1) : NULL;
}
