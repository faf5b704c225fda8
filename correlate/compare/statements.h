/* A source file cut into statements, each with the names that it declares. This reads tokens, not
 * types, and in doubt takes a name for declared. */
#pragma once

#include "correlate/source/scan/tokens.h"

typedef enum {
    HL_STATEMENT_CODE,      /* up to a `;` or a brace, or the header of a loop or an `if` */
    HL_STATEMENT_HEAD,      /* of a function's definition */
    HL_STATEMENT_MACRO,     /* a definition */
    HL_STATEMENT_DIRECTIVE, /* an `#if`, or a pragma that holds for the rest of the file */
} HlStatementKind;

typedef struct HlStatement {
    HlStatementKind kind;
    uint32_t line, end_line;
    GPtrArray *words, *declared; /* interned; a head does not use its own name */
    /* The lines that a head or a directive governs, or that see the declared names. Both are 0 for
     * names at the top level. */
    uint32_t scope_line, scope_end_line;
    const HlSourceFunction *function;
    struct HlStatement *whole;   /* the record, initializer or lambda that it is part of, or NULL */
    struct HlStatement *trailer; /* of a record, what follows its closing brace; else NULL */
    bool is_record, is_template;
} HlStatement;

/* Each HlStatement, by line. The array owns them, and `source` must outlive it. */
GPtrArray *hl_statements(HlSource *source);
