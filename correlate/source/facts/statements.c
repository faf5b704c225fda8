/* Runs statements: paths part at each condition, and their values join again as choices. */
#include "correlate/source/facts/walk.h"

#define BUDGET 60000 /* nodes, and places copied, in one run */

static HlPath new_path(void)
{
    return (HlPath){.held = g_hash_table_new(NULL, NULL), .certain = g_hash_table_new(NULL, NULL)};
}

static void clear_path(HlPath *path)
{
    g_clear_pointer(&path->held, g_hash_table_unref);
    g_clear_pointer(&path->certain, g_hash_table_unref);
}

static void copy_entry(void *key, void *value, void *table)
{
    g_hash_table_insert(table, key, value);
}

static HlPath copy_path(HlWalk *walk)
{
    HlPath copy = new_path();
    g_hash_table_foreach(walk->path.held, copy_entry, copy.held);
    g_hash_table_foreach(walk->path.certain, copy_entry, copy.certain);
    copy.guard = walk->path.guard;
    copy.has_left = walk->path.has_left;
    walk->budget -= walk->written->len;
    return copy;
}

static HlValue *held(const HlPath *path, HlValue *place)
{
    HlValue *value = g_hash_table_lookup(path->held, place);
    return value ? value : place;
}

/* Takes `yes`, the path on which `test` holds, into the current one. */
static void join(HlWalk *walk, HlValue *test, HlPath *yes)
{
    HlPath *no = &walk->path;
    if (no->has_left) {
        clear_path(no);
        *no = *yes;
        return;
    }
    HL_EACH (HlValue, place, walk->written) {
        HlValue *a = held(yes, place), *b = held(no, place);
        if (yes->has_left)
            break;
        if (a != b) {
            place->is_read |= a == place || b == place;
            g_hash_table_insert(no->held, place, hl_value_choice(walk->values, test, a, b));
        }
        if (!g_hash_table_contains(yes->certain, place))
            g_hash_table_remove(no->certain, place);
    }
    clear_path(yes);
}

static HlValue *both(HlWalk *walk, HlValue *guard, HlValue *test)
{
    return guard ? hl_value_operation(walk->values, "&&", guard, test) : test;
}

HlValue *hl_walk_branch(HlWalk *walk, HlValue *test, const HlNode *yes, const HlNode *no)
{
    if (hl_value_is_number(test))
        return hl_walk_value(walk, test->constant ? yes : no);
    HlValue *guard = walk->path.guard;
    const guint skips = walk->skipped->len;
    HlPath other = copy_path(walk);
    walk->path.guard = both(walk, guard, test);
    HlValue *first = hl_walk_value(walk, yes);
    HlPath taken = walk->path;
    walk->path = other;
    walk->path.guard = both(walk, guard, hl_value_operation(walk->values, "!", test, NULL));
    HlValue *second = hl_walk_value(walk, no);
    if (taken.has_left != walk->path.has_left && walk->skipped->len == skips)
        g_ptr_array_add(walk->used, test);
    join(walk, test, &taken);
    if (walk->skipped->len == skips) /* after a `continue`, the rest stays conditional */
        walk->path.guard = guard;
    return hl_value_choice(walk->values, test, first, second);
}

static bool only_exits(const HlNode *node)
{
    if (node->kind == HL_NODE_BLOCK && node->count)
        return only_exits(node->children[node->count - 1]);
    return node->kind == HL_NODE_LEAVE && node->loop;
}

/* As with a switch that is a constant of the build. */
static bool is_always(const HlNode *test, bool outcome)
{
    int64_t value;
    if (hl_build_fold(test, &value))
        return (value != 0) == outcome;
    if (test->kind == HL_NODE_UNARY && hl_node_says(test, "!"))
        return is_always(hl_child(test, 0), !outcome);
    return test->kind == HL_NODE_BINARY && hl_node_says(test, outcome ? "||" : "&&") &&
           is_always(hl_child(test, 0), outcome);
}

