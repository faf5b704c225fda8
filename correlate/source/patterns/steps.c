/* How the place of each access changes from one iteration to the next. */
#include "correlate/source/patterns/patterns.h"

enum {
    MAX_DEPTH = 12,
    LARGEST_STEP = 1 << 20,
};

typedef struct {
    unsigned kind;
    int64_t amount; /* of HL_STEP_CONSTANT; 0 for what stays */
} Step;

static const Step still = {HL_STEP_CONSTANT, 0}, invariant = {HL_STEP_INVARIANT, 0},
                  irregular = {HL_STEP_IRREGULAR, 0};

static bool moves(Step step)
{
    return step.kind != HL_STEP_CONSTANT || step.amount;
}

static Step sum_of(Step a, Step b)
{
    return (Step){MAX(a.kind, b.kind), a.amount + b.amount};
}

/* A factor of 0 stands for one that is not known. */
static Step scaled(Step step, int64_t factor)
{
    if (!moves(step) || step.kind == HL_STEP_IRREGULAR)
        return step;
    return !factor || ABS(factor / 2) > LARGEST_STEP || ABS(step.amount) > LARGEST_STEP
               ? invariant
               : (Step){step.kind, step.amount * factor};
}

static Step step_of(const HlBody *body, const HlNode *node, unsigned depth);
static Step place_step(const HlBody *body, const HlNode *node, unsigned depth);

/* By `k++`, `k += n` or `k = k + n`; else irregular. */
static Step increment_of(const HlBody *body, const HlNode *update, unsigned depth)
{
    const HlNode *amount = hl_child(update, 1);
    const char *sign = update->text;
    int64_t value = 1;
    if (hl_node_is_assignment(update) && amount->kind == HL_NODE_BINARY &&
        hl_child(amount, 0)->variable == hl_child(update, 0)->variable) {
        sign = amount->text;
        amount = hl_child(amount, 1);
    }
    if (!hl_word_among(sign, " ++ -- += -= + - "))
        return irregular;
    if (update->kind != HL_NODE_STEP && !hl_build_fold(amount, &value))
        return moves(step_of(body, amount, depth)) ? irregular : invariant;
    return scaled((Step){HL_STEP_CONSTANT, *sign == '+' ? 1 : -1}, value);
}

static bool is_inner_counter(const HlBody *body, const HlNode *update)
{
    const HlNode *loop = hl_body_parent(body, update);
    loop = loop->kind == HL_NODE_BLOCK ? hl_body_parent(body, loop) : loop;
    return loop->kind == HL_NODE_LOOP && loop != body->root &&
           !hl_node_holds(hl_child(loop, 3), update);
}

static Step variable_step(const HlBody *body, const HlVariable *variable, unsigned depth)
{
    if (variable == body->header.counter)
        return body->header.step ? scaled((Step){HL_STEP_CONSTANT, 1}, body->header.step)
                                 : invariant;
    const HlNode *definition = hl_body_definition(body, variable);
    if (definition && !hl_node_names(hl_child(definition, 1), variable))
        return hl_body_at(body, definition)->is_conditional &&
                       variable->storage != HL_STORAGE_INNER && !body->is_fortran
                   ? irregular
                   : step_of(body, hl_child(definition, 1), depth);
    Step total = still;
    HL_EACH (const HlNode, store, body->stores) {
        if (store->variable != variable)
            continue;
        const HlNode *update = hl_body_parent(body, store);
        const HlOccurrence *part = hl_body_at(body, update);
        if (is_inner_counter(body, update))
            continue;
        const bool is_sure = !part->in_inner_loop && part->parent &&
                             (part->in_header || !part->is_conditional || body->has_jumps);
        total = sum_of(total, is_sure ? increment_of(body, update, depth) : irregular);
    }
    return total;
}

static Step product_step(const HlBody *body, const HlNode *node, unsigned depth)
{
    const Step left = step_of(body, hl_child(node, 0), depth),
               right = step_of(body, hl_child(node, 1), depth);
    const bool shifts = hl_node_says(node, "<<");
    int64_t factor = 0;
    if (moves(right) && (moves(left) || shifts))
        return irregular;
    if (!hl_build_fold(hl_child(node, !moves(right)), &factor))
        factor = 0;
    else if (shifts)
        factor = factor >= 0 && factor < 20 ? 1 << factor : 0;
    return scaled(moves(right) ? right : left, factor);
}

