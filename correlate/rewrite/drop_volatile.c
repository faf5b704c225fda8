/* Taking `volatile` off a variable or parameter of the loop's own function. */
#include "correlate/rewrite/editor.h"

static const HlVariable *variable_named(const HlNode *node, const char *name)
{
    if (node->kind == HL_NODE_NAME && g_str_equal(node->variable->name, name))
        return node->variable;
    const HlVariable *found = NULL;
    for (uint32_t i = 0; !found && i < node->count; i++)
        found = variable_named(node->children[i], name);
    return found;
}

/* The keyword in a declaration of that one variable; 0 if there is none. */
static uint32_t keyword_of(const HlEditor *editor, const HlVariable *variable)
{
    const GArray *tokens = editor->tokens;
    const bool fortran = editor->e->language == HL_LANGUAGE_FORTRAN;
    const bool is_listed = fortran || variable->storage != HL_STORAGE_PARAMETER;
    uint32_t end = variable->token + 1;
    while (hl_token(tokens, end)->kind == HL_TOKEN_OPEN)
        end = hl_token_skip(tokens, end);
    if ((is_listed && hl_token_is(tokens, end, ",")) ||
        hl_token_is(tokens, variable->token - 1, ","))
        return 0;
    for (uint32_t at = variable->token; at-- > 0 && hl_token(tokens, at)->kind != HL_TOKEN_END;) {
        if (hl_token_is(tokens, at, "volatile"))
            return at;
        if (!fortran && hl_token_among(tokens, at, " ( , ; { } "))
            break;
    }
    return 0;
}

static void add_edit(HlEditor *editor, HlFix *fix, const char *name)
{
    const HlVariable *variable = variable_named(hl_editor_root(editor), name);
    const bool is_own = variable && (variable->storage == HL_STORAGE_LOCAL ||
                                     variable->storage == HL_STORAGE_PARAMETER);
    const uint32_t at = is_own ? keyword_of(editor, variable) : 0;
    const bool after_comma = editor->e->language == HL_LANGUAGE_FORTRAN;
    const HlToken *first = hl_token(editor->tokens, at - after_comma),
                  *next = hl_token(editor->tokens, at + !after_comma);
    if (!at || first->line != next->line)
        return;
    HlEdit edit = hl_edit_replace(editor->file, first, next, "");
    edit.length = after_comma ? edit.length : next->column - first->column;
    hl_edits_add(fix->edits, edit);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind unobserved = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if no device, signal or other thread needs each access"};
    const HlSourceFact *fact = p->blocker->source_fact;
    if (!fact || fact->kind != HL_SOURCE_FACT_VOLATILE)
        return;
    HlFix *fix =
        hl_propose_edit(p, "drop-volatile", 2,
                        "drop volatile from %s, or use a plain copy in the loop", fact->name);
    hl_fix_add_level(fix, p);
    HL_REQUIRE(fix, unobserved, NULL);
    HlEditor editor = {0};
    if (hl_editor_init(&editor, p->e))
        add_edit(&editor, fix, fact->name);
    fix->is_manual = !fix->edits->len;
}

const HlFixKind hl_fix_drop_volatile = {.lifts = HL_CAUSES(VOLATILE_OR_ATOMIC), .propose = propose};
