/* Reductions that are spread over the arms of a branch. */
#include "correlate/source/patterns/patterns.h"

/* The total of `total += term`, `total = total - term` and the like; else NULL. */
static const HlNode *read_update(const HlBody *body, const HlNode *arm, HlUpdate *update)
{
    *update = hl_node_update(hl_node_unwrapped(arm), " + - ");
    const HlNode *total = update->target;
    if (!total || !total->variable)
        return NULL;
    const HlType term = update->operand->type;
    /* The choice would convert the terms to one type, before the total's. */
    return !term.rank && term.size && term.base == total->type.base &&
                   term.size == total->type.size && term.is_unsigned == total->type.is_unsigned &&
                   !hl_node_names(update->operand, total->variable) &&
                   hl_node_is_pure(update->operand, body->is_fortran)
               ? total
               : NULL;
}

bool hl_find_split_sum(const HlBody *body, HlSplitSum *sum)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *branch = sum->branch = part->node;
        if (branch->kind != HL_NODE_IF || !hl_body_is_top_level(body, branch))
            continue;
        sum->total = read_update(body, hl_child(branch, 1), &sum->arms[0]);
        const HlNode *other = read_update(body, hl_child(branch, 2), &sum->arms[1]);
        if (sum->total && other && hl_node_equal(sum->total, other) &&
            !hl_node_names(hl_child(branch, 0), other->variable) &&
            !hl_body_invariance(body, hl_child(branch, 0)))
            return true;
    }
    return false;
}

/* The assignment of `if (x < best) best = x`; else NULL. */
static const HlNode *read_extremum(const HlNode *branch, bool *is_least)
{
    const HlNode *test = hl_child(branch, 0), *keep = hl_node_unwrapped(hl_child(branch, 1));
    if (branch->kind != HL_NODE_IF || !hl_node_is_relation(test) || !hl_node_is_assignment(keep) ||
        !hl_child(keep, 0)->variable)
        return NULL;
    for (uint32_t side = 0; side < 2; side++) {
        *is_least = (*test->text == '<') == !side;
        if (hl_node_equal(hl_child(test, side), hl_child(keep, 1)) &&
            hl_node_equal(hl_child(test, !side), hl_child(keep, 0)))
            return keep;
    }
    return NULL;
}

bool hl_find_exclusive_extrema(const HlBody *body, HlExclusiveExtrema *pair)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *next = hl_child(part->node, 2);
        bool starts_with_least, ends_with_least;
        const HlNode *first = read_extremum(part->node, &starts_with_least),
                     *second = first ? read_extremum(next, &ends_with_least) : NULL;
        if (second && starts_with_least != ends_with_least &&
            hl_child(next, 2)->kind == HL_NODE_EMPTY && hl_body_is_top_level(body, part->node) &&
            hl_node_equal(hl_child(first, 1), hl_child(second, 1)) &&
            hl_node_is_pure(hl_child(first, 1), body->is_fortran)) {
            *pair =
                (HlExclusiveExtrema){part->node, hl_child(starts_with_least ? first : second, 0),
                                     hl_child(starts_with_least ? second : first, 0)};
            return true;
        }
    }
    return false;
}

static bool is_truth_value(const HlNode *node)
{
    return hl_node_is_relation(node) || hl_word_among(node->text, " == != ! && || ");
}

static bool read_flag_update(const HlBody *body, const HlNode *flag, HlFlagUpdate *found)
{
    const HlNode *update = hl_body_parent(body, flag), *value = hl_child(update, 1);
    const HlNode *operation = hl_node_is_assignment(update) ? value : update;
    *found = (HlFlagUpdate){flag, update, .is_set = strchr(operation->text ?: "", '|')};
    if (update->kind != HL_NODE_ASSIGN || hl_body_statement(body, update) != update)
        return false;
    if (hl_node_is_assignment(update) && value->kind == HL_NODE_NUMBER)
        return hl_body_at(body, update)->is_conditional;
    found->test = hl_child(operation, 1);
    return operation->count == 2 && hl_node_equal(hl_child(operation, 0), flag) &&
           (hl_word_among(operation->text, " && || ") ||
            (hl_word_among(operation->text, " & | &= |= ") && is_truth_value(found->test))) &&
           hl_node_is_pure(found->test, body->is_fortran) && hl_body_is_top_level(body, update);
}

static bool is_only_updated(const HlBody *body, const HlFlagUpdate *found)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (hl_node_equal(part->node, found->flag) &&
            (!hl_node_holds(found->update, part->node) ||
             (found->test && hl_node_holds(found->test, part->node))))
            return false;
    return true;
}

bool hl_find_flag(const HlBody *body, HlFlagUpdate *found)
{
    if (body->has_effects || body->has_jumps || body->root->loop->has_inner)
        return false;
    g_autoptr(GPtrArray) cells = hl_stored_totals(body);
    HL_EACH (const HlNode, store, body->stores)
        if (hl_node_is_scalar(store, HL_BASE_INTEGER) && !store->type.is_volatile &&
            !store->type.is_atomic &&
            (store->variable ? store->variable->storage != HL_STORAGE_INNER
                             : hl_nodes_have(cells, store)) &&
            read_flag_update(body, store, found) && is_only_updated(body, found))
            return true;
    return false;
}
