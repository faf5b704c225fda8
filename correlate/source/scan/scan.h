/* What the lexers and scanners of this directory share. */
#pragma once

#include "ccff/base/limits.h"
#include "correlate/source/scan/tokens.h"

typedef struct HlDeclarations HlDeclarations;
void hl_declarations_free(HlDeclarations *declarations);
void hl_tree_free(struct HlTree *tree);

typedef struct {
    const HlSource *source;
    HlSyntax syntax;
    GStringChunk *strings;
    GPtrArray *loops;             /* HlLoopSyntax, by start */
    GPtrArray *by_end;            /* the same, each after those inside it */
    GPtrArray *bodies;            /* HlLoopSyntax: those of hl_source_body_at so far */
    GPtrArray *functions;         /* HlFunctionSyntax, by start */
    HlDeclarations *declarations; /* indexed for the first tree */
    uint32_t *idioms;             /* a line for each HlIdiom, found on first use */
    GArray *jumps;                /* of Fortran, likewise */
    bool too_deep;
} HlScan;

static inline uint64_t hl_position(uint32_t line, uint32_t column)
{
    return (uint64_t)line << 32 | column;
}

static inline bool hl_is_word_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

/* source.c */

HlScan *hl_source_scanned(HlSource *source);

/* collapse.c: once the loops are linked. */

void hl_scan_find_collapses(HlScan *scan);

/* scan.c */

HlScan *hl_scan_new(const HlSource *source, bool fixed_form);
void hl_scan_free(HlScan *scan);

/* Pairs the brackets from `begin` on. A brace that is never closed reaches to the end. */
void hl_scan_match_brackets(HlScan *scan, GArray *tokens, uint32_t begin);

/* Loops are begun in the order of their first tokens; `end` is the index after the last. */
HlLoopSyntax *hl_scan_begin_loop(HlScan *scan, HlSourceLoopKind kind, uint32_t begin,
                                 uint32_t keyword);
void hl_scan_end_loop(HlScan *scan, HlLoopSyntax *loop, uint32_t end);

HlFunctionSyntax *hl_scan_begin_function(HlScan *scan, const char *name, uint32_t name_at,
                                         uint32_t begin);
void hl_scan_end_function(HlScan *scan, HlFunctionSyntax *function, uint32_t end);

/* lookup.c */

/* Fills in each loop's parent and function, and HlScan.by_end. */
void hl_scan_link(HlScan *scan);
const HlSourceLoop *hl_scan_loop_at(const HlScan *scan, uint32_t line, uint32_t column);
const HlSourceFunction *hl_scan_function_at(const HlScan *scan, uint32_t line);

/* C and C++, in the order in which they run. */

void hl_c_lex(HlScan *scan);
void hl_c_classify_macros(HlScan *scan);
void hl_c_find_macro_pragmas(HlScan *scan);
void hl_c_find_functions(HlScan *scan);
void hl_c_find_loops(HlScan *scan);

/* Whether it begins with a pragma, or is empty as such a macro is for other compilers. */
bool hl_c_is_pragma_macro(const HlMacro *macro);

/* Whether the `while` at this index is a `while (0)`. */
bool hl_c_never_repeats(const GArray *tokens, uint32_t at);

/* Of a binary operator, from 1 for ||; 0 for any other text. */
size_t hl_c_precedence(const char *text);

/* Whether the token is a word with capitals and no small letters, as macros are by custom. */
bool hl_c_is_capitals(const HlToken *token);
