/* The `threads` and `timeline` views as text. */
#include <math.h>

#include "correlate/input/run_facts.h"
#include "correlate/views/balance.h"
#include "correlate/views/timeline.h"
#include "report/text/parts.h"

enum {
    DEFAULT_TOP = 5,
    MOST_BARS = 8, /* with more threads, only the outliers are shown */
    OUTLIERS = 3,  /* at each end */
    MOST_ROWS = 32,
    BAR_WIDTH = 30,
    LETTERS = 26,
};

static bool refuse(const HlAnalysis *analysis, const char *view, const char *lack, GError **error)
{
    const char *why = !analysis->profile            ? "there is no profile"
                      : !analysis->profile->samples ? "the profile has no samples"
                                                    : lack;
    return hl_fail(error, HL_ERROR_USAGE,
                   "%s, so it cannot support the %s view; record with 'hotloop record -- COMMAND'",
                   why, view);
}

static const char *name_of(const HlThread *thread)
{
    return thread->rank < 0 ? hl_intern_printf("thread %u", thread->number)
                            : hl_intern_printf("rank %d thread %u", thread->rank, thread->number);
}

static unsigned name_width(const HlProfile *profile)
{
    unsigned width = 0;
    HL_EACH (const HlThread, thread, profile->thread_list)
        width = MAX(width, hl_text_width(name_of(thread), strlen(name_of(thread))));
    return width;
}

static const char *title_of(const HlLoop *loop)
{
    return hl_intern_printf("%s:%u  %s", loop->site.file->name, loop->site.line,
                            hl_loop_owner(loop));
}

/* Seconds where the event is a clock; otherwise a share of the whole. */
static const char *amount(const HlProfile *profile, double weight)
{
    return profile->is_clock
               ? hl_intern_printf("%.2f s", weight / 1e9)
               : hl_intern_printf("%.2f%%", 100 * weight / (double)MAX(profile->weight, 1));
}

typedef struct {
    const HlProfile *profile;
    const HlTally *tallies;
    const bool *members;      /* NULL for all */
    const HlBalance *waiting; /* NULL to leave it out */
    bool in_full;
} Chart;

static int compare_loads(const void *left, const void *right, void *data)
{
    const HlThread *a = *(void *const *)left, *b = *(void *const *)right;
    const HlTally *tallies = data;
    return HL_COMPARE(tallies[b->index].weight, tallies[a->index].weight);
}

static void put_bar(HlPage *page, const Chart *chart, const HlThread *thread, double longest)
{
    static const char *const RUNTIMES[] = {[HL_DOING_OPENMP] = "OpenMP", [HL_DOING_MPI] = "MPI"};
    const double weight = (double)chart->tallies[thread->index].weight;
    hl_put(page, HL_STYLE_PLAIN, "%9s  ", amount(chart->profile, weight));
    const unsigned start = page->column;
    for (long i = longest > 0 ? lround((double)BAR_WIDTH * weight / longest) : 0; i > 0; i--)
        hl_put(page, HL_STYLE_NOTE, "#");
    for (int doing = HL_DOING_OPENMP; chart->waiting && doing < HL_DOING_COUNT; doing++) {
        const HlTally waited = chart->waiting->doing[doing][thread->index];
        if (!waited.samples)
            continue;
        hl_put_padding(page, start + BAR_WIDTH + 2, 2);
        hl_put(page, HL_STYLE_BAD, "+ %s in %s", amount(chart->profile, (double)waited.weight),
               RUNTIMES[doing]);
    }
    hl_put_newline(page);
}

static void put_chart(HlPage *page, const Chart *chart)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    double longest = 0;
    HL_EACH (HlThread, thread, chart->profile->thread_list) {
        if (!chart->members || chart->members[thread->index])
            g_ptr_array_add(threads, thread);
        longest = MAX(longest, (double)chart->tallies[thread->index].weight);
    }
    const bool cut = threads->len > MOST_BARS && !chart->in_full;
    if (cut)
        g_ptr_array_sort_with_data(threads, compare_loads, (void *)chart->tallies);
    const unsigned width = name_width(chart->profile);
    HL_EACH (const HlThread, thread, threads) {
        if (cut && thread_at == OUTLIERS)
            hl_put_line(page, HL_STYLE_FAINT, "   ... %s in between",
                        hl_text_count(threads->len - 2 * OUTLIERS, "thread"));
        if (cut && thread_at >= OUTLIERS && thread_at < threads->len - OUTLIERS)
            continue;
        hl_put(page, HL_STYLE_PLAIN, "   %-*s", (int)width, name_of(thread));
        put_bar(page, chart, thread, longest);
    }
}

