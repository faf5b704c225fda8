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

/* The comparison of an assignment's two sides, with its value on the left or right; else NULL. */
static const HlNode *comparison_for(const HlBody *body, const HlNode *keep)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (node == keep)
            break;
        for (uint32_t side = 0; side < 2 && hl_node_is_relation(node); side++)
            if (hl_node_equal(hl_child(node, side), hl_child(keep, 0)) &&
                hl_node_equal(hl_child(node, !side), hl_child(keep, 1)))
                return node;
    }
    return NULL;
}

static bool computes(const HlNode *node)
{
    bool found = node->kind == HL_NODE_CALL ||
                 (node->kind == HL_NODE_BINARY && node->type.base == HL_BASE_FLOAT);
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = computes(node->children[i]);
    return found;
}

static bool computes_after(const HlBody *body, const HlNode *statement)
{
    const HlNode *block = hl_body_parent(body, statement);
    bool is_after = false, found = false;
    for (uint32_t i = 0; block->kind == HL_NODE_BLOCK && i < block->count; i++) {
        found |= is_after && computes(block->children[i]);
        is_after |= block->children[i] == statement;
    }
    return found;
}

/* Whether a statement runs where the test fails: in the `else`, or after a `continue`. */
static bool needs_failure(const HlBody *body, const HlNode *test, const HlNode *statement)
{
    const HlNode *branch = hl_body_statement(body, test);
    return (branch->kind == HL_NODE_IF && hl_node_holds(hl_child(branch, 2), statement)) ||
           hl_node_unwrapped(hl_child(branch, 1))->kind == HL_NODE_LEAVE;
}

bool hl_find_best_so_far(const HlBody *body, const char *name, HlBestSoFar *found)
{
    const HlNode *keep = NULL;
    HL_EACH (const HlNode, store, body->stores)
        if (store->variable && hl_body_is_named(body, store, name))
            keep = hl_body_definition(body, store->variable);
    const HlVariable *best = keep ? hl_child(keep, 0)->variable : NULL;
    const HlNode *test = best ? comparison_for(body, keep) : NULL;
    if (!test || !hl_body_at(body, keep)->is_conditional || hl_body_at(body, keep)->in_inner_loop ||
        hl_node_names(hl_child(keep, 1), best))
        return false;
    /* A candidate that rests on the best so far would be a true chain. */
    HL_EACH_IN (const HlOccurrence, use, body->parts) {
        if (use->node == keep)
            break;
        if (use->node->variable == best && !hl_node_is_relation(use->parent))
            return false;
    }
    const bool beats = (*test->text == '>') == (hl_child(test, 1)->variable == best);
    *found =
        (HlBestSoFar){keep, beats != needs_failure(body, test, keep), computes_after(body, keep)};
    return true;
}

/* at + 1, at - 2, or at + length - 1 */
static bool moves_evenly(const HlBody *body, const HlNode *node, const HlVariable *at)
{
    return node->variable == at ||
           (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ") &&
            moves_evenly(body, hl_child(node, 0), at) &&
            hl_body_invariance(body, hl_child(node, 1)));
}

static bool wraps(const HlBody *body, const HlNode *value, const HlVariable *at)
{
    const bool is_remainder =
        value->kind == HL_NODE_BINARY
            ? hl_word_among(value->text, " & % ")
            : body->is_fortran && hl_word_among(hl_node_callee(value), " mod modulo iand ");
    if (is_remainder)
        return moves_evenly(body, hl_child(value, value->count - 2), at) &&
               hl_body_invariance(body, hl_child(value, value->count - 1));
    /* mod(at, length) + 1 */
    return body->is_fortran && value->kind == HL_NODE_BINARY && hl_node_says(value, "+") &&
           hl_body_invariance(body, hl_child(value, 1)) && wraps(body, hl_child(value, 0), at);
}

