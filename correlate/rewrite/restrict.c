/* Declaring `restrict` the pointers that a loop stores through, or those of a function that it
 * calls. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/overlap.h"
#include "correlate/advice/reloads.h"
#include "correlate/model/names.h"
#include "correlate/rewrite/editor.h"
#include "correlate/source/source_cache.h"

#define LEAST_RELOADS 0.08 /* of a callee's instructions */
#define LEAST_CALL_TIME 0.15

static const char *keyword(const HlEditor *editor)
{
    const HlEvidence *e = editor->e;
    const bool is_c99 = e->language == HL_LANGUAGE_C && e->compiler != HL_COMPILER_MSVC &&
                        !hl_word_among(HL_LAST_FLAG(e->options, "-std=", "-ansi"),
                                       " -ansi -std=c89 -std=c90 -std=gnu89 -std=gnu90 ");
    return is_c99 && !g_str_has_suffix(editor->file->name, ".h") ? "restrict" : "__restrict";
}

/* Returns whether the token names a pointer or array, which is then marked. */
static bool restrict_at(const HlEditor *editor, HlFix *fix, uint32_t at)
{
    const GArray *tokens = editor->tokens;
    const HlToken *token = hl_token(tokens, at), *open = hl_token(tokens, at + 1);
    const uint32_t star = at - 1 - hl_token_is(tokens, at - 1, "const");
    if (hl_token_is(tokens, star, "*") && !hl_token_is(tokens, at + 1, "["))
        return hl_edits_add(fix->edits, (HlEdit){editor->file, token->line, token->column, 0,
                                                 hl_intern_printf("%s ", keyword(editor))});
    if (!hl_token_is(tokens, at + 1, "["))
        return false;
    /* Only C has a place for it in an array's brackets. */
    if (g_str_equal(keyword(editor), "restrict"))
        return hl_edits_add(
            fix->edits,
            (HlEdit){editor->file, open->line, open->column + 1, 0,
                     hl_intern(hl_token_is(tokens, at + 2, "]") ? "restrict" : "restrict ")});
    const HlToken *close = hl_token(tokens, open->match);
    const bool has_rows = hl_token_is(tokens, open->match + 1, "[");
    return close->line == token->line &&
           hl_edits_add(fix->edits,
                        hl_edit_replace(editor->file, token, close,
                                        hl_intern_printf(has_rows ? "(*%s %s)" : "*%s %s",
                                                         keyword(editor), token->text)));
}

static bool restrict_parameter(const HlEditor *editor, HlFix *fix, const char *name)
{
    const HlSourceFunction *function = editor->loop->loop.function;
    const HlTokenRange parameters =
        function ? hl_function_syntax(function)->parameters : (HlTokenRange){0};
    for (uint32_t at = parameters.begin; at < parameters.end;
         at = hl_token_skip(editor->tokens, at))
        if (hl_token_is(editor->tokens, at, name) && restrict_at(editor, fix, at))
            return true;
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

/* Returns whether the function has several such parameters, and none was marked before. */
static bool restrict_all(const HlEvidence *e, HlFix *fix, const HlScope *callee)
{
    const HlSite site = hl_site(e->analysis->sources, &callee->declared);
    HlSource *source = site.file && !site.file->is_library
                           ? hl_source_cache_source(e->analysis->sources, site.file)
                           : NULL;
    const HlSourceFunction *function = source ? hl_source_function_at(source, site.line) : NULL;
    if (!function)
        return false;
    const HlEditor editor = {e, site.file, source, hl_source_syntax(source)->tokens, NULL};
    const HlTokenRange parameters = hl_function_syntax(function)->parameters;
    const guint before = fix->edits->len;
    g_autoptr(HlFix) own = hl_fix_new("", 0);
    for (uint32_t at = parameters.begin; at < parameters.end; at = hl_token_skip(editor.tokens, at))
        if (hl_token(editor.tokens, at)->kind == HL_TOKEN_WORD &&
            hl_token_among(editor.tokens, at + 1, " , ) [ "))
            restrict_at(&editor, own, at);
    if (own->edits->len < 2 ||
        hl_token_mentions(editor.tokens, parameters, " restrict __restrict __restrict__ "))
        return false;
    HL_EACH_IN (const HlEdit, edit, own->edits)
        hl_edits_add(fix->edits, *edit);
    return fix->edits->len > before;
}

static void propose_for_callees(const HlProposal *p)
{
    static const HlConditionKind apart = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if what each stores through one parameter is reached through no other",
        .assumes_no_overlap = true};
    const HlEvidence *e = p->e;
    if (e->language == HL_LANGUAGE_FORTRAN)
        return;
    g_autoptr(HlFix) fix = hl_fix_new("restrict-callee", 3);
    g_autoptr(GString) names = g_string_new(NULL);
    double reloading = 0;
    HL_EACH_IN (const HlBlocker, call, p->blockers) {
        const double share = call->cause == HL_CAUSE_CALL ? hl_call_time(e, call).share : 0;
        const HlScope *callee =
            share >= LEAST_CALL_TIME ? hl_called_function(e, call->machine_fact) : NULL;
        g_autoptr(HlCode) code = callee && callee->unit == e->loop->unit
                                     ? hl_code_decode(e->machine->code->binary, callee)
                                     : NULL;
        const double part = code ? hl_part_in_reloads(code) : 0;
        if (part >= LEAST_RELOADS && restrict_all(e, fix, callee)) {
            hl_list_append(names, hl_name_plain(call->name));
            reloading += share * part;
        }
    }
    if (!names->len)
        return;
    fix->edits_source = fix->gains_alone = fix->stays_scalar = true;
    fix->words =
        hl_intern_printf("declare the pointer and array parameters of %s as %s: after each "
                         "store, the code loads its data again",
                         names->str, e->language == HL_LANGUAGE_C ? "restrict" : "__restrict");
    hl_fix_require_same_rounding(fix, e);
    HL_REQUIRE(fix, apart, NULL);
    g_ptr_array_add(p->fixes, g_steal_pointer(&fix));
    /* A store that need not be made goes with many a load. */
    hl_proposal_saves(p, MIN(2 * reloading, 0.45));
}

const HlFixKind hl_fix_restrict_callee = {.propose = propose_for_callees,
                                          .relieves = HL_LIMITS(CALL)};
