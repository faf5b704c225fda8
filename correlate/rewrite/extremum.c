#include "correlate/rewrite/extremum.h"

#include "correlate/advice/flag_risks.h"
#include "correlate/advice/target.h"
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/source_cache.h"

static const char *compared(HlRewriter *r, const HlNode *node)
{
    const bool binds = node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - * / ");
    return binds ? hl_spell(r, node) : hl_spell_operand(r, node);
}

const char *hl_extrema_by_value(const HlProposal *p, HlFix *fix)
{
    g_auto(HlRewriter) r = {0};
    if (p->e->compiler != HL_COMPILER_GCC || p->e->language != HL_LANGUAGE_CXX ||
        !hl_rewriter_init(&r, p))
        return "";
    g_autoptr(GPtrArray) calls = hl_extrema_by_reference(r.body);
    const char *words = "";
    HL_EACH (const HlNode, call, calls) {
        const char *a = compared(&r, hl_child(call, 1)), *b = compared(&r, hl_child(call, 2));
        const char *choice = g_str_equal(hl_node_callee(call), "max")
                                 ? hl_intern_printf("%s < %s ? %s : %s", a, b, b, a)
                                 : hl_intern_printf("%s < %s ? %s : %s", b, a, b, a);
        hl_rewriter_replace(&r, call, choice);
        words = hl_intern_printf("%swrite '%s' for %s, and ", words, choice, hl_spell(&r, call));
        r.fix = fix;
    }
    /* An index that takes the place of a range's element edits the same text. */
    r.failed |= r.fix && r.editor.loop->loop.kind == HL_SOURCE_RANGE_FOR && fix->edits->len;
    return words;
}

/* Returns false if the flags would break other code. */
static bool allow_reordering(const HlProposal *p, HlFix *fix)
{
    const char *flags = p->e->compiler_flags->finite;
    if (!flags || hl_evidence_has_fast_math(p->e) ||
        HL_LAST_FLAG(p->e->options, "-ffinite-math-only"))
        return true;
    fix->words = hl_intern_printf("%s, with %s", fix->words, flags);
    return !hl_fix_add_flags(fix, p->e, flags);
}

static const char *at_position(HlRewriter *r, const HlNode *node, const void *position)
{
    return node->variable == r->body->header.counter ? position : NULL;
}

/* The first element that equals the extremum is the one that the loop chose, unless none won. */
static void add_search(HlRewriter *r, const HlPositionSearch *search, const char *best,
                       const char *initial)
{
    const HlNode *root = r->body->root;
    const char *at = hl_spell(r, hl_child(search->locate, 0)),
               *start = hl_spell_plus(r, r->body->header.start, 0),
               *element = hl_spell_with(r, search->candidate, at_position, at),
               *step = hl_rewriter_indent_step(r);
    const char beats = search->is_maximum ? '>' : '<';
    if (search->candidate->kind == HL_NODE_BINARY || search->candidate->kind == HL_NODE_CHOICE)
        element = hl_intern_printf("(%s)", element);
    if (!r->body->is_fortran) {
        hl_rewriter_after(r, root, hl_intern_printf("if (%s %c %s) {", best, beats, initial));
        hl_rewriter_after(r, root, hl_intern_printf("%s%s = %s", step, at, start));
        hl_rewriter_after(r, root, hl_intern_printf("%swhile (%s != %s) {", step, element, best));
        hl_rewriter_after(r, root, hl_intern_printf("%s%s%s++", step, step, at));
        hl_rewriter_after(r, root, hl_intern_printf("%s}", step));
        hl_rewriter_after(r, root, "}");
        return;
    }
    hl_rewriter_after(r, root, hl_spell_fortran(r, "if (%s %c %s) then", best, beats, initial));
    hl_rewriter_after(r, root, hl_intern_printf("%s%s = %s", step, at, start));
    hl_rewriter_after(r, root, hl_spell_fortran(r, "%sdo while (%s /= %s)", step, element, best));
    hl_rewriter_after(r, root, hl_intern_printf("%s%s%s = %s + 1", step, step, at, at));
    hl_rewriter_after(r, root, hl_spell_fortran(r, "%send do", step));
    hl_rewriter_after(r, root, hl_spell_fortran(r, "end if"));
}