static void run_if(HlWalk *walk, const HlNode *node)
{
    for (uint32_t arm = 1; arm <= 2; arm++)
        if (is_always(hl_child(node, 0), arm == 1)) {
            hl_walk_value(walk, hl_child(node, arm));
            return;
        }

    HlValue *test = hl_walk_value(walk, hl_child(node, 0));
    if (hl_value_varies(walk->values, test) && !only_exits(hl_child(node, 1)) &&
        !only_exits(hl_child(node, 2)))
        hl_walk_note(walk, node, (HlSourceFact){.kind = HL_SOURCE_FACT_BRANCH, .name = "if"});
    hl_walk_branch(walk, test, hl_child(node, 1), hl_child(node, 2));
}

static bool ends_case(const HlNode *node)
{
    return node->kind == HL_NODE_LEAVE || node->kind == HL_NODE_BLOCK;
}

/* The tree has no labels, so each run of statements up to a jump counts as a case. */
static void run_switch(HlWalk *walk, const HlNode *node)
{
    HlValue *value = hl_walk_value(walk, hl_child(node, 0));
    if (hl_value_varies(walk->values, value))
        hl_walk_note(walk, node, (HlSourceFact){.kind = HL_SOURCE_FACT_BRANCH, .name = "switch"});
    walk->has_jumps = true;
    hl_walk_doubt(walk);
    const HlNode *block = hl_child(node, 1);
    HlValue *guard = walk->path.guard;
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(HlPath));
    for (uint32_t at = 0; at < block->count && walk->budget > 0;) {
        HlPath before = copy_path(walk);
        HlValue *test =
            hl_value_operation(walk->values, "==", value, hl_value_number(walk->values, at));
        walk->path.guard = both(walk, guard, test);
        do
            hl_walk_value(walk, block->children[at++]);
        while (at < block->count && !ends_case(block->children[at - 1]));
        walk->path.guard = test;
        g_array_append_val(cases, walk->path);
        walk->path = before;
    }
    HL_EACH_IN (HlPath, path, cases)
        join(walk, path->guard, path);
    walk->path.guard = guard;
}

static void run_leave(HlWalk *walk, const HlNode *node)
{
    g_ptr_array_add(walk->used, hl_walk_value(walk, hl_child(node, 0)));
    if (node->loop) {
        hl_walk_note(walk, node,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_EARLY_EXIT, .name = node->text});
        walk->has_effects = walk->path.has_left = true;
    } else if (!hl_node_says(node, "break")) {
        if (!hl_word_among(node->text, " continue cycle ")) {
            walk->has_jumps = true;
            hl_walk_doubt(walk);
        }
        if (walk->path.guard && !walk->path.has_left) {
            const HlPath path = copy_path(walk);
            g_array_append_val(walk->skipped, path);
            walk->path.has_left = true;
        }
    }
}

static void find_assigned(const HlNode *node, GHashTable *assigned)
{
    const HlNode *target = hl_child(node, 0);
    if ((node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP) && target->variable)
        g_hash_table_add(assigned, (void *)target->variable);
    for (uint32_t i = 0; i < node->count; i++)
        find_assigned(node->children[i], assigned);
}

/* An inner loop is not followed: what it assigns to becomes unknown. */
static void forget_assigned(HlWalk *walk, const HlNode *node)
{
    const HlNode *target = hl_child(node, 0);
    if ((node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP) &&
        target->kind == HL_NODE_NAME && !(hl_walk_is_fortran(walk) && target->type.rank))
        hl_walk_store(walk, target, hl_walk_variable(walk, target->variable),
                      hl_value_unknown(walk->values));
    for (uint32_t i = 0; i < node->count; i++)
        forget_assigned(walk, node->children[i]);
}

