/* Having a callee of the same unit inlined. */
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/inlining.h"
#include "correlate/model/names.h"
#include "correlate/rewrite/editor.h"
#include "correlate/source/source_cache.h"

#define NOINLINE " noinline __noinline__ noipa "

static bool says_no_more(const GArray *tokens, HlTokenRange range)
{
    for (uint32_t at = range.begin; at < range.end; at++)
        if (hl_token(tokens, at)->kind == HL_TOKEN_WORD &&
            !hl_token_among(tokens, at, NOINLINE "__attribute__ gnu static "))
            return false;
    return true;
}

/* From a list of attributes, each with a comma beside it. */
static void remove_from_list(const GArray *tokens, HlTokenRange list, HlFix *fix,
                             const HlFile *file)
{
    for (uint32_t at = list.begin; at < list.end; at++) {
        if (!hl_token_among(tokens, at, NOINLINE))
            continue;
        const uint32_t first = at - (hl_token_is(tokens, at - 1, "::") ? 2 : 0);
        const bool leads = hl_token_is(tokens, at + 1, ",");
        HlEdit removal = hl_edit_replace(file, hl_token(tokens, first - !leads),
                                         hl_token(tokens, at + leads), "");
        if (leads)
            removal.length = hl_token(tokens, at + 2)->column - removal.column;
        if (leads || hl_token_is(tokens, first - 1, ","))
            hl_edits_add(fix->edits, removal);
    }
}

static void add_edits(const HlEvidence *e, HlFix *fix, HlSite site)
{
    HlSource *source = hl_source_cache_source(e->analysis->sources, site.file);
    const HlSourceFunction *function =
        source && !site.file->is_library ? hl_source_function_at(source, site.line) : NULL;
    if (!function)
        return;
    const HlSyntax *syntax = hl_source_syntax(source);
    const HlTokenRange prefix = {hl_function_syntax(function)->whole.begin,
                                 hl_function_syntax(function)->parameters.begin};
    bool marked = false;
    for (uint32_t at = prefix.begin, end; at < prefix.end; at = end) {
        const HlToken *first = hl_token(syntax->tokens, at);
        end = hl_token_skip(syntax->tokens, at + hl_token_is(syntax->tokens, at, "__attribute__"));
        const HlToken *last = hl_token(syntax->tokens, end - 1);
        const bool in_macro =
            first->macro && hl_token_mentions(first->macro->tokens, first->macro->body, NOINLINE);
        if (last->end_line != first->line ||
            !(in_macro || hl_token_mentions(syntax->tokens, (HlTokenRange){at, end}, NOINLINE)))
            continue;
        marked = true;
        if (in_macro ? !says_no_more(first->macro->tokens, first->macro->body)
                     : !says_no_more(syntax->tokens, (HlTokenRange){at, end})) {
            remove_from_list(syntax->tokens, (HlTokenRange){at, end}, fix, site.file);
            continue;
        }
        HlEdit removal = hl_edit_replace(
            site.file, first, last,
            in_macro && hl_token_mentions(first->macro->tokens, first->macro->body, " static ")
                ? "static"
                : "");
        removal.length +=
            !*removal.text && hl_source_line(source, first->line)[last->end_column] == ' ';
        hl_edits_add(fix->edits, removal);
    }
    const HlToken *first = hl_token(syntax->tokens, prefix.begin);
    /* A function that other files may call must keep its own copy. */
    const char *force =
        hl_token_mentions(syntax->tokens, prefix, " inline ") ? "__attribute__((always_inline)) "
        : hl_token_mentions(syntax->tokens, prefix, " static ")
            ? "__attribute__((always_inline)) inline "
        : e->language == HL_LANGUAGE_C ? "__attribute__((always_inline)) extern inline "
                                       : "__attribute__((always_inline, used)) inline ";
    if (!marked && !hl_token_is(syntax->tokens, prefix.begin, "template"))
        hl_edits_add(fix->edits,
                     (HlEdit){site.file, first->line, first->column, 0, hl_intern(force)});
}

