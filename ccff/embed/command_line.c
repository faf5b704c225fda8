#include "ccff/embed/command_line.h"

#include <libiberty/libiberty.h>

#include "ccff/base/collections.h"
#include "ccff/base/files.h"
#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"
#include "ccff/path/path.h"

#define WHOLE(regex)                      \
    {                                     \
        .source = "(?s)^(?:" regex ")\\z" \
    }

enum {
    MOST_RESPONSE_FILES = 2000 /* as in GCC */
};

static HlPattern caches = WHOLE("s?ccache|distcc|icecc|buildcache");

static HlPattern takes_value = WHOLE(
    "-[oxABDFIJLTUbelzu]|-M[FJQT]|-X(?:linker|assembler|preprocessor|clang|flang|analyzer|arch_.*|"
    "openmp-target.*|cuda-.*|offload-linker.*)|-mllvm|-mmlir|-T(?:bss|data|text)|"
    "--?(?:include|imacros|specs|dumpbase|dumpdir|serialize-diagnostics)|-include-pch|"
    "-i(?:dirafter|prefix|withprefix|withprefixbefore|system|system-after|quote|sysroot|multilib|"
    "multiarch|framework|vfsoverlay)|-cxx-isystem|-aux-info|-dumpbase-ext|-wrapper|-target|-arch|"
    "-rpath|-framework|-resource-dir|-module-dir|-fintrinsic-modules-path|-f(?:debug|file)-"
    "compilation-dir|"
    "-dependency-file|-gcc-toolchain|-ccc-gcc-name|-ccc-install-dir|--(?:param|sysroot|output|"
    "language|config|define-macro|undefine-macro|include-directory|library-directory|std)");

static HlPattern makes_no_code =
    WHOLE("-(?:E|S|M|MM|###|fsyntax-only|emit-(?:llvm|ast|fir|mlir|hlfir)|cc1.*|fc1|fmodule-only|"
          "fmodule-header.*|dump(?:full)?version|dumpmachine|dumpspecs|working-directory.*)|"
          "--?(?:print-.*|help.*|version|show|show-.*|showme.*|(?:compile|link)[-_]info)|"
          "--(?:target-help|preprocess|assemble|precompile|analyze|(?:user-)?dependencies|"
          "driver-mode=(?:cl|cpp))|@.*");

static HlPattern debug_level =
    WHOLE("-g(?:gdb)?[0-3]?|-g(?:dwarf(?:-\\d)?|line-(?:tables|directives)-only|mlt|lldb|sce|dbx|"
          "stabs.*|toggle)|--debug(?:=.*)?");
static HlPattern color = WHOLE("-f(?:no-)?(?:diagnostics-color.*|color-diagnostics)|"
                               "-fdiagnostics-plain-output");
static HlPattern linker = WHOLE("-fuse-ld=.*|--ld-path=.*");
static HlPattern strip = WHOLE("-s|-Wl,(?:.*,)?(?:-[sS]|--?strip-(?:all|debug))(?:,.*)?");
static HlPattern offload = WHOLE("-fopenmp-targets=.*|--offload.*|-fsycl.*");

static struct {
    HlPattern words;
    HlWordRole role;
} option_roles[] = {
    {WHOLE("-o(?!bj|pt-).*|--output(?:=.*)?"), HL_WORD_OUTPUT},
    {WHOLE("-x(?:[a-z](?!ost$).*)?|--language(?:=.*)?"), HL_WORD_LANGUAGE}, /* not icx's -xhost */
    {WHOLE("-fopt-info.*"), HL_WORD_OPT_INFO},
    {WHOLE("-R(?:no-)?(?:pass.*|everything)"), HL_WORD_RPASS},
    {WHOLE("-f(?:no-)?save-optimization-record.*|-foptimization-record-.*|-qopt-report.*|"
           "-Wl,.*opt-remarks-.*"),
     HL_WORD_RECORD},
    {WHOLE("-f(?:file|debug)-prefix-map=.*=.*|-f(?:file|debug)-compilation-dir(?:=.*)?"),
     HL_WORD_PREFIX_MAP},
};

