/* A sum that is reduced by a modulus in every iteration becomes a plain wide sum, reduced once. */
#include "correlate/rewrite/rewriter.h"

typedef struct {
    const HlNode *total, *term, *modulus;
    const HlNode *addition, *reduction; /* statements; the second is NULL if the first does both */
} ModularSum;

/* The x of `total + x`; else NULL. */
static const HlNode *added_to(const HlNode *sum, const HlNode *total)
{
    return sum->kind == HL_NODE_BINARY && hl_node_says(sum, "+") &&
                   hl_node_equal(hl_child(sum, 0), total)
               ? hl_child(sum, 1)
               : NULL;
}

/* The m of `total %= m`, or of `if (total >= m) total -= m`; else NULL. */
static const HlNode *modulus_of(const HlNode *statement, const HlNode *total)
{
    const HlNode *test = hl_child(statement, 0);
    const bool is_test = statement->kind == HL_NODE_IF &&
                         hl_child(statement, 2)->kind == HL_NODE_EMPTY &&
                         hl_node_says(test, ">=") && hl_node_equal(hl_child(test, 0), total);
    const HlNode *update = is_test ? hl_node_unwrapped(hl_child(statement, 1)) : statement;
    return update->kind == HL_NODE_ASSIGN && hl_node_says(update, is_test ? "-=" : "%=") &&
                   hl_node_equal(hl_child(update, 0), total) &&
                   (!is_test || hl_node_equal(hl_child(update, 1), hl_child(test, 1)))
               ? hl_child(update, 1)
               : NULL;
}

static bool read_sum(const HlNode *statement, const HlNode *next, ModularSum *sum)
{
    const HlNode *total = hl_child(statement, 0), *value = hl_child(statement, 1);
    if (statement->kind != HL_NODE_ASSIGN || !total->variable ||
        !hl_node_is_scalar(total, HL_BASE_INTEGER))
        return false;
    if (hl_node_is_assignment(statement) && hl_node_says(value, "%"))
        *sum = (ModularSum){total, added_to(hl_child(value, 0), total), hl_child(value, 1),
                            statement, NULL};
    else
        *sum = (ModularSum){total,
                            hl_node_says(statement, "+=")      ? value
                            : hl_node_is_assignment(statement) ? added_to(value, total)
                                                               : NULL,
                            modulus_of(next, total), statement, next};
    return sum->term && sum->modulus && hl_node_is_scalar(sum->term, HL_BASE_INTEGER) &&
           !hl_node_names(sum->term, total->variable);
}

static bool find_sum(const HlBody *body, ModularSum *sum)
{
    const HlNode *block = hl_child(body->root, 3);
    bool found =
        block->kind != HL_NODE_BLOCK && read_sum(block, hl_child(block, block->count), sum);
    for (uint32_t i = 0; block->kind == HL_NODE_BLOCK && i < block->count && !found; i++)
        found = read_sum(block->children[i], hl_child(block, i + 1), sum);
    if (!found || body->is_fortran || body->has_jumps || body->has_effects ||
        !sum->total->variable->type_name || sum->total->variable->storage == HL_STORAGE_INNER ||
        hl_body_invariance(body, sum->modulus) != HL_INVARIANT)
        return false;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->variable == sum->total->variable &&
            !hl_node_holds(sum->addition, part->node) &&
            !(sum->reduction && hl_node_holds(sum->reduction, part->node)))
            return false;
    return sum->total->variable->storage <= HL_STORAGE_PARAMETER &&
           !sum->total->variable->type.is_reference;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind in_range = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if {0} and all terms are from 0 to below {1}, and their sum fits 64 bits"};
    g_auto(HlRewriter) r = {0};
    ModularSum sum;
    if (!hl_rewriter_init(&r, p) || !find_sum(r.body, &sum))
        return;
    const HlNode *root = r.body->root;
    const char *total = hl_spell(&r, sum.total), *modulus = hl_spell_operand(&r, sum.modulus),
               *wide = hl_local_name(&r, total, "_wide");
    r.fix = hl_propose_edit(p, "reduce-once", 2,
                            "add up %s in 64 bits, and take it modulo %s once, after the loop",
                            total, modulus);
    r.fix->gains_alone = r.fix->replaces_loop = true;
    HL_REQUIRE(r.fix, in_range, total, modulus);
    /* Of the total's sign, so that no conversion changes that. */
    hl_local_define_as(&r, sum.total->type.is_unsigned ? "unsigned long long" : "long long", wide,
                       total);
    hl_rewriter_replace(&r, sum.addition,
                        hl_intern_printf("%s += %s", wide, hl_spell(&r, sum.term)));
    if (sum.reduction)
        hl_rewriter_remove(&r, hl_rewriter_extent(&r, sum.reduction));
    hl_rewriter_after(&r, root,
                      hl_intern_printf(p->e->language == HL_LANGUAGE_CXX
                                           ? "%s = static_cast<%s>(%s %% %s)"
                                           : "%s = (%s)(%s %% %s)",
                                       total, sum.total->variable->type_name, wide, modulus));
}

static const HlFixHelp help[] = {
    {HL_CAUSE_RECURRENCE, 8, HL_SAFETY_NEEDS_PROMISE,
     "If each step takes a modulus of a sum, add in a wider type and take it once.", NULL},
    {0},
};

const HlFixKind hl_fix_reduce_once = {
    .lifts = HL_CAUSES(RECURRENCE), .propose = propose, .help = help};
