/* Giving one loop glibc's vector math functions, where -ffast-math would change the whole file.
 * Under a name of its own, a function is no built-in, so GCC does not join sin and cos into sincos,
 * which has no vector version. */
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/facts/idioms.h"

static const HlConditionKind ignores_errno = {
    HL_SAFETY_NEEDS_PROMISE, .words = "only if nothing reads errno after these calls"};

static bool loop_calls(const HlEvidence *e, const char *symbol)
{
    HL_EACH_MACHINE_FACT (call, e, CALL)
        if (!g_strcmp0(call->name, symbol))
            return true;
    return false;
}

static bool is_called(const HlEvidence *e, const char *stem, const char *suffix)
{
    return loop_calls(e, hl_intern_printf("%s%s", stem, suffix)) ||
           (hl_word_among(stem, " sin cos ") &&
            loop_calls(e, hl_intern_printf("sincos%s", suffix)));
}

/* "f" or "", as the machine code shows for an overloaded function; NULL if it is no call there. */
static const char *suffix_of(const HlEvidence *e, const HlNode *call)
{
    const char *name = hl_node_callee(call), *stem = hl_math_stem(name);
    const bool has_single = is_called(e, stem, "f"), has_double = is_called(e, stem, "");
    if (!g_str_equal(name, stem))
        return has_single ? "f" : NULL;
    if (e->language == HL_LANGUAGE_CXX && has_single &&
        (!has_double || (call->type.size == 4 && g_str_has_prefix(call->text, "std::"))))
        return "f";
    return has_double ? "" : NULL;
}

static bool is_sincos(const HlNode *node)
{
    return node->count == 4 && hl_word_among(hl_node_callee(node), " sincos sincosf ");
}

/* These are folded, or belong before the loop. */
static bool needs_no_call(const HlBody *body, const HlNode *call)
{
    double exponent;
    return (is_sincos(call) ? hl_body_invariance(body, hl_child(call, 1))
                            : hl_body_invariance(body, call) == HL_INVARIANT) ||
           (call->count == 3 && hl_node_real_value(hl_child(call, 2), &exponent) &&
            (exponent == 2 || exponent == 1 || exponent == -1));
}

/* Empty if one is under a branch, for which GCC has no masked call. */
static GPtrArray *math_calls(const HlRewriter *r)
{
    const HlEvidence *e = r->p->e;
    GPtrArray *calls = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, r->body->parts) {
        const HlNode *node = part->node;
        const char *name = hl_node_callee(node);
        if ((!is_sincos(node) && hl_callee_kind(name) != HL_CALLEE_VECTOR_MATH) ||
            !suffix_of(e, node) || needs_no_call(r->body, node))
            continue;
        if (!hl_has_vector_function(e, is_sincos(node) ? "sin" : name) ||
            (part->is_conditional && !part->in_inner_loop)) {
            g_ptr_array_set_size(calls, 0);
            break;
        }
        g_ptr_array_add(calls, (void *)node);
    }
    return calls;
}

/* The first line of the declaration at file scope that holds the loop. In a template or a block,
 * GCC would drop the assembler name. */
static uint32_t line_at_file_scope(HlRewriter *r)
{
    const GArray *tokens = r->editor.tokens;
    uint32_t first = 0;
    for (uint32_t at = 0, next; (next = hl_token_skip(tokens, at)) <= r->editor.loop->keyword;
         at = next)
        first = hl_token_among(tokens, at, " ; { ") ? next : first;
    r->failed |= !r->editor.loop->loop.function || !hl_editor_starts_line(&r->editor, first);
    return hl_token(tokens, first)->line;
}

/* Returns the name to call. */
static const char *declare(HlRewriter *r, const char *stem, const char *suffix, GPtrArray *declared)
{
    const char *text = hl_vector_declaration(stem, suffix);
    if (r->p->e->compiler != HL_COMPILER_GCC)
        return hl_intern_printf("%s%s", stem, suffix);
    if (!g_ptr_array_find(declared, text, NULL)) {
        const uint32_t line = line_at_file_scope(r);
        hl_rewriter_add(r, hl_edit_new_line(&r->editor, line, line, text));
        g_ptr_array_add(declared, (void *)text);
    }
    return hl_intern_printf("vector_%s%s", stem, suffix);
}

static const char *target_of(HlRewriter *r, const HlNode *pointer)
{
    return pointer->kind == HL_NODE_ADDRESS ? hl_spell(r, hl_child(pointer, 0))
                                            : hl_intern_printf("*%s", hl_spell_operand(r, pointer));
}

