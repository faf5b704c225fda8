/* Finds and reads the project's headers. Those of the system are never read: the parser knows their
 * types, and the common macros are here. */
#include "correlate/source/scan/c_expander.h"
#include "correlate/source/scan/preprocessor.h"

#define MAX_DEPTH 64
#define MAX_LINES 80000 /* of all that one file includes */
/* Of one #include with all that it leads to, so that a large library leaves room for the rest. */
#define MAX_LINES_AT_ONCE 20000
#define MAX_NAME_WORK 1024

/* These define no name that a project would test for, but for the reserved ones. */
#define STANDARD_HEADERS                                                                        \
    " assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h locale.h " \
    "math.h setjmp.h signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h "     \
    "stdio.h stdlib.h string.h strings.h tgmath.h threads.h time.h wchar.h wctype.h alloca.h "  \
    "dirent.h fcntl.h getopt.h malloc.h memory.h pthread.h sched.h unistd.h omp.h mpi.h "       \
    "arm_neon.h "

static const char STANDARD_MACROS[] =
    "#define CHAR_BIT 8\n#define SCHAR_MIN (-128)\n#define SCHAR_MAX 127\n#define UCHAR_MAX 255\n"
    "#define SHRT_MIN (-32768)\n#define SHRT_MAX 32767\n#define USHRT_MAX 65535\n"
    "#define INT_MIN (-INT_MAX - 1)\n#define INT_MAX 2147483647\n#define UINT_MAX 4294967295U\n"
    "#define LLONG_MIN (-LLONG_MAX - 1)\n#define LLONG_MAX 9223372036854775807LL\n"
    "#define ULLONG_MAX 18446744073709551615ULL\n#define LONG_MIN LLONG_MIN\n"
    "#define LONG_MAX LLONG_MAX\n#define ULONG_MAX ULLONG_MAX\n#define SIZE_MAX ULLONG_MAX\n"
    "#define INT8_MIN SCHAR_MIN\n#define INT8_MAX SCHAR_MAX\n#define UINT8_MAX UCHAR_MAX\n"
    "#define INT16_MIN SHRT_MIN\n#define INT16_MAX SHRT_MAX\n#define UINT16_MAX USHRT_MAX\n"
    "#define INT32_MIN INT_MIN\n#define INT32_MAX INT_MAX\n#define UINT32_MAX UINT_MAX\n"
    "#define INT64_MIN LLONG_MIN\n#define INT64_MAX LLONG_MAX\n#define UINT64_MAX ULLONG_MAX\n"
    "#define INT32_C(n) n\n#define UINT32_C(n) n##U\n#define INT64_C(n) n##LL\n"
    "#define UINT64_C(n) n##ULL\n#define RAND_MAX INT_MAX\n#define EOF (-1)\n"
    "#define FLT_MAX 3.40282347e38f\n#define FLT_MIN 1.17549435e-38f\n"
    "#define FLT_EPSILON 1.19209290e-7f\n#define DBL_MAX 1.7976931348623157e308\n"
    "#define DBL_MIN 2.2250738585072014e-308\n#define DBL_EPSILON 2.2204460492503131e-16\n"
    "#define INFINITY 1e99f\n#define HUGE_VALF 1e99f\n#define HUGE_VAL 1e999\n"
    "#define NAN (0.0f / 0.0f)\n#define M_E 2.718281828459045\n#define M_LN2 0.693147180559945\n"
    "#define M_LN10 2.302585092994046\n#define M_LOG2E 1.442695040888963\n"
    "#define M_PI 3.141592653589793\n#define M_PI_2 1.570796326794897\n"
    "#define M_PI_4 0.785398163397448\n#define M_1_PI 0.318309886183791\n"
    "#define M_2_PI 0.636619772367581\n#define M_SQRT2 1.414213562373095\n"
    "#define M_SQRT1_2 0.707106781186548\n"
    "#ifdef NDEBUG\n#define assert(condition) ((void)0)\n#endif\n";

static void read_standard_macros(HlPreprocessor *preprocessor)
{
    if (preprocessor->has_standard_macros)
        return;
    preprocessor->has_standard_macros = true;
    g_autoptr(HlSource) text =
        hl_source_new("<standard>", STANDARD_MACROS, strlen(STANDARD_MACROS));
    hl_c_lex_file(preprocessor, text, false);
}

static bool is_standard(const char *name)
{
    return !strchr(name, '.')
               ? !strchr(name, '/')
               : hl_word_among(name, STANDARD_HEADERS) || g_str_has_prefix(name, "sys/") ||
                     g_str_has_suffix(name, "intrin.h");
}

typedef struct {
    HlHeaders *headers;
    const char *name;
    const HlSource *from;
    const HlSource *found;
    bool exists;
} Search;

static void search_in(Search *search, const char *dir)
{
    if (search->exists)
        return;
    g_autofree char *path =
        *search->name == '/' ? g_strdup(search->name) : g_build_filename(dir, search->name, NULL);
    search->found = hl_headers_open(search->headers, path, &search->exists);
    /* As with #include_next, a header that names itself means another. */
    search->exists &=
        !search->found || hl_source_name(search->found) != hl_source_name(search->from);
    search->found = search->exists ? search->found : NULL;
}

static void search_all(Search *search, const GPtrArray *dirs)
{
    HL_EACH (const char, dir, dirs)
        search_in(search, dir);
}