/* Whether other files may call it, so that `static` would clash with its declaration. */
static bool is_external(const HlEvidence *e, HlSite declared)
{
    HlSource *source = hl_source_cache_source(e->analysis->sources, declared.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, declared.line) : NULL;
    if (!function)
        return false;
    const HlTokenRange prefix = {hl_function_syntax(function)->whole.begin,
                                 hl_function_syntax(function)->parameters.begin};
    return !hl_token_mentions(hl_source_syntax(source)->tokens, prefix, " static inline template ");
}

static const char *remedy(const HlEvidence *e, const HlInlining *inlining)
{
    const char *name = inlining->name;
    const HlCompilerFlags *compiler_flags = e->compiler_flags;
    const char *force = compiler_flags->force_inline;
    /* In a class, `static` would make it another kind of function. */
    if (force && strstr(name, "::") && g_str_has_prefix(force, "static "))
        force += strlen("static ");
    else if (force && g_str_has_prefix(force, "static ") && is_external(e, inlining->declared))
        force = e->language == HL_LANGUAGE_C ? "extern inline __attribute__((always_inline))"
                                             : "inline __attribute__((always_inline, used))";
    if (e->language != HL_LANGUAGE_FORTRAN && force)
        return hl_intern_printf("make %s '%s'", hl_name_last(name), force);
    return hl_intern_printf("write the body of %s in the loop%s%s", name,
                            compiler_flags->inline_more ? ", or use " : "",
                            compiler_flags->inline_more ?: "");
}

static bool has_flag_against(const HlEvidence *e)
{
    return !g_strcmp0(HL_LAST_FLAG(e->options, "-fno-inline"), "-fno-inline");
}

/* Whether the call alone keeps the loop from being vector code. */
static bool is_only_obstacle(const HlProposal *p)
{
    HL_EACH_IN (const HlBlocker, blocker, p->blockers)
        if (blocker->weight >= HL_WEIGHT_CERTAIN && blocker->name != p->blocker->name)
            return false;
    return p->e->source_facts && p->e->source_facts->counted;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlInlining inlining = hl_inlining_of(e, p->blocker);
    const char *name = inlining.name, *words;
    if (inlining.obstacle == HL_INLINING_NOINLINE && has_flag_against(e))
        words = hl_intern_printf("remove -fno-inline, which is why %s is not inlined", name);
    else if (inlining.obstacle == HL_INLINING_NOINLINE)
        words = hl_intern_printf("remove noinline from %s, which is why it is not inlined", name);
    else if (inlining.obstacle == HL_INLINING_LARGE)
        words = hl_intern_printf("%s is too large to be inlined unasked: %s", name,
                                 remedy(e, &inlining));
    else if (inlining.obstacle == HL_INLINING_UNKNOWN)
        words = hl_inlining_if_own(&inlining, remedy(e, &inlining));
    else
        return;
    HlFix *fix = hl_propose_edit(p, "inline", 3, "%s", words);
    hl_fix_require_same_rounding(fix, e);
    const HlScope *callee = hl_called_function(e, p->blocker->machine_fact);
    const bool is_at_hand = callee && callee->unit == e->loop->unit && !hl_evidence_is_library(e);
    if (is_at_hand && e->language == HL_LANGUAGE_FORTRAN && e->compiler == HL_COMPILER_GCC &&
        inlining.obstacle != HL_INLINING_NOINLINE && !HL_LAST_FLAG(e->options, "-finline-limit=")) {
        hl_fix_add_flag(fix, e->compiler_flags->inline_more);
        fix->edits_source = false;
        fix->words =
            hl_intern_printf("add %s so that %s is inlined", e->compiler_flags->inline_more, name);
    } else if (is_at_hand && p->for_trial && e->language != HL_LANGUAGE_FORTRAN) {
        add_edits(e, fix, inlining.declared);
    }
    fix->is_shared = true;
    fix->frees_vectors = is_at_hand && inlining.is_straight && is_only_obstacle(p);
    if (fix->frees_vectors)
        hl_fix_add_level(fix, p);
}

static const HlFixHelp inline_help[] = {
    {HL_CAUSE_CALL, 1, HL_SAFETY_SAFE,
     "Define the function in the same file, or as static inline in a header.",
     "put it in the caller's module, or after its contains."},
    {0},
};

const HlFixKind hl_fix_inline = {.lifts = HL_CAUSES(CALL), .propose = propose, .help = inline_help};
