/* Cheaper forms of pow: a root for an exponent such as 1.5, repeated squaring for an integer, and
 * exp for a constant base. */
#include <math.h>

#include "correlate/advice/call_time.h"
#include "correlate/advice/callees.h"
#include "correlate/rewrite/rewriter.h"

#define MAX_HALF_EXPONENT 4.5
#define MAX_WHOLE_EXPONENT 1024
#define FEW_TRIPS 4
#define POWERS " pow powf "

typedef bool (*Fits)(const HlRewriter *r, const HlNode *power);

typedef struct {
    const char *id, *words;
    const HlConditionKind *condition;
    Fits fits;
    void (*edit)(HlRewriter *r, const HlNode *power);
    double saved; /* of the time in pow */
} Form;

static const HlNode *base_of(const HlNode *power)
{
    return hl_child(power, power->count - 2);
}

static const HlNode *exponent_of(const HlNode *power)
{
    return hl_child(power, power->count - 1);
}

static bool is_half(const HlRewriter *r, const HlNode *power)
{
    double value;
    return hl_node_real_value(exponent_of(power), &value) && fabs(value) <= MAX_HALF_EXPONENT &&
           value - floor(value) == 0.5 && hl_node_is_pure(power, r->body->is_fortran);
}

/* pow converts its base, but sqrt and a whole power may not. A 1 of the exponent's kind does. */
static const char *converted_base(HlRewriter *r, const HlNode *power)
{
    const HlNode *base = base_of(power), *exponent = exponent_of(power);
    const bool is_single = g_str_equal(hl_node_callee(power), "powf");
    r->failed |= base->type.base > HL_BASE_FLOAT || (is_single && base->type.size != sizeof(float));
    if (is_single || (!r->body->is_fortran && r->p->e->language != HL_LANGUAGE_CXX) ||
        (base->type.base == HL_BASE_FLOAT && base->type.size >= exponent->type.size))
        return NULL;
    return hl_intern_printf("%s * %s", hl_spell_real(r, "1.0", exponent),
                            hl_spell_operand(r, base));
}

/* The root comes first, so that each product is made in its precision. */
static void with_root(HlRewriter *r, const HlNode *power)
{
    const HlNode *base = base_of(power);
    double exponent = 0;
    hl_node_real_value(exponent_of(power), &exponent);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append(text, r->body->is_fortran ? hl_spell_fortran(r, "sqrt") : power->text);
    g_string_replace(text, "pow", "sqrt", 1);
    g_string_append_printf(text, "(%s)", converted_base(r, power) ?: hl_spell(r, base));
    for (int i = 0; i < (int)fabs(exponent); i++)
        g_string_append_printf(text, " * %s", hl_spell_operand(r, base));
    const char *root = exponent > 0
                           ? hl_intern(text->str)
                           : hl_intern_printf(exponent > -1 ? "1 / %s" : "1 / (%s)", text->str);
    hl_rewriter_replace(r, power, exponent == 0.5 ? root : hl_spell_at(r, power, root));
}

/* Whether there is a way to say that the exponent is whole. */
static bool has_powi(const HlRewriter *r, const HlNode *power)
{
    const HlCompiler compiler = r->p->e->compiler;
    return r->body->is_fortran ? exponent_of(power)->type.base == HL_BASE_FLOAT
                               : compiler == HL_COMPILER_GCC || compiler == HL_COMPILER_CLANG;
}

/* Smaller constants are written as products. */
static bool is_whole(const HlRewriter *r, const HlNode *power)
{
    const HlNode *exponent = exponent_of(power);
    double value;
    if (!has_powi(r, power))
        return false;
    if (hl_node_real_value(exponent, &value))
        return value == floor(value) && fabs(value) > HL_MAX_MULTIPLIED &&
               fabs(value) <= MAX_WHOLE_EXPONENT;
    if (exponent->kind == HL_NODE_CAST && !r->body->is_fortran)
        exponent = hl_child(exponent, 0);
    /* A running product is cheaper still. */
    int64_t offset;
    if (!r->p->for_trial && r->body->header.step == 1 &&
        hl_body_offset(r->body, exponent, &offset) && hl_body_invariance(r->body, base_of(power)))
        return false;
    return hl_node_is_scalar(exponent, HL_BASE_INTEGER) &&
           base_of(power)->type.base <= HL_BASE_FLOAT;
}

static bool is_small_whole(const HlRewriter *r, const HlNode *power)
{
    double value;
    return has_powi(r, power) && hl_node_real_value(exponent_of(power), &value) &&
           value == floor(value) && (value > 2 || value < -1) && fabs(value) <= HL_MAX_MULTIPLIED;
}

static void by_squaring(HlRewriter *r, const HlNode *power)
{
    const HlNode *exponent = exponent_of(power);
    double value;
    const bool is_constant = hl_node_real_value(exponent, &value);
    if (r->body->is_fortran) {
        const char *converted = converted_base(r, power);
        if (converted) {
            HlTokenRange base = {power->tokens.begin, base_of(power)->tokens.end};
            base.end =
                hl_token_find(r->editor.tokens, (HlTokenRange){base.end, power->tokens.end}, "**");
            hl_rewriter_replace_tokens(r, base, hl_intern_printf("(%s)", converted));
        }
        hl_rewriter_replace(r, exponent,
                            hl_node_has_kind(exponent, HL_NODE_NAME, NULL)
                                ? hl_spell_fortran(r, "nint(%s)", hl_spell(r, exponent))
                                : hl_intern_printf("%d", (int)value));
        return;
    }
    if (exponent->kind == HL_NODE_CAST && exponent->type.base != HL_BASE_INTEGER)
        exponent = hl_child(exponent, 0);
    const bool is_int = exponent->type.size < 4 + !exponent->type.is_unsigned;
    r->failed |= base_of(power)->type.size > sizeof(double);
    hl_rewriter_replace(
        r, power,
        hl_intern_printf("__builtin_powi%s(%s, %s)",
                         g_str_equal(hl_node_callee(power), "powf") ? "f" : "",
                         hl_spell(r, base_of(power)),
                         is_constant ? hl_intern_printf("%d", (int)value)
                         : is_int    ? hl_spell(r, exponent)
                                     : hl_intern_printf("(int)%s", hl_spell_operand(r, exponent))));
}

