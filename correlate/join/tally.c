#include "correlate/join/join.h"

#include "correlate/binary/binary.h"
#include "correlate/join/calls.h"
#include "correlate/join/inlined_code.h"
#include "correlate/join/stacks.h"

static int compare_functions(const void *left, const void *right)
{
    const HlFunction *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight) ?:
           g_strcmp0(a->name, b->name)                  ?:
           hl_site_compare(&a->site, &b->site);
}

static GPtrArray *tally_functions(const HlAnalysis *analysis)
{
    GPtrArray *functions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlSampledAddress, sampled, analysis->addresses->list) {
        if (!hl_tally_any(sampled->tally))
            continue;
        const HlScope *scope = hl_scope_function(sampled->location.scope);
        void *key = scope ? (void *)scope : (void *)sampled->image;
        HlFunction *row = g_hash_table_lookup(rows, key);
        if (!row) {
            row = g_new0(HlFunction, 1);
            row->name = scope ? scope->name : hl_image_label(sampled->image);
            row->site = scope ? hl_site(analysis->sources, &scope->declared) : (HlSite){0};
            row->image = sampled->image;
            row->scope = scope;
            g_hash_table_insert(rows, key, row);
            g_ptr_array_add(functions, row);
        }
        hl_tally_add(&row->tally, sampled->tally);
    }
    hl_sort(functions, compare_functions);
    return functions;
}

static guint hash_line(const void *key)
{
    const HlLine *row = key;
    return g_direct_hash(row->site.file) ^ g_direct_hash(row->label) ^ row->site.line;
}

static gboolean same_line(const void *left, const void *right)
{
    const HlLine *a = left, *b = right;
    return a->site.file == b->site.file && a->site.line == b->site.line && a->label == b->label;
}

static int compare_lines(const void *left, const void *right)
{
    const HlLine *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight) ?:
           hl_site_compare(&a->site, &b->site)          ?:
           g_strcmp0(a->label, b->label);
}

static HlLine *line_row(const HlAnalysis *analysis, GPtrArray *lines, GHashTable *rows,
                        const HlSampledAddress *sampled, const HlPlace *place)
{
    HlLine key = {.site = {hl_site(analysis->sources, place).file, place->line, 0}};
    if (!key.site.file)
        key = (HlLine){.label = hl_image_label(sampled->image)};
    else if (!key.site.line)
        key.label = hl_intern("[no line]");
    HlLine *row = g_hash_table_lookup(rows, &key);
    if (!row) {
        row = g_memdup2(&key, sizeof key);
        g_hash_table_add(rows, row);
        g_ptr_array_add(lines, row);
        if (!sampled->image->is_system)
            hl_source_cache_require(analysis->sources, key.site.file);
    }
    return row;
}

static GPtrArray *tally_lines(const HlAnalysis *analysis)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) rows = g_hash_table_new(hash_line, same_line);
    g_autoptr(GPtrArray) counted = g_ptr_array_new();
    HL_EACH (const HlSampledAddress, sampled, analysis->addresses->list) {
        if (!hl_tally_any(sampled->tally))
            continue;
        HlLine *row = line_row(analysis, lines, rows, sampled, &sampled->location.place);
        hl_tally_add(&row->tally, sampled->tally);
        g_ptr_array_set_size(counted, 0);
        g_ptr_array_add(counted, row);
        for (const HlScope *scope = sampled->location.scope; scope && scope->caller;
             scope = scope->caller) {
            row = line_row(analysis, lines, rows, sampled, &scope->call);
            if (!g_ptr_array_find(counted, row, NULL))
                hl_tally_add(&row->inlined, sampled->tally);
            g_ptr_array_add(counted, row);
        }
    }
    hl_sort(lines, compare_lines);
    return lines;
}

static const HlUnit *find_main_unit(const HlAnalysis *analysis, const GPtrArray *functions)
{
    HL_EACH (const HlFunction, function, functions)
        if (function->scope && function->scope->unit && !function->image->is_system)
            return function->scope->unit;
    HL_EACH (const HlImage, image, analysis->images)
        if (image->binary && !image->is_system && hl_binary_units(image->binary)->len)
            return hl_binary_units(image->binary)->pdata[0];
    return NULL;
}

