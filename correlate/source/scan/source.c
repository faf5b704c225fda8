/* A source file's text and lines. The scan waits until it is needed. */
#include "ccff/base/files.h"
#include "ccff/base/pattern.h"
#include "correlate/source/scan/compilation.h"
#include "correlate/source/scan/scan.h"

struct HlSource {
    const char *name;
    HlLanguage language;
    bool fixed_form;
    bool may_loop;
    char *text; /* each line ends in a NUL */
    GPtrArray *lines;
    const HlCompilation *compilation;
    HlScan *scan;
};

static const struct {
    const char *suffix;
    bool fixed_form;
} fortran_suffixes[] = {
    {".f", true},    {".for", true},  {".ftn", true},  {".f77", true},  {".fpp", true},
    {".fh", true},   {".fi", true},   {".f90", false}, {".f95", false}, {".f03", false},
    {".f08", false}, {".f18", false}, {".i90", false}, {".cuf", false}, {".fypp", false},
};

/* Returns whether the name is that of a Fortran file. */
static bool take_fortran_form(HlSource *source, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fortran_suffixes); i++)
        if (g_ascii_strcasecmp(strrchr(name, '.') ?: "", fortran_suffixes[i].suffix) == 0) {
            source->language = HL_LANGUAGE_FORTRAN;
            source->fixed_form = fortran_suffixes[i].fixed_form;
            return true;
        }
    return false;
}

/* As for compilers, LF, CRLF and a lone CR each end a line, and a NUL is a space. */
static void split_lines(HlSource *source, const char *text, size_t size)
{
    char *at = source->text = g_malloc(size + 1), *line = at;
    char *end = mempcpy(at, text, size);
    *end = '\0';
    const bool has_returns = memchr(text, '\r', size);
    while ((at = has_returns ? at + strcspn(at, "\r\n") : strchrnul(at, '\n')) < end) {
        if (!*at) {
            *at++ = ' ';
            continue;
        }
        const size_t ending = at[0] == '\r' && at[1] == '\n' ? 2 : 1;
        *at = '\0';
        g_ptr_array_add(source->lines, line);
        line = at += ending;
    }
    if (end > line)
        g_ptr_array_add(source->lines, line);
}

/* Many headers have no loop, and so need no scan to tell. A comment or a line's end may come before
 * the parenthesis, and a backslash may split the keyword. */
static bool may_hold_c_loop(const char *text, size_t size)
{
    static HlPattern loop = {.source =
                                 "(?:for|while)[^[:graph:]\\r\\n]*[(/\\\\\\r\\n]|[fowhil]\\\\\\s"};
    return size && hl_match(&loop, text, size, NULL);
}

HlSource *hl_source_new(const char *name, const char *text, size_t size)
{
    HlSource *source = g_new0(HlSource, 1);
    source->name = hl_intern(name);
    source->lines = g_ptr_array_new();
    if (!take_fortran_form(source, name))
        source->language = g_str_has_suffix(name, ".c") ? HL_LANGUAGE_C : HL_LANGUAGE_CXX;
    const size_t mark = size >= 3 ? hl_bom_length(text) : 0;
    split_lines(source, size ? text + mark : "", size - mark);
    source->may_loop = source->language == HL_LANGUAGE_FORTRAN || may_hold_c_loop(text, size);
    return source;
}

HlSource *hl_source_open(const char *path, GError **error)
{
    static const char what[] = "a source file";
    size_t size;
    if (!hl_whole_check(path, HL_MAX_SOURCE, what, &size, error))
        return NULL;
    if (!size)
        return hl_source_new(path, "", 0);
    g_autoptr(HlInput) input = hl_input_open(strcmp(path, "-") == 0 ? "./-" : path, error);
    g_autoptr(GString) text = input ? hl_whole_input(input, HL_MAX_SOURCE, what, error) : NULL;
    return text ? hl_source_new(path, text->str, text->len) : NULL;
}

void hl_source_free(HlSource *source)
{
    if (!source)
        return;
    g_clear_pointer(&source->scan, hl_scan_free);
    g_ptr_array_unref(source->lines);
    g_free(source->text);
    g_free(source);
}

const char *hl_source_name(const HlSource *source)
{
    return source->name;
}

/* A loop may come from a macro of another file. A main file is scanned to see; a header only if it
 * has a name such as FOR_EACH. */
static bool may_use_loop_macro(const HlSource *source)
{
    static HlPattern use = {.source = "(?i)(?:for|each|loop|iter|do)\\w*\\s*\\("};
    for (guint i = 0; !source->may_loop && i < source->lines->len; i++)
        if (hl_match_string(&use, source->lines->pdata[i], NULL))
            return true;
    return false;
}

void hl_source_set_compilation(HlSource *source, const HlCompilation *compilation)
{
    if (source->scan)
        return;
    source->compilation = compilation;
    /* A file that Fortran includes may have any name, and has the form of the file around it. */
    source->may_loop |=
        compilation && compilation->main_file && take_fortran_form(source, compilation->main_file);
    source->may_loop |=
        compilation && (compilation->main_file == source->name || may_use_loop_macro(source));
}

const HlCompilation *hl_source_compilation(const HlSource *source)
{
    return source->compilation;
}

HlLanguage hl_source_language(const HlSource *source)
{
    return source->language;
}

bool hl_source_is_fixed_form(const HlSource *source)
{
    return source->fixed_form;
}

uint32_t hl_source_line_count(const HlSource *source)
{
    return source->lines->len;
}

const char *hl_source_line(const HlSource *source, uint32_t line)
{
    return line && line <= source->lines->len ? source->lines->pdata[line - 1] : NULL;
}

HlScan *hl_source_scanned(HlSource *source)
{
    if (g_once_init_enter(&source->scan))
        g_once_init_leave(&source->scan, hl_scan_new(source, source->fixed_form));
    return source->scan;
}

bool hl_source_may_loop(const HlSource *source)
{
    return source->may_loop;
}

bool hl_source_scan(HlSource *source, GError **error)
{
    return !hl_source_scanned(source)->too_deep ||
           hl_fail(error, HL_ERROR_LIMIT, "it is past the limit of %d levels of nesting",
                   HL_MAX_NESTING);
}

const HlSyntax *hl_source_syntax(HlSource *source)
{
    return &hl_source_scanned(source)->syntax;
}

const GPtrArray *hl_source_loops(HlSource *source)
{
    return hl_source_scanned(source)->loops;
}

const GPtrArray *hl_source_functions(HlSource *source)
{
    return hl_source_scanned(source)->functions;
}

const HlSourceLoop *hl_source_loop_at(HlSource *source, uint32_t line, uint32_t column)
{
    return source->may_loop ? hl_scan_loop_at(hl_source_scanned(source), line, column) : NULL;
}

const HlSourceFunction *hl_source_function_at(HlSource *source, uint32_t line)
{
    return hl_scan_function_at(hl_source_scanned(source), line);
}
