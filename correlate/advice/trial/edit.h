/* Small changes to source text, as a patch and as the text that a trial compiles. */
#pragma once

#include "ccff/path/resolver.h"

typedef struct {
    const HlFile *file;
    uint32_t line;
    uint32_t column;  /* 0 inserts `text` as a line of its own, before `line` */
    uint32_t length;  /* of what it replaces, in bytes */
    const char *text; /* interned */
} HlEdit;

/* Adds an edit to an array of HlEdit. Returns false if it collides with another; one that is there
 * already is no collision. */
bool hl_edits_add(GArray *edits, HlEdit edit);

/* A unified diff that `git apply` takes in the source root. Interned; NULL without edits. */
const char *hl_edits_patch(const GArray *edits, GError **error);

/* Applies edits to `text`, keeping every line's number through line markers. The text is that of
 * `file` or, for NULL, preprocessor output whose markers are relative to `dir`. Fails if some edit
 * finds no line. */
char *hl_edits_apply(const GArray *edits, const char *text, const HlFile *file, const char *dir,
                     GError **error);
