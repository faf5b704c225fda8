/* How a file was compiled, as far as that is known: what its preprocessor was told, which of its
 * lines have code, and the types in its debug info. Nothing changes it once a source has it. */
#pragma once

#include "correlate/model/debug_types.h"
#include "correlate/source/scan/source.h"

/* The other files that sources name, each read once. Any thread may open them. */
typedef struct HlHeaders HlHeaders;

/* `may_read` is asked about each real path, by one thread at a time; NULL allows all. */
HlHeaders *hl_headers_new(bool (*may_read)(const char *path, void *data), void *data);
void hl_headers_free(HlHeaders *headers);

/* NULL if there is no such file, or it may not be read. `*exists` tells the two apart. */
HlSource *hl_headers_open(HlHeaders *headers, const char *path, bool *exists);

/* What `summarize` gives for one of these sources, worked out once. */
const char *hl_headers_summary(HlHeaders *headers, const HlSource *source,
                               const char *(*summarize)(const HlSource *source));

/* The lines of one file that are known to have been compiled. */
typedef struct {
    GArray *has_code; /* bool, by line */
    bool is_whole;    /* a line table was read, so the other lines have none */
} HlCodeLines;

/* A table from a real path to its HlCodeLines; and the entry for a path, which starts empty. */
GHashTable *hl_code_lines_new(void);
HlCodeLines *hl_code_lines_of(GHashTable *table, const char *path);
void hl_code_lines_add(HlCodeLines *lines, uint32_t line);

/* Paths are those of this machine, and interned. */
typedef struct HlCompilation {
    HlHeaders *headers;
    const char *main_file;  /* the real path of the unit's; NULL if each file stands alone */
    GPtrArray *quote_dirs;  /* -iquote */
    GPtrArray *dirs;        /* -I */
    GPtrArray *likely_dirs; /* where the unit's other files are; tried last */
    GPtrArray *forced;      /* -include */
    HlSource *predefined;   /* a #define or #undef for each macro that is known at the start */
    bool knows_command;     /* so no other macro was given */
    bool has_openmp;
    GHashTable *code_lines;  /* borrowed, as are the rest; each may be NULL */
    const GPtrArray *others; /* the program's Fortran files, where modules are looked for */
    const HlDebugTypes *types;
    const GPtrArray *module_types; /* HlDebugTypes, of the Fortran units whose source is lacking */
    uint8_t integer_size, real_size, double_size; /* Fortran's, if a flag sets them; else 0 */
} HlCompilation;

HlCompilation *hl_compilation_new(HlHeaders *headers);
void hl_compilation_free(HlCompilation *compilation);

/* What the compiler itself defines depends on these. Zero where they are not known. */
typedef struct {
    HlCompiler compiler;
    HlLanguage language;
    unsigned major;
    unsigned machine;         /* as in an ELF header */
    const char *const *flags; /* those of the debug info or the command, ending with NULL */
} HlToolchain;

/* Takes -D, -U, -I, -iquote and -include from `command`, which ran in `dir` and may be NULL. */
void hl_compilation_read_command(HlCompilation *compilation, const HlToolchain *toolchain,
                                 const GPtrArray *command, const char *dir);

/* The file that an include in `from` names; NULL if it is not found, or not to be read. */
const HlSource *hl_find_header(const HlCompilation *compilation, const HlSource *from,
                               const char *name, bool is_quoted);

/* The file that defines a module, whose name is in lower case; else NULL. */
HlSource *hl_fortran_find_module(const HlSource *user, const char *module);

/* An included file, in the source form of its user; else NULL. The caller frees it. */
HlSource *hl_fortran_open_include(const HlSource *user, const char *name);

/* Has no effect on a source that was scanned already. `compilation` must outlive the source. */
void hl_source_set_compilation(HlSource *source, const HlCompilation *compilation);

/* NULL unless one was set. */
const HlCompilation *hl_source_compilation(const HlSource *source);

/* The path that it was opened with. */
const char *hl_source_name(const HlSource *source);
