/* What every rewrite needs of a loop's text. Edits keep the file's indentation. */
#pragma once

#include "correlate/advice/proposal.h"
#include "correlate/rewrite/fortran/continuation.h"
#include "correlate/source/parse/tree.h"

typedef struct {
    const HlEvidence *e;
    const HlFile *file;
    HlSource *source;
    const GArray *tokens;
    const HlLoopSyntax *loop;
} HlEditor;

/* Returns false for a loop without source, or one that is not the user's. */
bool hl_editor_init(HlEditor *editor, const HlEvidence *e);

const HlNode *hl_editor_root(const HlEditor *editor);
const char *hl_editor_spell(const HlEditor *editor, const HlNode *node);

/* Adds each outermost expression under `node` that is spelled `text`. */
void hl_editor_find(const HlEditor *editor, const HlNode *node, const char *text, GPtrArray *uses);

bool hl_editor_starts_line(const HlEditor *editor, uint32_t token);

/* A line of its own before `line`, indented as another. */
HlEdit hl_edit_new_line(const HlEditor *editor, uint32_t line, uint32_t indented_as,
                        const char *text);

/* Of tokens on one line. */
HlEdit hl_edit_replace(const HlFile *file, const HlToken *first, const HlToken *last,
                       const char *text);

/* Puts a directive before the loop, unless it has one or shares its line. */
void hl_editor_add_directive(const HlEditor *editor, HlFix *fix, const char *text);

static inline HlEditedFile hl_edited_file(const HlEditor *editor)
{
    return (HlEditedFile){editor->e->options, editor->file, editor->source};
}
