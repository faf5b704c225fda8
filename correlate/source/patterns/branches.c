/* Branches, and what only some iterations do. */
#include "correlate/source/patterns/patterns.h"

static bool has_variable(const HlNode *node)
{
    bool found = node->variable && node->variable->storage != HL_STORAGE_CONSTANT;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = has_variable(node->children[i]);
    return found;
}

GPtrArray *hl_invariant_branches(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *test = hl_child(node, 0);
        if ((node->kind == HL_NODE_IF || node->kind == HL_NODE_CHOICE) && !part->in_header &&
            has_variable(test) && hl_body_invariance(body, test))
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}

/* A number, a pointer, or a container whose elements are used. */
static bool is_loaded(const HlBody *body, const HlOccurrence *part)
{
    const HlNode *node = part->node;
    const bool is_base = node == hl_child(part->parent, 0);
    if (!hl_node_is_access(node) || part->is_store || part->parent->kind == HL_NODE_ADDRESS ||
        (is_base && part->parent->kind == HL_NODE_MEMBER))
        return false;
    if (node->type.is_container)
        return is_base && part->parent->kind == HL_NODE_INDEX;
    return node->type.rank ? node->type.is_pointer && !body->is_fortran
                           : node->type.base && node->type.base != HL_BASE_RECORD;
}

static bool is_always_read(const HlBody *body, const HlNode *node)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (!part->is_conditional && hl_node_equal(part->node, node))
            return true;
    return false;
}

GPtrArray *hl_conditional_reads(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    const HlNode *last = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (!part->is_conditional || part->in_header || (last && hl_node_holds(last, node)) ||
            !is_loaded(body, part) || !hl_body_invariance(body, node))
            continue;
        last = node;
        if (hl_body_may_fault(body, node) && !hl_nodes_have(found, node) &&
            !is_always_read(body, node))
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}

bool hl_always_stores(const HlNode *node, const HlNode *target)
{
    if (node->kind == HL_NODE_IF)
        return hl_always_stores(hl_child(node, 1), target) &&
               hl_always_stores(hl_child(node, 2), target);
    bool found = (node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP) &&
                 hl_node_equal(hl_child(node, 0), target);
    for (uint32_t i = 0; node->kind == HL_NODE_BLOCK && i < node->count && !found; i++)
        found = hl_always_stores(node->children[i], target);
    return found;
}

/* Also through an index that an earlier statement sets, as k = row * n + i. */
static bool is_even(const HlBody *body, const HlNode *subscript)
{
    if (hl_body_is_affine(body, subscript))
        return true;
    if (subscript->kind == HL_NODE_BINARY && hl_word_among(subscript->text, " + - "))
        return is_even(body, hl_child(subscript, 0)) && is_even(body, hl_child(subscript, 1));
    const HlNode *set = subscript->variable ? hl_body_definition(body, subscript->variable) : NULL;
    return set && !hl_body_at(body, set)->is_conditional &&
           set->tokens.end <= subscript->tokens.begin && is_even(body, hl_child(set, 1));
}

static bool steps_evenly(const HlBody *body, const HlNode *access)
{
    bool holds = body->header.counter, moves = false;
    for (; holds && access != hl_access_root(access); access = hl_child(access, 0))
        for (uint32_t i = 1; i < access->count; i++) {
            holds &= is_even(body, access->children[i]);
            moves |= !hl_body_invariance(body, access->children[i]);
        }
    return holds && moves && access->variable && !hl_node_assigns(body->root, access->variable);
}

/* Whether every path through a statement or expression reads or writes an element. */
static bool always_touches(const HlNode *node, const HlNode *element)
{
    if (hl_node_equal(node, element))
        return true;
    if (node->kind == HL_NODE_IF || node->kind == HL_NODE_CHOICE)
        return always_touches(hl_child(node, 0), element) ||
               (always_touches(hl_child(node, 1), element) &&
                always_touches(hl_child(node, 2), element));
    const uint32_t count = hl_word_among(node->text, " && || ") ? MIN(node->count, 1) : node->count;
    for (uint32_t i = 0; i < count; i++) {
        if (always_touches(node->children[i], element))
            return true;
        if (hl_node_has_kind(node->children[i], HL_NODE_LEAVE, NULL))
            break;
    }
    return false;
}

