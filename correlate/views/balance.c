#include "correlate/views/balance.h"

#include <math.h>

#include "ccff/base/pattern.h"
#include "correlate/source/scan/source.h"
#include "correlate/source/source_cache.h"

#define LARGE_IMBALANCE 0.2
#define LEAST_HINTED_SHARE 0.01

/* An OpenMP worksharing loop, with the time of all that is inside it. */
typedef struct {
    HlSite site;
    const char *directive; /* in lower case, without blanks */
    bool is_fortran;
    HlTally *tallies;
    bool judged;
    const char *hint;
} Shared;

typedef struct {
    const HlAnalysis *analysis;
    const GPtrArray *threads;
    GHashTable *shared; /* HlSourceLoop to Shared; NULL for an ordinary loop */
    bool *in_team;      /* seen in a worksharing loop, or in the runtime */
} Work;

static HlSpread spread_of(const HlTally *tallies, const bool *members, guint first, guint end)
{
    HlSpread spread = {.min = INFINITY};
    HlTally sum = {0};
    for (guint i = first; i < end; i++) {
        if (members && !members[i])
            continue;
        spread.count++;
        spread.min = MIN(spread.min, (double)tallies[i].weight);
        spread.max = MAX(spread.max, (double)tallies[i].weight);
        hl_tally_add(&sum, tallies[i]);
    }
    if (!sum.weight)
        return (HlSpread){.count = spread.count};
    const double n = spread.count, samples = (double)sum.samples / n;
    spread.mean = (double)sum.weight / n;
    spread.imbalance = 1 - spread.mean / spread.max;
    /* By chance alone, the largest of n counts lies about sqrt(2 ln n) deviations above the mean.
     */
    const double margin = (2 + sqrt(2 * log(n))) * sqrt(samples * (1 - 1 / n)) + 2;
    spread.is_real =
        spread.imbalance >= LARGE_IMBALANCE && (spread.max / spread.mean - 1) * samples > margin;
    return spread;
}

static const char *directive_of(const HlSource *source, const HlSourceLoop *loop)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t line = loop->first_line; line < loop->line; line++)
        for (const char *c = hl_source_line(source, line); c && *c; c++)
            if (!strchr(" \t\\&", *c))
                g_string_append_c(text, g_ascii_tolower(*c));
    static HlPattern worksharing = {.source = "(pragma|\\$|\")omp(parallel)?(for|do)"};
    return hl_match_string(&worksharing, text->str, NULL) ? hl_intern(text->str) : NULL;
}

static Shared *shared_at(Work *work, const HlFile *file, const HlSourceLoop *loop)
{
    void *known;
    if (g_hash_table_lookup_extended(work->shared, loop, NULL, &known))
        return known;
    const HlSource *source = hl_source_cache_source(work->analysis->sources, file);
    const char *directive = source ? directive_of(source, loop) : NULL;
    Shared *shared = directive ? g_new(Shared, 1) : NULL;
    if (shared)
        *shared = (Shared){.site = {file, loop->first_line, 0},
                           .directive = directive,
                           .is_fortran = hl_source_language(source) == HL_LANGUAGE_FORTRAN,
                           .tallies = g_new0(HlTally, work->threads->len)};
    g_hash_table_insert(work->shared, (void *)loop, shared);
    return shared;
}

static void free_shared(void *data)
{
    if (data)
        g_free(((Shared *)data)->tallies);
    g_free(data);
}

static Shared *shared_around(Work *work, const HlLoop *loop)
{
    Shared *shared = NULL;
    for (; loop && !shared; loop = loop->parent)
        for (const HlSourceLoop *text = loop->source; text && !shared; text = text->parent)
            shared = shared_at(work, loop->site.file, text);
    return shared;
}

static guint end_of_process(const GPtrArray *threads, guint first)
{
    HlThread *const *list = (HlThread *const *)threads->pdata;
    guint end = first;
    while (end < threads->len && list[end]->rank == list[first]->rank &&
           list[end]->process == list[first]->process)
        end++;
    return end;
}

/* A thread that gets no iterations, or sleeps, has no samples here but is one of the team. */
static bool *members_of(const Work *work, const HlTally *tallies, const Shared *shared)
{
    bool *members = g_new0(bool, work->threads->len);
    const bool whole_team =
        shared && !strstr(shared->directive, "num_threads(") && !strstr(shared->directive, "if(");
    for (guint first = 0, end; first < work->threads->len; first = end) {
        end = end_of_process(work->threads, first);
        const bool ran = spread_of(tallies, NULL, first, end).max > 0;
        for (guint i = first; i < end; i++)
            members[i] = tallies[i].samples || (shared && shared->tallies[i].samples) ||
                         (ran && whole_team && work->in_team[i]);
    }
    return members;
}

/* A schedule moves work only within a process. */
static bool is_uneven(const Work *work, const Shared *shared)
{
    g_autofree bool *members = members_of(work, shared->tallies, shared);
    double lost = 0, longest = 0, all = 0;
    for (guint first = 0, end; first < work->threads->len; first = end) {
        end = end_of_process(work->threads, first);
        const HlSpread spread = spread_of(shared->tallies, members, first, end);
        lost += spread.is_real ? spread.max - spread.mean : 0;
        longest += spread.max;
        all += spread.mean * spread.count;
    }
    return lost > 0 && lost >= LARGE_IMBALANCE * longest &&
           all >= LEAST_HINTED_SHARE * (double)work->analysis->profile->weight;
}