/* Of a value: an integer, or a pointer in its elements. */
static Step step_of(const HlBody *body, const HlNode *node, unsigned depth)
{
    if (!depth--)
        return irregular;
    if (node->kind == HL_NODE_NAME)
        return variable_step(body, node->variable, depth);
    if (node->kind == HL_NODE_STEP || (node->kind == HL_NODE_CAST && !node->type.rank))
        return step_of(body, hl_child(node, 0), depth);
    if (node->kind == HL_NODE_CAST || node->kind == HL_NODE_ADDRESS)
        return scaled(node->kind == HL_NODE_CAST ? step_of(body, hl_child(node, 0), depth)
                                                 : place_step(body, hl_child(node, 0), depth),
                      0);
    if (hl_node_is_access(node))
        return moves(place_step(body, node, depth)) ? irregular : still;
    if (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " * << "))
        return product_step(body, node, depth);
    const bool is_sum = (node->kind == HL_NODE_BINARY || node->kind == HL_NODE_UNARY) &&
                        hl_word_among(node->text, " + - ");
    Step total = still;
    for (uint32_t i = 0; i < node->count; i++) {
        const Step own = step_of(body, node->children[i], depth);
        if (moves(own))
            total = sum_of(
                total, !is_sum ? irregular
                               : scaled(own, *node->text == '-' && i + 1 == node->count ? -1 : 1));
    }
    return total;
}

bool hl_body_steps_evenly(const HlBody *body, const HlNode *node)
{
    return hl_node_is_pure(node, body->is_fortran) &&
           step_of(body, node, MAX_DEPTH).kind != HL_STEP_IRREGULAR;
}

static int64_t size_of(const HlBody *body, const HlNode *node)
{
    /* A smart pointer may be larger. */
    if (node->type.is_pointer)
        return hl_source_language(body->source) == HL_LANGUAGE_CXX ? 0 : sizeof(void *);
    return node->type.rank || node->type.base == HL_BASE_RECORD ? 0 : node->type.size;
}

/* An array statement runs along its first section. */
static Step section_step(const HlNode *node)
{
    const int64_t size = node->type.base == HL_BASE_RECORD ? 0 : node->type.size;
    const HlNode *first = hl_child(node, 1);
    const bool is_consecutive =
        node->kind != HL_NODE_INDEX ||
        (first->kind == HL_NODE_SECTION && hl_child(first, 2)->kind == HL_NODE_EMPTY);
    return scaled((Step){HL_STEP_CONSTANT, 1}, is_consecutive ? size : 0);
}

/* Of an access's address, in bytes. */
static Step place_step(const HlBody *body, const HlNode *node, unsigned depth)
{
    const HlNode *base = hl_child(node, 0);
    if (body->root->loop->kind == HL_SOURCE_ARRAY && node->type.rank)
        return section_step(node);
    if (node->kind == HL_NODE_NAME || !depth--)
        return still;
    if (node->kind == HL_NODE_MEMBER)
        return hl_node_is_access(base) ? place_step(body, base, depth) : irregular;
    const bool is_loaded = !body->is_fortran && (base->type.is_pointer || base->type.is_container ||
                                                 !base->type.rank || !hl_node_is_access(base));
    Step total = is_loaded ? scaled(step_of(body, base, depth), size_of(body, node))
                           : place_step(body, base, depth);
    for (uint32_t i = 1; i < node->count; i++)
        total = sum_of(total, scaled(step_of(body, node->children[i], depth),
                                     i == 1 ? size_of(body, node) : 0));
    return total;
}

/* Whether memory is read or written there, and it is not just the way to a part of it. */
static bool touches_memory(const HlBody *body, const HlOccurrence *part)
{
    const HlNode *node = part->node, *parent = part->parent;
    const bool is_statement = body->root->loop->kind == HL_SOURCE_ARRAY;
    const bool is_base = hl_node_is_access(parent) && node == hl_child(parent, 0);
    if (!hl_node_is_access(node) || parent->kind == HL_NODE_ADDRESS ||
        (node->kind == HL_NODE_NAME && !(is_statement && node->type.rank)))
        return false;
    return !is_base || (!body->is_fortran && (node->type.is_pointer || node->type.is_container));
}

static void add_range(const HlBody *body, GArray *found)
{
    const HlNode *element = hl_child(body->root, 0), *range = hl_child(body->root, 1);
    const Step step = range->type.is_linked
                          ? irregular
                          : scaled((Step){HL_STEP_CONSTANT, 1}, size_of(body, element));
    const bool writes = element->variable && element->variable->type.is_reference &&
                        hl_node_assigns(hl_child(body->root, 3), element->variable);
    g_array_append_vals(found, &(HlSteppedAccess){range, writes, step.kind, step.amount}, 1);
}

GArray *hl_stepped_accesses(const HlBody *body)
{
    GArray *found = g_array_new(false, false, sizeof(HlSteppedAccess));
    if (body->root->loop->kind == HL_SOURCE_RANGE_FOR)
        add_range(body, found);
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        if (!touches_memory(body, part) ||
            (part->in_inner_loop && part->is_conditional && !body->has_jumps))
            continue;
        const Step step = place_step(body, part->node, MAX_DEPTH);
        if (moves(step))
            g_array_append_vals(
                found, &(HlSteppedAccess){part->node, part->is_store, step.kind, step.amount}, 1);
    }
    return found;
}