HlHotspots hl_tally_hotspots(const HlAnalysis *analysis)
{
    GPtrArray *functions = tally_functions(analysis);
    return (HlHotspots){functions, tally_lines(analysis), find_main_unit(analysis, functions)};
}

static void add_outside(GHashTable *outside, const HlImage *image, HlTally tally)
{
    HlTally *sum = g_hash_table_lookup(outside, image);
    if (!sum)
        g_hash_table_insert(outside, (void *)image, sum = g_new0(HlTally, 1));
    hl_tally_add(sum, tally);
}

/* The work of adding samples to loops. */
typedef struct {
    const HlAnalysis *analysis;
    GHashTable *times;   /* HlLoop to HlLoopTime */
    GHashTable *counted; /* a loop to its last leaf, so that recursion counts once */
    GPtrArray *stack;
} Tallier;

static void add_to_totals(const Tallier *tallier, const HlFrame *leaf,
                          const HlSampledAddress *sampled)
{
    for (const HlLoop *loop = hl_loop_at(tallier->analysis, sampled); loop; loop = loop->parent) {
        HlLoopTime *time = g_hash_table_lookup(tallier->times, loop);
        if (g_hash_table_lookup(tallier->counted, loop) != leaf)
            hl_tally_add(&time->total, (HlTally){leaf->samples, leaf->weight});
        g_hash_table_insert(tallier->counted, (void *)loop, (void *)leaf);
    }
}

static void add_to_owner(const Tallier *tallier, const HlFrame *leaf, guint owner)
{
    const HlTally tally = {leaf->samples, leaf->weight};
    HlSourceCache *sources = tallier->analysis->sources;
    const HlSampledAddress *sampled = tallier->stack->pdata[owner];
    const HlLoop *loop = hl_loop_at(tallier->analysis, sampled);
    HlLoopTime *time = g_hash_table_lookup(tallier->times, loop);
    add_to_totals(tallier, leaf, sampled);
    if (leaf->module->kind == HL_MODULE_KERNEL) {
        hl_tally_add(&time->kernel, tally);
        return;
    }
    hl_tally_add(&time->own, tally);
    const uint32_t line = hl_loop_site_of(loop, sources, sampled->location).line;
    hl_loop_lines_add(time->lines, (HlLoopLine){line ?: loop->site.line, tally});
    hl_inlined_code_tally(loop, sources, tallier->stack, owner, tally, time);
    if (!owner) {
        hl_tally_add(&time->self, tally);
        return;
    }
    HlLoopCallee callee = hl_callee_of_stack(sources, tallier->stack, owner);
    callee.tally = tally;
    hl_loop_callees_add(time->callees, callee);
}

HlLoopTime *hl_tally_loops(const HlAnalysis *analysis, GHashTable *outside, HlTally *unreached)
{
    HlLoopTime *times = g_new(HlLoopTime, analysis->loops->len);
    g_autoptr(GHashTable) by_loop = g_hash_table_new(NULL, NULL);
    HL_EACH (HlLoop, loop, analysis->loops) {
        times[loop_at] = hl_loop_time_new();
        g_hash_table_insert(by_loop, loop, &times[loop_at]);
    }
    if (!analysis->profile)
        return times;
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    const Tallier tallier = {analysis, by_loop, counted, stack};
    HL_EACH (const HlFrame, leaf, analysis->profile->frames) {
        const HlTally tally = {leaf->samples, leaf->weight};
        const HlSampledAddress *innermost =
            g_hash_table_lookup(analysis->addresses->by_frame, leaf);
        hl_stack_of(analysis->addresses, tally.samples ? leaf : NULL, stack);
        bool in_runtime = false;
        const guint owner = hl_owner_of_stack(analysis, stack, &in_runtime);
        /* Where only the nearest callers are known, a total from them would depend on their reach.
         */
        for (guint i = 0; analysis->profile->has_stacks && i < stack->len; i++)
            add_to_totals(&tallier, leaf, stack->pdata[i]);
        if (owner < stack->len)
            add_to_owner(&tallier, leaf, owner);
        else if (!in_runtime && hl_stack_is_cut(analysis->addresses, leaf))
            hl_tally_add(unreached, tally);
        /* The kernel's time is never a loop's own, with stacks or without. */
        if (owner == stack->len || leaf->module->kind == HL_MODULE_KERNEL)
            add_outside(outside, innermost->image, tally);
    }
    return times;
}