GPtrArray *hl_conditional_elements(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (!part->is_conditional || part->in_header || part->in_inner_loop || node->type.rank ||
            node->kind != HL_NODE_INDEX || !is_loaded(body, part) || !steps_evenly(body, node) ||
            hl_nodes_have(body->stores, node) || hl_nodes_have(found, node))
            continue;
        /* Compilers may know that a C array of fixed size has the element. */
        const HlVariable *array = hl_access_root(node)->variable;
        if ((array->type.is_pointer || hl_child(node, 0)->type.is_pointer ||
             array->type.is_container || hl_child(node, 0)->type.is_container ||
             array->storage == HL_STORAGE_PARAMETER || body->is_fortran) &&
            !always_touches(hl_child(body->root, 3), node))
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}

GPtrArray *hl_conditional_stores(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        if (part->node->kind != HL_NODE_IF || !hl_body_is_top_level(body, part->node))
            continue;
        HL_EACH (const HlNode, store, body->stores)
            if (hl_node_holds(part->node, store) && !store->type.rank &&
                steps_evenly(body, store) && !hl_always_stores(part->node, store) &&
                !hl_nodes_have(found, store))
                g_ptr_array_add(found, (void *)store);
    }
    return found;
}

const HlNode *hl_skipping_guard(const HlBody *body)
{
    const HlNode *guard = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        if (part->node->kind != HL_NODE_LEAVE && part->node->kind != HL_NODE_UNKNOWN)
            continue;
        if (guard || part->in_inner_loop || !hl_word_among(part->node->text, " continue cycle ") ||
            part->node->loop)
            return NULL;
        guard =
            part->parent->kind == HL_NODE_BLOCK ? hl_body_parent(body, part->parent) : part->parent;
        if (guard->kind != HL_NODE_IF || hl_node_unwrapped(hl_child(guard, 1)) != part->node ||
            hl_child(guard, 2)->kind != HL_NODE_EMPTY ||
            hl_body_parent(body, guard) != hl_child(body->root, 3))
            return NULL;
    }
    return guard;
}

GPtrArray *hl_stores_after(const HlBody *body, const HlNode *guard)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH (const HlNode, store, body->stores)
        if (store->tokens.begin >= guard->tokens.end && !store->type.rank &&
            steps_evenly(body, store) && !hl_nodes_have(found, store))
            g_ptr_array_add(found, (void *)store);
    return found;
}

/* The variable that `k++`, `k += 1` or `k = k + 1` advances; else NULL. */
static const HlVariable *advanced_by(const HlNode *node)
{
    const HlVariable *variable = hl_child(node, 0)->variable;
    const HlNode *step = hl_node_update(node, " + ").operand;
    int64_t amount;
    if (node->kind == HL_NODE_STEP)
        return hl_node_says(node, "++") ? variable : NULL;
    return step && hl_build_fold(step, &amount) && amount == 1 ? variable : NULL;
}

bool hl_find_packing(const HlBody *body, HlPacking *packing)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *branch = part->node, *arm = hl_node_unwrapped(hl_child(branch, 1));
        if (branch->kind != HL_NODE_IF || hl_child(branch, 2)->kind != HL_NODE_EMPTY ||
            part->in_inner_loop || (arm->kind == HL_NODE_BLOCK && arm->count != 2))
            continue;
        const HlNode *store =
            arm->kind != HL_NODE_BLOCK ? arm : hl_child(arm, advanced_by(hl_child(arm, 0)) != NULL);
        const HlNode *target = hl_child(store, 0), *index = hl_child(target, 1);
        const HlNode *step = arm == store ? index : hl_child(arm, store == hl_child(arm, 0));
        const HlVariable *next = advanced_by(step);
        if (next && !next->type.rank && hl_node_is_assignment(store) &&
            target->kind == HL_NODE_INDEX && target->count == 2 &&
            (arm == store ? step->value == 1 : index->variable == next) &&
            hl_node_is_pure(hl_child(target, 0), body->is_fortran) &&
            hl_node_is_pure(hl_child(store, 1), body->is_fortran) &&
            hl_node_is_pure(hl_child(branch, 0), body->is_fortran) &&
            !hl_node_names(hl_child(store, 1), next)) {
            *packing = (HlPacking){branch, store, step};
            return true;
        }
    }
    return false;
}

