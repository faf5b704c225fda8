/* Trip counts from where the samples found a loop. A sample meets an entry with a chance that grows
 * with its length, at a point that is evenly spread over it. */
#include <math.h>

#include "ccff/base/collections.h"
#include "correlate/input/figures/figures.h"

enum {
    LEAST_WHOLE = 4,    /* samples that show a whole count, if all agree; */
    LEAST_VARYING = 20, /* if they do not, or show only one end */
    SURELY_EVEN = 150,  /* from which a triangular nest does not pass for a fixed count */
    MOST_WEIGHT = 6,    /* of a short entry, over that of a typical sample */
};

static int rising(const void *a, const void *b)
{
    return HL_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t at(const GArray *counts, guint index)
{
    return g_array_index(counts, uint64_t, MIN(index, counts->len - 1));
}

static double weight_of(const GArray *counts, guint index)
{
    const double typical = (double)at(counts, counts->len / 2);
    return MIN(typical / (double)at(counts, index), MOST_WEIGHT);
}

static uint64_t quantile_of_entries(const GArray *counts, double part)
{
    double rest = 0;
    for (guint i = 0; i < counts->len; i++)
        rest += part * weight_of(counts, i);
    guint index = 0;
    while (index < counts->len && (rest -= weight_of(counts, index)) > 0)
        index++;
    return at(counts, index);
}

static HlTrips from_whole_counts(const GArray *counts)
{
    const bool agree = at(counts, 0) == at(counts, counts->len);
    if (counts->len < (agree ? LEAST_WHOLE : LEAST_VARYING))
        return (HlTrips){0};
    return (HlTrips){quantile_of_entries(counts, 0.5), quantile_of_entries(counts, 0.1),
                     quantile_of_entries(counts, 0.9)};
}

/* Kolmogorov's distance from an even spread. */
static double unevenness(const GArray *points)
{
    const double last = (double)at(points, points->len);
    double most = 0;
    for (guint i = 0; i < points->len; i++)
        if (i + 1 == points->len || at(points, i + 1) > at(points, i))
            most = fmax(most, fabs((i + 1.0) / points->len - (double)at(points, i) / last));
    return most;
}

/* Each point is the distance to one end. */
static HlTrips from_one_end(const GArray *points)
{
    const guint count = points->len;
    if (count < LEAST_VARYING)
        return (HlTrips){0};
    const uint64_t last = at(points, count), high = last + 3 * last / count;
    if (unevenness(points) < 0.04 + 1.2 / sqrt(count))
        return (HlTrips){last + last / count, count < SURELY_EVEN ? (last + 2) / 3 : last, high};
    /* The points of an entry have their middle at half its count. */
    const uint64_t middle = at(points, (count - 1) / 2), typical = MIN(2 * middle, last);
    return (HlTrips){typical, (typical + 3) / 4, last};
}

void hl_estimate_passes(const GArray *progress, HlLoopFigures *figures)
{
    g_autoptr(GArray) whole = g_array_new(false, false, sizeof(uint64_t)),
                      done = g_array_new(false, false, sizeof(uint64_t)),
                      left = g_array_new(false, false, sizeof(uint64_t));
    HL_EACH_IN (const HlLoopProgress, one, progress) {
        const uint64_t count = one->done + one->left - 1;
        if (one->done && one->left)
            g_array_append_val(whole, count);
        if (one->done)
            g_array_append_val(done, one->done);
        if (one->left)
            g_array_append_val(left, one->left);
    }
    GArray *ends = left->len >= done->len ? left : done;
    GArray *best = whole->len && 3 * whole->len >= ends->len ? whole : ends;
    g_array_sort(best, rising);
    figures->passes = best == whole ? from_whole_counts(whole) : from_one_end(best);
    if (!figures->passes.median)
        return;
    figures->fewest = best == whole ? at(best, 0) : 0;
    /* Few samples find a triangle's longest entry near its far end. */
    figures->most =
        (uint64_t)((double)at(best, best->len) * (best == whole ? 1 : 1 + 0.8 / sqrt(best->len)));
}
