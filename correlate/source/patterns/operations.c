/* Calls and divisions that cheaper arithmetic can stand in for. */
#include <math.h>

#include "correlate/model/callee.h"
#include "correlate/source/patterns/patterns.h"

/* i < count(list), or i += stride() */
static bool is_bound(const HlBody *body, const HlOccurrence *part)
{
    const HlNode *test = hl_child(body->root, 1), *node = part->node;
    bool holds =
        part->in_header && body->header.counter &&
        (hl_node_holds(hl_child(test, 1), node) || hl_node_holds(hl_child(body->root, 2), node));
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = hl_node_is_pure(node->children[i], false);
    return holds && !hl_node_is_pure(node, false);
}

/* The compiler works such a call out itself. */
static bool has_only_numbers(const HlNode *node)
{
    bool holds = !node->variable || node->variable->storage == HL_STORAGE_CONSTANT;
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = has_only_numbers(node->children[i]);
    return holds;
}

GPtrArray *hl_invariant_calls(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    const HlNode *last = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (node->kind != HL_NODE_CALL || (last && hl_node_holds(last, node)))
            continue;
        const HlCallee callee = hl_callee(hl_node_callee(node));
        if (callee.is_math || callee.is_fortran_math || hl_node_scans_memory(node)
                ? hl_body_invariance(body, node) && !has_only_numbers(node)
                : is_bound(body, part))
            g_ptr_array_add(found, (void *)(last = node));
    }
    return found;
}

GPtrArray *hl_whole_powers(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *base = hl_child(node, node->count - 2),
                     *power = hl_child(node, node->count - 1);
        const bool is_power =
            body->is_fortran
                ? node->kind == HL_NODE_BINARY && hl_node_says(node, "**") &&
                      power->type.base == HL_BASE_FLOAT
                : node->count == 3 && hl_word_among(hl_node_callee(node), " pow powf ");
        double value;
        /* Compilers multiply a square out by themselves. */
        if (is_power && hl_node_real_value(power, &value) && value == floor(value) &&
            fabs(value) <= HL_MAX_MULTIPLIED && (value > 2 || value < -1) &&
            base->type.base <= HL_BASE_FLOAT && hl_node_is_pure(base, body->is_fortran) &&
            !hl_body_invariance(body, base))
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}

GPtrArray *hl_integer_roundings(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *parent = part->parent;
        const char *name = hl_node_callee(node);
        const bool is_converted = (parent->kind == HL_NODE_CAST || hl_node_is_assignment(parent)) &&
                                  hl_node_is_scalar(parent, HL_BASE_INTEGER) &&
                                  parent->type.size > 1; /* not bool */
        const bool rounds = body->is_fortran
                                ? hl_word_among(name, " nint idnint ")
                                : hl_word_among(name, " lround lroundf llround llroundf ") ||
                                      (is_converted && hl_word_among(name, " round roundf "));
        if (rounds && node->count > 1 && !hl_body_invariance(body, node))
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}

static bool takes_reals(const HlBody *body, const HlNode *node, const HlNode *operand)
{
    const HlNode *other = hl_child(node, operand == hl_child(node, 0));
    if (node->kind == HL_NODE_CALL)
        return !body->is_fortran && hl_callee(hl_node_callee(node)).is_math;
    if (hl_node_is_relation(node))
        return hl_node_is_scalar(other, HL_BASE_FLOAT);
    return hl_node_is_scalar(node, HL_BASE_FLOAT) &&
           (node->kind == HL_NODE_CAST || node->kind == HL_NODE_ASSIGN ||
            (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - * / ")));
}

GPtrArray *hl_wide_conversions(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (hl_node_is_scalar(node, HL_BASE_INTEGER) && node->type.size == sizeof(int64_t) &&
            !part->is_store && !part->in_header && !part->in_inner_loop &&
            takes_reals(body, part->parent, node) && !hl_body_invariance(body, node))
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}

/* A function's body runs once, so only its constants are the same each time. */
static bool is_unchanging(const HlBody *body, const HlNode *node)
{
    return body->root->loop->kind == HL_SOURCE_FUNCTION ? hl_node_is_constant(node)
                                                        : hl_body_invariance(body, node);
}

GPtrArray *hl_invariant_divisions(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *divisor = hl_child(node, 1);
        double value;
        int exponent;
        if (!hl_word_among(node->text, " / /= ") || node->count != 2 || part->in_header ||
            node->type.base != HL_BASE_FLOAT || !is_unchanging(body, divisor) ||
            is_unchanging(body, hl_child(node, 0)))
            continue;
        /* Compilers multiply by the reciprocal of a power of two, as that is exact. */
        if (!hl_node_real_value(divisor, &value) || fabs(frexp(value, &exponent)) > 0.5)
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}

GPtrArray *hl_widening_products(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *cast = part->node, *factor = hl_child(cast, 0);
        if (cast->kind == HL_NODE_CAST && part->parent->kind == HL_NODE_BINARY &&
            hl_node_says(part->parent, "*") && hl_node_is_scalar(part->parent, HL_BASE_INTEGER) &&
            hl_node_is_scalar(cast, HL_BASE_INTEGER) && cast->type.size == sizeof(int64_t) &&
            !cast->type.is_unsigned && factor->type.size == sizeof(int32_t) &&
            !factor->type.is_unsigned && !part->in_header && !hl_body_in_subscript(body, cast) &&
            !hl_body_invariance(body, part->parent))
            g_ptr_array_add(found, (void *)part->parent);
    }
    return found;
}

GPtrArray *hl_wide_truncations(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *user = part->parent;
        const HlType to = (user->kind == HL_NODE_CAST ? user : hl_child(user, 0))->type;
        if (hl_node_is_scalar(node, HL_BASE_FLOAT) && !part->in_header && !part->in_inner_loop &&
            (user->kind == HL_NODE_CAST || (hl_node_is_assignment(user) && !part->is_store)) &&
            to.base == HL_BASE_INTEGER && !to.rank && to.size == sizeof(int64_t) &&
            !hl_body_invariance(body, node))
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}

static bool is_named_outside(const HlBody *body, const HlVariable *variable, const HlNode *update)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->variable == variable && !hl_node_holds(update, part->node))
            return true;
    return false;
}

bool hl_find_narrow_sum(const HlBody *body, HlNarrowSum *found)
{
    HL_EACH (const HlNode, total, body->stores) {
        const HlNode *update = hl_body_parent(body, total),
                     *term = hl_node_update(update, " + - ").operand;
        *found = (HlNarrowSum){total, term};
        if (term && total->variable && total->variable->storage != HL_STORAGE_INNER &&
            hl_type_is_real(total->type, sizeof(float)) &&
            hl_type_is_real(term->type, sizeof(double)) && !hl_node_names(term, total->variable) &&
            !hl_body_at(body, total)->in_inner_loop &&
            !is_named_outside(body, total->variable, update))
            return true;
    }
    return false;
}

GPtrArray *hl_complex_divisions(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (hl_node_says(part->node, "/") && !part->in_inner_loop &&
            hl_child(part->node, 1)->type.base == HL_BASE_COMPLEX &&
            !hl_node_is_constant(hl_child(part->node, 1)))
            g_ptr_array_add(found, (void *)part->node);
    return found;
}
