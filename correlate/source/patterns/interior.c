/* Walks the body once, and follows each integer as a multiple of the counter plus a range. Which
 * side of a test is the interior is a guess; the bounds make any guess true. */
#include "correlate/source/patterns/interior.h"

enum {
    NEAR = 8,       /* elements from an end, for a constant to stand for that end */
    MOST_LIMITS = 8 /* of each kind */
};

typedef enum {
    OPEN,
    FAILS,
    HOLDS
} Outcome;

typedef struct {
    bool is_known;
    bool rests_on_counter;
    int step;
    HlBound low, high; /* of the rest. A term `uses` the counter of a loop around this one */
} Value;

typedef struct {
    const HlVariable *variable;
    Value value;
} Local;

typedef struct {
    const HlBody *body;
    HlInterior *found;
    GArray *locals;  /* Local; the last for a variable counts */
    bool only_looks; /* and decides nothing */
    bool is_inexact; /* an iteration outside the interior may have the same outcomes */
    unsigned decided;
} Walk;

static Value evaluate(Walk *w, const HlNode *node);
static Outcome decide(Walk *w, const HlNode *test, Outcome wanted);
static void walk(Walk *w, const HlNode *node);

static Outcome opposite(Outcome outcome)
{
    return !outcome ? OPEN : outcome == HOLDS ? FAILS : HOLDS;
}

static bool is_integer(const HlNode *node)
{
    return hl_node_is_scalar(node, HL_BASE_INTEGER);
}

static bool is_sum(const HlNode *node)
{
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ");
}

static Value exactly(HlBound bound)
{
    return (Value){.is_known = true, .low = bound, .high = bound};
}

static Value combine(Value a, int sign, const Value *b)
{
    a.is_known = a.is_known && b->is_known &&
                 hl_bound_add(&a.low, sign, sign > 0 ? &b->low : &b->high) &&
                 hl_bound_add(&a.high, sign, sign > 0 ? &b->high : &b->low);
    a.step += sign * b->step;
    a.rests_on_counter |= b->rests_on_counter;
    return a;
}

static bool is_enclosing_counter(const HlBody *body, const HlVariable *variable)
{
    HlLoopHeader header;
    for (const HlSourceLoop *loop = body->root->loop->parent; loop && variable; loop = loop->parent)
        if (hl_loop_header(hl_tree_root(hl_tree_of(body->source, loop)), &header) &&
            header.counter->name == variable->name)
            return true;
    return false;
}

/* A macro keeps its name, so that the edit still holds when that gets another value. */
static Value invariant(Walk *w, const HlNode *node)
{
    const HlBody *body = w->body;
    const HlLoopHeader *header = &w->found->header;
    const bool is_written = !node->is_implied && node->tokens.begin < node->tokens.end;
    int64_t number;
    if (hl_build_fold(node, &number) &&
        (!is_written || (node->tokens.end - node->tokens.begin <= 2 &&
                         hl_token(body->tokens, node->tokens.end - 1)->kind == HL_TOKEN_NUMBER)))
        return ABS(number) < 1 << 30 ? exactly((HlBound){.constant = number}) : (Value){0};
    const bool is_own = hl_node_holds(header->bound, node) || hl_node_holds(header->start, node);
    const bool fits = node->type.size <= header->counter->type.size ||
                      (node->type.is_unsigned && node->type.size == header->bound->type.size);
    if (!is_own && (!node->type.size || !fits || !hl_body_is_readable(body, node)))
        return (Value){0};
    const bool binds = node->kind < HL_NODE_DEREF || node->kind == HL_NODE_CALL ||
                       (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " * / % "));
    if (!w->only_looks && !hl_nodes_have(w->found->invariants, node))
        g_ptr_array_add(w->found->invariants, (void *)node);
    return exactly(
        (HlBound){.count = 1,
                  .terms = {{1, hl_intern_printf(binds ? "%s" : "(%s)", hl_body_name(body, node)),
                             NULL, is_enclosing_counter(body, node->variable)}}});
}

static bool uses_enclosing_counter(const HlBound *bound)
{
    for (unsigned i = 0; i < bound->count; i++)
        if (bound->terms[i].uses)
            return true;
    return false;
}

