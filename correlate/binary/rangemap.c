#include "correlate/binary/rangemap.h"

#include "ccff/base/collections.h"

typedef struct {
    HlRange range;
    void *value;
} Entry;

struct HlRangeMap {
    GArray *entries; /* until the first look-up */
    GArray *bounds;  /* every start and end, in order */
    void **values;   /* from each bound to the next */
};

HlRangeMap *hl_range_map_new(void)
{
    HlRangeMap *map = g_new0(HlRangeMap, 1);
    map->entries = g_array_new(false, false, sizeof(Entry));
    map->bounds = g_array_new(false, false, sizeof(uint64_t));
    return map;
}

void hl_range_map_free(HlRangeMap *map)
{
    if (!map)
        return;
    g_clear_pointer(&map->entries, g_array_unref);
    g_array_unref(map->bounds);
    g_free(map->values);
    g_free(map);
}

void hl_range_map_add(HlRangeMap *map, HlRange range, void *value)
{
    if (range.start >= range.end)
        return;
    g_array_append_vals(map->entries, &(Entry){range, value}, 1);
    g_array_append_val(map->bounds, range.start);
    g_array_append_val(map->bounds, range.end);
}

static int compare_bounds(const void *a, const void *b)
{
    return HL_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static guint bounds_up_to(const HlRangeMap *map, uint64_t address)
{
    return HL_LOWER_BOUND(at, map->bounds->len,
                          g_array_index(map->bounds, uint64_t, at) <= address);
}

/* `skip` says how far past each piece to look for one that has no value yet. */
static guint next_free(guint *skip, guint piece)
{
    while (skip[piece]) {
        skip[piece] += skip[piece + skip[piece]];
        piece += skip[piece];
    }
    return piece;
}

/* Cuts the ranges into disjoint pieces, and gives each piece its value once. */
static void flatten(HlRangeMap *map)
{
    g_autoptr(GArray) entries = g_steal_pointer(&map->entries);
    g_autofree guint *skip = g_new0(guint, map->bounds->len + 1);
    g_array_sort(map->bounds, compare_bounds);
    map->values = g_new0(void *, map->bounds->len + 1);
    HL_EACH_IN (const Entry, entry, entries) {
        guint piece = bounds_up_to(map, entry->range.start);
        guint end = bounds_up_to(map, entry->range.end);
        while ((piece = next_free(skip, piece)) < end) {
            map->values[piece] = entry->value;
            skip[piece] = 1;
        }
    }
}

void *hl_range_map_find(HlRangeMap *map, uint64_t address)
{
    if (map->entries)
        flatten(map);
    return map->values[bounds_up_to(map, address)];
}
