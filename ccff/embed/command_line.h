/* A command line of a GCC-style compiler driver: what it makes, from what, and with which words. */
#pragma once

#include "ccff/base/vocabulary.h"

/* What a word is for. An option's separate value has the option's role. */
typedef enum {
    HL_WORD_PROGRAM = 1 << 0,  /* the compiler, or a cache in front of it */
    HL_WORD_SOURCE = 1 << 1,   /* C, C++ or Fortran */
    HL_WORD_INPUT = 1 << 2,    /* any other file: an object, a library, assembler text */
    HL_WORD_LANGUAGE = 1 << 3, /* -x */
    HL_WORD_OUTPUT = 1 << 4,   /* -o */
    HL_WORD_OPT_INFO = 1 << 5, /* asks GCC for remarks */
    HL_WORD_RPASS = 1 << 6,    /* asks LLVM for remarks as text */
    HL_WORD_RECORD = 1 << 7,   /* asks for remarks as a record */
    HL_WORD_PREFIX_MAP = 1 << 8,
    HL_WORD_OTHER = 1 << 9,
} HlWordRole;

typedef struct {
    const char *text; /* interned */
    HlWordRole role;
    bool has_value;      /* of an option: the next word is its value */
    HlLanguage language; /* of a source */
    const char *forced;  /* of a source or input: the value of the -x in force, or NULL */
} HlWord;

typedef enum {
    HL_MAKES_NO_CODE, /* text, an answer, or what cannot be told */
    HL_MAKES_HEADER,  /* a precompiled one */
    HL_MAKES_OBJECTS,
    HL_MAKES_LINK,
} HlMakes;

typedef struct {
    GPtrArray *words; /* HlWord, with response files expanded */
    guint compiler;   /* its index; caches stand before it */
    HlMakes makes;
    const char *output;         /* the value of -o, or NULL */
    GPtrArray *sources, *files; /* HlWord: the sources; those and the other inputs */
    bool sets_debug;            /* it chooses a level of debug info, which may be none */
    bool no_debug;
    bool sets_level; /* it has an -O */
    bool sets_color;
    bool offloads; /* it compiles for a device too */
    bool lto, fat_lto;
    bool uses_lld;
    bool strips; /* it tells the linker to leave out the debug info */
} HlCommandLine;

/* `argv` ends with NULL and is not empty. Response files are read from the current directory. */
HlCommandLine *hl_command_line_parse(const char *const *argv);
/* The same for the words of an array that is not empty. */
HlCommandLine *hl_command_line_of(const GPtrArray *words);
void hl_command_line_free(HlCommandLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCommandLine, hl_command_line_free)

/* The compiler as the command names it. */
const char *hl_command_line_compiler(const HlCommandLine *line);

/* Whether any word has one of `roles`. */
bool hl_command_line_has(const HlCommandLine *line, unsigned roles);

/* The words that have none of `roles`, as interned strings. */
GPtrArray *hl_command_line_without(const HlCommandLine *line, unsigned roles);

/* The same command for just one of its `files`. */
GPtrArray *hl_command_line_for_file(const HlCommandLine *line, const HlWord *file);

/* The object of a command with one file, or what a link makes. MinGW may add ".exe" to that. */
const char *hl_command_line_product(const HlCommandLine *line);
