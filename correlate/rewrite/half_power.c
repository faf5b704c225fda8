/* Writing a power such as 1.5 or -0.5 with a root, in place of a call to pow. */
#include <math.h>

#include "correlate/rewrite/rewriter.h"

#define MAX_EXPONENT 4.5
#define LEAST_SHARE 0.1

static const HlConditionKind no_special_values = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                                  .words = "differs for -0 and minus infinity"};

static double exponent_of(const HlBody *body, const HlNode *node)
{
    const bool is_power =
        body->is_fortran ? node->kind == HL_NODE_BINARY && hl_node_says(node, "**")
                         : node->count == 3 && hl_word_among(hl_node_callee(node), " pow powf ");
    double value;
    return is_power && hl_node_real_value(hl_child(node, node->count - 1), &value) &&
                   fabs(value) <= MAX_EXPONENT && value - floor(value) == 0.5 &&
                   hl_node_is_pure(node, body->is_fortran)
               ? value
               : 0;
}

/* The root comes first, so that each product is made in its precision. */
static const char *with_root(HlRewriter *r, const HlNode *power, double exponent)
{
    const HlNode *base = hl_child(power, power->count - 2);
    const bool is_overloaded = r->body->is_fortran || r->p->e->language == HL_LANGUAGE_CXX;
    r->failed |= !hl_node_is_scalar(base, HL_BASE_FLOAT) ||
                 (is_overloaded && base->type.size < hl_child(power, power->count - 1)->type.size &&
                  !g_str_equal(hl_node_callee(power), "powf")) ||
                 (g_str_equal(hl_node_callee(power), "powf") && base->type.size != 4);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append(text, r->body->is_fortran ? hl_spell_fortran(r, "sqrt") : power->text);
    g_string_replace(text, "pow", "sqrt", 1);
    g_string_append_printf(text, "(%s)", hl_spell(r, base));
    for (int i = 0; i < (int)fabs(exponent); i++)
        g_string_append_printf(text, " * %s", hl_spell_operand(r, base));
    if (exponent > 0)
        return exponent < 1 ? hl_intern(text->str) : hl_spell_at(r, power, hl_intern(text->str));
    return hl_spell_at(r, power,
                       hl_intern_printf(exponent > -1 ? "1 / %s" : "1 / (%s)", text->str));
}

static double part_in_pow(const HlLoop *loop)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, loop->time.callees)
        weight += hl_word_among(callee->symbol, " pow powf ") ? callee->tally.weight : 0;
    return (double)weight / (double)MAX(loop->time.own.weight, 1);
}

static void propose(const HlProposal *p)
{
    const double part = part_in_pow(p->e->loop);
    g_auto(HlRewriter) r = {0};
    if (part < LEAST_SHARE || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) powers = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, each, r.body->parts)
        if (exponent_of(r.body, each->node) && !each->in_inner_loop &&
            !(powers->len && hl_node_holds(powers->pdata[powers->len - 1], each->node)))
            g_ptr_array_add(powers, (void *)each->node);
    if (!powers->len)
        return;
    r.fix = hl_propose_edit(p, "half-power", 1, "write %s with sqrt", hl_spell_list(&r, powers));
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    HL_REQUIRE(r.fix, no_special_values, NULL);
    HL_EACH (const HlNode, power, powers)
        hl_rewriter_replace(&r, power, with_root(&r, power, exponent_of(r.body, power)));
    hl_proposal_saves(p, part);
}

const HlFixKind hl_fix_half_power = {.propose = propose, .relieves = HL_ANY_LIMIT};