HlValue *hl_walk_statement(HlWalk *walk, const HlNode *node)
{
    switch (node->kind) {
    case HL_NODE_EMPTY:
        return hl_value_number(walk->values, 1);
    case HL_NODE_BLOCK:
        for (uint32_t i = 0; i < node->count; i++)
            hl_walk_value(walk, node->children[i]);
        break;
    case HL_NODE_IF:
        run_if(walk, node);
        break;
    case HL_NODE_SWITCH:
        run_switch(walk, node);
        break;
    case HL_NODE_LEAVE:
        run_leave(walk, node);
        break;
    default:
        if (node->kind == HL_NODE_OPAQUE)
            hl_walk_note(walk, node,
                         (HlSourceFact){.kind = HL_SOURCE_FACT_OPAQUE, .name = node->text});
        forget_assigned(walk, node);
        walk->has_effects = true;
        hl_walk_doubt(walk);
    }
    return hl_value_unknown(walk->values);
}

static void run_range(HlWalk *walk)
{
    const HlNode *name = hl_child(walk->root, 0), *range = hl_child(walk->root, 1);
    walk->before_loop = true;
    HlValue *start = hl_walk_value(walk, range);
    walk->before_loop = false;
    if (start->kind == HL_VALUE_CALL)
        start = hl_value_unary(walk->values, HL_VALUE_INITIAL, start);
    if (range->type.is_linked)
        hl_walk_note(walk, range,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_POINTER_CHASE,
                                    .name = hl_walk_spell(walk, range)});
    if (range->type.is_linked || !range->type.rank) {
        start = hl_value_unknown(walk->values);
        hl_walk_doubt(walk);
    }
    if (name->kind != HL_NODE_NAME) {
        hl_walk_doubt(walk);
        return;
    }
    HlValue *element = hl_walk_element(walk, start, walk->values->iteration);
    if (name->variable->type.is_reference || name->type.base == HL_BASE_RECORD)
        g_hash_table_insert(walk->bound, (void *)name->variable, element);
    else
        hl_walk_store(walk, name, hl_walk_variable(walk, name->variable),
                      hl_walk_load(walk, name, element));
}

/* Fortran evaluates a do's bounds once, before the loop. */
static void run_condition(HlWalk *walk)
{
    walk->in_control = walk->in_condition = true;
    if (walk->loop->kind != HL_SOURCE_DO) {
        walk->condition = hl_walk_value(walk, hl_child(walk->root, 1));
        g_ptr_array_add(walk->used, walk->condition);
    }
    walk->in_control = walk->in_condition = false;
}

static void run_body(HlWalk *walk)
{
    hl_walk_value(walk, hl_child(walk->root, 3));
    for (guint i = walk->skipped->len; i-- > 0;) {
        HlPath *path = &g_array_index(walk->skipped, HlPath, i);
        join(walk, path->guard, path);
    }
    g_array_set_size(walk->skipped, 0);
    walk->path.guard = NULL;
}

static HlValue *initial_value(HlWalk *walk, HlValue *place)
{
    HlValue *value = place->variable ? hl_walk_entry(walk, place->variable) : place;
    return hl_value_varies(walk->values, value)
               ? hl_value_unary(walk->values, HL_VALUE_INITIAL, place)
               : value;
}

static void start_run(HlWalk *walk)
{
    clear_path(&walk->path);
    walk->path = new_path();
    walk->budget = BUDGET;
    walk->facts->complete = true;
    g_array_set_size(walk->facts->list, 0);
    g_array_set_size(walk->accesses, 0);
    g_ptr_array_set_size(walk->used, 0);
    HL_EACH_IN (const HlCounter, counter, walk->counters) {
        HlValue *way = hl_value_multiply(walk->values, counter->step, walk->values->iteration);
        g_hash_table_insert(
            walk->path.held, counter->place,
            hl_value_add(walk->values, initial_value(walk, counter->place), 1, way));
    }
}

static void run_iteration(HlWalk *walk)
{
    start_run(walk);
    if (walk->loop->kind == HL_SOURCE_RANGE_FOR)
        run_range(walk);
    else if (walk->loop->kind != HL_SOURCE_DO_WHILE)
        run_condition(walk);
    run_body(walk);
    hl_walk_value(walk, hl_child(walk->root, 2));
    if (walk->loop->kind == HL_SOURCE_DO_WHILE)
        run_condition(walk);
}

