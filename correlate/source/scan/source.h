/* A C, C++ or Fortran source file: its lines, and the loops and functions that a light scan finds.
 * Lines and columns count from 1, columns in bytes. */
#pragma once

#include "ccff/base/vocabulary.h"

typedef enum {
    HL_SOURCE_FOR,
    HL_SOURCE_RANGE_FOR,
    HL_SOURCE_WHILE, /* also Fortran's `do while` and bare `do` */
    HL_SOURCE_DO_WHILE,
    HL_SOURCE_DO,       /* Fortran's counted do, `do concurrent` and `forall` */
    HL_SOURCE_ARRAY,    /* a Fortran array statement, `where`, or a call such as sum(a) */
    HL_SOURCE_MACRO,    /* a use of a macro that holds a loop */
    HL_SOURCE_FUNCTION, /* a function's body, as if each call were an iteration */
} HlSourceLoopKind;

typedef struct {
    const char *name; /* as written at its definition, without parameters */
    uint32_t line;    /* of the name */
    uint32_t first_line, end_line;
} HlSourceFunction;

typedef struct HlSourceLoop {
    HlSourceLoopKind kind;
    uint32_t line, column;         /* of its keyword */
    uint32_t end_line, end_column; /* of its last character */
    uint32_t first_line;           /* of the first pragma or directive that applies; else `line` */
    const struct HlSourceLoop *parent;
    const HlSourceFunction *function; /* NULL if none was found around it */
    bool has_inner;
} HlSourceLoop;

typedef struct HlSource HlSource;

/* Reads a regular file. Its name decides the language; C++ where it does not say. */
HlSource *hl_source_open(const char *path, GError **error);
HlSource *hl_source_new(const char *name, const char *text, size_t size);
void hl_source_free(HlSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSource, hl_source_free)

HlLanguage hl_source_language(const HlSource *source);
bool hl_source_is_fixed_form(const HlSource *source); /* by its name, or that of its unit */
uint32_t hl_source_line_count(const HlSource *source);

/* Without its line ending; NULL for a line that the file does not have. */
const char *hl_source_line(const HlSource *source, uint32_t line);

/* False if a glance shows that the file has no loop. */
bool hl_source_may_loop(const HlSource *source);

/* Fails for a file nested deeper than HL_MAX_NESTING, which then has lines but no loops or
 * functions. The calls below scan by themselves; this one is for the reason. */
bool hl_source_scan(HlSource *source, GError **error);

/* Each HlSourceLoop or HlSourceFunction, by position. The first of these calls scans the file. */
const GPtrArray *hl_source_loops(HlSource *source);
const GPtrArray *hl_source_functions(HlSource *source);

/* The innermost loop around a position, its pragmas included, or NULL. With column 0: the innermost
 * that holds some of the line, or the first of several that are side by side. */
const HlSourceLoop *hl_source_loop_at(HlSource *source, uint32_t line, uint32_t column);
const HlSourceFunction *hl_source_function_at(HlSource *source, uint32_t line);

/* The innermost lambda or function that holds a line, as an HL_SOURCE_FUNCTION; else NULL. That is
 * none of the file's loops, and its `first_line` is the function's. */
const HlSourceLoop *hl_source_body_at(HlSource *source, uint32_t line);
