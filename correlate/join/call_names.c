#include "correlate/join/call_names.h"

#include "ccff/base/demangle.h"
#include "ccff/base/pattern.h"
#include "correlate/model/names.h"

enum {
    MOST_LINES = 12, /* of a statement, on either side of the line that its code has */
};

/* What a routine may be written as, the likeliest first. A name with a blank needs its last word.
 */
typedef struct {
    HlPattern routine;
    const char *words;
} Spelling;

#define SPELLING(pattern, list)               \
    {                                         \
        {.source = "^(?:" pattern ")$"}, list \
    }

static Spelling FORTRAN[] = {
    SPELLING("ll?round[fl]?", "NINT,IDNINT"),
    SPELLING("round[fl]?", "ANINT,DNINT,NINT"),
    SPELLING("trunc[fl]?", "AINT,DINT"),
    SPELLING("ceil[fl]?", "CEILING"),
    SPELLING("c?pow[fl]?|powi.f2|pow_\\w+|.?PowI?\\w*", "**"),
    SPELLING("cbrt[fl]?|exp(?:2|10)[fl]?", "**"),
    SPELLING("fmod[fl]?|Mod(?:ulo)?Real\\d+", "MOD,MODULO,DMOD,AMOD"),
    SPELLING("cabs[fl]?|hypot[fl]?", "ABS,HYPOT,CABS,CDABS"),
    SPELLING("sincos[fl]?|cexp[fl]?", "SIN and COS,DSIN and DCOS,EXP"),
    SPELLING("tgamma[fl]?", "GAMMA"),
    SPELLING("lgamma[fl]?(?:_r)?", "LOG_GAMMA"),
    SPELLING("fmax[fl]?", "MAX"),
    SPELLING("fmin[fl]?", "MIN"),
    SPELLING("scalbn[fl]?|ldexp[fl]?", "SCALE,SET_EXPONENT"),
    SPELLING("frexp[fl]?", "EXPONENT,FRACTION"),
    SPELLING("a?random_r\\d+", "RANDOM_NUMBER"),
    SPELLING("(?:st|transfer)_\\w+|io(?:Begin|End|Output|Input)\\w+",
             "WRITE,PRINT,READ,OPEN,CLOSE"),
    SPELLING("[ms]?maxloc\\d_\\w+", "MAXLOC"),
    SPELLING("[ms]?minloc\\d_\\w+", "MINLOC"),
    SPELLING("[ms]?findloc\\d_\\w+", "FINDLOC"),
    SPELLING("concat_string", "//"),
    SPELLING("[dscz]gemm_", "MATMUL"),
    SPELLING("malloc", "ALLOCATE"),
    SPELLING("free", "DEALLOCATE"),
    {},
};

static Spelling C_FAMILY[] = {
    SPELLING("sincos[fl]?", "sin and cos,sinf and cosf"),
    SPELLING("exp(?:2|10)[fl]?|cbrt[fl]?|powi.f2|ldexp[fl]?", "pow,powf"),
    SPELLING("puts|putchar|fwrite|fputc|fputs", "printf,fprintf"),
    SPELLING("strto(?:ll?|d)", "atoi,atol,atoll,atof"),
    SPELLING("stpcpy", "strcpy,strcat"),
    SPELLING("bcmp", "memcmp"),
    SPELLING("popcount[sd]i2", "__builtin_popcountll,__builtin_popcountl,__builtin_popcount"),
    SPELLING("ctype_toupper_loc", "toupper"),
    SPELLING("ctype_tolower_loc", "tolower"),
    SPELLING("ctype_b_loc",
             "isalpha,isalnum,isdigit,isspace,isupper,islower,ispunct,isprint,isxdigit"),
    SPELLING("errno_location", "errno"),
    {},
};

/* The routines that stand for an operator in any language. */
static Spelling OPERATORS[] = {
    SPELLING("mul[sdxt]c3", "complex *"),
    SPELLING("div[sdxt]c3", "complex /"),
    SPELLING("u?divti3", "128-bit /"),
    SPELLING("u?modti3", "128-bit %"),
    SPELLING("std::(?:(?:basic_)?ostream::_M_insert|__ostream_insert)", "operator<<"),
    {},
};

/* Without what the vector ABI, a checking variant or a runtime library adds. */
const char *hl_routine_of(const char *symbol)
{
    static HlPattern decorated = {
        .source = "^(?:_ZGV[a-z][NM]\\w+?_+|_gfortran_|_FortranA|__svml_|__isoc\\d+_|__builtin_|__)"
                  "(\\w+?)(?:_finite|_chk)?$"};
    static HlPattern stub = {.source = "^(.+)@plt$"};
    HlMatch match;
    if (hl_match_string(&stub, symbol, &match))
        symbol = hl_span_intern(match.group[1]);
    return hl_match_string(&decorated, symbol, &match) ? hl_span_intern(match.group[1])
                                                       : hl_name_plain(hl_demangle(symbol));
}

static const char *listed_words(Spelling *table, const char *routine)
{
    for (; table->words; table++)
        if (hl_match_string(&table->routine, routine, NULL))
            return table->words;
    return NULL;
}

