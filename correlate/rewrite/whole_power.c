/* Writing a small whole power as a product, in place of a call to pow. */
#include "correlate/rewrite/rewriter.h"

#define MAX_REPEATED 16 /* characters of a base that needs no local */

static const char *product(HlRewriter *r, const HlNode *power, int exponent)
{
    const HlNode *base = hl_child(power, 1);
    const char *factor = hl_spell_operand(r, base);
    if (strlen(factor) > MAX_REPEATED && !hl_body_at(r->body, power)->is_conditional &&
        hl_rewriter_is_simple_statement(r, power)) {
        factor = hl_local_name(r, "base", "");
        hl_local_define(r, hl_body_statement(r->body, power), factor, base, hl_spell(r, base),
                        true);
    }
    /* pow converts an integer, and in C a float, before it computes. */
    const bool is_single = g_str_equal(hl_node_callee(power), "powf");
    const bool converts = base->type.base != HL_BASE_FLOAT || is_single != (base->type.size == 4);
    const bool keeps_type = base->type.base == HL_BASE_FLOAT && !is_single &&
                            g_str_has_prefix(power->text, "std::") &&
                            hl_child(power, 2)->type.base == HL_BASE_FLOAT &&
                            hl_child(power, 2)->type.size <= base->type.size;
    g_autoptr(GString) text = g_string_new(!converts || keeps_type ? ""
                                           : is_single             ? "(float)"
                                                                   : "(double)");
    for (int i = 0; i < abs(exponent); i++)
        g_string_append_printf(text, "%s%s", i ? " * " : "", factor);
    return exponent < 0 ? hl_intern_printf("1 / (%s)", text->str) : hl_intern(text->str);
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    const bool is_vector = hl_proposal_is_for_vector_code(p) && hl_evidence_calls(p->e, "pow");
    if ((!is_vector && !hl_proposal_is_about(p, HL_BLOCKER_WHOLE_POWER)) ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) powers = hl_whole_powers(r.body);
    if (!powers->len)
        return;
    r.fix = hl_propose_edit(p, "whole-power", 1, "write %s %s", hl_spell_list(&r, powers),
                            r.body->is_fortran ? "with an integer exponent" : "as a product");
    r.fix->gains_alone = true;
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    HL_EACH (const HlNode, power, powers) {
        const HlNode *exponent = hl_child(power, power->count - 1);
        double value;
        hl_node_real_value(exponent, &value);
        /* An integer to a real power is a real. */
        r.failed |= r.body->is_fortran && hl_child(power, 0)->type.base == HL_BASE_INTEGER;
        if (r.body->is_fortran)
            hl_rewriter_replace(&r, exponent, hl_intern_printf("%d", (int)value));
        else
            hl_rewriter_replace(&r, power, hl_spell_at(&r, power, product(&r, power, (int)value)));
    }
}

static const HlFixHelp help[] = {
    {HL_CAUSE_MATH_ERRNO, 0, HL_SAFETY_CHANGES_ROUNDING,
     "Write a small whole power as a product: x * x * x for pow(x, 3).", "x**3 for x**3.0."},
    {0},
};

const HlFixKind hl_fix_whole_power = {.lifts =
                                          HL_CAUSES(CALL) | HL_CAUSES(MATH_ERRNO) | HL_CAUSES(NONE),
                                      .propose = propose,
                                      .help = help};
