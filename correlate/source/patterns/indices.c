/* Subscripts that would step evenly, but for their type, a choice or a remainder. */
#include "correlate/source/patterns/patterns.h"

static bool wraps(HlType type, bool signed_wraps)
{
    return !type.rank && type.base == HL_BASE_INTEGER && type.size && type.size < 8 &&
           (type.is_unsigned || type.size < 4 || signed_wraps);
}

static bool names_any(const HlNode *node, const GPtrArray *variables)
{
    HL_EACH (const HlVariable, variable, variables)
        if (hl_node_names(node, variable))
            return true;
    return false;
}

static bool is_linear(const HlBody *body, const HlNode *node, const GPtrArray *indices)
{
    if (node->variable && g_ptr_array_find((GPtrArray *)indices, node->variable, NULL))
        return true;
    if (!names_any(node, indices))
        return hl_body_invariance(body, node);
    const HlNode *left = hl_child(node, 0), *right = hl_child(node, 1);
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - * ") &&
           is_linear(body, left, indices) && is_linear(body, right, indices) &&
           (*node->text != '*' || !names_any(left, indices) || !names_any(right, indices));
}

static bool only_indexes(const HlBody *body, const HlVariable *variable)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->variable == variable && !part->is_store &&
            !hl_body_in_subscript(body, part->node))
            return false;
    return true;
}

static bool may_miss_bound(const HlLoopHeader *header, bool signed_wraps)
{
    const HlType own = header->counter->type, bound = header->bound->type;
    int64_t known;
    if (!wraps(own, signed_wraps) || hl_build_fold(header->bound, &known) ||
        bound.base != HL_BASE_INTEGER)
        return false;
    return bound.size > own.size || header->step != 1 || g_str_equal(header->relation, "<=");
}

/* Whether the loop's bounds show that the counter plus a constant does not wrap around. */
static bool stays_in_range(const HlBody *body, const HlNode *index)
{
    const HlLoopHeader *header = &body->header;
    int64_t offset, known;
    if (!hl_body_offset(body, index, &offset))
        return false;
    if (offset < 0)
        return hl_build_fold(header->start, &known) && known + offset >= 0;
    return offset <= (header->relation[1] != '=') || hl_build_fold(header->bound, &known);
}

GPtrArray *hl_wrapping_indices(const HlBody *body, bool signed_wraps, const HlNode **culprit)
{
    const HlLoopHeader *header = &body->header;
    GPtrArray *indices = g_ptr_array_new();
    *culprit = NULL;
    if (!header->counter || body->is_fortran || header->step <= 0 || *header->relation == '>' ||
        !hl_node_is_scalar(hl_child(hl_child(body->root, 0), 0), HL_BASE_INTEGER))
        return indices;
    if (may_miss_bound(header, signed_wraps))
        *culprit = hl_child(body->root, 1);
    g_ptr_array_add(indices, (void *)header->counter);
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *value = hl_child(node, 1);
        const HlVariable *target = hl_child(node, 0)->variable;
        if (!names_any(value, indices) || !is_linear(body, value, indices))
            continue;
        if (target && target->storage == HL_STORAGE_INNER &&
            hl_body_definition(body, target) == node && wraps(target->type, signed_wraps) &&
            only_indexes(body, target))
            g_ptr_array_add(indices, (void *)target);
        else if (node->kind == HL_NODE_INDEX && !stays_in_range(body, value) &&
                 wraps(value->type, signed_wraps))
            *culprit = *culprit ?: value;
    }
    if (!*culprit)
        g_ptr_array_set_size(indices, 0);
    else if (header->counter->type.size == 8)
        g_ptr_array_remove_index(indices, 0);
    return indices;
}

/* What the straight statements of an arm leave in a variable. */
static const HlNode *value_in(const HlNode *arm, const HlVariable *variable)
{
    const HlNode *value = NULL;
    for (uint32_t i = 0; i < (arm->kind == HL_NODE_BLOCK ? arm->count : 1); i++) {
        const HlNode *statement = arm->kind == HL_NODE_BLOCK ? arm->children[i] : arm;
        if (!hl_node_assigns(statement, variable))
            continue;
        if (value || !hl_node_is_assignment(statement) ||
            hl_child(statement, 0)->variable != variable)
            return NULL;
        value = hl_child(statement, 1);
        /* dif = donor */
        for (uint32_t k = 0; value->variable && k < i; k++)
            if (hl_node_assigns(arm->children[k], value->variable))
                return value_in(arm, value->variable);
    }
    return value;
}

const HlNode *hl_chosen_value(const HlChosenAccess *choice, const HlNode *node, bool holds)
{
    const HlNode *statement = choice->statement;
    if (node->variable && statement->kind == HL_NODE_IF)
        return value_in(hl_child(statement, holds ? 1 : 2), node->variable);
    if (node->variable && hl_node_is_assignment(statement) &&
        hl_child(statement, 0)->variable == node->variable)
        node = hl_child(statement, 1);
    return node->kind == HL_NODE_CHOICE && hl_child(node, 0) == choice->test
               ? hl_child(node, holds ? 1 : 2)
               : NULL;
}

