/* Bounds that fix a loop's count in a form that compilers miss, and bodies that repeat after a few
 * iterations. */
#include "correlate/source/patterns/patterns.h"

enum {
    LONGEST_PERIOD = 4
};

static bool add_bounds(const HlBody *body, const HlNode *test, const HlVariable *counter,
                       GPtrArray *tests)
{
    if (test->kind == HL_NODE_BINARY && hl_node_says(test, "&&"))
        return add_bounds(body, hl_child(test, 0), counter, tests) &&
               add_bounds(body, hl_child(test, 1), counter, tests);
    g_ptr_array_add(tests, (void *)test);
    const HlNode *bound = hl_child(test, 1);
    return hl_node_is_relation(test) && *test->text == '<' &&
           hl_child(test, 0)->variable == counter && hl_body_invariance(body, bound) &&
           (hl_node_is_scalar(bound, HL_BASE_INTEGER) || hl_node_is_scalar(bound, HL_BASE_FLOAT));
}

GPtrArray *hl_indirect_bounds(const HlBody *body)
{
    GPtrArray *tests = g_ptr_array_new();
    const HlNode *init = hl_child(body->root, 0), *counter = hl_child(init, 0),
                 *step = hl_child(body->root, 2);
    int64_t amount = 1;
    const bool counts_up =
        !body->is_fortran && hl_node_is_assignment(init) && counter->variable &&
        hl_node_is_scalar(counter, HL_BASE_INTEGER) &&
        hl_child(step, 0)->variable == counter->variable &&
        (hl_node_says(step, "++") ||
         (hl_node_says(step, "+=") && hl_build_fold(hl_child(step, 1), &amount) && amount > 0)) &&
        !hl_node_assigns(hl_child(body->root, 3), counter->variable);
    if (!counts_up || !add_bounds(body, hl_child(body->root, 1), counter->variable, tests) ||
        (tests->len == 1 && hl_child(tests->pdata[0], 1)->type.base != HL_BASE_FLOAT))
        g_ptr_array_set_size(tests, 0);
    return tests;
}

const HlNode *hl_real_counter(const HlBody *body)
{
    const HlNode *test = hl_child(body->root, 1), *counter = hl_child(test, 0), *found = NULL;
    if (!hl_node_is_relation(test) || !counter->variable ||
        !hl_node_is_scalar(counter, HL_BASE_FLOAT) || !hl_body_invariance(body, hl_child(test, 1)))
        return NULL;
    HL_EACH (const HlNode, store, body->stores) {
        const HlOccurrence *part = hl_body_at(body, store);
        const HlNode *update = part->parent, *value = hl_child(update ?: store, 1);
        if (store->variable != counter->variable)
            continue;
        if (update && hl_node_is_assignment(update) && hl_word_among(value->text, " + - ") &&
            hl_node_equal(hl_child(value, 0), store))
            value = hl_child(value, 1);
        else if (!update || !hl_word_among(update->text, " += -= "))
            return NULL;
        if (found || (part->is_conditional && !part->in_header) || part->in_inner_loop ||
            !hl_body_invariance(body, value))
            return NULL;
        found = counter;
    }
    return found;
}

static bool read_periodic(const HlBody *body, const HlNode *node, HlPeriodicPart *part)
{
    const bool is_call = body->is_fortran && hl_word_among(hl_node_callee(node), " mod modulo ");
    int64_t operand;
    *part = (HlPeriodicPart){node, .dividend = hl_child(node, is_call)};
    if ((!is_call && (node->kind != HL_NODE_BINARY || !hl_word_among(node->text, " / % >> & "))) ||
        !hl_node_is_scalar(node, HL_BASE_INTEGER) ||
        !hl_body_offset(body, part->dividend, &part->offset) ||
        !hl_build_fold(hl_child(node, 1 + is_call), &operand) || operand < 1 ||
        operand > LONGEST_PERIOD)
        return false;
    part->is_quotient = hl_word_among(node->text, " / >> ");
    part->period = hl_node_says(node, ">>") ? 1 << operand : operand + hl_node_says(node, "&");
    return part->period > 1 && part->period <= LONGEST_PERIOD &&
           (!hl_node_says(node, "&") || !(part->period & operand));
}

GArray *hl_periodic_parts(const HlBody *body)
{
    GArray *found = g_array_new(false, false, sizeof(HlPeriodicPart));
    HL_EACH_IN (const HlOccurrence, each, body->parts) {
        const HlNode *node = each->node, *value = hl_child(node, 1);
        HlPeriodicPart part = {node, .period = 2};
        const bool alternates = hl_node_is_assignment(node) && hl_child(node, 0)->variable &&
                                hl_body_is_top_level(body, node) && value->kind == HL_NODE_UNARY &&
                                hl_node_says(value, "-") &&
                                hl_node_equal(hl_child(value, 0), hl_child(node, 0)) &&
                                hl_body_definition(body, hl_child(node, 0)->variable);
        if (!each->in_header && (alternates || read_periodic(body, node, &part)) &&
            (!found->len || part.period == g_array_index(found, HlPeriodicPart, 0).period))
            g_array_append_val(found, part);
    }
    return found;
}

const HlNode *hl_masked_subscript(const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        HlPeriodicPart periodic;
        if (node->kind == HL_NODE_BINARY && hl_node_says(node, "&") && !part->in_inner_loop &&
            hl_body_in_subscript(body, node) && hl_body_follows_counter(body, hl_child(node, 0)) &&
            hl_body_invariance(body, hl_child(node, 1)) && !read_periodic(body, node, &periodic))
            return node;
    }
    return NULL;
}

static bool only_steps(const HlBody *body, const HlVariable *variable, const char *operation)
{
    unsigned steps = 0;
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *step = hl_body_parent(body, store);
        if (store->variable != variable)
            continue;
        if (step->kind != HL_NODE_STEP || !hl_node_says(step, operation) ||
            (hl_body_at(body, step)->is_conditional && !hl_body_at(body, step)->in_header))
            return false;
        steps++;
    }
    return steps == 1;
}

const HlNode *hl_inward_test(const HlBody *body)
{
    const HlNode *test = hl_child(body->root, 1);
    const HlVariable *low = hl_child(test, 0)->variable, *high = hl_child(test, 1)->variable;
    if (!hl_node_says(test, "<") || !low || !high || low->type.rank || body->has_effects ||
        body->has_jumps || body->root->loop->has_inner || !only_steps(body, low, "++") ||
        !only_steps(body, high, "--"))
        return NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *index = hl_child(part->node, 1);
        const HlVariable *end =
            (index->kind == HL_NODE_STEP && index->value ? hl_child(index, 0) : index)->variable;
        if (part->node->kind == HL_NODE_INDEX && !part->node->type.rank && end != low &&
            end != high)
            return NULL;
    }
    return test;
}
