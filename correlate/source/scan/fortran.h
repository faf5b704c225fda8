/* The parts of the Fortran scanner. */
#pragma once

#include "correlate/source/scan/scan.h"

typedef enum {
    HL_FORTRAN_OTHER,
    HL_FORTRAN_ASSIGNMENT,
    HL_FORTRAN_DECLARATION,
    HL_FORTRAN_USE,
    HL_FORTRAN_ASSOCIATE,
    HL_FORTRAN_IF,
    HL_FORTRAN_DO,
    HL_FORTRAN_FORALL,
    HL_FORTRAN_WHERE,
    HL_FORTRAN_END_LOOP,  /* end do, end forall, end where */
    HL_FORTRAN_PROCEDURE, /* program, subroutine, function */
    HL_FORTRAN_MODULE_PROCEDURE,
    HL_FORTRAN_MODULE, /* also submodule and block data */
    HL_FORTRAN_CONTAINS,
    HL_FORTRAN_END_UNIT,
    HL_FORTRAN_INTERFACE,
    HL_FORTRAN_END_INTERFACE,
    HL_FORTRAN_TYPE,
    HL_FORTRAN_END_TYPE,
} HlFortranKind;

typedef struct {
    HlFortranKind kind;
    uint32_t begin, end; /* `end` is its HL_TOKEN_END */
    uint32_t keyword;    /* after its label and construct name */
    uint32_t name;       /* of a procedure or module */
    uint32_t label;      /* 0: none */
} HlFortranStatement;

void hl_fortran_lex(HlScan *scan, bool fixed_form);
void hl_fortran_find_all(HlScan *scan);

/* fortran_statement.c */

HlFortranStatement hl_fortran_statement(const GArray *tokens, uint32_t begin);

/* Of a procedure's body, what lies between its specifications and any `contains`. */
HlTokenRange hl_fortran_executable_part(const GArray *tokens, HlTokenRange body);

/* 0 if the token is no label. */
uint32_t hl_fortran_label(const GArray *tokens, uint32_t at);

/* The token after a variable such as `a(i)%b(:)`. */
uint32_t hl_fortran_skip_variable(const GArray *tokens, uint32_t at);

/* fortran_arrays.c: which names are arrays, and so which statements are loops. */

typedef struct HlFortranNames HlFortranNames;

HlFortranNames *hl_fortran_names_new(const GArray *tokens);
void hl_fortran_names_free(HlFortranNames *names);

/* `module` is NULL for a procedure. */
void hl_fortran_names_enter(HlFortranNames *names, const char *module);
void hl_fortran_names_leave(HlFortranNames *names);

/* Takes in what a statement says about names, if anything. */
void hl_fortran_names_note(HlFortranNames *names, const HlFortranStatement *statement);

bool hl_fortran_assigns_array(const HlFortranNames *names, const HlFortranStatement *statement);
bool hl_fortran_calls_reduction(const HlFortranNames *names, HlTokenRange range);
