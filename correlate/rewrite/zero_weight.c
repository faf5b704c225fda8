/* A branch that only guards additions goes: each term is multiplied by the test's outcome. */
#include "correlate/advice/execution.h"
#include "correlate/rewrite/rewriter.h"

/* Of the loop's time. Work that few elements need must stay behind its test. */
#define USUAL 0.4

/* Adds the compound assignments under a statement; false if it has any other effect that outlasts
 * it.
 */
static bool only_adds(const HlBody *body, const HlNode *arm, const HlNode *node,
                      GPtrArray *additions)
{
    const HlNode *target = hl_child(node, 0);
    const HlVariable *root = hl_access_root(target)->variable;
    if (node->kind == HL_NODE_BLOCK || node->kind == HL_NODE_IF) {
        bool holds = node->kind == HL_NODE_BLOCK || hl_node_is_pure(target, false);
        for (uint32_t i = node->kind == HL_NODE_IF; holds && i < node->count; i++)
            holds = only_adds(body, arm, node->children[i], additions);
        return holds;
    }
    if (node->kind != HL_NODE_ASSIGN || !root)
        return node->kind == HL_NODE_EMPTY;
    if (!hl_node_is_pure(target, false) || !hl_node_is_pure(hl_child(node, 1), false))
        return false;
    if (target->variable && !target->type.is_reference && root->token > arm->tokens.begin &&
        root->token < arm->tokens.end)
        return true;
    g_ptr_array_add(additions, (void *)node);
    return hl_word_among(node->text, " += -= ") && hl_node_is_scalar(target, HL_BASE_FLOAT);
}

static bool calls_or_divides_integers(const HlNode *node)
{
    bool found = node->kind == HL_NODE_CALL ||
                 (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " / % ") &&
                  node->type.base != HL_BASE_FLOAT);
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = calls_or_divides_integers(node->children[i]);
    return found;
}

static void weigh(HlRewriter *r, const HlNode *addition, const char *weight)
{
    const HlNode *term = hl_child(addition, 1);
    const bool is_product = term->kind == HL_NODE_BINARY && hl_node_says(term, "*");
    hl_rewriter_replace(r, term,
                        is_product
                            ? hl_intern_printf("%s * %s", weight, hl_spell(r, term))
                            : hl_intern_printf("%s * %s", weight, hl_spell_operand(r, term)));
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind harmless = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if the skipped elements exist, no other thread uses them, their terms are "
                 "finite, and the sign of zero does not matter"};
    const HlMeasurement *m = &p->e->loop->measurement;
    g_auto(HlRewriter) r = {0};
    /* On a mere guess, it is only for a loop that has no other fix. */
    const bool is_guess = !p->for_trial && m->stall != HL_STALL_MISPREDICTION;
    HL_EACH (const HlFix, fix, p->fixes)
        if (is_guess && !fix->is_manual)
            return;
    if (!m->has_registers || !HL_MACHINE_FACT(p->e, BRANCH) || !hl_rewriter_init(&r, p) ||
        r.body->is_fortran || r.body->has_jumps)
        return;
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *branch = part->node, *test = hl_child(branch, 0), *arm = hl_child(branch, 1);
        g_autoptr(GPtrArray) additions = g_ptr_array_new();
        if (branch->kind != HL_NODE_IF || !hl_body_is_top_level(r.body, branch) ||
            hl_child(branch, 2)->kind != HL_NODE_EMPTY || hl_execution_share(p->e, arm) <= USUAL ||
            hl_body_invariance(r.body, test) || !hl_word_among(test->text, " < <= > >= == != ") ||
            !hl_node_is_pure(test, false) || !only_adds(r.body, arm, arm, additions) ||
            !additions->len || calls_or_divides_integers(arm))
            continue;
        r.fix = hl_propose_edit(
            p, "zero-weight", 2,
            "%sdo the work under '%s' for every element, and multiply each term by the test's "
            "outcome",
            m->stall == HL_STALL_MISPREDICTION ? "" : "if the branch is hard to predict, ",
            hl_spell(&r, test));
        r.fix->gains_alone = r.fix->replaces_loop = true;
        HL_REQUIRE(r.fix, harmless, NULL);
        const char *weight = hl_local_name(&r, "weight", "");
        hl_local_define(
            &r, branch, weight, hl_child(additions->pdata[0], 0),
            hl_intern_printf("%s ? %s : %s", hl_spell(&r, test),
                             hl_spell_real(&r, "1.0", hl_child(additions->pdata[0], 0)),
                             hl_spell_real(&r, "0.0", hl_child(additions->pdata[0], 0))),
            true);
        HL_EACH (const HlNode, addition, additions)
            weigh(&r, addition, weight);
        hl_rewriter_keep_arm(&r, branch, arm);
        return;
    }
}

const HlFixKind hl_fix_zero_weight = {.propose = propose,
                                      .relieves = HL_LIMITS(BRANCH) | HL_LIMITS(UNKNOWN)};
