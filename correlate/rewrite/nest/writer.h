/* Writes a schedule as source. The steps are in headers.c, statements.c and writer.c. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/rewrite/nest/layout.h"
#include "correlate/source/dependence/legality.h"

/* Adds the edits that make the nest run in that order. False if they could not be right: the nest
 * holds a directive or a line for the preprocessor, or a macro hides what would have to change. */
bool hl_write_schedule(const HlEvidence *e, HlLoopNest *nest, const HlSchedule *root,
                       const HlLegality *legality, GArray *edits);

/* Whether the directives in the nest and on it would still be right. */
bool hl_schedule_keeps_directives(HlLoopNest *nest, const HlSchedule *root);

typedef struct {
    HlLayout layout;
    HlLoopNest *nest;
    const HlLegality *legality;
    bool is_old;   /* C89, C++98, or Fortran without `block` */
    bool is_c89;   /* it declares only at the start of a block */
    bool has_auto; /* it is C++, and no header that C may include */
    bool failed;
} HlWriterState;

/* headers.c */

/* A name that the function does not use, such as "sum_j". */
const char *hl_writer_fresh_name(const HlWriterState *state, const char *stem, const char *suffix);
const char *hl_writer_tile_name(const HlWriterState *state, const HlNestPart *loop);

/* As it is declared, without `const`. */
const char *hl_writer_type_of(HlWriterState *state, const HlVariable *variable);

/* Of a number in C or C++, where no declaration spells it. */
const char *hl_writer_plain_type(HlWriterState *state, HlType type);

bool hl_writer_declares_counter(const HlNestPart *loop);

typedef enum {
    HL_HEADER_WHOLE,
    HL_HEADER_JAMMED,
    HL_HEADER_REMAINDER, /* goes on where the jammed loop ended */
} HlHeaderForm;

/* What stands in the parentheses of `for`, or after `do`. */
const char *hl_writer_header(HlWriterState *state, const HlSchedule *loop, HlHeaderForm form);

/* The whole loop as it is written, but starting where its whole tiles end. */
const char *hl_writer_rest(HlWriterState *state, const HlSchedule *tiles);

/* statements.c */

/* The statements of an innermost loop, for each of the iterations that are jammed. */
void hl_writer_put_body(HlWriterState *state, const HlSchedule *loop, const HlSchedule *jammed,
                        int indent);
void hl_writer_put_statement(HlWriterState *state, const HlSchedule *node, int indent);
const char *hl_writer_expanded_name(const HlWriterState *state, const HlExpansion *expansion);
const char *hl_writer_temporary(const HlWriterState *state, const HlSchedule *load);
const char *hl_writer_temporary_type(HlWriterState *state, const HlSchedule *load);
void hl_writer_put_comments(HlWriterState *state, const HlNestPart *part, int indent);
