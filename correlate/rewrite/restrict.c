/* Declaring the pointers that a loop stores through `restrict`. */
#include "correlate/advice/overlap.h"
#include "correlate/rewrite/editor.h"

static const char *keyword(const HlEditor *editor)
{
    const HlEvidence *e = editor->e;
    const bool is_c99 = e->language == HL_LANGUAGE_C && e->compiler != HL_COMPILER_MSVC &&
                        !hl_word_among(HL_LAST_FLAG(e->options, "-std=", "-ansi"),
                                       " -ansi -std=c89 -std=c90 -std=gnu89 -std=gnu90 ");
    return is_c99 && !g_str_has_suffix(editor->file->name, ".h") ? "restrict" : "__restrict";
}

static bool restrict_parameter(const HlEditor *editor, HlFix *fix, const char *name)
{
    const HlSourceFunction *function = editor->loop->loop.function;
    const HlTokenRange parameters =
        function ? hl_function_syntax(function)->parameters : (HlTokenRange){0};
    for (uint32_t at = parameters.begin; at < parameters.end;
         at = hl_token_skip(editor->tokens, at)) {
        const HlToken *token = hl_token(editor->tokens, at);
        const uint32_t star = at - 1 - hl_token_is(editor->tokens, at - 1, "const");
        if (g_str_equal(token->text, name) && hl_token_is(editor->tokens, star, "*"))
            return hl_edits_add(fix->edits, (HlEdit){editor->file, token->line, token->column, 0,
                                                     hl_intern_printf("%s ", keyword(editor))});
        /* Only C has a place for it in an array's brackets. */
        if (g_str_equal(token->text, name) && hl_token_is(editor->tokens, at + 1, "[") &&
            g_str_equal(keyword(editor), "restrict")) {
            const HlToken *open = hl_token(editor->tokens, at + 1);
            return hl_edits_add(
                fix->edits,
                (HlEdit){editor->file, open->line, open->column + 1, 0,
                         hl_intern(hl_token_is(editor->tokens, at + 2, "]") ? "restrict"
                                                                            : "restrict ")});
        }
    }
    return false;
}

/* "*p" and "p[i]" give "p"; so does "p->n" if `stops` has a '-'. */
static const char *pointer_in(const char *expression, const char *stops)
{
    expression += *expression == '*';
    return hl_intern_len(expression, strcspn(expression, stops));
}

/* Marks the parameter that is stored through or, failing that, the one that holds the bound. */
static const char *restrict_for(const HlEditor *editor, HlFix *fix, const HlSourceFact *source_fact)
{
    const bool bound = source_fact->kind == HL_SOURCE_FACT_BOUND_MAY_CHANGE;
    const char *stored = bound ? source_fact->other : source_fact->name;
    if (!stored || (!bound && source_fact->kind != HL_SOURCE_FACT_MAY_ALIAS))
        return NULL;
    const char *target = pointer_in(stored, "["), *holder = pointer_in(source_fact->name, "[-");
    return restrict_parameter(editor, fix, target)            ? target
           : bound && restrict_parameter(editor, fix, holder) ? holder
                                                              : NULL;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceFact *blamed = p->blocker ? p->blocker->source_fact : NULL;
    HlEditor editor = {0};
    if (p->dependent || e->language == HL_LANGUAGE_FORTRAN || !hl_editor_init(&editor, e) ||
        !(p->for_trial || (blamed && blamed->is_parameter && !p->fixes->len)))
        return;
    g_autoptr(HlFix) fix = hl_fix_new("restrict", 2);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < e->source_facts->list->len; i++) {
        const guint before = fix->edits->len;
        const char *name =
            restrict_for(&editor, fix, &g_array_index(e->source_facts->list, HlSourceFact, i));
        if (name && fix->edits->len > before)
            hl_list_append(names, name);
    }
    if (!names->len || hl_find_overlapping_call(e).site.file)
        return;
    fix->edits_source = true;
    fix->words = hl_intern_printf("declare %s as %s", names->str, keyword(&editor));
    hl_fix_add_level(fix, p);
    HL_REQUIRE(fix, hl_needs_no_overlap,
               hl_intern_printf("%s%s", fix->edits->len > 1 ? "each of " : "", names->str),
               "anything else that the function uses");
    g_ptr_array_add(p->fixes, g_steal_pointer(&fix));
}

static const HlFixHelp restrict_help[] = {
    {HL_CAUSE_ALIASING, 2, HL_SAFETY_NEEDS_PROMISE,
     "Declare the pointer that is stored through restrict (__restrict in C++), if "
     "nothing else reaches that memory.",
     "pass the arrays as dummy arguments without pointer or target."},
    {0},
};

const HlFixKind hl_fix_restrict = {
    .lifts = HL_CAUSES(ALIASING), .is_general = true, .propose = propose, .help = restrict_help};