static const char *hint_for(const Work *work, const Shared *shared)
{
    static HlPattern balanced = {.source = "schedule\\(([a-z,]+:)?(dynamic|guided|runtime|auto)"};
    if (hl_match_string(&balanced, shared->directive, NULL) || !is_uneven(work, shared))
        return NULL;
    const bool combined = strstr(shared->directive, "ompparallel");
    return hl_intern_printf(
        "%s schedule(dynamic) %s the '%s %s%s' at %s:%u, so that idle threads take over "
        "iterations; if they are short, give a chunk size or use schedule(guided) (if no result "
        "depends on which thread runs an iteration%s)",
        strstr(shared->directive, "schedule(") ? "use" : "add",
        strstr(shared->directive, "schedule(") ? "as the schedule of" : "to",
        shared->is_fortran ? "!$omp" : "#pragma omp", combined ? "parallel " : "",
        shared->is_fortran ? "do" : "for", shared->site.file->name, shared->site.line,
        strstr(shared->directive, "reduction(") ? "; the reduction may round differently" : "");
}

static void judge(Work *work, HlLoopBalance *row)
{
    Shared *shared = shared_around(work, row->loop);
    row->members = members_of(work, row->tallies, shared);
    row->spread = spread_of(row->tallies, row->members, 0, work->threads->len);
    if (!shared)
        return;
    if (!shared->judged)
        shared->hint = hint_for(work, shared);
    shared->judged = true;
    row->hint = shared->hint;
}

static void free_row(void *data)
{
    HlLoopBalance *row = data;
    g_free(row->tallies);
    g_free(row->members);
    g_free(row);
}

static void count(HlBalance *balance, Work *work)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    HL_EACH (HlLoopBalance, row, balance->loops)
        g_hash_table_insert(rows, (void *)row->loop, row);
    g_autoptr(HlActivities) activities = hl_activities_new(work->analysis);
    HL_EACH (const HlSlice, slice, work->analysis->profile->slices) {
        const HlActivity activity = hl_activity_of(activities, slice);
        const HlTally tally = {slice->samples, slice->weight};
        const guint index = slice->thread->index;
        hl_tally_add(&balance->doing[activity.doing][index], tally);
        HlLoopBalance *row = g_hash_table_lookup(rows, activity.loop);
        if (row)
            hl_tally_add(&row->tallies[index], tally);
        Shared *shared = shared_around(work, activity.loop);
        if (shared)
            hl_tally_add(&shared->tallies[index], tally);
        work->in_team[index] |= shared || activity.doing == HL_DOING_OPENMP;
    }
    balance->hidden = work->threads->len > 1 ? hl_activities_hidden(activities) : NULL;
}

HlBalance *hl_balance_new(const HlAnalysis *analysis)
{
    if (!analysis->profile || !analysis->profile->slices->len)
        return NULL;
    const GPtrArray *threads = analysis->profile->thread_list;
    HlBalance *balance = g_new0(HlBalance, 1);
    for (int doing = 0; doing < HL_DOING_COUNT; doing++)
        balance->doing[doing] = g_new0(HlTally, threads->len);
    balance->loops = g_ptr_array_new_with_free_func(free_row);
    HL_EACH (HlLoop, loop, analysis->loops) {
        if (!loop->time.own.samples)
            continue;
        const HlLoopBalance row = {.loop = loop, .tallies = g_new0(HlTally, threads->len)};
        g_ptr_array_add(balance->loops, g_memdup2(&row, sizeof row));
    }
    g_autoptr(GHashTable) shared = g_hash_table_new_full(NULL, NULL, NULL, free_shared);
    g_autofree bool *in_team = g_new0(bool, threads->len);
    Work work = {analysis, threads, shared, in_team};
    count(balance, &work);
    HL_EACH (HlLoopBalance, row, balance->loops)
        judge(&work, row);
    /* A loop that only waits, or calls what waits, did no work. */
    for (guint i = balance->loops->len; i--;)
        if (((HlLoopBalance *)balance->loops->pdata[i])->spread.max == 0)
            g_ptr_array_remove_index(balance->loops, i);
    /* A launcher or a library's helper thread has next to no samples, and no share of the work. */
    const double busiest = spread_of(balance->doing[HL_DOING_WORK], NULL, 0, threads->len).max;
    for (guint i = 0; i < threads->len; i++)
        in_team[i] |= (double)(balance->doing[HL_DOING_WORK][i].weight +
                               balance->doing[HL_DOING_MPI][i].weight) >= 0.05 * busiest;
    balance->work = spread_of(balance->doing[HL_DOING_WORK], in_team, 0, threads->len);
    return balance;
}

void hl_balance_free(HlBalance *balance)
{
    if (!balance)
        return;
    for (int doing = 0; doing < HL_DOING_COUNT; doing++)
        g_free(balance->doing[doing]);
    g_ptr_array_unref(balance->loops);
    g_free(balance);
}