static void split_sincos(HlRewriter *r, const HlNode *call, GPtrArray *declared)
{
    const HlNode *angle = hl_child(call, 1), *sine = hl_child(call, 2);
    const char *suffix = suffix_of(r->p->e, call), *text = hl_spell(r, angle);
    r->failed |= !hl_node_is_pure(angle, false) || hl_body_statement(r->body, call) != call ||
                 hl_node_names(angle, hl_access_root(hl_child(sine, 0))->variable);
    const char *first = declare(r, "sin", suffix, declared),
               *second = declare(r, "cos", suffix, declared);
    hl_rewriter_replace(r, call,
                        hl_intern_printf("%s = %s(%s), %s = %s(%s)", target_of(r, sine), first,
                                         text, target_of(r, hl_child(call, 3)), second, text));
}

static void rename_call(HlRewriter *r, const HlNode *call, GPtrArray *declared)
{
    const uint32_t open = hl_token(r->editor.tokens, call->tokens.end - 1)->match;
    r->failed |= !hl_rewriter_can_edit(call) ||
                 !hl_token_is(r->editor.tokens, open - 1, hl_node_callee(call));
    hl_rewriter_replace_tokens(
        r, (HlTokenRange){call->tokens.begin, open},
        declare(r, hl_math_stem(hl_node_callee(call)), suffix_of(r->p->e, call), declared));
}

static void for_gcc(HlRewriter *r, const GPtrArray *calls)
{
    g_autoptr(GPtrArray) declared = g_ptr_array_new();
    r->fix = hl_propose_edit(r->p, "vector-call", 3, "%s", "");
    HL_EACH (const HlNode, call, calls)
        (is_sincos(call) ? split_sincos : rename_call)(r, call, declared);
    g_autoptr(GString) others = g_string_new(NULL);
    HL_EACH (const char, text, declared) {
        const char *name = strchr(text, '_') + 1;
        if (text_at)
            hl_list_append(others, hl_intern_len(name, strcspn(name, "(")));
    }
    r->fix->words = hl_intern_printf("declare '%s' at file scope, and call that in this loop%s%s",
                                     (const char *)declared->pdata[0],
                                     others->len ? "; likewise for " : "", others->str);
    hl_fix_add_level(r->fix, r->p);
    HL_REQUIRE(r->fix, hl_uses_vector_math, NULL);
    if (hl_source_idiom(r->editor.source, HL_IDIOM_ERRNO_AFTER_MATH))
        HL_REQUIRE(r->fix, ignores_errno, NULL);
}

/* Clang joins sin and cos only after it has vectorized. */
static void for_clang(HlRewriter *r, const GPtrArray *calls)
{
    HL_EACH (const HlNode, call, calls) {
        if (!is_sincos(call))
            continue;
        r->fix =
            r->fix
                ?: hl_propose_flags(r->p, "vector-call", 25, hl_vector_math_flags(r->p->e), NULL);
        if (!r->fix)
            return;
        split_sincos(r, call, NULL);
    }
    if (!r->fix)
        return;
    r->fix->edits_source = true;
    r->fix->words = hl_intern_printf(
        "call sin and cos in place of sincos, which has no vector version, and %s", r->fix->words);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const char *name = p->blocker->machine_fact ? p->blocker->machine_fact->name : NULL;
    g_auto(HlRewriter) r = {0};
    if (!name || p->blocker->kind == HL_BLOCKER_INVARIANT_CALL ||
        (hl_callee_kind(name) != HL_CALLEE_VECTOR_MATH && !g_str_has_prefix(name, "sincos")) ||
        e->language == HL_LANGUAGE_FORTRAN || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) calls = math_calls(&r);
    if (calls->len && e->compiler == HL_COMPILER_GCC)
        for_gcc(&r, calls);
    else if (e->compiler == HL_COMPILER_CLANG)
        for_clang(&r, calls);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_MATH_ERRNO, 3, HL_SAFETY_CHANGES_ROUNDING,
     "For one loop and GCC, call the function by a name that is declared with its assembler name "
     "and __attribute__((const, simd(\"notinbranch\"))). This also keeps sin and cos apart.",
     NULL},
    {0},
};

const HlFixKind hl_fix_vector_call = {
    .lifts = HL_CAUSES(MATH_ERRNO) | HL_CAUSES(CALL), .propose = propose, .help = help};