static bool share_term(const HlBound *a, const HlBound *b)
{
    for (unsigned i = 0; i < a->count; i++)
        for (unsigned k = 0; k < b->count; k++)
            if (a->terms[i].text == b->terms[k].text)
                return true;
    return false;
}

static bool is_index(const Value *value)
{
    return value->rests_on_counter || uses_enclosing_counter(&value->low);
}

/* HOLDS if an index is mostly above a limit, FAILS if below, and OPEN if that is no edge. */
static Outcome usual_side(const Walk *w, const Value *index, const Value *limit, bool is_bare)
{
    const HlBound *start = &g_array_index(w->found->lower, HlBound, 0),
                  *end = &g_array_index(w->found->upper, HlBound, 0), *at = &limit->low;
    if (is_index(limit) || hl_bound_text(at, 0) != hl_bound_text(&limit->high, 0))
        return OPEN;
    if (!at->count && index->rests_on_counter && is_bare && !end->count &&
        ABS(end->constant - at->constant) < MIN(NEAR, ABS(start->constant - at->constant)))
        return FAILS;
    if (!at->count && ABS(at->constant) <= NEAR)
        return HOLDS;
    if (!index->rests_on_counter || !is_bare || share_term(at, end))
        return FAILS;
    return share_term(at, start) ? HOLDS : uses_enclosing_counter(start) ? FAILS : OPEN;
}

/* Keeps one of two bounds that differ by a constant. Unsigned ones may wrap around. */
static bool add_limit(GArray *limits, const HlBound *limit, int sign, bool wraps)
{
    HL_EACH_IN (HlBound, known, limits) {
        HlBound gap = *limit;
        if (!hl_bound_add(&gap, -1, known) || gap.count || (wraps && gap.constant && limit->count))
            continue;
        if (sign * gap.constant <= 0)
            return true;
        if (known_at) {
            *known = *limit;
            return true;
        }
    }
    if (limits->len <= MOST_LIMITS)
        g_array_append_vals(limits, limit, 1);
    return limits->len <= MOST_LIMITS;
}

static bool add_condition(GArray *conditions, HlInequality condition)
{
    HL_EACH_IN (const HlInequality, known, conditions)
        if (known->is_above == condition.is_above &&
            hl_bound_text(&known->left, 0) == hl_bound_text(&condition.left, 0) &&
            hl_bound_text(&known->right, 0) == hl_bound_text(&condition.right, 0))
            return true;
    if (conditions->len < MOST_LIMITS)
        g_array_append_val(conditions, condition);
    return conditions->len < MOST_LIMITS;
}

static bool require(Walk *w, const Value *index, const Value *limit, bool is_above, bool is_strict,
                    bool wraps)
{
    HlInequality rule = {is_above ? index->low : index->high, is_above ? limit->high : limit->low,
                         is_above};
    if (wraps && is_above && hl_bound_subtracts(&rule.right))
        return false;
    hl_bound_offset(&rule.right, is_above == is_strict);
    w->is_inexact |= wraps || hl_bound_text(&index->low, 0) != hl_bound_text(&index->high, 0) ||
                     hl_bound_text(&limit->low, 0) != hl_bound_text(&limit->high, 0);
    if (!index->step)
        return add_condition(w->found->conditions, rule);
    HlBound solved = index->step > 0 ? rule.right : rule.left;
    if (!hl_bound_add(&solved, -1, index->step > 0 ? &rule.left : &rule.right))
        return false;
    hl_bound_offset(&solved, index->step < 0);
    const bool is_lower = is_above == (index->step > 0);
    return add_limit(is_lower ? w->found->lower : w->found->upper, &solved, is_lower ? 1 : -1,
                     wraps);
}

/* Unsigned arithmetic cannot be rearranged, except in `i + 1 < n` where n is the bound. */
static bool stays_in_range(const Walk *w, const HlNode *index, const HlNode *limit)
{
    const HlLoopHeader *header = &w->found->header;
    int64_t start, offset;
    if (!hl_build_fold(header->start, &start) || start < 0 || header->relation[1] == '=')
        return false;
    return index->variable ? index->variable == header->counter ||
                                 hl_body_invariance(w->body, index) != HL_VARIANT
                           : hl_body_offset(w->body, index, &offset) && offset == 1 &&
                                 hl_node_equal(limit, header->bound);
}

