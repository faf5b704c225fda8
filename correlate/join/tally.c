#include "correlate/join/join.h"

#include "correlate/binary/binary.h"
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

HlLoopTime *hl_tally_loops(const HlAnalysis *analysis, GHashTable *outside)
{
    HlLoopTime *times = g_new(HlLoopTime, analysis->loops->len);
    g_autoptr(GHashTable) by_loop = g_hash_table_new(NULL, NULL);
    HL_EACH (HlLoop, loop, analysis->loops) {
        times[loop_at] = hl_loop_time_new();
        g_hash_table_insert(by_loop, loop, &times[loop_at]);
    }
    if (!analysis->profile)
        return times;
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL); /* a loop to its last leaf */
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    HL_EACH (const HlFrame, leaf, analysis->profile->frames) {
        const HlTally tally = {leaf->samples, leaf->weight};
        const HlSampledAddress *innermost =
                                   g_hash_table_lookup(analysis->addresses->by_frame, leaf),
                               *owner = NULL;
        hl_stack_of(analysis->addresses, tally.samples ? leaf : NULL, stack);
        HL_EACH (const HlSampledAddress, sampled, stack)
            for (const HlLoop *loop = hl_loop_at(analysis, sampled); loop; loop = loop->parent) {
                owner = owner ?: sampled;
                if (g_hash_table_lookup(counted, loop) != leaf) /* recursion counts once */
                    hl_tally_add(&((HlLoopTime *)g_hash_table_lookup(by_loop, loop))->total, tally);
                g_hash_table_insert(counted, (void *)loop, (void *)leaf);
            }
        const HlLoop *loop = hl_loop_at(analysis, owner);
        HlLoopTime *time = g_hash_table_lookup(by_loop, loop);
        /* The kernel's time is never a loop's own, with stacks or without. */
        const bool in_kernel = leaf->module->kind == HL_MODULE_KERNEL;
        if (owner && in_kernel)
            hl_tally_add(&time->kernel, tally);
        if (!owner || in_kernel) {
            add_outside(outside, innermost->image, tally);
            continue;
        }
        hl_tally_add(&time->own, tally);
        const uint32_t line = hl_loop_site_of(loop, analysis->sources, owner->location).line;
        hl_loop_lines_add(time->lines, (HlLoopLine){line ?: loop->site.line, tally});
        hl_inlined_code_tally(loop, analysis->sources, owner->location, tally, time);
        if (hl_loop_at(analysis, innermost))
            hl_tally_add(&time->self, tally);
    }
    return times;
}