static void in_own_loop(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    HlPositionSearch search;
    if (!hl_rewriter_init(&r, p) || !hl_find_position_search(r.body, &search))
        return;
    const HlNode *root = r.body->root, *candidate = search.candidate;
    r.fix = hl_propose_edit(p, "by-value", 3,
                            "keep only the %s value in the loop, and look for its position %s "
                            "afterwards",
                            search.is_maximum ? "largest" : "smallest",
                            hl_spell(&r, hl_child(search.locate, 0)));
    hl_fix_add_level(r.fix, p);
    const bool is_real = candidate->type.base == HL_BASE_FLOAT;
    if (is_real && !allow_reordering(p, r.fix)) {
        r.fix = NULL;
        hl_proposal_withdraw(p);
        return;
    }
    /* Pieced together, the maximum of ints is a longer chain than the scalar loop's branch. */
    if (!is_real && candidate->type.size >= 4 && hl_target_of(p->e) == HL_TARGET_SSE2 &&
        p->e->loop->measurement.has_registers && !p->for_trial)
        hl_fix_add_wider_target(r.fix, p->e, "a vector maximum");
    /* The search must find the very value again, which vector arithmetic need not give. */
    const HlNode *element = hl_word_among(hl_node_callee(candidate), " abs fabs fabsf dabs ")
                                ? hl_child(candidate, 1)
                                : candidate;
    const HlType at = hl_child(search.locate, 0)->type, counter = r.body->header.counter->type;
    r.failed |= !hl_node_is_access(element) &&
                (is_real || at.size != counter.size || at.is_unsigned != counter.is_unsigned);
    hl_rewriter_require_invariant(&r, r.body->header.start);
    const char *best = hl_spell(&r, search.best), *value = best;
    if (search.keep) {
        hl_rewriter_remove(&r, hl_rewriter_extent(&r, search.locate));
    } else {
        best = hl_local_name(&r, search.is_maximum ? "largest" : "smallest", "");
        hl_local_define(&r, root, best, candidate, hl_local_value(&r, search.best, true), false);
        hl_rewriter_replace(&r, search.best, best);
        hl_rewriter_replace(&r, search.locate,
                            hl_intern_printf("%s = %s", best, hl_spell(&r, candidate)));
        value = best;
    }
    const char *initial = hl_local_name(&r, best, "_initial");
    hl_local_define(&r, root, initial, candidate, value, true);
    add_search(&r, &search, best, initial);
}

/* The `*` of `*std::max_element(first, last)` on a line; 0 if there is none. */
static uint32_t find_dereference(const GArray *tokens, uint32_t line, const char *name,
                                 uint32_t *open)
{
    for (uint32_t at = 0; at < tokens->len && hl_token(tokens, at)->line <= line; at++) {
        if (hl_token(tokens, at)->line != line || !hl_token_is(tokens, at, name))
            continue;
        const uint32_t star = at - 1 - (hl_token_is(tokens, at - 1, "::") ? 2 : 0);
        *open = at + 1;
        if (hl_token_is(tokens, star, "*") && hl_token_is(tokens, at + 1, "(") &&
            hl_token(tokens, hl_token(tokens, at + 1)->match)->line == line)
            return star;
    }
    return 0;
}

/* Whether the element between two tokens is neither assigned to nor bound to a reference. */
static bool is_only_read(const GArray *tokens, uint32_t begin, uint32_t end)
{
    return hl_token_among(tokens, begin - 1, " return = += -= *= /= + - * / < > <= >= == != << ") &&
           !hl_token_among(tokens, begin - 3, " & && ") &&
           hl_token_among(tokens, end, " ; ) , + - * / < > <= >= == != << ");
}

/* Only v.begin(), a + n and the like can be evaluated again. */
static bool is_repeatable(const GArray *tokens, HlTokenRange range)
{
    for (uint32_t at = range.begin; at < range.end; at++)
        if (hl_token_among(tokens, at, " ++ -- = += -= ") ||
            (hl_token_is(tokens, at, "(") &&
             !hl_token_among(tokens, at - 1, " begin end cbegin cend data size ")))
            return false;
    return true;
}

