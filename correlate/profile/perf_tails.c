#include "correlate/profile/perf_session.h"

#include <linux/perf_event.h>

#include "correlate/profile/event_name.h"

enum {
    MOST_STRETCH = 2, /* a gap far larger than the bursts show has some other cause */
};

typedef struct {
    uint64_t time, period;
    uint32_t tid;
} FineSample;

struct HlPerfTails {
    GHashTable *starts; /* tid -> the time of its last sample by the usual clock */
    GArray *fine;       /* FineSample, in user mode */
    double sampled;     /* by the usual clock, in user mode */
    double scale;       /* from a fine sample's period to its weight */
};

HlPerfTails *hl_perf_tails_new(void)
{
    HlPerfTails *tails = g_new0(HlPerfTails, 1);
    tails->starts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    tails->fine = g_array_new(false, false, sizeof(FineSample));
    return tails;
}

void hl_perf_tails_free(HlPerfTails *tails)
{
    g_hash_table_unref(tails->starts);
    g_array_unref(tails->fine);
    g_free(tails);
}

static bool has_fine_clock(const HlPerfEvents *events)
{
    HL_EACH (const HlPerfEvent, event, events->list)
        if (event->is_fine_clock)
            return true;
    return false;
}

static bool is_in_user_mode(const HlPerfRecord *record)
{
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

static bool is_in_tail(const HlPerfTails *tails, uint32_t tid, uint64_t time)
{
    const uint64_t *start = g_hash_table_lookup(tails->starts, GUINT_TO_POINTER(tid));
    return !start || time > *start;
}

void hl_perf_tails_note(HlPerfTails *tails, HlPerfEvents *events, const HlPerfRecord *record)
{
    HlPerfSample sample;
    if (!has_fine_clock(events) || !hl_perf_parse_sample(events, record->body, &sample))
        return;
    if (sample.event->is_fine_clock) {
        if (is_in_user_mode(record))
            g_array_append_vals(tails->fine,
                                &((FineSample){sample.time, sample.period, sample.tid}), 1);
        return;
    }
    tails->sampled += is_in_user_mode(record) ? (double)sample.period : 0;
    uint64_t *start = g_hash_table_lookup(tails->starts, GUINT_TO_POINTER(sample.tid));
    if (!start)
        g_hash_table_insert(tails->starts, GUINT_TO_POINTER(sample.tid),
                            start = g_new0(uint64_t, 1));
    *start = MAX(*start, sample.time);
}

void hl_perf_tails_settle(HlPerfTails *tails, uint64_t user_time)
{
    double seen = 0;
    HL_EACH_IN (const FineSample, sample, tails->fine)
        seen += is_in_tail(tails, sample->tid, sample->time) ? (double)sample->period : 0;
    tails->scale = HL_FINE_CLOCK_CYCLE;
    if (user_time && seen > 0)
        tails->scale = CLAMP(((double)user_time - tails->sampled) / seen, 0,
                             MOST_STRETCH * HL_FINE_CLOCK_CYCLE);
}

/* The kernel's part of the tails is left to the run's system time. */
uint64_t hl_perf_tails_weight(const HlPerfTails *tails, const HlPerfRecord *record,
                              const HlPerfSample *sample)
{
    /* Linux counts a process that no tick fell in as all user time, which must not stretch it. */
    const double scale =
        sample->tid == sample->pid ? MIN(tails->scale, HL_FINE_CLOCK_CYCLE) : tails->scale;
    return is_in_user_mode(record) && is_in_tail(tails, sample->tid, sample->time)
               ? (uint64_t)(scale * (double)MIN(sample->period, UINT32_MAX))
               : 0;
}
