#include "ccff/embed/launcher/steps.h"

#include <elf.h>

#include "ccff/base/files.h"
#include "ccff/base/pattern.h"
#include "ccff/path/path.h"

/* GCC copies these into the debug info and caches hash them, so none holds a name that varies. */
#define GCC_FLAGS(to)                                                                   \
    {                                                                                   \
        "-fopt-info-vec-optimized-missed-internals" to, "-fopt-info-loop-optimized" to, \
            "-fopt-info-inline-missed" to                                               \
    }

static const HlRequest gcc_requests[HL_ROUTE_COUNT] = {
    [HL_ROUTE_CHANNEL] = {GCC_FLAGS("=" HL_CHANNEL), HL_WORD_OPT_INFO},
    [HL_ROUTE_STDERR] = {GCC_FLAGS(""), HL_WORD_OPT_INFO},
};

/* The reasons for a loop that a pragma forced come from a pass with no name. */
#define PASSES "^(loop-(vectorize|idiom|unroll)|inline)$|^$"
#define LLVM_PASSES "-foptimization-record-passes=" PASSES

static const HlRequest llvm_requests[HL_ROUTE_COUNT] = {
    [HL_ROUTE_CHANNEL] = {{"-fsave-optimization-record", "-foptimization-record-file=" HL_CHANNEL,
                           LLVM_PASSES},
                          HL_WORD_RECORD},
    [HL_ROUTE_STDERR] = {{"-Rpass=loop-(vectorize|idiom|unroll)",
                          "-Rpass-missed=loop-vectorize|inline", "-Rpass-analysis=loop-vectorize"},
                         HL_WORD_RPASS},
    [HL_ROUTE_LLD] = {{"-Wl,--plugin-opt=opt-remarks-filename=" HL_CHANNEL "/lto.opt.ld.yaml",
                       "-Wl,--plugin-opt=opt-remarks-passes=" PASSES},
                      HL_WORD_RECORD},
    [HL_ROUTE_DIRECTORY] = {{"-fsave-optimization-record",
                             "-foptimization-record-file=" HL_CHANNEL "/lto", LLVM_PASSES},
                            HL_WORD_RECORD},
};

/* icx has a vectorizer of its own, which puts nothing in LLVM's records. */
static const HlRequest intel_requests[HL_ROUTE_COUNT] = {
    [HL_ROUTE_CHANNEL] = {{"-qopt-report=3", "-qopt-report-file=" HL_CHANNEL}, HL_WORD_RECORD},
    [HL_ROUTE_STDERR] = {{"-qopt-report=3", "-qopt-report-file=stderr"}, HL_WORD_RECORD},
};

#define NAMED(programs)                                        \
    {                                                          \
        .source = "(?:^|-)(?:" programs ")(?:-(\\d+)[\\d.]*)?" \
                  "(?:-posix|-win32)?$"                        \
    }

/* Group 1 of each pattern is the major version. */
static struct {
    HlPattern name, version_text;
    unsigned oldest; /* that has the flags */
    HlFamily family;
} known[] = {
    {NAMED("gcc|g\\+\\+|gfortran"),
     {.source = "^(?:\\S*(?:cc|\\+\\+)\\S*|GNU Fortran) \\(.*\\) (\\d+).*\\n.*Free Software"},
     9,
     {HL_COMPILER_GCC, gcc_requests, "-fdiagnostics-color=always", NULL}},
    {NAMED("icx|icpx"),
     {.source = "^Intel\\(R\\) oneAPI DPC\\+\\+/C\\+\\+ Compiler (\\d+)"},
     2021,
     {HL_COMPILER_INTEL, intel_requests, "-fcolor-diagnostics", "-O2"}},
    {NAMED("flang|flang-new"),
     {.source = "^.*\\bflang(?:-new)? version (\\d+)"},
     18,
     {HL_COMPILER_CLANG, llvm_requests, "-fcolor-diagnostics", NULL}},
    {NAMED("clang|clang\\+\\+"),
     {.source = "^.*\\bclang version (\\d+)"},
     10,
     {HL_COMPILER_CLANG, llvm_requests, "-fcolor-diagnostics", NULL}},
};

typedef struct {
    int row;          /* of `known`, or -1 */
    unsigned version; /* 0 if not known */
} Identity;

static Identity identify(const char *text, bool is_name)
{
    HlMatch match;
    for (int i = 0; text && i < (int)G_N_ELEMENTS(known); i++)
        if (hl_match_string(is_name ? &known[i].name : &known[i].version_text, text, &match))
            return (Identity){i, hl_span_number(match.group[1])};
    return (Identity){-1, 0};
}

static Identity ask(const char *compiler)
{
    g_autofree char *text = NULL;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    g_spawn_sync(NULL, (char *[]){(char *)compiler, "--version", NULL}, environment,
                 G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &text, NULL, NULL,
                 NULL);
    return identify(text, false);
}

const HlFamily *hl_family_of(const HlCommandLine *line, bool *direct)
{
    const char *compiler = hl_command_line_compiler(line);
    g_autofree char *found = g_find_program_in_path(compiler);
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    if (!real)
        return NULL;
    Identity identity = identify(hl_path_base(real), true);
    *direct = !line->compiler && identity.row >= 0 && hl_file_starts_with(real, ELFMAG);
    if (!identity.version)
        identity = identify(hl_path_base(compiler), true);
    if (!identity.version)
        identity = ask(compiler);
    if (identity.row < 0 || identity.version < known[identity.row].oldest)
        return NULL;
    return &known[identity.row].family;
}