/* Flang's CpuTime is CPU_TIME. */
static const char *in_capitals(const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (at > name && g_ascii_isupper(*at) && g_ascii_islower(at[-1]))
            g_string_append_c(text, '_');
        g_string_append_c(text, g_ascii_toupper(*at));
    }
    return hl_intern(text->str);
}

/* matmul_r8 is MATMUL, and expf is EXP or one of its old typed names. */
static const char *intrinsic_words(const char *routine)
{
    static HlPattern typed = {.source =
                                  "^(?:string_)?(\\w+?)(?:\\d?_[ilrcs]?\\d+|[fl_]|(?:Direct|Real|"
                                  "Integer|Complex|Dim)\\w*)?$"};
    HlMatch match;
    if (!hl_match_string(&typed, routine, &match))
        return "";
    const char *name = in_capitals(hl_span_intern(match.group[1]));
    return hl_intern_printf("%s,%s,D%s,A%s,BESSEL_%s,%s", in_capitals(routine), name, name, name,
                            name, strchr("CMS", *name) ? name + 1 : name);
}

/* std::pow of floats is powf. */
static const char *overloaded_words(const char *routine)
{
    const size_t length = strlen(routine);
    return hl_intern_printf("%s,%.*s", routine,
                            (int)length - (length > 3 && strchr("fl", routine[length - 1])),
                            routine);
}

static bool is_name_part(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* The column of a word in a line's code, from 1; else 0. */
static uint32_t column_of(const char *line, const char *word, bool is_fortran)
{
    const size_t length = strlen(word);
    const bool is_name = is_name_part(*word);
    for (const char *at = line; at && length && *at; at++) {
        if (is_fortran ? *at == '!' : g_str_has_prefix(at, "//"))
            break;
        if (!(is_fortran ? g_ascii_strncasecmp : strncmp)(at, word, length) &&
            (!is_name || ((at == line || !is_name_part(at[-1])) && !is_name_part(at[length]))))
            return (uint32_t)(at - line) + 1;
    }
    return 0;
}

/* Whether a statement goes on from this line to the next, in free or in fixed form. */
static bool continues(const HlSource *source, uint32_t number, bool is_fortran)
{
    const char *line = hl_source_line(source, number), *next = hl_source_line(source, number + 1);
    if (!line || !next)
        return false;
    if (!is_fortran)
        return !strpbrk(line, ";{}");
    return column_of(line, "&", true) > strspn(line, " \t") + 1 ||
           (strspn(next, " ") == 5 && next[5] && next[5] != '0' && !g_ascii_isalpha(next[5]));
}

static HlSite find_word(const HlSource *source, HlSite site, const char *name, bool is_fortran)
{
    const char *blank = strrchr(name, ' '), *word = blank ? blank + 1 : name;
    for (int step = -1; step <= 1; step += 2)
        for (uint32_t line = site.line, count = 0; count <= MOST_LINES; count++) {
            const uint32_t column = column_of(hl_source_line(source, line), word, is_fortran);
            if (column)
                return (HlSite){site.file, line, column};
            if (!continues(source, line - (step < 0), is_fortran))
                break;
            line += (uint32_t)step;
        }
    return (HlSite){0};
}

HlWrittenCall hl_call_as_written(HlSourceCache *sources, HlLocation call, const char *symbol)
{
    const char *routine = hl_routine_of(symbol), *operation = listed_words(OPERATORS, routine);
    if (operation)
        return (HlWrittenCall){.name = hl_intern(operation), .work = hl_intern(operation)};
    HlSite site = hl_site(sources, &call.place);
    const char *inlined = NULL; /* the library's function that the user called, as push_back */
    for (const HlScope *scope = call.scope;
         scope && scope->caller && site.file && site.file->is_library; scope = scope->caller) {
        site = hl_site(sources, &scope->call);
        inlined = scope->name ? hl_name_last(scope->name) : NULL;
    }
    const HlSource *source = site.line ? hl_source_cache_source(sources, site.file) : NULL;
    if (!source)
        return (HlWrittenCall){.name = routine, .work = routine};
    const bool is_fortran = hl_source_language(source) == HL_LANGUAGE_FORTRAN;
    g_autofree char *list = g_strjoin(",", is_fortran ? "" : overloaded_words(routine),
                                      listed_words(is_fortran ? FORTRAN : C_FAMILY, routine) ?: "",
                                      is_fortran ? intrinsic_words(routine) : inlined, NULL);
    g_auto(GStrv) names = g_strsplit(list, ",", 0);
    for (GStrv name = names; *name; name++) {
        const HlSite found = find_word(source, site, *name, is_fortran);
        const bool hides_work = !g_strcmp0(*name, inlined) && !g_str_has_prefix(symbol, "_ZN");
        if (found.file)
            return (HlWrittenCall){hl_intern(*name), found,
                                   hides_work ? routine : hl_intern(*name)};
    }
    return (HlWrittenCall){.name = routine, .work = routine};
}