/* The outcome of `a relation b` in the interior. */
static Outcome compare(Walk *w, const HlNode *test, const HlNode *a, const char *relation,
                       const HlNode *b, Outcome wanted)
{
    const Value left = evaluate(w, a), right = evaluate(w, b);
    const bool is_turned = right.rests_on_counter || !is_index(&left);
    const Value *index = is_turned ? &right : &left, *limit = is_turned ? &left : &right;
    const HlNode *written = is_turned ? b : a;
    const bool wraps = a->type.is_unsigned || b->type.is_unsigned,
               is_equality = strchr("=!", *relation) != NULL;
    if (!left.is_known || !right.is_known || !is_index(index) || limit->rests_on_counter ||
        ABS(index->step) > 1 || (wraps && !stays_in_range(w, written, is_turned ? a : b)))
        return OPEN;
    const bool asks_above = (*relation == '>') != is_turned;
    Outcome side = usual_side(w, index, limit, written->variable == w->found->header.counter);
    if (wanted && !is_equality)
        side = asks_above ? wanted : opposite(wanted);
    const Outcome outcome = !side         ? OPEN
                            : is_equality ? *relation == '!' ? HOLDS : FAILS
                            : asks_above  ? side
                                          : opposite(side);
    if (!outcome || (wanted && outcome != wanted))
        return OPEN;
    const bool is_strict = is_equality || (outcome == HOLDS) == (relation[1] != '=');
    if (w->only_looks)
        return outcome;
    if (!require(w, index, limit, side == HOLDS, is_strict, wraps))
        return OPEN;
    w->is_inexact |= is_equality || !wanted;
    w->decided++;
    if (index->rests_on_counter)
        g_ptr_array_add(w->found->tests, (void *)test);
    return outcome;
}

static void choose(Walk *w, const HlNode *node, const HlNode *rest)
{
    if (!w->only_looks)
        g_hash_table_insert(w->found->choices, (void *)node, (void *)rest);
}

/* Whether a comparison in a chain of && or || has, by itself, the outcome that leaves the others to
 * decide. They are then all taken for tests of one kind. */
static bool passes_on(Walk *w, const HlNode *test, const char *operation, Outcome neutral)
{
    if (test->kind == HL_NODE_BINARY && hl_node_says(test, operation))
        return passes_on(w, hl_child(test, 0), operation, neutral) ||
               passes_on(w, hl_child(test, 1), operation, neutral);
    const bool only_looked = w->only_looks;
    w->only_looks = true;
    const Outcome outcome = hl_word_among(test->text, " && || ") ? OPEN : decide(w, test, OPEN);
    w->only_looks = only_looked;
    return outcome == neutral;
}

static Outcome decide_chain(Walk *w, const HlNode *test, Outcome wanted)
{
    const Outcome neutral = hl_node_says(test, "&&") ? HOLDS : FAILS;
    const bool is_asked = wanted == neutral;
    const unsigned before = w->decided;
    wanted = is_asked || passes_on(w, test, test->text, neutral) ? neutral : OPEN;
    const Outcome first = decide(w, hl_child(test, 0), wanted),
                  second =
                      first == opposite(neutral) ? first : decide(w, hl_child(test, 1), wanted);
    w->is_inexact |= (!is_asked || second == opposite(neutral)) && w->decided > before;
    if (second == opposite(neutral))
        return second;
    if (first != second)
        choose(w, test, hl_child(test, first != OPEN));
    return first == second ? first : OPEN;
}

static Outcome decide(Walk *w, const HlNode *test, Outcome wanted)
{
    Outcome outcome = OPEN;
    const bool is_binary = test->kind == HL_NODE_BINARY;
    if (test->kind == HL_NODE_UNARY && hl_node_says(test, "!"))
        outcome = opposite(decide(w, hl_child(test, 0), opposite(wanted)));
    else if (is_binary && hl_word_among(test->text, " && || "))
        outcome = decide_chain(w, test, wanted);
    else if (is_binary && hl_word_among(test->text, " < <= > >= == != "))
        outcome = compare(w, test, hl_child(test, 0), test->text, hl_child(test, 1), wanted);
    else
        evaluate(w, test);
    return outcome;
}