static void put_spread(HlPage *page, const HlProfile *profile, const HlSpread *spread)
{
    if (spread->count < 2) {
        hl_put(page, HL_STYLE_PLAIN, "  on one thread");
    } else {
        hl_put(page, spread->is_real ? HL_STYLE_BAD : HL_STYLE_PLAIN, "  imbalance %.0f%%",
               100 * spread->imbalance);
        hl_put(page, HL_STYLE_FAINT, " (min %s, mean %s, max %s)", amount(profile, spread->min),
               amount(profile, spread->mean), amount(profile, spread->max));
    }
    hl_put_newline(page);
}

static void put_waiting(HlPage *page, const HlAnalysis *analysis)
{
    const HlBalance *balance = analysis->balance;
    double percent[HL_DOING_COUNT] = {0};
    for (int doing = 0; doing < HL_DOING_COUNT; doing++)
        for (guint i = 0; i < analysis->profile->thread_list->len; i++)
            percent[doing] += 100 * hl_share(analysis, balance->doing[doing][i]);
    if (balance->hidden)
        hl_put_paragraph(
            page, HL_STYLE_BAD,
            hl_intern_printf("%s has no symbols, so waiting in an OpenMP or MPI runtime that is "
                             "linked into it counts as work; name an unstripped copy as an input.",
                             balance->hidden->name));
    else
        hl_put_paragraph(
            page, HL_STYLE_STRONG,
            hl_intern_printf(
                "%.0f%% of the time is work, %.0f%% waiting in OpenMP and %.0f%% in MPI.",
                percent[HL_DOING_WORK], percent[HL_DOING_OPENMP], percent[HL_DOING_MPI]));
    if (hl_missed_share(analysis) > 0)
        hl_put_paragraph(page, HL_STYLE_PLAIN,
                         hl_intern_printf("%.0f%% was not sampled, and is in no thread's figures.",
                                          100 * hl_missed_share(analysis)));
}

/* Whether they are an idle part of the team, or wait for something else, only the user knows. */
static void put_sleepers(HlPage *page, const HlProfile *profile, const HlSpread *work)
{
    if (!profile->sleeping_threads || work->max <= 0)
        return;
    const double mean = work->mean * work->count / (work->count + profile->sleeping_threads);
    hl_put_paragraph(page, HL_STYLE_BAD,
                     hl_intern_printf("%s slept throughout, and the figures below leave that out. "
                                      "If all were to share the work, the imbalance is %.0f%%.",
                                      hl_text_count(profile->sleeping_threads, "more thread"),
                                      100 * (1 - mean / work->max)));
}

bool hl_write_threads(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error)
{
    const HlBalance *balance = analysis->balance;
    const HlProfile *profile = analysis->profile;
    if (!balance)
        return refuse(analysis, "threads", "the profile does not tell threads apart", error);
    HlPage page = hl_page_for(view, out);
    const bool in_full = view->top == UINT_MAX;
    hl_put_heading(&page, analysis);
    put_waiting(&page, analysis);
    put_sleepers(&page, profile, &balance->work);
    if (balance->work.is_real)
        hl_put_paragraph(
            &page, HL_STYLE_PLAIN,
            "The work is uneven. A thread that waits asleep has no samples, only a shorter bar.");
    hl_put_newline(&page);
    hl_put(&page, HL_STYLE_STRONG, "All work");
    put_spread(&page, profile, &balance->work);
    put_chart(&page, &(Chart){profile, balance->doing[HL_DOING_WORK], NULL, balance, in_full});
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlLoopBalance, row, balance->loops) {
        const double share = hl_share(analysis, row->loop->time.own);
        if (row_at >= (view->top ?: DEFAULT_TOP) || share < view->min_share)
            break;
        hl_put_newline(&page);
        hl_put(&page, HL_STYLE_STRONG, "%u. %.1f%%  %s", row_at + 1, 100 * share,
               title_of(row->loop));
        put_spread(&page, profile, &row->spread);
        put_chart(&page, &(Chart){profile, row->tallies, row->members, NULL, in_full});
        if (row->hint && g_hash_table_add(said, (void *)row->hint)) {
            hl_put(&page, HL_STYLE_GOOD, "   fix  ");
            hl_put_paragraph(&page, HL_STYLE_PLAIN, row->hint);
        }
    }
    return true;
}

