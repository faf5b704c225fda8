#include "correlate/model/figures.h"

HlLoopFigures *hl_loop_figures_new(uint64_t header)
{
    const HlLoopFigures figures = {header,
                                   .accesses = g_array_new(false, false, sizeof(HlAccessFigures)),
                                   .overlaps = g_array_new(false, false, sizeof(HlOverlapFigures))};
    return g_memdup2(&figures, sizeof figures);
}

void hl_loop_figures_free(HlLoopFigures *figures)
{
    g_array_unref(figures->accesses);
    g_array_unref(figures->overlaps);
    g_free(figures);
}

GHashTable *hl_figures_table_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
                                 (GDestroyNotify)hl_loop_figures_free);
}

static int compare_weight(const HlLoopFigures *a, const HlLoopFigures *b)
{
    return HL_COMPARE(a->samples, b->samples) ?: HL_COMPARE(a->span, b->span) ?: HL_COMPARE(a->passes.median, b->passes.median);
}

void hl_figures_table_add(GHashTable *table, HlLoopFigures *figures)
{
    HlLoopFigures *known = g_hash_table_lookup(table, &figures->header);
    const bool wins = !known || compare_weight(figures, known) > 0;
    HlLoopFigures *kept = wins ? figures : known, *dropped = wins ? known : figures;
    if (dropped && dropped->passes.high) {
        kept->passes.low = MIN(kept->passes.low ?: UINT64_MAX, dropped->passes.low);
        kept->passes.high = MAX(kept->passes.high, dropped->passes.high);
    }
    if (wins)
        g_hash_table_replace(table, &figures->header, figures);
    else
        hl_loop_figures_free(figures);
}