/* Whether it is a check that ends the program if it fails. */
static bool is_assertion(const HlBody *body, const HlNode *node)
{
    bool fails = node->kind == HL_NODE_CALL
                     ? strcasestr(node->text ?: "", "assert") || hl_node_says(node, "abort")
                     : node->kind == HL_NODE_LEAVE &&
                           hl_word_among(node->text, " throw exit abort stop ") &&
                           (!body->is_fortran || !hl_node_says(node, "exit"));
    for (uint32_t i = 0; i < node->count && !fails; i++)
        fails = is_assertion(body, node->children[i]);
    return fails;
}

/* The arm of an `if` or a choice that the interior takes; else NULL. */
static const HlNode *arm_taken(Walk *w, const HlNode *branch, Outcome wanted)
{
    const HlNode *test = hl_child(branch, 0);
    const Outcome outcome =
        hl_node_is_pure(test, w->body->is_fortran) && !is_assertion(w->body, branch)
            ? decide(w, test, wanted)
            : OPEN;
    if (!outcome && !w->only_looks)
        *(branch->kind == HL_NODE_IF ? &w->found->has_branches : &w->found->has_choices) = true;
    if (outcome)
        choose(w, branch, hl_child(branch, outcome == HOLDS ? 1 : 2));
    return outcome ? hl_child(branch, outcome == HOLDS ? 1 : 2) : NULL;
}

/* The argument that min, max or clamp returns in the interior; else NULL. */
static const HlNode *argument_taken(Walk *w, const HlNode *call)
{
    const char *name = hl_node_callee(call);
    const HlNode *a = hl_child(call, 1), *b = hl_child(call, 2);
    if (!hl_node_is_pure(call, w->body->is_fortran) && !g_str_equal(name, "clamp"))
        return NULL;
    if (g_str_equal(name, "clamp") && call->count == 4 && g_str_has_prefix(call->text, "std::"))
        return compare(w, call, a, ">=", b, HOLDS) &&
                       compare(w, call, a, "<=", hl_child(call, 3), HOLDS)
                   ? a
                   : NULL;
    if (!hl_word_among(name, " min max min0 max0 ") || call->count != 3)
        return NULL;
    const Outcome outcome = compare(w, call, a, name[1] == 'i' ? "<=" : ">=", b, OPEN);
    return !outcome ? NULL : outcome == HOLDS ? a : b;
}

/* Widens a range to the numbers of a list in braces. */
static bool take_in(const HlNode *list, Value *range)
{
    int64_t number;
    if (list->kind == HL_NODE_CAST || (list->kind == HL_NODE_BINARY && hl_node_says(list, ",")))
        return take_in(hl_child(list, 0), range) &&
               (list->count == 1 || take_in(hl_child(list, 1), range));
    if (!hl_build_fold(list, &number) || ABS(number) > NEAR)
        return false;
    range->low.constant = MIN(range->low.constant, number);
    range->high.constant = MAX(range->high.constant, number);
    return true;
}

/* Of an element of a table of steps to the neighbours, as dx[k]. What the list leaves out is 0. */
static Value table_range(Walk *w, const HlNode *element)
{
    const HlNode *table = hl_access_root(element);
    Value range = exactly((HlBound){0});
    if (!table->variable || !table->variable->initializer || table->type.is_pointer ||
        !is_integer(element) || element->type.is_unsigned || w->body->is_fortran ||
        table->variable->initializer->kind != HL_NODE_CAST || !hl_body_keeps(w->body, element) ||
        !take_in(table->variable->initializer, &range))
        return (Value){0};
    if (!table->variable->is_constant_array && !w->only_looks &&
        !hl_nodes_have(w->found->tables, table))
        g_ptr_array_add(w->found->tables, (void *)table);
    return range;
}

