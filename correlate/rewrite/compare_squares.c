/* Comparing squares, where a root or a magnitude is taken only to be compared. */
#include "correlate/advice/library_use.h"
#include "correlate/rewrite/rewriter.h"

static const HlConditionKind not_negative = {HL_SAFETY_NEEDS_PROMISE,
                                             .words = "only if {0} is never negative"};

static bool is_root(const HlNode *node)
{
    return node->count == 2 && hl_word_among(hl_node_callee(node), " sqrt sqrtf dsqrt ");
}

static bool is_hypotenuse(const HlNode *node)
{
    return node->count == 3 && hl_word_among(hl_node_callee(node), " hypot hypotf ") &&
           hl_node_is_access(hl_child(node, 1)) && hl_node_is_access(hl_child(node, 2)) &&
           hl_node_is_scalar(hl_child(node, 1), HL_BASE_FLOAT) &&
           hl_node_is_scalar(hl_child(node, 2), HL_BASE_FLOAT);
}

static bool is_magnitude(const HlNode *node)
{
    return node->count == 2 && hl_word_among(hl_node_callee(node), " abs cabs cabsf cdabs ") &&
           hl_node_is_scalar(hl_child(node, 1), HL_BASE_COMPLEX) &&
           hl_node_is_access(hl_child(node, 1));
}

static bool is_sum_of_squares(const HlNode *node)
{
    const HlNode *a = hl_child(node, node->count - 2), *b = hl_child(node, node->count - 1);
    double power;
    if (node->kind == HL_NODE_BINARY && hl_node_says(node, "+"))
        return is_sum_of_squares(a) && is_sum_of_squares(b);
    if (node->kind == HL_NODE_BINARY && hl_node_says(node, "*"))
        return hl_node_equal(a, b);
    return (hl_node_says(node, "**") || hl_word_among(hl_node_callee(node), " pow powf ")) &&
           hl_node_real_value(b, &power) && power == 2;
}

static const char *square_of(HlRewriter *r, const HlNode *call)
{
    const char *x = hl_spell(r, hl_child(call, 1));
    if (is_root(call) && !is_sum_of_squares(hl_child(call, 1)))
        HL_REQUIRE(r->fix, not_negative, x);
    if (is_root(call))
        return hl_child(call, 1)->kind <= HL_NODE_CALL || is_sum_of_squares(hl_child(call, 1))
                   ? x
                   : hl_spell_operand(r, hl_child(call, 1));
    if (is_hypotenuse(call)) {
        const char *y = hl_spell(r, hl_child(call, 2));
        return hl_intern_printf("%s * %s + %s * %s", x, x, y, y);
    }
    if (r->body->is_fortran)
        return hl_spell_fortran(r, "real(%s)**2 + aimag(%s)**2", x, x);
    if (r->p->e->language == HL_LANGUAGE_CXX)
        return hl_intern_printf("%s.real() * %s.real() + %s.imag() * %s.imag()", x, x, x, x);
    return hl_intern_printf("creal(%s) * creal(%s) + cimag(%s) * cimag(%s)", x, x, x, x);
}

static void square_both(HlRewriter *r, const HlNode *call, const HlNode *bound)
{
    double value;
    const bool is_literal = hl_node_real_value(bound, &value);
    const char *text = hl_spell(r, bound);
    if (!is_literal)
        HL_REQUIRE(r->fix, not_negative, text);
    /* An integer's square may overflow. */
    r->failed |=
        is_literal ? value < 0 || value > INT16_MAX : !hl_node_is_scalar(bound, HL_BASE_FLOAT);
    hl_rewriter_replace(r, call, square_of(r, call));
    hl_rewriter_replace(r, bound, hl_intern_printf("%s * %s", text, text));
}

/* d = sqrt(...), where d is tested, and else used only by some iterations. */
static bool is_tested_first(const HlBody *body, const HlNode *root)
{
    const HlNode *definition = hl_body_parent(body, root), *target = hl_child(definition, 0);
    if (!hl_node_is_assignment(definition) || target->kind != HL_NODE_NAME ||
        hl_body_at(body, root)->is_conditional || hl_body_shares(body, target->variable))
        return false;
    bool is_tested = false;
    HL_EACH_IN (const HlOccurrence, use, body->parts) {
        /* The variable may have held the square before. */
        if (use->node->variable != target->variable ||
            use->node->tokens.begin < definition->tokens.end)
            continue;
        if (!hl_node_is_relation(use->parent) && !use->is_conditional)
            return false;
        is_tested |= hl_node_is_relation(use->parent) && !use->is_conditional;
    }
    return is_tested;
}

/* The part of the loop's time that goes to roots. */
static double in_roots(const HlEvidence *e)
{
    static HlPattern routines = {.source = "^(?:std::(?:abs|hypot)|(?:cabs|hypot)f?)$"};
    double part = hl_costly_use(e, &routines, NULL).share;
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (!part && callee->symbol && hl_match_string(&routines, callee->symbol, NULL))
            part = (double)callee->tally.weight / (double)MAX(e->loop->time.own.weight, 1);
    const HlMeasurement *m = &e->loop->measurement;
    return part ?: m->limit == HL_LIMIT_DIVIDE ? m->waiting : 0;
}

static void propose(const HlProposal *p)
{
    const double part = in_roots(p->e);
    g_auto(HlRewriter) r = {0};
    if ((!part && !hl_evidence_calls(p->e, "sqrt")) || !hl_rewriter_init(&r, p))
        return;
    HL_EACH_IN (const HlOccurrence, each, r.body->parts) {
        const HlNode *call = each->node, *test = each->parent;
        if (each->in_inner_loop || !(is_root(call) || is_hypotenuse(call) || is_magnitude(call)) ||
            hl_body_invariance(r.body, call))
            continue;
        const HlNode *bound = hl_child(test, hl_child(test, 0) == call);
        double value;
        if (hl_node_is_relation(test) &&
            (hl_node_is_access(bound) || hl_node_real_value(bound, &value)) &&
            hl_node_is_pure(test, r.body->is_fortran)) {
            r.fix = r.fix
                        ?: hl_propose_edit(p, "compare-squares", 1,
                                           "compare the squares in %s, which needs no root",
                                           hl_spell(&r, test));
            square_both(&r, call, bound);
        } else if (!r.fix && part && !hl_proposal_has(p, " late-root ") &&
                   is_tested_first(r.body, call)) {
            hl_propose_rewrite(p, "compare-squares",
                               "test the square of %s against the square of the bound, and take "
                               "the root only where it is needed",
                               hl_spell(&r, hl_child(test, 0)));
            hl_proposal_saves(p, part / 2);
            return;
        }
    }
    if (!r.fix)
        return;
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    r.fix->gains_alone = true;
    if (part)
        hl_proposal_saves(p, part);
}

const HlFixKind hl_fix_compare_squares = {.propose = propose, .relieves = HL_ANY_LIMIT};