/* Whole powers of 2 and 10 are exact, and a program may rest on that. */
static bool has_fixed_base(const HlRewriter *r G_GNUC_UNUSED, const HlNode *power)
{
    const HlNode *base = base_of(power), *exponent = exponent_of(power);
    double value;
    return hl_node_is_scalar(exponent, HL_BASE_FLOAT) && exponent->kind != HL_NODE_CAST &&
           (hl_node_says(base, "M_E") ||
            (hl_node_real_value(base, &value) && value > 0 && value != 2 && value != 10));
}

static void with_exponential(HlRewriter *r, const HlNode *power)
{
    const HlNode *base = base_of(power), *exponent = exponent_of(power);
    const char *suffix = g_str_equal(hl_node_callee(power), "powf") ? "f" : "";
    /* In Fortran, the logarithm has the kind of the base. */
    r->failed |= r->body->is_fortran ? !hl_node_is_scalar(base, HL_BASE_FLOAT) ||
                                           base->type.size < exponent->type.size
                                     : exponent->type.size > sizeof(double);
    hl_rewriter_replace(r, power,
                        r->body->is_fortran
                            ? hl_spell_fortran(r, "exp(log(%s) * %s)", hl_spell(r, base),
                                               hl_spell_operand(r, exponent))
                            : hl_intern_printf("exp%s(log%s(%s) * %s)", suffix, suffix,
                                               hl_spell(r, base), hl_spell_operand(r, exponent)));
}

static bool is_power(const HlBody *body, const HlNode *node)
{
    return body->is_fortran ? node->kind == HL_NODE_BINARY && hl_node_says(node, "**")
                            : node->count == 3 && hl_word_among(hl_node_callee(node), POWERS);
}

static bool holds_or_is_in(const GPtrArray *nodes, const HlNode *node)
{
    HL_EACH (const HlNode, other, nodes)
        if (hl_node_holds(other, node) || hl_node_holds(node, other))
            return true;
    return false;
}

static void add_powers(const HlRewriter *r, Fits fits, GPtrArray *powers, GPtrArray *taken)
{
    const HlEvidence *e = r->p->e;
    /* To move a call out of so short a loop would spare little of it. */
    const int64_t trips =
        !e->source_facts ? 0 : e->source_facts->trips ?: (int64_t)e->loop->measurement.trips.high;
    const bool is_brief = trips && trips <= FEW_TRIPS;
    HL_EACH_IN (const HlOccurrence, each, r->body->parts)
        if (is_power(r->body, each->node) && fits(r, each->node) &&
            hl_proposal_covers(r->p, each) &&
            (is_brief || !hl_body_invariance(r->body, each->node)) &&
            !holds_or_is_in(taken, each->node)) {
            g_ptr_array_add(powers, (void *)each->node);
            g_ptr_array_add(taken, (void *)each->node);
        }
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind special_values = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                                   .words = "differs for -0 and minus infinity"},
                                 growing_error = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                                  .words = "the error grows with the exponent"};
    static const Form forms[] = {
        {"half-power", "with sqrt", &special_values, is_half, with_root, 1},
        {"integer-power", "with __builtin_powi, which only multiplies", &growing_error, is_whole,
         by_squaring, 1},
        {"exp-power", "with exp, and the logarithm of the base", &growing_error, has_fixed_base,
         with_exponential, 0.5},
    };
    g_auto(HlRewriter) r = {0};
    if (!hl_share_in_routines(p->e, POWERS) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    g_autoptr(GString) words = g_string_new(NULL);
    double least_saved = 1;
    for (const Form *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
        g_autoptr(GPtrArray) powers = g_ptr_array_new();
        add_powers(&r, form->fits, powers, taken);
        /* In a loop, small powers that stand alone become products. */
        if (form->fits == is_whole && (taken->len || hl_evidence_is_callee(p->e)))
            add_powers(&r, is_small_whole, powers, taken);
        if (!powers->len)
            continue;
        r.fix = r.fix ?: hl_propose_edit(p, form->id, 1, "%s", "");
        g_string_append_printf(
            words, "%s%s %s", words->len ? ", and " : "write ", hl_spell_list(&r, powers),
            r.body->is_fortran && form->fits == is_whole ? "with an integer exponent"
                                                         : form->words);
        HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
        HL_REQUIRE(r.fix, *form->condition, NULL);
        HL_EACH (const HlNode, power, powers)
            form->edit(&r, power);
        least_saved = MIN(least_saved, form->saved);
    }
    if (!r.fix)
        return;
    r.fix->words = hl_intern(words->str);
    const double part = hl_call_share_at(p->e, POWERS, taken);
    if (part >= hl_proposal_least_share(p)) {
        hl_proposal_saves(p, part * least_saved);
    } else {
        r.fix = NULL;
        hl_proposal_withdraw(p);
    }
}

const HlFixKind hl_fix_cheaper_power = {
    .propose = propose, .relieves = HL_ANY_LIMIT, .reaches_callees = true};