/* Loops get letters in the order of their time. */
static char mark_of(const HlAnalysis *analysis, HlActivity activity, HlTally tally)
{
    for (guint i = 0; activity.loop && i < MIN(analysis->loops->len, LETTERS); i++)
        if (analysis->loops->pdata[i] == activity.loop)
            return (char)('A' + i);
    return (char)(!tally.samples ? ' ' : activity.doing ? '.' : '-');
}

static void put_rows(HlPage *page, const HlAnalysis *analysis, const HlTimeline *timeline,
                     guint most, bool *used)
{
    const GPtrArray *threads = analysis->profile->thread_list;
    const unsigned width = name_width(analysis->profile);
    const char *end =
        hl_intern_printf("%.3f s", hl_bucket_time(analysis->profile, timeline->buckets));
    hl_put(page, HL_STYLE_FAINT, "%*s  %.3f s", (int)width, "",
           hl_bucket_time(analysis->profile, 0));
    hl_put_padding(page, (unsigned)MAX((int)(width + 2 + timeline->buckets) - (int)strlen(end), 0),
                   1);
    hl_put_line(page, HL_STYLE_FAINT, "%s", end);
    const guint rows = MIN(threads->len, most);
    for (guint row = 0; row < rows; row++) {
        const HlThread *thread = threads->pdata[(uint64_t)row * threads->len / rows];
        hl_put(page, HL_STYLE_PLAIN, "%-*s |", (int)width, name_of(thread));
        for (uint32_t bucket = 0; bucket < timeline->buckets; bucket++) {
            const HlMoment *moment = &timeline->moments[thread->index * timeline->buckets + bucket];
            const char mark = mark_of(analysis, moment->activity, moment->tally);
            if (g_ascii_isupper(mark))
                used[mark - 'A'] = true;
            hl_put(page, HL_STYLE_PLAIN, "%c", mark);
        }
        hl_put_line(page, HL_STYLE_PLAIN, "|");
    }
    if (rows < threads->len)
        hl_put_paragraph(
            page, HL_STYLE_FAINT,
            hl_intern_printf("%u of %s, evenly spaced; choose with --rank or --thread, or see all "
                             "with --top 0.",
                             rows, hl_text_count(threads->len, "thread")));
}

static void put_phase(HlPage *page, const HlAnalysis *analysis, const HlPhase *phase)
{
    static const char *const DOING[] = {"work outside loops", "waiting in OpenMP", "in MPI"};
    hl_put(page, HL_STYLE_NOTE, "  --time %.3f..%.3f",
           hl_bucket_time(analysis->profile, phase->first),
           hl_bucket_time(analysis->profile, phase->end));
    hl_put_padding(page, 26, 2);
    if (phase->tally.samples)
        hl_put(page, HL_STYLE_PLAIN, "%3.0f%%  %c  %s", 100 * phase->share,
               mark_of(analysis, phase->activity, phase->tally),
               phase->activity.loop ? title_of(phase->activity.loop)
                                    : DOING[phase->activity.doing]);
    else
        hl_put(page, HL_STYLE_FAINT, "no samples");
    hl_put_newline(page);
}

bool hl_write_timeline(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error)
{
    g_autoptr(HlTimeline) timeline = hl_timeline_new(analysis);
    if (!timeline)
        return refuse(analysis, "timeline", "the profile does not say when each thread ran", error);
    HlPage page = hl_page_for(view, out);
    hl_put_heading(&page, analysis);
    put_waiting(&page, analysis);
    hl_put_newline(&page);
    bool used[LETTERS] = {0};
    put_rows(&page, analysis, timeline, view->top ?: MOST_ROWS, used);
    hl_put_newline(&page);
    for (int i = 0; i < LETTERS; i++) {
        if (!used[i])
            continue;
        hl_put_line(&page, HL_STYLE_PLAIN, "  %c  %s", 'A' + i,
                    title_of(analysis->loops->pdata[i]));
    }
    hl_put_line(&page, HL_STYLE_FAINT,
                "  -  other work   .  waiting in OpenMP or MPI   blank: not running");
    hl_put_newline(&page);
    hl_put_paragraph(&page, HL_STYLE_STRONG,
                     "Phases, each with the work that has most of its time:");
    for (guint i = 0; i < timeline->phases->len; i++)
        put_phase(&page, analysis, &g_array_index(timeline->phases, HlPhase, i));
    return true;
}
