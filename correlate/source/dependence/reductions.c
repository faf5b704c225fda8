/* The statements that fold values into a variable or element, and may do so in any order. */
#include "correlate/source/dependence/reader.h"

typedef struct {
    const HlNode *target;
    const HlNode *old; /* where it reads the target */
    char operation;
    bool is_exact;
} Reduction;

static bool is_wide_integer(HlType type)
{
    return type.base == HL_BASE_INTEGER && type.size >= 4;
}

/* x++, x += y or x = x + y + z. */
static Reduction find_arithmetic(const HlNode *node)
{
    const HlNode *target = hl_child(node, 0), *value = hl_child(node, 1), *old = value;
    const bool is_exact = is_wide_integer(target->type) &&
                          (node->kind == HL_NODE_STEP || value->type.base == HL_BASE_INTEGER);
    if (!is_exact && target->type.base != HL_BASE_FLOAT)
        return (Reduction){0};
    if (hl_word_among(node->text, " += -= *= ++ -- "))
        return (Reduction){target, target, *node->text == '*' ? '*' : '+', is_exact};
    const bool multiplies = hl_node_says(value, "*");
    while (old->kind == HL_NODE_BINARY && hl_word_among(old->text, multiplies ? " * " : " + - "))
        old = hl_child(old, 0);
    if (!hl_node_says(node, "=") || old == value || !hl_node_equal(old, target))
        return (Reduction){0};
    return (Reduction){target, old, multiplies ? '*' : '+', is_exact};
}

static const char *called(const HlNode *node)
{
    const char *name = node->kind == HL_NODE_CALL && node->text ? node->text : "";
    return g_str_has_prefix(name, "std::") ? name + strlen("std::") : name;
}

/* The order decides between 0 and -0, which a magnitude never is. */
static Reduction extreme(const HlNode *target, const HlNode *old, const HlNode *other,
                         char operation)
{
    const HlType type = target->type;
    const bool is_float = type.base == HL_BASE_FLOAT;
    if (!hl_node_equal(old, target) || other->type.base != type.base ||
        !(is_float || (type.base == HL_BASE_INTEGER && other->type.size == type.size &&
                       other->type.is_unsigned == type.is_unsigned)))
        return (Reduction){0};
    return (Reduction){target, old, operation,
                       !is_float || hl_word_among(called(other), " abs dabs fabs fabsf fabsl ")};
}

/* x = max(x, y). Only C's fmax, and std::max with x first, pass over a NaN wherever it comes. */
static Reduction find_extreme_call(const HlNode *node)
{
    const HlNode *target = hl_child(node, 0), *call = hl_child(node, 1);
    const char *name = called(call);
    const bool is_maximum = hl_word_among(name, " max fmax fmaxf amax1 dmax1 max0 ");
    if (!hl_node_says(node, "=") || call->count != 3 ||
        !(is_maximum || hl_word_among(name, " min fmin fminf amin1 dmin1 min0 ")))
        return (Reduction){0};
    const uint32_t at = hl_node_equal(call->children[1], target) ? 1 : 2;
    Reduction found =
        extreme(target, call->children[at], call->children[3 - at], is_maximum ? '>' : '<');
    found.is_exact &=
        target->type.base == HL_BASE_INTEGER || *name == 'f' || (name != call->text && at == 1);
    return found;
}

/* if (y > x) x = y; */
static Reduction find_extreme_test(const HlNode *node)
{
    const HlNode *test = hl_child(node, 0), *update = hl_child(node, 1);
    while (update->kind == HL_NODE_BLOCK && update->count == 1)
        update = update->children[0];
    if (test->kind != HL_NODE_BINARY || !hl_word_among(test->text, " < <= > >= ") ||
        update->kind != HL_NODE_ASSIGN || !hl_node_says(update, "=") ||
        hl_child(node, 2)->kind != HL_NODE_EMPTY)
        return (Reduction){0};
    const HlNode *value = hl_child(update, 1);
    const uint32_t at = hl_node_equal(hl_child(test, 0), value) ? 0 : 1;
    if (!hl_node_equal(hl_child(test, at), value))
        return (Reduction){0};
    return extreme(hl_child(update, 0), hl_child(test, 1 - at), value,
                   (*test->text == '>') == !at ? '>' : '<');
}

static Reduction find_reduction(const HlNode *node)
{
    if (node->kind == HL_NODE_IF)
        return find_extreme_test(node);
    if (node->kind != HL_NODE_ASSIGN && node->kind != HL_NODE_STEP)
        return (Reduction){0};
    const Reduction found = find_arithmetic(node);
    return found.target ? found : find_extreme_call(node);
}

void hl_nest_mark_reductions(HlLoopNest *nest, const HlNode *statement)
{
    const Reduction found = find_reduction(statement);
    if (found.target && !found.target->type.rank) {
        HL_EACH (HlNestAccess, access, nest->accesses) {
            if (access->node != found.target && access->node != found.old)
                continue;
            access->reduces = found.operation;
            access->reduces_exactly = found.is_exact;
        }
    } else if (statement->kind == HL_NODE_IF || statement->kind == HL_NODE_BLOCK) {
        for (uint32_t i = statement->kind == HL_NODE_IF; i < statement->count; i++)
            hl_nest_mark_reductions(nest, statement->children[i]);
    }
}
