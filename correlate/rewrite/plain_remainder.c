/* fmod works through the quotient's bits, to be exact whatever their number. */
#include <math.h>

#include "correlate/advice/call_time.h"
#include "correlate/advice/callees.h"
#include "correlate/advice/library_use.h"
#include "correlate/rewrite/rewriter.h"

static double part_in_remainders(const HlLoop *loop, const char **name)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, loop->time.callees)
        if (hl_word_among(callee->name, " fmod fmodf MOD MODULO DMOD AMOD ")) {
            *name = *name ?: callee->name;
            weight += callee->tally.weight;
        }
    return (double)weight / (double)MAX(loop->time.own.weight, 1);
}

static bool is_remainder(const HlBody *body, const HlNode *node)
{
    return node->count == 3 &&
           (body->is_fortran ? hl_word_among(hl_node_callee(node), " mod dmod amod ") &&
                                   hl_child(node, 2)->type.base == HL_BASE_FLOAT
                             : hl_word_among(hl_node_callee(node), " fmod fmodf "));
}

/* The quotient is then exact, and so is all that follows. */
static bool is_by_power_of_two(const HlNode *call)
{
    double value;
    int exponent;
    return hl_node_real_value(hl_child(call, 2), &value) && frexp(value, &exponent) == 0.5 &&
           exponent > 0;
}

static void write_out(HlRewriter *r, const HlNode *call)
{
    const HlNode *dividend = hl_child(call, 1), *divisor = hl_child(call, 2);
    /* Integers would be divided as such, and fmodf may narrow its arguments. */
    r->failed |= !hl_node_is_pure(call, r->body->is_fortran) ||
                 !hl_node_is_scalar(dividend, HL_BASE_FLOAT) ||
                 (!r->body->is_fortran && r->p->e->language != HL_LANGUAGE_CXX &&
                  dividend->type.size != (g_str_equal(hl_node_callee(call), "fmodf") ? 4 : 8));
    g_autoptr(GString) whole =
        g_string_new(r->body->is_fortran ? hl_spell_fortran(r, "aint") : call->text);
    g_string_replace(whole, "fmod", "trunc", 1);
    const char *x = hl_spell_operand(r, dividend), *y = hl_spell_operand(r, divisor);
    double value;
    hl_rewriter_replace(
        r, call,
        hl_spell_sum_at(r, call,
                        hl_node_real_value(divisor, &value) && value == 1
                            ? hl_intern_printf("%s - %s(%s)", x, whole->str, hl_spell(r, dividend))
                            : hl_intern_printf("%s - %s * %s(%s / %s)", x, y, whole->str, x, y)));
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind zero = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                         .words = "a result of -0 becomes 0"},
                                 inexact = {HL_SAFETY_NEEDS_PROMISE, .rounds = true,
                                            .words = "only if the result may have the rounding "
                                                     "error of the dividend, and lie just outside "
                                                     "its range"};
    const char *name = NULL;
    const double part = part_in_remainders(p->e->loop, &name);
    if (part < HL_COSTLY)
        return;
    const bool is_fortran = p->e->language == HL_LANGUAGE_FORTRAN;
    const char *formula = !is_fortran                  ? "x - y * trunc(x / y)"
                          : !g_strcmp0(name, "MODULO") ? "x - y * floor(x / y, 8)"
                                                       : "x - y * aint(x / y)";
    g_auto(HlRewriter) r = {0};
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    if (hl_rewriter_init(&r, p))
        HL_EACH_IN (const HlOccurrence, each, r.body->parts)
            if (is_remainder(r.body, each->node) && hl_rewriter_can_edit(each->node) &&
                !(calls->len && hl_node_holds(calls->pdata[calls->len - 1], each->node)))
                g_ptr_array_add(calls, (void *)each->node);
    if (calls->len) {
        r.fix = hl_propose_edit(p, "plain-remainder", 1, "%s is exact, and slow: write %s as %s",
                                name, hl_spell_list(&r, calls), formula);
        HL_EACH (const HlNode, call, calls) {
            hl_fix_require(r.fix,
                           (HlCondition){.kind = is_by_power_of_two(call) ? &zero : &inexact});
            write_out(&r, call);
        }
    } else if (!p->for_trial && !p->has_callee_fix && !hl_evidence_is_callee(p->e)) {
        hl_propose_rewrite(p, "plain-remainder",
                           "%s is exact, and slow: where the quotient is small, subtract the "
                           "divisor after a comparison, or write %s, if the rounding may change",
                           name, formula);
    } else {
        return;
    }
    const bool is_shared = calls->len && (p->has_callee_fix || hl_evidence_is_callee(p->e));
    hl_proposal_saves(p, is_shared ? hl_call_share_at(p->e, " fmod fmodf ", calls) : part);
}

const HlFixKind hl_fix_plain_remainder = {
    .propose = propose, .relieves = HL_ANY_LIMIT, .reaches_callees = true};
