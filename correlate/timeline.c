#include "correlate/timeline.h"

enum {
    SHORTEST_PHASE = 3 /* buckets; anything shorter is as likely chance */
};

typedef struct {
    uint32_t thread, bucket;
    uint32_t kind; /* an HlDoing, or HL_DOING_COUNT plus the index of a loop */
    HlTally tally;
} Entry;

typedef struct {
    const HlAnalysis *analysis;
    uint32_t kinds;
    HlTally *table; /* `kinds` for each bucket, over all threads */
} Sums;

static HlActivity activity_for(const HlAnalysis *analysis, uint32_t kind)
{
    return kind < HL_DOING_COUNT
               ? (HlActivity){kind, NULL}
               : (HlActivity){HL_DOING_WORK, analysis->loops->pdata[kind - HL_DOING_COUNT]};
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return HL_COMPARE(a->thread, b->thread) ?: HL_COMPARE(a->bucket, b->bucket) ?: HL_COMPARE(a->kind, b->kind);
}

static GArray *list_entries(const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) kinds = g_hash_table_new(NULL, NULL);
    HL_EACH (HlLoop, loop, analysis->loops)
        g_hash_table_insert(kinds, loop, GUINT_TO_POINTER(HL_DOING_COUNT + loop_at));
    g_autoptr(HlActivities) activities = hl_activities_new(analysis);
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    HL_EACH (const HlSlice, slice, analysis->profile->slices) {
        const HlActivity activity = hl_activity_of(activities, slice);
        const Entry entry = {slice->thread->index,
                             slice->bucket,
                             GPOINTER_TO_UINT(g_hash_table_lookup(kinds, activity.loop))
                                 ?: activity.doing,
                             {slice->samples, slice->weight}};
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, compare_entries);
    return entries;
}

static void fill(HlTimeline *timeline, Sums *sums, const GArray *entries)
{
    uint64_t run = 0, most = 0;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        HlMoment *moment = &timeline->moments[entry->thread * timeline->buckets + entry->bucket];
        run = (i && !compare_entries(entry - 1, entry) ? run : 0) + entry->tally.weight;
        if (!moment->tally.samples || run > most) {
            most = run;
            moment->activity = activity_for(sums->analysis, entry->kind);
        }
        hl_tally_add(&moment->tally, entry->tally);
        hl_tally_add(&sums->table[entry->bucket * sums->kinds + entry->kind], entry->tally);
    }
}

static HlPhase phase_of(const Sums *sums, uint32_t first, uint32_t end)
{
    HlPhase phase = {.first = first, .end = end};
    uint64_t most = 0;
    for (uint32_t kind = 0; kind < sums->kinds; kind++) {
        HlTally tally = {0};
        for (uint32_t bucket = first; bucket < end; bucket++)
            hl_tally_add(&tally, sums->table[bucket * sums->kinds + kind]);
        hl_tally_add(&phase.tally, tally);
        const HlActivity activity = activity_for(sums->analysis, kind);
        const bool better =
            !activity.doing == !phase.activity.doing ? tally.weight > most : !activity.doing;
        if (tally.weight && (!most || better)) {
            most = tally.weight;
            phase.activity = activity;
        }
    }
    phase.share = most ? (double)most / (double)phase.tally.weight : 0;
    return phase;
}

static bool are_alike(const HlPhase *a, const HlPhase *b)
{
    return a->activity.loop == b->activity.loop && a->activity.doing == b->activity.doing &&
           !a->tally.samples == !b->tally.samples;
}

static bool either_is_short(const HlPhase *a, const HlPhase *b)
{
    return b->end - b->first < SHORTEST_PHASE || a->end - a->first < SHORTEST_PHASE;
}

static void join(GArray *phases, const Sums *sums, bool (*belong)(const HlPhase *, const HlPhase *))
{
    for (guint i = 1; i < phases->len;) {
        HlPhase *phase = &g_array_index(phases, HlPhase, i - 1);
        if (belong(phase, phase + 1)) {
            *phase = phase_of(sums, phase->first, phase[1].end);
            g_array_remove_index(phases, i);
        } else {
            i++;
        }
    }
}

HlTimeline *hl_timeline_new(const HlAnalysis *analysis)
{
    const HlProfile *profile = analysis->profile;
    if (!profile || !profile->slices->len || !profile->step)
        return NULL;
    HlTimeline *timeline = g_new0(HlTimeline, 1);
    HL_EACH (const HlSlice, slice, profile->slices)
        timeline->buckets = MAX(timeline->buckets, slice->bucket + 1);
    timeline->moments = g_new0(HlMoment, (size_t)timeline->buckets * profile->thread_list->len);
    const uint32_t kinds = HL_DOING_COUNT + analysis->loops->len;
    g_autofree HlTally *table = g_new0(HlTally, (size_t)kinds * timeline->buckets);
    Sums sums = {analysis, kinds, table};
    g_autoptr(GArray) entries = list_entries(analysis);
    fill(timeline, &sums, entries);

    timeline->phases = g_array_new(false, false, sizeof(HlPhase));
    for (uint32_t bucket = 0; bucket < timeline->buckets; bucket++) {
        const HlPhase phase = phase_of(&sums, bucket, bucket + 1);
        g_array_append_val(timeline->phases, phase);
    }
    join(timeline->phases, &sums, are_alike);
    join(timeline->phases, &sums, either_is_short);
    join(timeline->phases, &sums, are_alike);
    return timeline;
}

void hl_timeline_free(HlTimeline *timeline)
{
    if (!timeline)
        return;
    g_free(timeline->moments);
    g_array_unref(timeline->phases);
    g_free(timeline);
}
