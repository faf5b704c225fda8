#include "correlate/views/call_tree.h"

#include "correlate/join/stacks.h"

static guint hash_step(const void *key)
{
    const HlPathStep *step = key;
    return g_direct_hash(step->name) ^ g_direct_hash(step->loop) ^ step->site.line;
}

static gboolean same_step(const void *left, const void *right)
{
    const HlPathStep *a = left, *b = right;
    return a->kind == b->kind && a->name == b->name && a->image == b->image && a->loop == b->loop &&
           a->site.file == b->site.file && a->site.line == b->site.line;
}

static int compare_steps(const HlPathStep *a, const HlPathStep *b)
{
    return g_strcmp0(a->name, b->name) ?: hl_site_compare(&a->site, &b->site);
}

static HlPathStep scope_step(const HlAnalysis *analysis, const HlImage *image, const HlScope *scope)
{
    if (!scope)
        return (HlPathStep){.name = hl_image_label(image), .image = image};
    return (HlPathStep){
        .kind = scope->caller ? HL_STEP_INLINED : HL_STEP_FUNCTION,
        .name = scope->name,
        .site = hl_site(analysis->sources, scope->caller ? &scope->call : &scope->declared),
        .image = image};
}

static bool is_written_in(const HlLoop *loop, const HlScope *scope)
{
    return !scope || !scope->caller ||
           (loop->scope ? loop->scope == scope : !g_strcmp0(loop->function, scope->name));
}

/* The HlPathSteps from an address out to its function, which is the last. */
static GArray *find_steps(const HlAnalysis *analysis, const HlSampledAddress *sampled)
{
    GArray *steps = g_array_new(false, false, sizeof(HlPathStep));
    const HlScope *scope = sampled->location.scope;
    const HlLoop *loop = hl_loop_at(analysis, sampled);
    do {
        for (; loop && is_written_in(loop, scope); loop = loop->parent) {
            const HlPathStep step = {HL_STEP_LOOP, loop->function, loop->site, sampled->image,
                                     loop};
            g_array_append_val(steps, step);
        }
        const HlPathStep step = scope_step(analysis, sampled->image, scope);
        g_array_append_val(steps, step);
        scope = scope ? scope->caller : NULL;
    } while (scope);
    return steps;
}

static GHashTable *index_steps(const HlAnalysis *analysis)
{
    GHashTable *steps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    HL_EACH (HlSampledAddress, sampled, analysis->addresses->list)
        g_hash_table_insert(steps, sampled, find_steps(analysis, sampled));
    return steps;
}

static const HlPathStep *function_step(const GArray *steps)
{
    return &g_array_index(steps, HlPathStep, steps->len - 1);
}

static guint hash_node(const void *key)
{
    const HlTreeNode *node = key;
    return hash_step(&node->step) * 31 + g_direct_hash(node->parent);
}

static gboolean same_node(const void *left, const void *right)
{
    const HlTreeNode *a = left, *b = right;
    return a->parent == b->parent && same_step(&a->step, &b->step);
}

static int compare_nodes(const void *left, const void *right)
{
    const HlTreeNode *a = left, *b = right;
    return HL_COMPARE(b->total.weight, a->total.weight) ?: compare_steps(&a->step, &b->step);
}

static void free_node(void *data)
{
    HlTreeNode *node = data;
    g_ptr_array_unref(node->children);
    g_free(node);
}

static HlTreeNode *child_of(GHashTable *known, HlTreeNode *parent, const HlPathStep *step)
{
    const HlTreeNode key = {.step = *step, .parent = parent};
    HlTreeNode *node = g_hash_table_lookup(known, &key);
    if (!node) {
        node = g_memdup2(&key, sizeof key);
        node->children = g_ptr_array_new();
        g_hash_table_add(known, node);
        if (parent)
            g_ptr_array_add(parent->children, node);
    }
    return node;
}

