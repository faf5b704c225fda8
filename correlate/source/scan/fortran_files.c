/* Finds the other files that a Fortran source rests on: its modules and its includes. */
#include "ccff/base/collections.h"
#include "ccff/base/pattern.h"
#include "correlate/source/scan/compilation.h"

#define MAX_SIBLINGS 2000

/* The modules that it defines, as for hl_word_among. */
static const char *list_modules(const HlSource *source)
{
    static HlPattern statement = {.source = "(?i)^\\s*module\\s+(\\w+)\\s*(?:[!;]|$)"};
    g_autoptr(GString) names = g_string_new(" ");
    const char *text;
    HlMatch match;
    for (uint32_t line = 1; (text = hl_source_line(source, line)); line++)
        if (g_ascii_tolower(text[strspn(text, " \t")]) == 'm' &&
            hl_match_string(&statement, text, &match))
            g_string_append_c(
                g_string_append_len(names, match.group[1].start, (gssize)match.group[1].length),
                ' ');
    return hl_intern(g_string_ascii_down(names)->str);
}

static HlSource *if_defines(HlHeaders *headers, const char *path, const char *module)
{
    bool exists;
    HlSource *source = hl_headers_open(headers, path, &exists);
    return source && hl_word_among(module, hl_headers_summary(headers, source, list_modules))
               ? source
               : NULL;
}

static bool is_named_like(const char *path, const char *module)
{
    g_autofree char *base = g_path_get_basename(path);
    base[strcspn(base, ".")] = '\0';
    return strcasestr(module, base) || strcasestr(base, module);
}

/* The directory may also hold a version that was not built, so only a single match counts. */
static HlSource *find_beside(HlHeaders *headers, const HlSource *user, const char *module)
{
    static HlPattern fortran = {.source = "(?i)\\.f(?:or|tn|pp|\\d\\d)?$"};
    g_autofree char *dir = g_path_get_dirname(hl_source_name(user));
    g_autoptr(GDir) listing = g_dir_open(dir, 0, NULL);
    HlSource *found = NULL;
    unsigned count = 0;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!hl_match_string(&fortran, name, NULL))
            continue;
        g_autofree char *path = g_build_filename(dir, name, NULL);
        HlSource *source = if_defines(headers, path, module);
        if (++count > MAX_SIBLINGS || (source && found && source != found))
            return NULL;
        found = source ?: found;
    }
    return found;
}

HlSource *hl_fortran_find_module(const HlSource *user, const char *module)
{
    const HlCompilation *compilation = hl_source_compilation(user);
    if (!compilation)
        return NULL;
    for (int by_name = 1; by_name >= 0 && compilation->others; by_name--)
        HL_EACH (const char, path, compilation->others) {
            HlSource *source = is_named_like(path, module) == by_name
                                   ? if_defines(compilation->headers, path, module)
                                   : NULL;
            if (source)
                return source;
        }
    return find_beside(compilation->headers, user, module);
}

HlSource *hl_fortran_open_include(const HlSource *user, const char *name)
{
    const HlSource *found = hl_source_compilation(user)
                                ? hl_find_header(hl_source_compilation(user), user, name, true)
                                : NULL;
    if (!found)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t line = 1; line <= hl_source_line_count(found); line++)
        g_string_append_c(g_string_append(text, hl_source_line(found, line)), '\n');
    return hl_source_new(hl_source_name(user), text->str, text->len);
}
