#include "correlate/views/timeline.h"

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

/* Sums of one stretch of time, to which each kind is added once. */
typedef struct {
    HlTally all, doing[HL_DOING_COUNT];
    uint64_t in_loops, in_top_loop;
    uint32_t top_loop; /* a kind */
} Mix;

static void add_kind(Mix *mix, uint32_t kind, HlTally tally)
{
    hl_tally_add(&mix->all, tally);
    hl_tally_add(&mix->doing[kind < HL_DOING_COUNT ? kind : HL_DOING_WORK], tally);
    if (kind < HL_DOING_COUNT)
        return;
    mix->in_loops += tally.weight;
    if (tally.weight > mix->in_top_loop) {
        mix->in_top_loop = tally.weight;
        mix->top_loop = kind;
    }
}

/* Groups are compared before their members, or one kind would beat many loops that outweigh it. */
static uint32_t main_work(const Mix *mix)
{
    return 2 * mix->in_loops >= mix->doing[HL_DOING_WORK].weight ? mix->top_loop : HL_DOING_WORK;
}

static uint32_t main_waiting(const Mix *mix)
{
    return mix->doing[HL_DOING_MPI].weight > mix->doing[HL_DOING_OPENMP].weight ? HL_DOING_MPI
                                                                                : HL_DOING_OPENMP;
}

static HlMoment moment_of(const HlAnalysis *analysis, const Mix *mix)
{
    const bool works = 2 * mix->doing[HL_DOING_WORK].weight >= mix->all.weight;
    HlMoment moment = {.activity =
                           activity_for(analysis, works ? main_work(mix) : main_waiting(mix)),
                       .tally = mix->all};
    memcpy(moment.doing, mix->doing, sizeof moment.doing);
    return moment;
}

static void fill(HlTimeline *timeline, Sums *sums, const GArray *entries)
{
    Mix mix = {0};
    HlTally run = {0};
    HL_EACH_IN (const Entry, entry, entries) {
        const Entry *next = entry_at + 1 < entries->len ? entry + 1 : NULL;
        hl_tally_add(&sums->table[entry->bucket * sums->kinds + entry->kind], entry->tally);
        hl_tally_add(&run, entry->tally);
        if (next && !compare_entries(entry, next))
            continue;
        add_kind(&mix, entry->kind, run);
        run = (HlTally){0};
        if (next && next->thread == entry->thread && next->bucket == entry->bucket)
            continue;
        timeline->moments[entry->thread * timeline->buckets + entry->bucket] =
            moment_of(sums->analysis, &mix);
        mix = (Mix){0};
    }
}

static HlTally sum_of(const Sums *sums, uint32_t kind, uint32_t first, uint32_t end)
{
    HlTally tally = {0};
    for (uint32_t bucket = first; bucket < end; bucket++)
        hl_tally_add(&tally, sums->table[bucket * sums->kinds + kind]);
    return tally;
}

static HlPhase phase_of(const Sums *sums, uint32_t first, uint32_t end)
{
    Mix mix = {0};
    for (uint32_t kind = 0; kind < sums->kinds; kind++)
        add_kind(&mix, kind, sum_of(sums, kind, first, end));
    if (!mix.all.weight)
        return (HlPhase){.first = first, .end = end, .tally = mix.all};
    const uint32_t kind = mix.doing[HL_DOING_WORK].weight ? main_work(&mix) : main_waiting(&mix);
    return (HlPhase){first, end, activity_for(sums->analysis, kind),
                     (double)sum_of(sums, kind, first, end).weight / (double)mix.all.weight,
                     mix.all};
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
    g_free(timeline->moments);
    g_array_unref(timeline->phases);
    g_free(timeline);
}