/* Of a run of frames in one function, the innermost stands for all. */
static void trace_path(GHashTable *by_address, const GPtrArray *stack, GPtrArray *path,
                       GHashTable *recursive)
{
    g_ptr_array_set_size(path, 0);
    g_hash_table_remove_all(recursive);
    const HlPathStep *last = NULL;
    HL_EACH (const HlSampledAddress, sampled, stack) {
        const GArray *steps = g_hash_table_lookup(by_address, sampled);
        if (last && same_step(last, function_step(steps))) {
            if (sampled->location.scope)
                g_hash_table_add(recursive, (void *)last);
            continue;
        }
        HL_EACH_IN (HlPathStep, step, steps)
            g_ptr_array_add(path, step);
        last = function_step(steps);
    }
}

static GPtrArray *list_nodes(HlTreeNode *root)
{
    GPtrArray *nodes = g_ptr_array_new_with_free_func(free_node);
    g_ptr_array_add(nodes, root);
    HL_EACH (HlTreeNode, node, nodes) {
        node->index = node_at;
        hl_sort(node->children, compare_nodes);
        g_ptr_array_extend(nodes, node->children, NULL, NULL);
    }
    return nodes;
}

GPtrArray *hl_tree_build(const HlAnalysis *analysis, bool bottom_up)
{
    g_autoptr(GHashTable) by_address = index_steps(analysis);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_node, same_node);
    g_autoptr(GHashTable) recursive = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) stack = g_ptr_array_new(), path = g_ptr_array_new();
    HlTreeNode *root = child_of(known, NULL, &(HlPathStep){0});
    HL_EACH (const HlFrame, leaf, analysis->profile->frames) {
        if (!leaf->samples && !leaf->weight)
            continue;
        const HlTally tally = {leaf->samples, leaf->weight};
        hl_stack_of(analysis->addresses, leaf, stack);
        trace_path(by_address, stack, path, recursive);
        HlTreeNode *node = root;
        for (guint i = 0; i < path->len; i++) {
            const guint at = bottom_up ? i : path->len - 1 - i;
            node = child_of(known, node, path->pdata[at]);
            node->recursive |= g_hash_table_contains(recursive, path->pdata[at]);
            hl_tally_add(&node->total, tally);
            if (!at)
                hl_tally_add(&node->self, tally);
        }
    }
    return list_nodes(root);
}

static int compare_times(const void *left, const void *right)
{
    const HlFunctionTime *a = left, *b = right;
    return HL_COMPARE(b->self.weight, a->self.weight)   ?:
           HL_COMPARE(b->total.weight, a->total.weight) ?:
                                                        compare_steps(&a->step, &b->step);
}

static HlFunctionTime *time_row(GPtrArray *rows, GHashTable *known, const HlPathStep *step)
{
    HlFunctionTime *row = g_hash_table_lookup(known, step);
    if (!row) {
        row = g_new0(HlFunctionTime, 1);
        row->step = *step;
        g_hash_table_insert(known, &row->step, row);
        g_ptr_array_add(rows, row);
    }
    return row;
}

static void add_self(HlFunctionTime *row, const HlLoop *loop, HlTally tally)
{
    hl_tally_add(&row->self, tally);
    if (loop && hl_loop_is_scalar(loop))
        hl_tally_add(&row->scalar, tally);
    else if (loop && hl_loop_is_vector(loop))
        hl_tally_add(&row->vector, tally);
}

GPtrArray *hl_function_times(const HlAnalysis *analysis)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_address = index_steps(analysis);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_step, same_step);
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL); /* a row to its last leaf */
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    HL_EACH (const HlFrame, leaf, analysis->profile->frames) {
        if (!leaf->samples && !leaf->weight)
            continue;
        const HlTally tally = {leaf->samples, leaf->weight};
        hl_stack_of(analysis->addresses, leaf, stack);
        HL_EACH (const HlSampledAddress, sampled, stack) {
            HlFunctionTime *row =
                time_row(rows, known, function_step(g_hash_table_lookup(by_address, sampled)));
            if (!sampled_at)
                add_self(row, hl_loop_at(analysis, sampled), tally);
            if (g_hash_table_lookup(counted, row) != leaf)
                hl_tally_add(&row->total, tally);
            g_hash_table_insert(counted, row, (void *)leaf);
        }
    }
    hl_sort(rows, compare_times);
    return rows;
}
