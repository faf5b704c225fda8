/* Threads that run side by side have their samples in turn; those that share a processor do not. */
#include "ccff/base/collections.h"
#include "correlate/input/figures/figures.h"

static uint64_t line_of(const HlSampledStore *store)
{
    return store->address / HL_CACHE_LINE;
}

static int by_line_and_time(const void *left, const void *right)
{
    const HlSampledStore *a = left, *b = right;
    return HL_COMPARE(a->origin.pid, b->origin.pid) ?: HL_COMPARE(line_of(a), line_of(b)) ?: HL_COMPARE(a->origin.time, b->origin.time) ?: HL_COMPARE(a->address, b->address);
}

void hl_find_shared_lines(GArray *stores, uint64_t window)
{
    g_array_sort(stores, by_line_and_time);
    for (guint i = 1; i < stores->len; i++) {
        const HlSampledStore *now = &g_array_index(stores, HlSampledStore, i), *last = now - 1;
        if (last->origin.pid != now->origin.pid || line_of(last) != line_of(now) ||
            last->origin.tid == now->origin.tid || now->origin.time - last->origin.time > window)
            continue;
        HlLoopFigures *figures = now->figures;
        figures->shares_cell =
            (figures->shares_cell || !figures->shared_samples) && last->address == now->address;
        figures->shared_store = now->instruction;
        figures->shared_samples++;
    }
}
