/* The launcher's steps. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <sys/types.h>

#include "ccff/base/vocabulary.h"
#include "ccff/embed/command_line.h"
#include "ccff/read/build.h"
#include "ccff/read/remark.h"

/* The compilers that the launcher knows, and how each is asked for remarks. */

/* The way that remarks take out of a compiler. */
typedef enum {
    HL_ROUTE_CHANNEL,   /* written to HL_CHANNEL, so the compiler keeps its own standard error */
    HL_ROUTE_STDERR,    /* among the diagnostics, which a compiler cache stores and replays */
    HL_ROUTE_DIRECTORY, /* the linker's records, in HL_CHANNEL as a directory */
    HL_ROUTE_LLD,       /* the same, where the driver does not know that lld will optimize */
    HL_ROUTE_COUNT,
} HlRoute;

typedef struct {
    const char *flags[6]; /* ends with NULL */
    unsigned conflicts;   /* HlWordRole: the user's words that cannot share a run with them */
} HlRequest;

typedef struct {
    HlCompiler compiler;
    const HlRequest *requests; /* by HlRoute */
    const char *color;         /* colours diagnostics that do not go to a terminal */
    const char *default_level; /* restores the default optimization, where -g turns it off */
} HlFamily;

/* By the name of the compiler or of its links, else by its --version. NULL for one that is unknown
 * or too old. `direct` says that no cache or script can stand between us and the compiler. */
const HlFamily *hl_family_of(const HlCommandLine *line, bool *direct);

/* Overwrites, in the constants of the debug info of `product`, each string that `line` defines as a
 * macro or, after a link with `lto`, that the commands of its units do. The file is changed in
 * place, so it must have no other hard link. */
bool hl_mask_defined_strings(const HlCommandLine *line, const char *product, bool lto,
                             GError **error);

/* The prefix maps of a command: between paths on this machine and those of the debug info. */

typedef struct {
    GArray *pairs;
    const char *real_dir; /* the working directory */
    const char *dir;      /* the same in the debug info */
} HlPrefixMaps;

HlPrefixMaps *hl_prefix_maps_new(const HlCommandLine *line);
void hl_prefix_maps_free(HlPrefixMaps *maps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPrefixMaps, hl_prefix_maps_free)

/* Spells the working directory as ".", unless a map covers it. */
void hl_prefix_maps_hide_dir(HlPrefixMaps *maps);

/* Maps a path, or each path in an option or a message. Interned; NULL stays NULL. */
const char *hl_prefix_maps_apply(const HlPrefixMaps *maps, const char *text);

/* The file on this machine that the debug info calls `path`; NULL if there is none. */
const char *hl_prefix_maps_find(const HlPrefixMaps *maps, const char *path);

/* Running a compiler as if the user had: with their streams, descriptors and signals. */

/* A descriptor that the compiler inherits and opens by name. The number is fixed because the name
 * can end up in the debug info, and is far from those of make's job server. */
#define HL_CHANNEL_FD 97
#define HL_CHANNEL "/dev/fd/" G_STRINGIFY(HL_CHANNEL_FD)

/* What the child gets in place of ours. 0 leaves one as it is. */
typedef struct {
    int out, err, channel;
} HlStreams;

/* Until hl_run_wait, a signal that would end us goes to the child. Fails as a shell would, with
 * `*status` set to 126 or 127 as a wait status. */
bool hl_run_start(GPtrArray *argv, HlStreams streams, int *status, GError **error);

/* The child's wait status. A signal that we got meanwhile takes effect now or, under another hold,
 * is the status. */
int hl_run_wait(void);

/* Replaces this process. Returns a wait status only if that failed. */
int hl_run_instead(const char *const *argv, GError **error);

/* Copies standard input, so that each child reads it from its start. */
bool hl_run_keep_input(GError **error);

/* Sets up `ends` as a stream whose reader can tell its writers apart. */
bool hl_run_shared_stream(int ends[2]);

/* Reads such a stream to its end, and writes it to `to` with each process's text in one piece. */
void hl_run_untangle(int from, int to);

/* Appends to `diagnostics` what the compiler would have printed without our flags. Returns false
 * if that cannot be told from `text`. */
bool hl_filter_stderr(HlCompiler compiler, const char *text, size_t size, GString *diagnostics);

/* Which of a compiler's remarks are worth their room in the binary. */

/* Each HlRemark that a report can use. `remarks` owns them, and the caller the array. */
GPtrArray *hl_useful_remarks(HlRemarks *remarks);

/* Copies an LLVM record without the calls that were inlined. In C++ they are most of it, and cost
 * more to parse than to skip. */
void hl_copy_without_inlined(FILE *from, FILE *to);

/* What is stored about a command that has run, in the spelling of its debug info. */

/* The command, its directory and its product. A link has no main file. */
HlBuild *hl_describe_command(const HlCommandLine *line, const HlPrefixMaps *maps,
                             HlCompiler compiler, bool is_link);

/* The same without the prefix maps, to be run again on this machine. */
HlBuild *hl_describe_whole_command(const HlCommandLine *line, const HlPrefixMaps *maps);

/* Sets `*dwarf`, to NULL if there is none. It lasts until dwfl_end of the result. */
Dwfl *hl_open_debug_info(const char *product, Dwarf **dwarf);

/* Hashes the sources of the command, and the user's files in their line tables in `product`. */
void hl_describe_sources(HlBuild *build, const HlCommandLine *line, const HlPrefixMaps *maps,
                         const char *product);

/* Adds those of `remarks` that are not noise, and hashes the files that they name. */
void hl_describe_remarks(HlBuild *build, const HlPrefixMaps *maps, HlRemarks *remarks);

/* One run of the user's command that also yields the compiler's remarks. */

typedef struct {
    const char *const *argv; /* as given, with its response files */
    const HlCommandLine *line;
    const HlFamily *family;
    HlRoute route;
    bool parallel;      /* several compilers print at once, as in GCC's LTO */
    HlRemarks *remarks; /* takes them, noise and all; NULL asks for none */
    GError *lost;       /* why there are none, though the command ran */
} HlCompile;

/* Returns the wait status. `error` is set if the command could not be started. */
int hl_compile(HlCompile *compile, GError **error);

/* What a link's inputs say about it. */

/* Whether an input is LLVM bitcode, which lld optimizes even without -flto. */
bool hl_link_has_bitcode(const HlCommandLine *line);

/* What still holds of LLVM's remarks from before the link, which passes over a loop that was
 * vectorized then, and judges most others again. `linked` may be NULL. */
HlRemarks *hl_link_standing_remarks(HlRemarks *earlier, HlRemarks *linked);

/* LTO replaces its input objects, sections and all. Adds to `blocks`, as GBytes, those of the
 * inputs that `product` lacks, without the verdicts that the link has overruled. `digest` is
 * the product's. */
void hl_link_carry_units(const HlCompile *compile, const char *product, const char *digest,
                         GPtrArray *blocks);

/* Whether a unit of `product` was compiled with a prefix map that hides its directory. */
bool hl_link_has_mapped_unit(const char *product);