/* The word before the first `=` of a header. */
static const char *counter_name(const GArray *tokens, const HlSourceLoop *loop)
{
    const HlTokenRange header = hl_loop_syntax(loop)->header;
    const uint32_t sign = hl_token_find(tokens, header, "=");
    return sign < header.end ? hl_token(tokens, sign - 1)->text : NULL;
}

static unsigned outer_counters_in(const GArray *tokens, HlTokenRange range,
                                  const HlSourceLoop *loop)
{
    unsigned count = 0;
    for (const HlSourceLoop *outer = loop->parent; outer; outer = outer->parent) {
        const char *name = counter_name(tokens, outer);
        for (uint32_t at = range.begin; name && at < range.end; at++)
            count += hl_token_is(tokens, at, name);
    }
    return count;
}

static bool is_plain_sum(const HlNode *node)
{
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ")
               ? is_plain_sum(hl_child(node, 0)) && is_plain_sum(hl_child(node, 1))
               : node->kind == HL_NODE_NAME || node->kind == HL_NODE_NUMBER;
}

bool hl_is_triangular(const HlBody *body)
{
    const HlSourceLoop *loop = body->root->loop;
    if (!body->header.counter || !body->header.step || body->has_jumps ||
        outer_counters_in(body->tokens, hl_loop_syntax(loop)->header, loop) != 1)
        return false;
    for (const HlSourceLoop *outer = loop->parent; outer; outer = outer->parent)
        if (outer_counters_in(body->tokens, hl_loop_syntax(outer)->header, outer))
            return false;
    const HlNode *start = body->header.start;
    return is_plain_sum(outer_counters_in(body->tokens, start->tokens, loop) ? start
                                                                             : body->header.bound);
}

static bool is_arithmetic(const HlBody *body, const HlNode *node, const HlVariable *within,
                          unsigned depth)
{
    if (hl_body_invariance(body, node) ||
        (node->variable && (node->variable == body->header.counter || node->variable == within)))
        return true;
    const HlNode *left = hl_child(node, 0), *right = hl_child(node, 1);
    if (!depth--)
        return false;
    if (node->kind == HL_NODE_STEP)
        return !hl_body_at(body, node)->is_conditional && is_arithmetic(body, left, within, depth);
    if (node->kind == HL_NODE_BINARY && hl_node_says(node, "*"))
        return hl_body_invariance(body, left)    ? is_arithmetic(body, right, NULL, depth)
               : hl_body_invariance(body, right) ? is_arithmetic(body, left, NULL, depth)
                                                 : false;
    if (node->kind == HL_NODE_BINARY)
        return hl_word_among(node->text, " + - ") && is_arithmetic(body, left, within, depth) &&
               is_arithmetic(body, right, within, depth);
    bool holds = node->variable;
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = hl_body_parent(body, store);
        if (holds && store->variable == node->variable && update->kind != HL_NODE_STEP)
            holds = update->kind == HL_NODE_ASSIGN && hl_word_among(update->text, " = += -= ") &&
                    is_arithmetic(body, hl_child(update, 1), node->variable, depth);
    }
    return holds;
}

bool hl_has_only_arithmetic_subscripts(const HlBody *body)
{
    enum {
        DEEPEST = 6
    };
    bool holds = body->header.counter && !body->has_effects;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (node->kind == HL_NODE_DEREF || (node->kind == HL_NODE_INDEX && !body->is_fortran))
            holds &= hl_body_invariance(body, hl_child(node, 0)) != HL_VARIANT;
        if (node->kind != HL_NODE_INDEX)
            continue;
        for (uint32_t i = 1; i < node->count && holds; i++)
            holds = is_arithmetic(body, node->children[i], NULL, DEEPEST);
    }
    return holds;
}

int64_t hl_unrolled_by_hand(const HlBody *body)
{
    const HlNode *update = hl_child(body->root, 2);
    const HlVariable *counter = hl_child(update, 0)->variable;
    int64_t step;
    if (!counter || !hl_word_among(update->text, " += -= ") ||
        !hl_build_fold(hl_child(update, 1), &step) || step < 2)
        return 0;
    HL_EACH_IN (const HlOccurrence, first, body->parts) {
        if (first->node->kind != HL_NODE_INDEX || !hl_node_names(first->node, counter))
            continue;
        g_autoptr(GPtrArray) elements = g_ptr_array_new();
        HL_EACH_IN (const HlOccurrence, part, body->parts)
            if (part->node->kind == HL_NODE_INDEX && !part->in_inner_loop &&
                hl_node_equal(hl_child(part->node, 0), hl_child(first->node, 0)) &&
                !hl_nodes_have(elements, part->node))
                g_ptr_array_add(elements, (void *)part->node);
        return elements->len == step ? step : 0;
    }
    return 0;
}
