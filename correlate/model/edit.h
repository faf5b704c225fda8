/* Small changes to source text, as a patch and as the text that a trial compiles. */
#pragma once

#include "ccff/path/resolver.h"

enum {
    HL_WHOLE_LINE = 1 << 30, /* as the length from column 1: the line goes, with its ending */

    /* As columns: lines of their own after `line`, in this order. */
    HL_AFTER_STATEMENT = 1 << 30,
    HL_BODY_END,   /* the brace that closes a loop's body */
    HL_AFTER_LOOP, /* only one fix may have this, as it depends on what precedes the loop */
    HL_BLOCK_END,  /* the brace that closes a block around all that */
};

typedef struct {
    const HlFile *file;
    uint32_t line;
    uint32_t column;  /* 0 inserts `text` as lines of their own, before `line` */
    uint32_t length;  /* of what it replaces, in bytes */
    const char *text; /* interned */
} HlEdit;

/* Adds an edit to an array of HlEdit. Returns false if it collides with another; one that is there
 * already is no collision. */
bool hl_edits_add(GArray *edits, HlEdit edit);

/* A copy that lasts as long as the process, and ends with an edit that has no file. NULL for none.
 */
const HlEdit *hl_edits_keep(const GArray *edits);

/* What a line of a file, with its ending, becomes under such edits: the lines before it, and
 * itself. The caller frees it. */
char *hl_edits_line(const HlEdit *edits, const HlFile *file, uint32_t number, const char *line);

/* A unified diff that `git apply` takes in the source root. Interned; NULL without edits. */
const char *hl_edits_patch(const GArray *edits, GError **error);

/* The same as a binary patch of Git, which is ASCII whatever the files' encoding. */
const char *hl_edits_binary_patch(const GArray *edits, GError **error);

typedef struct {
    const HlFile *file; /* NULL for preprocessor output */
    const char *dir;    /* what the markers in that are relative to */
    bool standard;      /* it takes #line, since -pedantic objects to other markers */
    bool partial;       /* an edit may find no line */
} HlEditedText;

/* Applies edits to `text`, keeping every line's number through line markers. */
char *hl_edits_apply(const GArray *edits, const char *text, const HlEditedText *what,
                     GError **error);