static void edit_call(const HlSite *site, HlSource *source, uint32_t star, uint32_t open,
                      bool is_maximum, HlFix *fix)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlTokenRange inside = hl_token_inside(tokens, open);
    const uint32_t comma = hl_token_find(tokens, inside, ",");
    const char *line = hl_source_line(source, site->line),
               *name = is_maximum ? "largest" : "smallest";
    const int indent = (int)strspn(line, " \t");
    uint32_t first = star;
    while (hl_token(tokens, first - 1)->line == site->line)
        first--;
    bool fits = hl_token_among(tokens, first - 1, " ; { } ") && is_repeatable(tokens, inside) &&
                !hl_token_among(tokens, first, " for while else case default ");
    for (uint32_t at = first; at < star; at++)
        fits &= !hl_token_among(tokens, at, " ? && || ; { ) ");
    for (uint32_t at = 0; at < tokens->len; at++)
        fits &= !hl_token_is(tokens, at, name) && !hl_token_is(tokens, at, "candidate");
    fix->is_manual = !fits;
    if (!fits)
        return;
    g_autofree char *begin = hl_token_spell(tokens, (HlTokenRange){inside.begin, comma}),
                    *end = hl_token_spell(tokens, (HlTokenRange){comma + 1, inside.end});
    const bool is_sum = strpbrk(begin, "+-") && !strstr(begin, "->");
    hl_edits_add(fix->edits,
                 (HlEdit){site->file, site->line, 0, 0,
                          hl_intern_printf("%.*sauto %s = *%s%s%s;\n"
                                           "%.*sfor (auto candidate = %s; candidate != %s; "
                                           "++candidate)\n"
                                           "%.*s    %s = std::%s(%s, *candidate);",
                                           indent, line, name, is_sum ? "(" : "", begin,
                                           is_sum ? ")" : "", indent, line, begin, end, indent,
                                           line, name, is_maximum ? "max" : "min", name)});
    hl_edits_add(fix->edits, hl_edit_replace(site->file, hl_token(tokens, star),
                                             hl_token(tokens, inside.end), name));
}

static void in_library(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlCall *call = hl_loop_user_call(e->loop);
    HlSource *source = call ? hl_source_cache_source(e->analysis->sources, call->site.file) : NULL;
    const bool is_maximum = strstr(e->loop->function, "max_element");
    const char *name = is_maximum ? "max_element" : "min_element";
    const GArray *tokens = source ? hl_source_syntax(source)->tokens : NULL;
    uint32_t open = 0;
    const uint32_t star = tokens ? find_dereference(tokens, call->site.line, name, &open) : 0;
    const HlTokenRange inside = star ? hl_token_inside(tokens, open) : (HlTokenRange){0};
    const uint32_t comma = star ? hl_token_find(tokens, inside, ",") : 0;
    if (comma == inside.end || !is_only_read(tokens, star, inside.end + 1) ||
        hl_token_find(tokens, (HlTokenRange){comma + 1, inside.end}, ",") < inside.end) {
        hl_propose_rewrite(p, "by-value",
                           "in place of std::%s, find the value with a loop of std::%.3s, and if "
                           "you need its position, that with std::find",
                           name, name);
        return;
    }
    HlFix *fix = hl_propose_edit(p, "by-value", 3,
                                 "only the value is used at %s:%u, so keep that with a loop of "
                                 "std::%.3s, in place of std::%s",
                                 call->site.file->name, call->site.line, name, name);
    fix->gains_alone = true;
    hl_fix_add_level(fix, p);
    edit_call(&call->site, source, star, open, is_maximum, fix);
    bool is_real = false;
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(e->machine->steps, HlStep, i);
        is_real |= step->part != HL_PART_SETUP &&
                   (hl_code_instruction(e->machine->code, step->index)->properties &
                    (HL_IS_BASELINE_VECTOR | HL_IS_EXTENDED_VECTOR));
    }
    if (is_real && !allow_reordering(p, fix))
        hl_proposal_withdraw(p);
}

static void propose(const HlProposal *p)
{
    if (hl_proposal_is_about(p, HL_BLOCKER_POSITION_SEARCH))
        (hl_evidence_is_library(p->e) ? in_library : in_own_loop)(p);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_RECURRENCE, 0, HL_SAFETY_SAFE,
     "If the loop finds a maximum or minimum and its position, keep only the value, and look for "
     "the position afterwards.",
     NULL},
    {0},
};

const HlFixKind hl_fix_extremum = {
    .lifts = HL_CAUSES(RECURRENCE), .propose = propose, .help = help};