static bool selects_range(const HlBody *body, const HlNode *test)
{
    if (test->kind == HL_NODE_BINARY && hl_node_says(test, "&&"))
        return selects_range(body, hl_child(test, 0)) && selects_range(body, hl_child(test, 1));
    if (hl_body_invariance(body, test))
        return true;
    bool holds = hl_node_is_relation(test);
    for (uint32_t side = 0; side < 2 && holds; side++) {
        const HlNode *value = hl_child(test, side);
        /* A distance that must be small. */
        if (hl_word_among(hl_node_callee(value), " abs labs ") && (*test->text == '<') == !side)
            value = hl_child(value, 1);
        holds = hl_node_is_scalar(value, HL_BASE_INTEGER) && hl_body_steps_evenly(body, value);
    }
    return holds;
}

/* The one statement of a body that does more than compute an integer; else NULL. */
static const HlNode *only_work(const HlBody *body, const HlNode *node)
{
    const HlNode *found = NULL;
    if (node->kind != HL_NODE_BLOCK)
        return node;
    for (uint32_t i = 0; i < node->count; i++) {
        const HlNode *statement = hl_node_unwrapped(node->children[i]),
                     *target = hl_child(statement, 0);
        if ((statement->kind == HL_NODE_ASSIGN || statement->kind == HL_NODE_STEP) &&
            target->variable && hl_node_is_scalar(target, HL_BASE_INTEGER) &&
            hl_body_steps_evenly(body, target))
            continue;
        if (found)
            return NULL;
        found = statement;
    }
    return found;
}

/* `else break`, or `else if (was_inside) break`. */
static bool only_leaves(const HlNode *arm)
{
    arm = hl_node_unwrapped(arm);
    if (arm->kind == HL_NODE_IF && hl_child(arm, 0)->variable &&
        hl_child(arm, 2)->kind == HL_NODE_EMPTY)
        arm = hl_node_unwrapped(hl_child(arm, 1));
    return arm->kind == HL_NODE_LEAVE && hl_word_among(arm->text, " break exit ");
}

const HlNode *hl_range_test(const HlBody *body)
{
    const HlNode *branch = only_work(body, hl_child(body->root, 3));
    if (!body->header.counter || !branch || branch->kind != HL_NODE_IF)
        return NULL;
    const HlNode *test = hl_child(branch, 0), *work = hl_child(branch, 1),
                 *rest = hl_child(branch, 2);
    HL_EACH (const HlNode, store, body->stores)
        if (store->variable && hl_node_holds(work, store) && hl_node_names(test, store->variable))
            return NULL;
    return (rest->kind == HL_NODE_EMPTY || only_leaves(rest)) &&
                   !hl_node_has_kind(work, HL_NODE_LEAVE, NULL) &&
                   !hl_body_invariance(body, test) && selects_range(body, test)
               ? test
               : NULL;
}

GPtrArray *hl_boolean_masks(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *test = node, *user = part->parent;
        if (!node->type.is_boolean || !hl_node_is_access(node) || part->in_inner_loop ||
            part->in_header || (node->kind == HL_NODE_NAME && !node->type.rank) ||
            (node->type.rank && !body->is_fortran) || hl_body_invariance(body, node))
            continue;
        for (; hl_word_among(user->text, " ! && || "); user = hl_body_parent(body, user))
            test = user;
        if ((user->kind == HL_NODE_IF || user->kind == HL_NODE_CHOICE) && hl_child(user, 0) == test)
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}
