#include "correlate/profile/perf_session.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "ccff/base/collections.h"

enum {
    /* Nanoseconds. The next tick ends any throttling, unless the thread is asleep by then. */
    LONGEST_TICK = 10000000,
    SHORTEST_SLEEP = 50000000, /* a thread that lives so long without a sample was not running */
};

typedef struct {
    uint64_t start, end; /* 0 if it was not recorded */
    bool has_sample;
    bool is_thread; /* and not the first of its process */
} Life;

typedef struct {
    uint64_t stream_id; /* of the counter in one thread */
    const HlPerfEvent *event;
    uint64_t since; /* 0 while it runs */
    uint64_t count, time;
} Throttling;

struct HlPerfGaps {
    GHashTable *lives;       /* tid -> Life */
    GHashTable *throttlings; /* a set of Throttling */
    uint32_t last_tid;
};

HlPerfGaps *hl_perf_gaps_new(void)
{
    HlPerfGaps *gaps = g_new0(HlPerfGaps, 1);
    gaps->lives = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    gaps->throttlings = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return gaps;
}

void hl_perf_gaps_free(HlPerfGaps *gaps)
{
    g_hash_table_unref(gaps->lives);
    g_hash_table_unref(gaps->throttlings);
    g_free(gaps);
}

static Life *life_of(HlPerfGaps *gaps, uint32_t tid)
{
    Life *life = g_hash_table_lookup(gaps->lives, GUINT_TO_POINTER(tid));
    if (!life) {
        life = g_new0(Life, 1);
        g_hash_table_insert(gaps->lives, GUINT_TO_POINTER(tid), life);
    }
    return life;
}

static void read_task(HlPerfGaps *gaps, HlPerfRecord record)
{
    const uint32_t pid = hl_cursor_u32(&record.body);
    hl_cursor_u32(&record.body); /* the parent process */
    const uint32_t tid = hl_cursor_u32(&record.body);
    Life *life = life_of(gaps, tid);
    life->is_thread = tid != pid;
    hl_cursor_u32(&record.body); /* the parent thread */
    *(record.type == PERF_RECORD_FORK ? &life->start : &life->end) = hl_cursor_u64(&record.body);
}

static void read_throttle(HlPerfGaps *gaps, const HlPerfEvents *events, HlPerfRecord record)
{
    const uint64_t time = hl_cursor_u64(&record.body);
    Throttling key = {.event = hl_perf_event_with_id(events, hl_cursor_u64(&record.body))};
    key.stream_id = hl_cursor_u64(&record.body);
    if (record.body.failed || !key.event)
        return;
    Throttling *throttling = hl_set_intern(gaps->throttlings, &key, sizeof key);
    const bool begins = record.type == PERF_RECORD_THROTTLE;
    if (!begins && throttling->since && time > throttling->since)
        throttling->time += MIN(time - throttling->since, LONGEST_TICK);
    throttling->since = begins ? time : 0;
    throttling->count += begins;
}

void hl_perf_gaps_record(HlPerfGaps *gaps, const HlPerfEvents *events, HlPerfRecord record)
{
    if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT)
        read_task(gaps, record);
    else if (record.type == PERF_RECORD_THROTTLE || record.type == PERF_RECORD_UNTHROTTLE)
        read_throttle(gaps, events, record);
}

void hl_perf_gaps_sample(HlPerfGaps *gaps, const HlPerfSample *sample)
{
    if (sample->tid != gaps->last_tid)
        life_of(gaps, sample->tid)->has_sample = true;
    gaps->last_tid = sample->tid;
}

static void add_short_lives(const HlPerfGaps *gaps, uint64_t period, HlTimeAccount *account)
{
    g_autoptr(GPtrArray) lives = hl_table_values(gaps->lives, NULL);
    HL_EACH (const Life, life, lives) {
        if (life->start && life->end > life->start && !life->has_sample) {
            account->short_lives += MIN(life->end - life->start, period);
            account->short_threads++;
        }
    }
}

uint32_t hl_perf_gaps_sleepers(const HlPerfGaps *gaps)
{
    uint32_t count = 0;
    GHashTableIter lives;
    g_hash_table_iter_init(&lives, gaps->lives);
    for (void *value; g_hash_table_iter_next(&lives, NULL, &value);) {
        const Life *life = value;
        count += life->is_thread && life->start && !life->has_sample &&
                 (!life->end || life->end >= life->start + SHORTEST_SLEEP);
    }
    return count;
}

/* Of the events that are counted in one tally, or of all for NULL. */
static Throttling sum_throttling(const HlPerfGaps *gaps, const HlEventTally *tally)
{
    Throttling sum = {0};
    g_autoptr(GPtrArray) throttlings = hl_table_values(gaps->throttlings, NULL);
    HL_EACH (const Throttling, throttling, throttlings) {
        if (!tally || throttling->event->tally == tally) {
            sum.count += throttling->count;
            sum.time += throttling->time;
        }
    }
    return sum;
}

void hl_perf_gaps_settle(const HlPerfGaps *gaps, const HlPerfEvents *events, const char *input,
                         HlProblems *problems)
{
    const Throttling all = sum_throttling(gaps, NULL);
    if (all.count)
        hl_problem(problems, HL_PROBLEM_THROTTLED,
                   "%s: the kernel throttled sampling %" PRIu64 " time%s, for about %.3f s that "
                   "has no samples; record at a lower frequency (-F), or raise "
                   "kernel.perf_event_max_sample_rate",
                   input, all.count, all.count == 1 ? "" : "s", (double)all.time / 1e9);
    HL_EACH (const HlPerfEvent, event, events->list) {
        if (event->kind != HL_EVENT_CLOCK || event->is_fine_clock)
            continue;
        HlTimeAccount account = {.throttled = sum_throttling(gaps, event->tally).time};
        add_short_lives(gaps, event->period, &account);
        hl_profile_account(event->tally, account, input, problems);
    }
}