static Value evaluate(Walk *w, const HlNode *node)
{
    const HlNode *left = hl_child(node, 0), *right = hl_child(node, 1);
    if (node->variable == w->found->header.counter)
        return (Value){.is_known = true, .rests_on_counter = true, .step = 1};
    for (guint i = node->variable ? w->locals->len : 0; i-- > 0;)
        if (g_array_index(w->locals, Local, i).variable == node->variable)
            return g_array_index(w->locals, Local, i).value;
    const bool is_written_sum = is_sum(node) && !left->is_implied && !right->is_implied;
    if (is_integer(node) && !is_written_sum && hl_body_invariance(w->body, node) &&
        !hl_node_has_kind(node, HL_NODE_CHOICE, NULL))
        return invariant(w, node);
    /* As an inlined function, which may clamp its own parameters first. */
    if (node->kind == HL_NODE_BINARY && hl_node_says(node, ",")) {
        const guint known = w->locals->len;
        walk(w, left);
        const Value value = evaluate(w, right);
        g_array_set_size(w->locals, known);
        return value;
    }
    const Value range = node->kind == HL_NODE_INDEX ? table_range(w, node) : (Value){0};
    if (range.is_known)
        return range;
    if (is_sum(node)) {
        const Value first = evaluate(w, left), second = evaluate(w, right);
        return combine(first, hl_node_says(node, "+") ? 1 : -1, &second);
    }
    const HlNode *taken = node->kind == HL_NODE_CHOICE ? arm_taken(w, node, OPEN)
                          : node->kind == HL_NODE_CALL && is_integer(node) ? argument_taken(w, node)
                                                                           : NULL;
    if (taken) {
        choose(w, node, taken);
        const Value value = evaluate(w, taken);
        return node->type.is_unsigned == taken->type.is_unsigned ? value : (Value){0};
    }
    for (uint32_t i = node->kind == HL_NODE_CHOICE; i < node->count; i++)
        evaluate(w, node->children[i]);
    return (Value){0};
}

/* Of each variable that a statement may assign to, except by `spared`. */
static void forget(Walk *w, const HlNode *node, const HlNode *spared)
{
    if (node->variable && node != spared && hl_body_at(w->body, node)->is_store)
        g_array_append_vals(w->locals, &(Local){.variable = node->variable}, 1);
    for (uint32_t i = 0; i < node->count; i++)
        forget(w, node->children[i], spared);
}

static void remember(Walk *w, const HlNode *target, Value value)
{
    value.is_known &= is_integer(target) && !target->type.is_unsigned &&
                      target->type.size >= w->found->header.counter->type.size &&
                      hl_body_is_private(w->body, target);
    g_array_append_vals(w->locals, &(Local){target->variable, value}, 1);
}

/* From its first value to its last, if it counts up. */
static Value range_of(Walk *w, const HlLoopHeader *header)
{
    Value range = evaluate(w, header->start);
    const Value end = evaluate(w, header->bound);
    range.is_known &=
        end.is_known && end.step == range.step && header->step > 0 && *header->relation == '<';
    range.high = end.high;
    hl_bound_offset(&range.high, -(header->relation[1] != '='));
    return range;
}

static void walk(Walk *w, const HlNode *node)
{
    const HlNode *target = hl_child(node, 0), *arm;
    HlLoopHeader header;
    if (node->kind == HL_NODE_BLOCK || (node->kind == HL_NODE_BINARY && hl_node_says(node, ","))) {
        for (uint32_t i = 0; i < node->count; i++)
            walk(w, node->children[i]);
    } else if (node->kind == HL_NODE_IF) {
        forget(w, target, NULL);
        if ((arm = arm_taken(w, node, OPEN))) {
            walk(w, arm);
            return;
        }
        const guint known = w->locals->len;
        for (uint32_t i = 1; i < 3; i++) {
            walk(w, hl_child(node, i));
            g_array_set_size(w->locals, known);
        }
        forget(w, node, NULL);
    } else if (node->kind == HL_NODE_LOOP) {
        forget(w, node, NULL);
        if (node->loop->kind != HL_SOURCE_ARRAY && hl_loop_header(node, &header))
            remember(w, hl_child(target, 0), range_of(w, &header));
        walk(w, hl_child(node, 3));
        forget(w, node, NULL);
    } else if (hl_node_is_assignment(node) && hl_child(node, 0)->variable) {
        forget(w, node, target);
        Value value = evaluate(w, hl_child(node, 1));
        value.is_known &= !hl_child(node, 1)->type.is_unsigned;
        remember(w, target, value);
    } else {
        forget(w, node, NULL);
        if (node->kind != HL_NODE_SWITCH)
            evaluate(w, node);
    }
}

