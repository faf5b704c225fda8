/* Whether the types in a reduction let it be done in parts, and those be combined afterwards. */
#include "correlate/source/facts/walk.h"

typedef struct {
    HlWalk *walk;
    const HlNode *target;
    bool compares;       /* a minimum or maximum, for which every conversion must keep the value */
    GHashTable *holders; /* other HlVariables that are given the running value */
    HlRegrouping verdict;
} Check;

static bool is_running(const Check *check, const HlNode *node)
{
    if (node->variable)
        return node->variable == check->target->variable ||
               g_hash_table_contains(check->holders, node->variable);
    return node->kind == check->target->kind &&
           hl_walk_spell(check->walk, node) == hl_walk_spell(check->walk, check->target);
}

/* Judges a conversion between two types, one of which is the accumulator's. */
static void require_fit(Check *check, HlType from, HlType to)
{
    const bool known =
        from.base == HL_BASE_INTEGER && to.base == HL_BASE_INTEGER && from.size && to.size;
    const bool keeps_value = from.size == to.size
                                 ? from.is_unsigned == to.is_unsigned
                                 : from.size < to.size && (from.is_unsigned || !to.is_unsigned);
    HlRegrouping verdict = HL_REGROUPING_UNKNOWN;
    if (hl_type_is_float(from) || hl_type_is_float(to) ||
        (known && check->compares && !keeps_value))
        verdict = HL_REGROUPING_WRONG;
    else if (known && from.size <= to.size)
        verdict = HL_REGROUPING_EXACT;
    check->verdict = MAX(check->verdict, verdict);
}

static void check_operand(Check *check, const HlNode *operand)
{
    const HlType own = check->target->type;
    int64_t value;
    const bool is_small = hl_build_fold(operand, &value) && value >= 0 && value <= INT8_MAX;
    if (!is_small && operand->kind != HL_NODE_EMPTY)
        require_fit(check, operand->type, own);
}

/* Returns whether the node's value rests on the running one. */
static bool visit(Check *check, const HlNode *node)
{
    if (is_running(check, node))
        return true;
    const bool is_statement = node->kind >= HL_NODE_EMPTY;
    g_autofree bool *running = g_new(bool, node->count + 1);
    bool any = false;
    for (uint32_t i = 0; i < node->count; i++)
        any |= running[i] = visit(check, node->children[i]);
    if (!any || is_statement || hl_node_says(node, ","))
        return false;
    const HlNode *first = hl_child(node, 0);
    if (node->kind == HL_NODE_ASSIGN && !running[0]) {
        require_fit(check, check->target->type, first->type);
        g_hash_table_add(check->holders, (void *)first->variable);
        return true;
    }
    if (node->kind == HL_NODE_CAST)
        require_fit(check, check->target->type, node->type);
    for (uint32_t i = node->kind == HL_NODE_CHOICE; i < node->count; i++)
        if (!running[i])
            check_operand(check, node->children[i]);
    return true;
}

HlRegrouping hl_walk_regrouping(HlWalk *walk, const HlNode *target, const char *operation)
{
    const HlType type = target->type;
    if (hl_type_is_float(type))
        return HL_REGROUPING_EXACT;
    if (type.base != HL_BASE_INTEGER || type.rank)
        return HL_REGROUPING_UNKNOWN;
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    Check check = {walk, target, *operation == 'm', holders, HL_REGROUPING_EXACT};
    visit(&check, hl_child(walk->root, 3));
    /* A byte may be a bool, which does not wrap around. && and || turn any start into 0 or 1. */
    const bool is_logical = hl_word_among(operation, " && || ") && !hl_walk_is_fortran(walk);
    /* In another instance of a template, the types may be floating-point. */
    if (is_logical || (type.size == 1 && !check.compares) || hl_tree_is_instance(walk->tree))
        return MAX(check.verdict, HL_REGROUPING_UNKNOWN);
    return check.verdict;
}
