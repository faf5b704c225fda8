#include "correlate/rewrite/editor.h"

bool hl_editor_init(HlEditor *editor, const HlEvidence *e)
{
    *editor = (HlEditor){.e = e, .file = e->loop->site.file};
    if (!e->source || !e->loop->source || hl_evidence_is_library(e))
        return false;
    editor->source = e->source;
    editor->tokens = hl_source_syntax(editor->source)->tokens;
    editor->loop = hl_loop_syntax(e->loop->source);
    return true;
}

const HlNode *hl_editor_root(const HlEditor *editor)
{
    return hl_tree_root(hl_tree_of(editor->source, &editor->loop->loop));
}

const char *hl_editor_spell(const HlEditor *editor, const HlNode *node)
{
    return hl_node_spell(editor->tokens, node);
}

void hl_editor_find(const HlEditor *editor, const HlNode *node, const char *text, GPtrArray *uses)
{
    if (node->kind >= HL_NODE_NAME && node->kind <= HL_NODE_CALL &&
        hl_editor_spell(editor, node) == text) {
        g_ptr_array_add(uses, (void *)node);
        return;
    }
    for (uint32_t i = 0; i < node->count; i++)
        hl_editor_find(editor, node->children[i], text, uses);
}

bool hl_editor_starts_line(const HlEditor *editor, uint32_t token)
{
    const HlToken *first = hl_token(editor->tokens, token);
    return first->line &&
           strspn(hl_source_line(editor->source, first->line), " \t") + 1 == first->column;
}

HlEdit hl_edit_new_line(const HlEditor *editor, uint32_t line, uint32_t indented_as,
                        const char *text)
{
    const char *model = hl_source_line(editor->source, indented_as);
    return (HlEdit){editor->file, line, 0, 0,
                    hl_intern_printf("%.*s%s", (int)strspn(model, " \t"), model, text)};
}

HlEdit hl_edit_replace(const HlFile *file, const HlToken *first, const HlToken *last,
                       const char *text)
{
    return (HlEdit){file, first->line, first->column, last->end_column + 1 - first->column,
                    hl_intern(text)};
}

void hl_editor_add_directive(const HlEditor *editor, HlFix *fix, const char *text)
{
    const HlLoopSyntax *loop = editor->loop;
    const uint32_t line = loop->loop.line;
    if (loop->pragmas.begin != loop->pragmas.end || loop->loop.kind == HL_SOURCE_ARRAY ||
        (loop->loop.kind == HL_SOURCE_MACRO && !loop->is_header_macro))
        return;
    if (hl_word_among(strrchr(editor->file->name, '.'), " .f .F .for .FOR .f77 .ftn "))
        hl_edits_add(fix->edits, (HlEdit){editor->file, line, 0, 0, hl_intern(text)});
    else if (hl_editor_starts_line(editor, loop->whole.begin))
        hl_edits_add(fix->edits, hl_edit_new_line(editor, line, line, text));
}
