/* Values that pass from one iteration to the next, though they form no chain. */
#include "correlate/source/patterns/patterns.h"

#define MAX_DEFINITIONS 8 /* that one value is traced through */

static bool is_stored(const HlBody *body, const HlVariable *variable)
{
    HL_EACH (const HlNode, store, body->stores)
        if (store->variable == variable)
            return true;
    return false;
}

/* Whether a value is computed anew from arrays, the counter and invariants. */
static bool is_fresh(const HlBody *body, const HlNode *node, int definitions)
{
    const HlVariable *variable = node->variable;
    if (variable && variable != body->header.counter && is_stored(body, variable)) {
        const HlNode *definition = hl_body_definition(body, variable);
        return definitions && definition && hl_body_is_top_level(body, definition) &&
               is_fresh(body, hl_child(definition, 1), definitions - 1);
    }
    bool holds = hl_node_is_pure(node, body->is_fortran);
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = is_fresh(body, node->children[i], definitions);
    return holds;
}

static bool is_read_before(const HlBody *body, const HlNode *target)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->variable == target->variable)
            return part->node != target && !part->in_header;
    return false;
}

GPtrArray *hl_previous_values(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH (const HlNode, store, body->stores) {
        const HlVariable *variable = store->variable;
        if (variable && body->header.counter && variable != body->header.counter &&
            !variable->type.rank && !body->has_effects && hl_body_definition(body, variable) &&
            is_read_before(body, store) && is_fresh(body, store, MAX_DEFINITIONS) &&
            !hl_body_invariance(body, hl_child(hl_body_parent(body, store), 1)))
            g_ptr_array_add(found, (void *)hl_body_parent(body, store));
    }
    return found;
}

GPtrArray *hl_extrema_by_reference(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *target = hl_child(part->parent, 0);
        if (hl_source_language(body->source) == HL_LANGUAGE_CXX && node->count == 3 &&
            hl_word_among(hl_node_callee(node), " min max ") &&
            hl_node_is_assignment(part->parent) && hl_node_is_pure(node, false) &&
            (hl_node_equal(hl_child(node, 1), target) || hl_node_equal(hl_child(node, 2), target)))
            g_ptr_array_add(found, (void *)node);
    }
    return found;
}

/* Whether `b` is `a` with the variable `to` in place of `from`. */
static bool is_renamed(const HlNode *a, const HlNode *b, const HlVariable *from,
                       const HlVariable *to)
{
    if (!hl_node_names(a, from) || a->variable)
        return a->variable == from ? b->variable == to : hl_node_equal(a, b);
    bool holds = a->kind == b->kind && a->text == b->text && a->count == b->count;
    for (uint32_t i = 0; i < a->count && holds; i++)
        holds = is_renamed(a->children[i], b->children[i], from, to);
    return holds;
}

static bool is_own_scalar(const HlBody *body, const HlNode *name)
{
    return name->variable && !name->type.rank && !name->type.is_volatile &&
           !name->type.is_reference && !name->type.shares_storage &&
           (body->is_fortran || name->variable->storage == HL_STORAGE_LOCAL ||
            name->variable->storage == HL_STORAGE_PARAMETER);
}

bool hl_find_position_search(const HlBody *body, HlPositionSearch *search)
{
    const HlVariable *counter = body->header.counter;
    const HlNode *branch = hl_node_unwrapped(hl_child(body->root, 3)), *test = hl_child(branch, 0),
                 *arm = hl_node_unwrapped(hl_child(branch, 1));
    const bool is_pair = arm->kind == HL_NODE_BLOCK && arm->count == 2;
    if (!counter || body->header.step != 1 || branch->kind != HL_NODE_IF ||
        hl_child(branch, 2)->kind != HL_NODE_EMPTY || !hl_word_among(test->text, " < > ") ||
        !hl_node_is_pure(test, body->is_fortran))
        return false;
    const bool is_first = hl_node_names(hl_child(test, 0), counter),
               locates_last = hl_child(hl_child(arm, 1), 1)->variable == counter;
    *search = (HlPositionSearch){branch,
                                 hl_child(test, !is_first),
                                 hl_child(test, is_first),
                                 is_pair ? hl_child(arm, !locates_last) : NULL,
                                 is_pair ? hl_child(arm, locates_last) : arm,
                                 hl_node_says(test, ">") == is_first};
    const HlNode *at = hl_child(search->locate, 0), *best = search->best;
    const HlType type = search->candidate->type;
    if (!hl_node_is_assignment(search->locate) ||
        hl_child(search->locate, 1)->variable != counter || !is_own_scalar(body, at) ||
        !hl_node_is_scalar(at, HL_BASE_INTEGER) || at->type.size < 4 ||
        hl_node_names(search->candidate, at->variable) || type.rank ||
        (type.base != HL_BASE_INTEGER && type.base != HL_BASE_FLOAT))
        return false;
    if (!is_pair)
        return is_renamed(search->candidate, best, counter, at->variable);
    return hl_node_is_assignment(search->keep) && is_own_scalar(body, best) &&
           hl_node_equal(hl_child(search->keep, 0), best) &&
           hl_node_equal(hl_child(search->keep, 1), search->candidate) &&
           !hl_node_names(search->candidate, best->variable) && best->type.base == type.base &&
           best->type.size == type.size && best->type.is_unsigned == type.is_unsigned;
}

static bool has_fixed_place(const HlBody *body, const HlNode *access)
{
    bool holds = true;
    for (; access != hl_access_root(access); access = hl_child(access, 0)) {
        for (uint32_t i = 1; i < access->count; i++)
            holds &= hl_body_invariance(body, access->children[i]) != HL_VARIANT;
        if (hl_child(access, 0)->type.is_pointer && !body->is_fortran)
            return holds && hl_body_invariance(body, hl_child(access, 0));
    }
    return holds && access->variable && access->variable->storage != HL_STORAGE_INNER;
}

static bool is_named_otherwise(const HlBody *body, const HlNode *cell)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (hl_node_is_access(part->node) && !hl_node_equal(part->node, cell) &&
            !(hl_node_is_access(part->parent) && part->node == hl_child(part->parent, 0)) &&
            !hl_body_spares(body, cell, part->node))
            return true;
    return false;
}

GPtrArray *hl_stored_totals(const HlBody *body)
{
    GPtrArray *found = g_ptr_array_new();
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = hl_body_parent(body, store);
        const HlNode *whole = store;
        while (whole->kind == HL_NODE_MEMBER && !hl_child(whole, 0)->type.rank)
            whole = hl_child(whole, 0);
        const HlVariable *variable = whole->variable;
        const bool in_memory = !variable || variable->type.is_reference ||
                               variable->storage == HL_STORAGE_MEMBER ||
                               variable->storage == HL_STORAGE_GLOBAL;
        if (in_memory && (update->kind == HL_NODE_ASSIGN || update->kind == HL_NODE_STEP) &&
            (hl_node_is_scalar(store, HL_BASE_INTEGER) ||
             hl_node_is_scalar(store, HL_BASE_FLOAT)) &&
            hl_node_is_pure(store, body->is_fortran) && has_fixed_place(body, store) &&
            !hl_nodes_have(found, store) && !is_named_otherwise(body, store))
            g_ptr_array_add(found, (void *)store);
    }
    return found;
}
