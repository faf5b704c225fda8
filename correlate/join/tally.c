#include "correlate/join/tally.h"

#include "correlate/join/stacks.h"

const char *hl_image_label(const HlImage *image)
{
    return *image->name == '[' ? image->name : hl_intern_printf("[%s]", image->name);
}

static int compare_functions(const void *left, const void *right)
{
    const HlFunction *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight) ?:
           g_strcmp0(a->name, b->name)                  ?:
           hl_site_compare(&a->site, &b->site);
}

void hl_tally_functions(HlAnalysis *analysis, const HlSampledAddresses *addresses)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlSampledAddress, sampled, addresses->list) {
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
            g_ptr_array_add(analysis->functions, row);
        }
        hl_tally_add(&row->tally, sampled->tally);
    }
    hl_sort(analysis->functions, compare_functions);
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

static HlLine *line_row(HlAnalysis *analysis, GHashTable *rows, const HlSampledAddress *sampled,
                        const HlPlace *place)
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
        g_ptr_array_add(analysis->lines, row);
        if (!sampled->image->is_system)
            hl_source_cache_require(analysis->sources, key.site.file);
    }
    return row;
}

void hl_tally_lines(HlAnalysis *analysis, const HlSampledAddresses *addresses)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(hash_line, same_line);
    g_autoptr(GPtrArray) counted = g_ptr_array_new();
    HL_EACH (const HlSampledAddress, sampled, addresses->list) {
        if (!hl_tally_any(sampled->tally))
            continue;
        HlLine *row = line_row(analysis, rows, sampled, &sampled->location.place);
        hl_tally_add(&row->tally, sampled->tally);
        g_ptr_array_set_size(counted, 0);
        g_ptr_array_add(counted, row);
        for (const HlScope *scope = sampled->location.scope; scope && scope->caller;
             scope = scope->caller) {
            row = line_row(analysis, rows, sampled, &scope->call);
            if (!g_ptr_array_find(counted, row, NULL))
                hl_tally_add(&row->inlined, sampled->tally);
            g_ptr_array_add(counted, row);
        }
    }
    hl_sort(analysis->lines, compare_lines);
}

static void add_to_line(HlLoop *loop, uint32_t line, HlTally tally)
{
    guint at = 0;
    while (at < loop->lines->len && g_array_index(loop->lines, HlLoopLine, at).line < line)
        at++;
    if (at == loop->lines->len || g_array_index(loop->lines, HlLoopLine, at).line != line)
        g_array_insert_vals(loop->lines, at, &(HlLoopLine){.line = line}, 1);
    hl_tally_add(&g_array_index(loop->lines, HlLoopLine, at).tally, tally);
}

static void add_outside(HlAnalysis *analysis, const HlImage *image, HlTally tally)
{
    HlTally *sum = g_hash_table_lookup(analysis->outside, image);
    if (!sum) {
        sum = g_new0(HlTally, 1);
        g_hash_table_insert(analysis->outside, (void *)image, sum);
    }
    hl_tally_add(sum, tally);
}

void hl_tally_loops(HlAnalysis *analysis, const HlSampledAddresses *addresses)
{
    if (!analysis->profile)
        return;
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL); /* a loop to its last leaf */
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    HL_EACH (const HlFrame, leaf, analysis->profile->frames) {
        const HlTally tally = {leaf->samples, leaf->weight};
        const HlSampledAddress *innermost = g_hash_table_lookup(addresses->by_frame, leaf), *owner = NULL;
        hl_stack_of(addresses, tally.samples ? leaf : NULL, stack);
        HL_EACH (const HlSampledAddress, sampled, stack) {
            owner = !owner && sampled->loop ? sampled : owner;
            for (HlLoop *loop = sampled->loop; loop; loop = loop->parent) {
                if (g_hash_table_lookup(counted, loop) != leaf) /* recursion counts once */
                    hl_tally_add(&loop->total, tally);
                g_hash_table_insert(counted, loop, (void *)leaf);
            }
        }
        /* The kernel's time is never a loop's own, so that it is the same with stacks and without.
         */
        const bool in_kernel = leaf->module->kind == HL_MODULE_KERNEL;
        if (owner && in_kernel)
            hl_tally_add(&owner->loop->kernel, tally);
        if (!owner || in_kernel) {
            add_outside(analysis, innermost->image, tally);
            continue;
        }
        hl_tally_add(&owner->loop->own, tally);
        const HlSite site = hl_loop_site_of(owner->loop, analysis->sources, owner->location);
        add_to_line(owner->loop, site.line ?: owner->loop->site.line, tally);
        if (innermost->loop)
            hl_tally_add(&owner->loop->self, tally);
    }
}