/* `if (test) all`, or `if (test) continue; all`, is taken to let the interior pass. */
static void walk_body(Walk *w)
{
    const HlNode *all = hl_child(w->body->root, 3),
                 *first = all->kind == HL_NODE_BLOCK ? hl_child(all, 0) : all;
    const bool skips =
        hl_word_among(hl_node_unwrapped(hl_child(first, 1))->text, " continue cycle ") &&
        hl_node_unwrapped(hl_child(first, 1))->kind == HL_NODE_LEAVE;
    if (first->kind != HL_NODE_IF || hl_child(first, 2)->kind != HL_NODE_EMPTY ||
        (!skips && all != first && all->count > 1)) {
        walk(w, all);
        return;
    }
    forget(w, hl_child(first, 0), NULL);
    const HlNode *arm = arm_taken(w, first, skips ? FAILS : HOLDS);
    if (!skips)
        walk(w, arm ?: hl_child(first, 1));
    for (uint32_t i = 1; all != first && i < all->count; i++)
        walk(w, all->children[i]);
    w->found->is_all_work = !w->is_inexact && w->body->header.counter;
}

/* The header may step other variables after the counter. */
static bool read_header(const HlBody *body, HlLoopHeader *header)
{
    const HlNode *parts[4];
    HlNode loop = *body->root;
    for (uint32_t i = 0; i < G_N_ELEMENTS(parts); i++)
        parts[i] = hl_child(body->root, i);
    loop.children = parts;
    loop.count = G_N_ELEMENTS(parts);
    const HlVariable *counter = hl_child(parts[0], 0)->variable;
    while (hl_node_says(parts[2], ",") && !hl_node_assigns(hl_child(parts[2], 1), counter))
        parts[2] = hl_child(parts[2], 0);
    *header = body->header;
    if (!header->counter && (parts[2] == hl_child(body->root, 2) || !hl_loop_header(&loop, header)))
        return false;
    return header->step == 1 && *header->relation == '<' && counter->type.size >= 4 &&
           is_integer(hl_child(parts[0], 0)) && is_integer(header->bound) &&
           is_integer(header->start);
}

static bool leaves_or_jumps(const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->kind == HL_NODE_UNKNOWN ||
            (part->node->kind == HL_NODE_LEAVE &&
             (hl_node_says(part->node, "goto") ||
              (part->node->loop == body->root->loop && !is_assertion(body, part->node)))))
            return true;
    return false;
}

HlInterior *hl_interior_new(const HlBody *body)
{
    HlLoopHeader header;
    if (!read_header(body, &header) || leaves_or_jumps(body))
        return NULL;
    g_autoptr(HlInterior) found = g_new(HlInterior, 1);
    *found = (HlInterior){header,
                          g_array_new(false, true, sizeof(HlBound)),
                          g_array_new(false, true, sizeof(HlBound)),
                          g_array_new(false, false, sizeof(HlInequality)),
                          g_ptr_array_new(),
                          g_hash_table_new(NULL, NULL),
                          .tests = g_ptr_array_new(),
                          .tables = g_ptr_array_new()};
    g_autoptr(GArray) locals = g_array_new(false, false, sizeof(Local));
    Walk w = {body, found, .locals = locals};
    g_array_set_size(found->lower, 1);
    g_array_set_size(found->upper, 1);
    const Value own = range_of(&w, &header);
    if (!own.is_known || own.rests_on_counter || w.decided)
        return NULL;
    g_array_index(found->lower, HlBound, 0) = own.low;
    g_array_index(found->upper, HlBound, 0) = own.high;
    hl_bound_offset(&g_array_index(found->upper, HlBound, 0), 1);
    walk_body(&w);
    return found->tests->len ? g_steal_pointer(&found) : NULL;
}

void hl_interior_free(HlInterior *interior)
{
    if (!interior)
        return;
    g_array_unref(interior->lower);
    g_array_unref(interior->upper);
    g_array_unref(interior->conditions);
    g_ptr_array_unref(interior->invariants);
    g_hash_table_unref(interior->choices);
    g_ptr_array_unref(interior->tests);
    g_ptr_array_unref(interior->tables);
    g_free(interior);
}
