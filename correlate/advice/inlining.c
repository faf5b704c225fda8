/* Why a call in a loop was not inlined, and what would change that. */
#include <string.h>

#include "ccff/base/pattern.h"
#include "correlate/advice/hints.h"
#include "correlate/names.h"
#include "correlate/source/tokens.h"

typedef enum {
    KEPT_UNKNOWN,
    KEPT_NOINLINE,
    KEPT_ELSEWHERE, /* its body is in another file */
    KEPT_LIBRARY,
    KEPT_INTERPOSABLE,
    KEPT_RECURSIVE,
    KEPT_LARGE,
} Kept;

static Kept by_words(const char *message)
{
    static struct {
        HlPattern pattern;
        Kept kept;
    } words[] = {
        {{.source = "noinline|function not inlinable|never inline"}, KEPT_NOINLINE},
        {{.source = "body not available|definition is unavailable"}, KEPT_ELSEWHERE},
        {{.source = "can be overwritten|interposable"}, KEPT_INTERPOSABLE},
        {{.source = "recursive"}, KEPT_RECURSIVE},
        {{.source =
              "too costly|would exceed|limit reached|growth|size would grow|too (?:large|big)"},
         KEPT_LARGE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (hl_match_string(&words[i].pattern, message, NULL))
            return words[i].kept;
    return KEPT_UNKNOWN;
}

/* The compiler's refusal to inline `callee` within the loop's lines, or NULL. */
static const HlNote *find_refusal(const HlCase *c, const char *callee)
{
    const HlLoop *loop = c->loop;
    const GPtrArray *notes = c->analysis->notes;
    for (guint i = hl_notes_from(notes, loop->site.file, loop->site.line); i < notes->len; i++) {
        const HlNote *note = notes->pdata[i];
        if (note->site.file != loop->site.file ||
            note->site.line > MAX(loop->end_line, loop->site.line))
            break;
        if (note->remark->topic == HL_TOPIC_INLINE && note->remark->kind == HL_KIND_MISSED &&
            hl_name_matches(note->remark->callee, callee) && by_words(note->remark->message))
            return note;
    }
    return NULL;
}

static bool says_noinline(const GArray *tokens, HlTokenRange range)
{
    for (uint32_t at = range.begin; at < range.end; at++) {
        g_autofree char *text = g_ascii_strdown(hl_token(tokens, at)->text, -1);
        if (strstr(text, "noinline") || strstr(text, "noipa"))
            return true;
    }
    return false;
}

static bool is_marked_noinline(const HlCase *c, HlSite declared)
{
    HlSource *source = hl_sites_source(c->analysis->sites, declared.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, declared.line) : NULL;
    if (!function)
        return false;
    const HlSyntax *syntax = hl_source_syntax(source);
    const HlTokenRange prefix = {hl_function_syntax(function)->whole.begin,
                                 hl_function_syntax(function)->parameters.begin};
    for (uint32_t at = prefix.begin; at < prefix.end; at++) {
        const HlMacro *macro = hl_token(syntax->tokens, at)->macro;
        if (macro && says_noinline(syntax->macro_tokens, macro->body))
            return true;
    }
    return says_noinline(syntax->tokens, prefix);
}

const HlScope *hl_called_function(const HlCase *c, const HlHabit *habit)
{
    const uint64_t target =
        habit ? hl_code_instruction(c->machine->code, habit->instruction)->target : 0;
    return target ? hl_scope_function(hl_binary_locate(c->machine->code->binary, target).scope)
                  : NULL;
}

static Kept by_binary(const HlCase *c, const HlHabit *habit, HlSite *declared)
{
    if (!habit)
        return KEPT_UNKNOWN;
    const HlCode *code = c->machine->code;
    const HlScope *callee = hl_called_function(c, habit);
    if (!callee || g_str_has_suffix(callee->name, "@plt"))
        return HL_LAST_FLAG(c->options, "-fPIC", "-fpic") ? KEPT_UNKNOWN : KEPT_LIBRARY;
    *declared = hl_site(c->analysis->sites, &callee->declared);
    return callee == code->function               ? KEPT_RECURSIVE
           : is_marked_noinline(c, *declared)     ? KEPT_NOINLINE
           : callee->unit != code->function->unit ? KEPT_ELSEWHERE
                                                  : KEPT_UNKNOWN;
}

static bool has_loops(const HlCase *c, const HlHabit *habit)
{
    const HlScope *callee = hl_called_function(c, habit);
    g_autoptr(HlCode) code =
        callee && callee->unit ? hl_code_decode(c->machine->code->binary, callee) : NULL;
    return code && code->loops->len;
}

static void add_callee_time(const HlCase *c, const char *callee)
{
    HL_EACH (const HlFunction, function, c->analysis->functions)
        if (function->name == callee) {
            /* With stacks, the loop has this time already. */
            if (!c->analysis->profile->has_stacks)
                c->loop->callee = function->tally;
            c->loop->why = hl_intern_printf("%s; %.1f%% of the time is spent there", c->loop->why,
                                            100 * hl_share(c->analysis, function->tally));
            return;
        }
}

/* Unless its body is known to be the user's, the callee may as well be memset. */
static void hint_for_own(const HlCase *c, const char *id, const char *name, bool is_own,
                         const char *remedy)
{
    if (is_own)
        hl_hint(c, id, HL_SAFETY_SAFE, "%s (safe)", remedy);
    else
        hl_hint(c, id, HL_SAFETY_SAFE,
                "if %s is your own, %s (safe); if it is a library's, move the call out of the loop",
                name, remedy);
}

static const char *inlining_remedy(const HlCase *c, const char *name)
{
    const HlSpelling *spelling = c->spelling;
    if (c->language != HL_LANGUAGE_FORTRAN && spelling->force_inline)
        return hl_intern_printf("make %s '%s'", name, spelling->force_inline);
    return hl_intern_printf("write the body of %s in the loop%s%s", name,
                            spelling->inline_more ? ", or use " : "", spelling->inline_more ?: "");
}

static const char *lto_remedy(const HlCase *c)
{
    return hl_intern_printf("compile and link with %s, or %s", hl_hint_flags(c, c->spelling->lto),
                            c->language == HL_LANGUAGE_FORTRAN ? "move it into this file"
                                                               : "define it inline in a header");
}

static void hint_inlining(const HlCase *c, const HlBlocker *call)
{
    HlSite declared = {0};
    const HlNote *refusal = find_refusal(c, call->name);
    const Kept seen = by_binary(c, call->habit, &declared);
    const Kept said = refusal ? by_words(refusal->remark->message) : KEPT_UNKNOWN;
    const char *name = hl_name_plain(call->name);
    if (refusal)
        g_ptr_array_add(c->loop->evidence, (void *)refusal->remark->message);
    switch (seen ?: said) {
    case KEPT_NOINLINE:
        hl_hint(c, "inline", HL_SAFETY_SAFE,
                "remove noinline from %s, which is why it is not inlined (safe)", name);
        break;
    case KEPT_ELSEWHERE:
        hint_for_own(c, "lto", name, declared.file,
                     declared.file ? hl_intern_printf("%s is not inlined because it is in %s: %s",
                                                      name, declared.file->name, lto_remedy(c))
                                   : lto_remedy(c));
        break;
    case KEPT_LIBRARY:
        hl_hint(c, "hoist-call", HL_SAFETY_REWRITE,
                "%s is in a shared library and cannot be inlined: move the call out of the loop, "
                "or into a loop of its own",
                name);
        break;
    case KEPT_INTERPOSABLE:
        hl_hint(c, "inline", HL_SAFETY_NEEDS_PROMISE,
                "%s is not inlined because another library could replace it: make it static, or "
                "add -fno-semantic-interposition (only if none does)",
                name);
        break;
    case KEPT_RECURSIVE:
        hl_hint(c, "leave", HL_SAFETY_REWRITE,
                "leave it: %s is recursive, so the call cannot be inlined away", name);
        break;
    case KEPT_LARGE:
        hl_hint(c, "inline", HL_SAFETY_SAFE, "%s is too large to be inlined unasked: %s (safe)",
                name, inlining_remedy(c, name));
        break;
    case KEPT_UNKNOWN:
        hint_for_own(c, "inline", name, declared.file, inlining_remedy(c, name));
        break;
    }
}

void hl_add_inlining_hints(const HlCase *c, const HlBlocker *call)
{
    if (has_loops(c, call->habit)) {
        hl_hint(c, "leave", HL_SAFETY_REWRITE,
                "leave it: %s has loops of its own, and those are what could be vectorized",
                hl_name_plain(call->name));
        return;
    }
    add_callee_time(c, call->name);
    hint_inlining(c, call);
}
