/* Overruling GCC's guess that a loop hardly runs, for which it makes it small and not fast. */
#include "correlate/advice/flag_risks.h"
#include "correlate/model/names.h"
#include "correlate/rewrite/editor.h"
#include "correlate/source/source_cache.h"

/* The attribute counts on the function whose code holds the loop. */
static void mark_function(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlScope *scope = hl_scope_function(e->loop->scope);
    const HlSite site = hl_site(e->analysis->sources, &scope->declared);
    HlSource *source = hl_source_cache_source(e->analysis->sources, site.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, site.line) : NULL;
    if (!function || e->language == HL_LANGUAGE_FORTRAN || site.file->is_library ||
        !hl_names_agree(scope->name, function->name))
        return;
    const HlToken *first =
        hl_token(hl_source_syntax(source)->tokens, hl_function_syntax(function)->whole.begin);
    HlFix *fix = hl_propose_edit(p, "mark-hot", 3, "put __attribute__((hot)) before %s",
                                 hl_name_last(scope->name));
    hl_fix_add_level(fix, p);
    hl_fix_require_same_rounding(fix, e);
    if (hl_word_among(first->text, " template extern "))
        fix->is_manual = true;
    else
        hl_edits_add(fix->edits,
                     (HlEdit){site.file, first->line, first->column, 0, "__attribute__((hot)) "});
}

static void propose(const HlProposal *p)
{
    if (!p->blocker || p->blocker->kind != HL_BLOCKER_GUESSED_COLD)
        return;
    mark_function(p);
    hl_fix_require_same_rounding(
        hl_propose_flags(p, "no-guessing", 15, "-fno-guess-branch-probability", NULL), p->e);
}

const HlFixKind hl_fix_mark_hot = {.lifts = HL_CAUSES(NOT_ENABLED), .propose = propose};