/* What an iteration adds to `place`, if that is always the same. */
static HlValue *step_of(HlWalk *walk, HlValue *value, HlValue *place, int choices)
{
    HlValues *values = walk->values;
    if (value->kind == HL_VALUE_CHOICE && choices && !hl_value_varies(values, value->test)) {
        HlValue *yes = step_of(walk, value->left, place, choices - 1);
        HlValue *no = step_of(walk, value->right, place, choices - 1);
        return yes && no ? hl_value_choice(values, value->test, yes, no) : NULL;
    }
    /* p = (float *)((char *)p + bytes) */
    if (hl_value_applies(value, "cast") && hl_value_type(place).rank) {
        HlValue *bytes =
            hl_value_add(values, value->left, -1, hl_value_operation(values, "cast", place, NULL));
        return hl_value_varies(values, bytes) ? NULL
                                              : hl_value_operation(values, "cast", bytes, NULL);
    }
    HlValue *step = hl_value_add(values, value, -1, place);
    return hl_value_varies(values, step) ? NULL : step;
}

static void find_counters(HlWalk *walk)
{
    walk->values->epoch++;
    HL_EACH (HlValue, place, walk->written) {
        const HlType type = hl_value_type(place);
        if (hl_place_moves(walk->values, place) || hl_type_is_float(type) || type.is_linked)
            continue;
        const HlCounter counter = {place, step_of(walk, held(&walk->path, place), place, 4)};
        if (counter.step && !hl_value_is(counter.step, 0))
            g_array_append_val(walk->counters, counter);
    }
}

/* What the header assigns is those variables' value on entry. */
static void run_init(HlWalk *walk)
{
    start_run(walk);
    walk->before_loop = true;
    if (walk->loop->kind != HL_SOURCE_RANGE_FOR)
        hl_walk_value(walk, hl_child(walk->root, 0));
    walk->before_loop = false;
    HL_EACH (HlValue, place, walk->written) {
        HlValue *value = held(&walk->path, place);
        place->is_written = false;
        if (place->variable)
            g_hash_table_insert(walk->entries, (void *)place->variable, value);
    }
    g_ptr_array_set_size(walk->written, 0);
    walk->values->epoch++;
}

void hl_walk_run(HlWalk *walk)
{
    walk->assigned = g_hash_table_new(NULL, NULL);
    walk->entries = g_hash_table_new(NULL, NULL);
    walk->bound = g_hash_table_new(NULL, NULL);
    walk->escaping = g_hash_table_new(NULL, NULL);
    walk->reassigned = g_hash_table_new(NULL, NULL);
    walk->counters = g_array_new(FALSE, FALSE, sizeof(HlCounter));
    walk->skipped = g_array_new(FALSE, FALSE, sizeof(HlPath));
    walk->accesses = g_array_sized_new(FALSE, FALSE, sizeof(HlAccess), 16);
    walk->written = g_ptr_array_new();
    walk->used = g_ptr_array_new();
    for (uint32_t i = 1; i < walk->root->count; i++)
        find_assigned(walk->root->children[i], walk->assigned);
    run_init(walk);
    run_iteration(walk);
    find_counters(walk);
    run_iteration(walk);
}

void hl_walk_clear(HlWalk *walk)
{
    clear_path(&walk->path);
    for (guint i = 0; i < walk->skipped->len; i++)
        clear_path(&g_array_index(walk->skipped, HlPath, i));
    g_hash_table_unref(walk->assigned);
    g_hash_table_unref(walk->entries);
    g_hash_table_unref(walk->bound);
    g_hash_table_unref(walk->escaping);
    g_hash_table_unref(walk->reassigned);
    g_array_unref(walk->counters);
    g_array_unref(walk->skipped);
    g_array_unref(walk->accesses);
    g_ptr_array_unref(walk->written);
    g_ptr_array_unref(walk->used);
}