const HlSource *hl_find_header(const HlCompilation *compilation, const HlSource *from,
                               const char *name, bool is_quoted)
{
    Search search = {.headers = compilation->headers, .name = name, .from = from};
    g_autofree char *beside = g_path_get_dirname(hl_source_name(from));
    if (is_quoted) {
        search_in(&search, beside);
        search_all(&search, compilation->quote_dirs);
    }
    search_all(&search, compilation->dirs);
    if (is_quoted || (!compilation->knows_command && !is_standard(name))) {
        search_all(&search, compilation->likely_dirs);
        search_in(&search, beside);
    }
    return search.found;
}

static void read_header(HlPreprocessor *preprocessor, const HlSource *header, bool is_doubtful)
{
    const HlScan *scan = preprocessor->scan;
    const char *guard = g_hash_table_lookup(preprocessor->guards, header);
    if (hl_source_name(header) == hl_source_name(scan->source)) {
        if (!preprocessor->has_read_own && hl_source_language(scan->source) != HL_LANGUAGE_FORTRAN)
            hl_c_lex_file(preprocessor, scan->source, false);
        return;
    }
    if (g_hash_table_contains(preprocessor->read_once, header) ||
        (guard && hl_macro_at(&scan->syntax, guard, UINT32_MAX)))
        return;
    const int64_t lines = hl_source_line_count(header) + 1;
    if (preprocessor->depth >= MAX_DEPTH ||
        lines > MIN(preprocessor->lines_left, preprocessor->lines_at_once)) {
        preprocessor->has_unread = true;
        return;
    }
    preprocessor->lines_left -= lines;
    preprocessor->lines_at_once -= lines;
    preprocessor->depth++;
    hl_c_lex_file(preprocessor, header, is_doubtful);
    preprocessor->depth--;
}

static void include(HlPreprocessor *preprocessor, const HlSource *from, const char *name,
                    bool is_quoted, bool is_doubtful)
{
    const HlSource *header = hl_find_header(preprocessor->compilation, from, name, is_quoted);
    const char *user = hl_source_name(from);
    if (user == hl_source_name(preprocessor->scan->source) ||
        user == preprocessor->compilation->main_file)
        preprocessor->lines_at_once = MAX_LINES_AT_ONCE;
    if (header) {
        read_header(preprocessor, header, is_doubtful);
        return;
    }
    preprocessor->has_unread |= !is_standard(name);
    if (hl_source_language(preprocessor->scan->source) != HL_LANGUAGE_FORTRAN)
        read_standard_macros(preprocessor);
}

/* With its quotes or angles. */
static char *spell_name(const HlSyntax *syntax, const GArray *name)
{
    g_autoptr(GArray) written = hl_pieces_new();
    g_autoptr(GArray) expanded = hl_pieces_new();
    HL_EACH_IN (const HlToken, token, name)
        g_array_append_vals(written,
                            &(HlPiece){.token = *token, .is_final = !hl_token(name, 0)->macro}, 1);
    HlExpander expander = {.syntax = syntax, .time = UINT32_MAX, .work = MAX_NAME_WORK};
    hl_expand(&expander, written, (HlTokenRange){0, written->len}, expanded);
    GString *text = g_string_new(NULL);
    HL_EACH_IN (const HlPiece, piece, expanded)
        g_string_append(text, piece->token.text);
    return g_string_free(text, FALSE);
}

void hl_c_include(HlPreprocessor *preprocessor, const HlSource *from, const GArray *name,
                  bool is_doubtful)
{
    if (!preprocessor->compilation)
        return;
    g_autofree char *text = spell_name(&preprocessor->scan->syntax, name);
    if (strlen(text) < 3 || !strchr("<\"", *text)) {
        preprocessor->has_unread = true;
        return;
    }
    text[1 + strcspn(text + 1, ">\"")] = '\0';
    include(preprocessor, from, text + 1, *text == '"', is_doubtful);
}

void hl_preprocessor_init(HlPreprocessor *preprocessor, HlScan *scan)
{
    const HlCompilation *compilation = hl_source_compilation(scan->source);
    *preprocessor = (HlPreprocessor){.scan = scan,
                                     .compilation = compilation,
                                     .perhaps_defined = g_hash_table_new(g_str_hash, g_str_equal),
                                     .read_once = g_hash_table_new(NULL, NULL),
                                     .guards = g_hash_table_new(NULL, NULL),
                                     .lines_left = MAX_LINES,
                                     .lines_at_once = MAX_LINES_AT_ONCE};
    if (!compilation)
        return;
    if (compilation->predefined)
        hl_c_lex_file(preprocessor, compilation->predefined, false);
    HL_EACH (const char, name, compilation->forced)
        include(preprocessor, compilation->predefined, name, true, false);
    if (!compilation->main_file || compilation->main_file == hl_source_name(scan->source))
        return;
    bool exists;
    const HlSource *unit = hl_headers_open(compilation->headers, compilation->main_file, &exists);
    preprocessor->has_unread |= !unit;
    if (unit && !preprocessor->has_read_own &&
        hl_source_language(scan->source) != HL_LANGUAGE_FORTRAN)
        read_header(preprocessor, unit, false);
}

void hl_preprocessor_clear(HlPreprocessor *preprocessor)
{
    g_hash_table_unref(preprocessor->perhaps_defined);
    g_hash_table_unref(preprocessor->read_once);
    g_hash_table_unref(preprocessor->guards);
}
