/* Declaring Fortran's assumed-shape arrays `contiguous`. */
#include "correlate/rewrite/editor.h"

static void declare(HlEditor *editor, HlFix *fix, const char *name)
{
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    hl_editor_find(editor, hl_editor_root(editor), name, uses);
    const HlVariable *variable = uses->len ? ((const HlNode *)uses->pdata[0])->variable : NULL;
    if (!variable || variable->storage != HL_STORAGE_PARAMETER || variable->type.is_pointer)
        return;
    uint32_t last = variable->token;
    while (hl_token(editor->tokens, last + 1)->kind != HL_TOKEN_END)
        last++;
    hl_edits_add(fix->edits, hl_edit_new_line(editor, hl_token(editor->tokens, last)->end_line + 1,
                                              hl_token(editor->tokens, variable->token)->line,
                                              hl_intern_printf("contiguous :: %s", name)));
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind copied = {
        HL_SAFETY_NEEDS_PROMISE,
        .words =
            "its callers must be compiled again, and will copy a strided argument at each call"};
    const HlSourceFact *blamed = p->blocker ? p->blocker->source_fact : NULL;
    HlEditor editor = {0};
    if (!HL_SOURCE_FACT(p->e, MAYBE_STRIDED) || !hl_editor_init(&editor, p->e) ||
        !(p->for_trial ||
          (blamed && blamed->kind == HL_SOURCE_FACT_MAYBE_STRIDED && !p->fixes->len)))
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    HL_EACH_SOURCE_FACT (source_fact, p->e, MAYBE_STRIDED)
        hl_list_append(names, source_fact->name);
    HlFix *fix = hl_propose_edit(p, "contiguous", 5,
                                 "pass contiguous arrays, and declare %s 'contiguous'", names->str);
    HL_REQUIRE(fix, copied, NULL);
    HL_EACH_SOURCE_FACT (source_fact, p->e, MAYBE_STRIDED)
        if (p->for_trial)
            declare(&editor, fix, source_fact->name);
}

const HlFixKind hl_fix_contiguous = {
    .lifts = HL_CAUSES(STRIDED_ACCESS), .is_general = true, .propose = propose};
