#include "correlate/rewrite/index_loop.h"

static const char *free_index(const HlEditor *editor)
{
    static const char *const names[] = {"i", "k", "at", "index"};
    const HlSourceFunction *function = editor->loop->loop.function;
    const HlTokenRange scope = function ? hl_function_syntax(function)->whole : editor->loop->whole;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        uint32_t at = scope.begin;
        while (at < scope.end && !hl_token_is(editor->tokens, at, names[i]))
            at++;
        if (at == scope.end)
            return names[i];
    }
    return NULL;
}

static bool is_plain(const HlNode *range)
{
    return range->kind == HL_NODE_NAME ||
           ((range->kind == HL_NODE_MEMBER || range->kind == HL_NODE_DEREF) &&
            is_plain(hl_child(range, 0)));
}

static bool replace(const HlEditor *editor, HlTokenRange range, const char *text, GArray *edits)
{
    const HlToken *first = hl_token(editor->tokens, range.begin),
                  *last = hl_token(editor->tokens, range.end - 1);
    return first->line == last->end_line && !first->macro &&
           hl_edits_add(edits, hl_edit_replace(editor->file, first, last, text));
}

static bool replace_uses(const HlEditor *editor, const HlNode *node, const HlVariable *element,
                         const char *text, GArray *edits)
{
    if (node->kind == HL_NODE_NAME && node->variable == element)
        return hl_token_is(editor->tokens, node->tokens.begin, element->name) &&
               node->tokens.end == node->tokens.begin + 1 &&
               replace(editor, node->tokens, text, edits);
    bool done = true;
    for (uint32_t i = 0; i < node->count; i++)
        done = done && replace_uses(editor, node->children[i], element, text, edits);
    return done;
}

const char *hl_index_loop(HlEditor *editor, const char *data, GArray *edits)
{
    const HlNode *root = hl_editor_root(editor), *range = hl_child(root, 1),
                 *body = hl_child(root, 3);
    const HlVariable *element = hl_child(root, 0)->variable;
    const char *index = free_index(editor);
    const HlSourceFacts *facts = editor->e->source_facts;
    if (!element || !index || !facts->complete || !range->type.is_container || !is_plain(range))
        return NULL;
    const HlType own = element->type, held = range->type;
    /* A copy of the element keeps its value and its type, whatever the body stores. */
    const bool converts =
        own.base != held.base || own.size != held.size || own.is_unsigned != held.is_unsigned;
    if (converts || (!own.is_reference && (hl_node_assigns(body, element) || facts->stores)))
        return NULL;
    const char *spelled = hl_editor_spell(editor, range);
    const char *container =
        range->kind == HL_NODE_DEREF ? hl_intern_printf("(%s)", spelled) : spelled;
    const char *header = hl_intern_printf("std::size_t %s = 0; %s < %s.size(); ++%s", index, index,
                                          container, index);
    const guint before = edits->len;
    g_autoptr(GArray) own_edits = g_array_copy(edits);
    if (!replace(editor, editor->loop->header, header, own_edits) ||
        !replace_uses(editor, body, element, hl_intern_printf("%s[%s]", data ?: container, index),
                      own_edits))
        return NULL;
    g_array_remove_range(edits, 0, before);
    g_array_append_vals(edits, own_edits->data, own_edits->len);
    return header;
}