static struct {
    HlPattern suffix, name; /* of a file; after -x */
    HlLanguage language;
} languages[] = {
    {WHOLE(".*\\.[ci]"), WHOLE("c|cpp-output"), HL_LANGUAGE_C},
    {WHOLE(".*\\.(?:cc|cp|cxx|cpp|CPP|c\\+\\+|C|ii|cppm)"),
     WHOLE("c\\+\\+(?:-cpp-output|-module)?"), HL_LANGUAGE_CXX},
    {WHOLE("(?i).*\\.(?:f|for|ftn|fpp|f90|f95|f03|f08)"), WHOLE("f(?:77|95)(?:-cpp-input)?"),
     HL_LANGUAGE_FORTRAN},
};

static bool is(HlPattern *pattern, const char *text)
{
    return hl_match_string(pattern, text, NULL);
}

static HlWord *add_word(HlCommandLine *line, const char *text, HlWordRole role)
{
    const HlWord word = {.text = hl_intern(text), .role = role};
    g_ptr_array_add(line->words, g_memdup2(&word, sizeof word));
    return line->words->pdata[line->words->len - 1];
}

static void add_file(HlCommandLine *line, const char *text, const char *forced)
{
    static HlPattern header = WHOLE(".*\\.(?:h|hh|H|hp|hxx|hpp|HPP|h\\+\\+|tcc)");
    static HlPattern header_name = WHOLE("c(?:\\+\\+)?-header");
    static HlPattern device = WHOLE(".*\\.(?:cu|hip)");
    HlWord *file = add_word(line, text, HL_WORD_INPUT);
    file->forced = forced;
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (forced ? is(&languages[i].name, forced) : is(&languages[i].suffix, text))
            file->language = languages[i].language;
    g_ptr_array_add(line->files, file);
    if (file->language) {
        file->role = HL_WORD_SOURCE;
        g_ptr_array_add(line->sources, file);
    } else if (forced ? is(&header_name, forced) : is(&header, text)) {
        line->makes = line->makes ? HL_MAKES_HEADER : HL_MAKES_NO_CODE;
    } else if (forced ? !g_str_has_prefix(forced, "assembler") : is(&device, text)) {
        line->makes = HL_MAKES_NO_CODE;
    }
}

static HlWordRole role_of(const char *option)
{
    for (size_t i = 0; i < G_N_ELEMENTS(option_roles); i++)
        if (is(&option_roles[i].words, option))
            return option_roles[i].role;
    return HL_WORD_OTHER;
}

static void note_option(HlCommandLine *line, const char *option)
{
    if (is(&makes_no_code, option))
        line->makes = HL_MAKES_NO_CODE;
    else if (line->makes == HL_MAKES_LINK &&
             (g_str_equal(option, "-c") || g_str_equal(option, "--compile")))
        line->makes = HL_MAKES_OBJECTS;
    else if (g_str_equal(option, "-flto") || g_str_has_prefix(option, "-flto="))
        line->lto = true;
    else if (g_str_equal(option, "-fno-lto"))
        line->lto = false;
    else if (g_str_has_suffix(option, "fat-lto-objects"))
        line->fat_lto = !g_str_has_prefix(option, "-fno-");
    line->sets_level |= g_str_has_prefix(option, "-O");
    if (is(&debug_level, option)) {
        line->sets_debug = true;
        line->no_debug = g_str_has_suffix(option, "0");
    }
    if (is(&linker, option))
        line->uses_lld = strstr(option, "lld");
    line->strips |= is(&strip, option);
    line->sets_color |= is(&color, option);
    line->offloads |= is(&offload, option);
}

/* Takes the option at `argv` and its value. Returns how many words that was. */
static int add_option(HlCommandLine *line, char *const *argv, const char **forced)
{
    const HlWordRole role = role_of(*argv);
    const bool separate = is(&takes_value, *argv);
    HlWord *option = add_word(line, *argv, role);
    note_option(line, option->text);
    if (separate && !argv[1]) {
        line->makes = HL_MAKES_NO_CODE;
        return 1;
    }
    option->has_value = separate;
    const char *value = separate ? add_word(line, argv[1], role)->text : NULL;
    if (g_str_equal(*argv, "-Xlinker"))
        line->strips |= is(&strip, hl_intern_printf("-Wl,%s", value));
    if (!value && role & (HL_WORD_OUTPUT | HL_WORD_LANGUAGE))
        value = hl_intern((*argv)[1] == '-' ? strchr(*argv, '=') + 1 : *argv + 2);
    if (role == HL_WORD_OUTPUT)
        line->output = value;
    else if (role == HL_WORD_LANGUAGE)
        *forced = g_str_equal(value, "none") ? NULL : value;
    return 1 + separate;
}