static bool is_reset(const HlBody *body, const HlNode *update, const HlVariable *at)
{
    const HlNode *arm = hl_body_parent(body, update)->kind == HL_NODE_BLOCK
                            ? hl_body_parent(body, update)
                            : update,
                 *branch = hl_body_parent(body, arm), *test = hl_child(branch, 0);
    return update->kind == HL_NODE_ASSIGN && hl_body_invariance(body, hl_child(update, 1)) &&
           branch->kind == HL_NODE_IF && hl_body_is_top_level(body, branch) &&
           (hl_node_is_relation(test) || hl_node_says(test, "==")) &&
           hl_node_names(hl_child(test, 0), at) && hl_body_invariance(body, hl_child(test, 1));
}

static bool is_even_step(const HlBody *body, const HlNode *update, const HlVariable *at)
{
    const HlNode *value = hl_child(update, 1);
    return update->kind == HL_NODE_STEP ||
           (hl_node_is_assignment(update)
                ? moves_evenly(body, value, at)
                : hl_word_among(update->text, " += -= ") && hl_body_invariance(body, value));
}

const HlNode *hl_find_ring_step(const HlBody *body, const char *name)
{
    const HlNode *wrap = NULL;
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = hl_body_parent(body, store);
        const HlVariable *at = store->variable;
        if (!at || !hl_body_is_named(body, store, name))
            continue;
        const bool is_always = !hl_body_at(body, update)->is_conditional;
        if (hl_body_at(body, update)->in_inner_loop || !hl_body_is_subscript(body, at))
            return NULL;
        if (is_always ? (hl_node_is_assignment(update) && wraps(body, hl_child(update, 1), at)) ||
                            (hl_word_among(update->text, " &= %= ") &&
                             hl_body_invariance(body, hl_child(update, 1)))
                      : is_reset(body, update, at))
            wrap = update;
        else if (!is_always || !is_even_step(body, update, at))
            return NULL;
    }
    return wrap;
}

const HlNode *hl_find_bounded_sum(const HlBody *body, const char *name)
{
    const HlNode *step = NULL;
    bool is_tested = false;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        if (!part->node->variable || !hl_body_is_named(body, part->node, name))
            continue;
        /* As in for (...; left > 0 && i < n; ...) */
        const HlNode *test = hl_child(body->root, 1);
        if (hl_node_says(test, "&&") && hl_node_holds(test, part->node) &&
            hl_node_is_relation(part->parent)) {
            is_tested = true;
            continue;
        }
        const HlNode *statement = hl_body_statement(body, part->node),
                     *target = hl_child(statement, 0), *value = hl_child(statement, 1);
        const bool is_target = part->node == target;
        if (statement->kind == HL_NODE_ASSIGN && hl_node_equal(target, part->node) &&
            (hl_word_among(statement->text, " += -= ")
                 ? is_target
                 : hl_node_says(statement, "=") && hl_node_says(value, "+") &&
                       hl_node_equal(hl_child(value, 0), target) &&
                       (is_target || part->parent == value)))
            step = statement;
        else if (statement->kind == HL_NODE_IF && hl_node_unwrapped(value)->kind == HL_NODE_LEAVE &&
                 hl_node_unwrapped(value)->loop)
            is_tested = true;
        else if (statement->kind != HL_NODE_LEAVE)
            return NULL;
    }
    return is_tested ? step : NULL;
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
                               (body->is_fortran && variable->storage == HL_STORAGE_PARAMETER) ||
                               variable->storage == HL_STORAGE_MEMBER ||
                               variable->storage == HL_STORAGE_GLOBAL;
        if (in_memory && (update->kind == HL_NODE_ASSIGN || update->kind == HL_NODE_STEP) &&
            (hl_node_is_scalar(store, HL_BASE_INTEGER) ||
             hl_node_is_scalar(store, HL_BASE_FLOAT)) &&
            hl_node_is_pure(store, body->is_fortran) && has_fixed_place(body, store) &&
            !(variable && hl_node_names(hl_child(body->root, 0), variable)) &&
            !hl_nodes_have(found, store) && !is_named_otherwise(body, store))
            g_ptr_array_add(found, (void *)store);
    }
    return found;
}
