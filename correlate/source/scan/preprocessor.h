/* What the lexers know of macros, conditionals and included files. */
#pragma once

#include "correlate/source/scan/compilation.h"
#include "correlate/source/scan/scan.h"

/* One for each scan, shared by the files that it reads. */
typedef struct {
    HlScan *scan;
    const HlCompilation *compilation;  /* may be NULL; then no other file is read */
    bool starts_macro[UCHAR_MAX + 1];  /* by first byte; saves most look-ups */
    GHashTable *perhaps_defined;       /* names that a branch defines which is only presumed dead */
    GHashTable *read_once;             /* each HlSource with `#pragma once` */
    GHashTable *guards;                /* an HlSource to the macro that guards all of it */
    int depth;                         /* of includes */
    int64_t lines_left, lines_at_once; /* that may yet be read */
    bool has_unread;                   /* a header was passed over that may define anything */
    bool has_standard_macros;
    bool has_read_own; /* the scan's own file, at least in part */
} HlPreprocessor;

/* c_condition.c */

typedef struct {
    int64_t value; /* presuming that a name which was not seen defined is not */
    bool is_certain;
} HlTruth;

/* The value of an `#if`, `#ifdef`, `#else` or their like, from the word after the `#` on. */
HlTruth hl_c_condition(const HlPreprocessor *preprocessor, const GArray *tokens,
                       HlTokenRange directive);

/* conditional.c: a branch is live if its lines have code, else if its condition holds. Where that
 * is not certain and no line table says more, the file's own branches are all kept, except those
 * that would open or close a second time what an earlier branch did. */

typedef struct {
    const HlSource *file;
    GArray *open;      /* the `#if`s that have not ended */
    bool dead;         /* in a branch that was not compiled */
    bool is_doubtful;  /* whether it was is only presumed */
    int balance;       /* the lexer adds 1 for what opens, and takes 1 for what closes */
    const char *guard; /* the macro of the include guard that the file begins with */
    bool has_more;     /* something stands outside that guard */
} HlConditionals;

void hl_conditionals_clear(HlConditionals *state);

/* Follows a conditional directive, and ignores any other. `dangling` says that the last token ends
 * a loop's header. */
void hl_conditionals_follow(HlConditionals *state, const HlPreprocessor *preprocessor,
                            const GArray *tokens, HlTokenRange directive, bool dangling);

/* c_include.c */

/* Reads what comes before the scan's own file: predefined macros, and for a header its unit. */
void hl_preprocessor_init(HlPreprocessor *preprocessor, HlScan *scan);
void hl_preprocessor_clear(HlPreprocessor *preprocessor);

/* Reads the file that an `#include` in `from` names; `name` is all that follows that word. */
void hl_c_include(HlPreprocessor *preprocessor, const HlSource *from, const GArray *name,
                  bool is_doubtful);

/* c_lexer.c */

/* The tokens of any file but the scan's own go to HlSyntax.included. */
void hl_c_lex_file(HlPreprocessor *preprocessor, const HlSource *file, bool is_doubtful);

/* Follows the directive that begins on a line of a Fortran file. */
void hl_c_lex_directive(HlPreprocessor *preprocessor, HlConditionals *conditionals, uint32_t line);