static void add_words(HlCommandLine *line, char *const *argv)
{
    while (argv[1] && *argv[1] != '-' && is(&caches, hl_path_base(*argv)))
        add_word(line, *argv++, HL_WORD_PROGRAM);
    line->compiler = line->words->len;
    add_word(line, *argv++, HL_WORD_PROGRAM);
    const char *forced = NULL;
    while (*argv)
        if (**argv == '@' || (**argv == '-' && (*argv)[1]))
            argv += add_option(line, argv, &forced);
        else
            add_file(line, *argv++, forced);
}

/* What the response files of one command may still hold; they can name each other. */
typedef struct {
    unsigned files;
    size_t bytes;
} Allowance;

/* A response file that cannot be read stays a word, for the compiler to deal with. libiberty's
 * expandargv would wait on a FIFO, and exit on a directory. */
static void expand(const char *word, GPtrArray *words, Allowance *left)
{
    g_autoptr(GString) text = *word == '@' && left->files
                                  ? hl_whole_file(word + 1, left->bytes, "response files", NULL)
                                  : NULL;
    if (!text) {
        g_ptr_array_add(words, (char *)hl_intern(word));
        return;
    }
    left->files--;
    left->bytes -= MIN(text->len, left->bytes);
    if (!text->str[strspn(text->str, " \t\n\v\f\r")])
        return;
    char **inner = buildargv(text->str);
    for (char **at = inner; *at; at++)
        expand(*at, words, left);
    freeargv(inner);
}

HlCommandLine *hl_command_line_parse(const char *const *argv)
{
    HlCommandLine *line = g_new0(HlCommandLine, 1);
    line->words = g_ptr_array_new_with_free_func(g_free);
    line->sources = g_ptr_array_new();
    line->files = g_ptr_array_new();
    line->makes = HL_MAKES_LINK;

    g_autoptr(GPtrArray) words = g_ptr_array_new();
    Allowance left = {MOST_RESPONSE_FILES, HL_MAX_SOURCE};
    g_ptr_array_add(words, (char *)*argv);
    while (*++argv)
        expand(*argv, words, &left);
    add_words(line, hl_terminated(words));
    if (!line->files->len)
        line->makes = HL_MAKES_NO_CODE;
    return line;
}

HlCommandLine *hl_command_line_of(const GPtrArray *words)
{
    g_autofree const char **argv = g_new0(const char *, words->len + 1);
    memcpy(argv, words->pdata, words->len * sizeof *argv);
    return hl_command_line_parse(argv);
}

void hl_command_line_free(HlCommandLine *line)
{
    if (!line)
        return;
    g_ptr_array_unref(line->words);
    g_ptr_array_unref(line->sources);
    g_ptr_array_unref(line->files);
    g_free(line);
}

const char *hl_command_line_compiler(const HlCommandLine *line)
{
    return ((const HlWord *)line->words->pdata[line->compiler])->text;
}

bool hl_command_line_has(const HlCommandLine *line, unsigned roles)
{
    HL_EACH (const HlWord, word, line->words)
        if (word->role & roles)
            return true;
    return false;
}

GPtrArray *hl_command_line_without(const HlCommandLine *line, unsigned roles)
{
    GPtrArray *argv = g_ptr_array_sized_new(line->words->len + 1);
    HL_EACH (const HlWord, word, line->words)
        if (!(word->role & roles))
            g_ptr_array_add(argv, (char *)word->text);
    return argv;
}

GPtrArray *hl_command_line_for_file(const HlCommandLine *line, const HlWord *file)
{
    GPtrArray *argv =
        hl_command_line_without(line, HL_WORD_SOURCE | HL_WORD_INPUT | HL_WORD_LANGUAGE);
    if (file->forced)
        g_ptr_array_add(argv, (char *)hl_intern_printf("-x%s", file->forced));
    g_ptr_array_add(argv, (char *)file->text);
    return argv;
}

const char *hl_command_line_product(const HlCommandLine *line)
{
    if (line->output || line->makes != HL_MAKES_OBJECTS)
        return line->output ?: hl_intern("a.out");
    const char *base = hl_path_base(((const HlWord *)line->files->pdata[0])->text);
    const char *dot = strrchr(base, '.');
    return hl_intern_printf("%.*s.o", (int)(dot ? (size_t)(dot - base) : strlen(base)), base);
}