/* The top-level statement that has all assignments to a variable; else NULL. */
static const HlNode *assigning_statement(const HlBody *body, const HlVariable *variable)
{
    const HlNode *found = NULL;
    HL_EACH (const HlNode, store, body->stores) {
        if (store->variable != variable)
            continue;
        const HlNode *statement = store;
        while (hl_body_at(body, statement)->parent && !hl_body_is_top_level(body, statement))
            statement = hl_body_parent(body, statement);
        if (found && found != statement)
            return NULL;
        found = statement;
    }
    return found;
}

/* c - 1, after c = x + y * width. */
static bool is_near_local(const HlBody *body, const HlNode *node)
{
    if (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ") &&
        hl_body_invariance(body, hl_child(node, 1)))
        node = hl_child(node, 0);
    const HlNode *definition = node->variable ? hl_body_definition(body, node->variable) : NULL;
    return definition && hl_body_is_top_level(body, definition) &&
           definition->tokens.end <= node->tokens.begin &&
           hl_body_is_affine(body, hl_child(definition, 1));
}

/* i + 2, or min(i + 2, n) */
static bool follows_counter(const HlBody *body, const HlNode *node)
{
    return hl_body_is_affine(body, node) || is_near_local(body, node) ||
           (node->count == 3 && hl_word_among(hl_node_callee(node), " min max ") &&
            hl_body_is_affine(body, hl_child(node, 1)) &&
            hl_body_is_affine(body, hl_child(node, 2)));
}

/* Finds the one choice that a subscript rests on. Returns false if it rests on anything else. */
static bool trace(const HlBody *body, const HlNode *node, HlChosenAccess *choice)
{
    if (hl_body_is_affine(body, node))
        return true;
    if (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - "))
        return trace(body, hl_child(node, 0), choice) && trace(body, hl_child(node, 1), choice);
    const HlNode *statement =
        node->variable ? assigning_statement(body, node->variable) : hl_body_statement(body, node);
    if (!statement || !hl_body_is_top_level(body, statement) ||
        (node->variable && statement->tokens.end > node->tokens.begin) ||
        (choice->statement && choice->statement != statement))
        return false;
    const HlNode *branch = !node->variable                 ? node
                           : statement->kind == HL_NODE_IF ? statement
                                                           : hl_child(statement, 1);
    if (choice->test && choice->test != hl_child(branch, 0))
        return false;
    choice->statement = statement;
    choice->test = hl_child(branch, 0);
    const HlNode *yes = hl_chosen_value(choice, node, true),
                 *no = hl_chosen_value(choice, node, false);
    return yes && no && follows_counter(body, yes) && follows_counter(body, no);
}

GArray *hl_chosen_accesses(const HlBody *body)
{
    GArray *found = g_array_new(false, false, sizeof(HlChosenAccess));
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        HlChosenAccess choice = {.access = node};
        bool fits = node->kind == HL_NODE_INDEX && !node->type.rank && !part->is_store &&
                    body->header.counter && hl_body_keeps(body, node);
        const HlNode *array = node;
        for (; fits && array->kind == HL_NODE_INDEX; array = hl_child(array, 0))
            for (uint32_t i = 1; i < array->count; i++)
                fits &= trace(body, array->children[i], &choice);
        if (fits && choice.test && hl_node_is_pure(choice.test, body->is_fortran) &&
            !hl_body_invariance(body, choice.test) && hl_body_invariance(body, array))
            g_array_append_val(found, choice);
    }
    return found;
}

/* Adds up the terms of a sum: counts[0] the counter, [1] the length and [2] constants. */
static bool count_terms(const HlBody *body, const HlNode *node, const HlNode *length, int64_t sign,
                        int64_t counts[3])
{
    int64_t value;
    if (node->variable == body->header.counter || hl_node_equal(node, length)) {
        counts[node->variable != body->header.counter] += sign;
        return true;
    }
    if (hl_build_fold(node, &value)) {
        counts[2] += sign * (int32_t)value;
        return value == (int32_t)value;
    }
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ") &&
           count_terms(body, hl_child(node, 0), length, sign, counts) &&
           count_terms(body, hl_child(node, 1), length, *node->text == '+' ? sign : -sign, counts);
}

GArray *hl_modulo_indices(const HlBody *body)
{
    GArray *found = g_array_new(false, false, sizeof(HlModuloIndex));
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *length = hl_child(node, node->count - 1);
        const bool is_remainder = body->is_fortran
                                      ? hl_word_among(hl_node_callee(node), " mod modulo ")
                                      : node->kind == HL_NODE_BINARY && hl_node_says(node, "%");
        int64_t counts[3] = {0}, known;
        if (is_remainder && body->header.counter && !part->in_header &&
            hl_node_is_scalar(length, HL_BASE_INTEGER) && !hl_build_fold(length, &known) &&
            hl_body_invariance(body, length) &&
            count_terms(body, hl_child(node, node->count - 2), length, 1, counts) &&
            counts[0] == 1 && (counts[1] == 0 || counts[1] == 1))
            g_array_append_vals(found, &(HlModuloIndex){node, length, counts[2]}, 1);
    }
    return found;
}

GPtrArray *hl_pointer_arrays(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *element = part->node, *array = hl_child(element, 0);
        if (body->is_fortran && element->kind == HL_NODE_INDEX && array->type.is_pointer &&
            array->type.rank && !hl_body_invariance(body, hl_child(element, 1)) &&
            !hl_nodes_have(found, array))
            g_ptr_array_add(found, (void *)array);
    }
    return found;
}
