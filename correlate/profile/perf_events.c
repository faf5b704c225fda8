#include "correlate/profile/perf_events.h"

#include <linux/perf_event.h>

#include "correlate/profile/callers.h"
#include "correlate/profile/event_name.h"

/* Positions among perf_event_attr's bit fields. */
enum {
    FLAG_INHERIT = 1,
    FLAG_EXCLUDE_USER = 4,
    FLAG_FREQ = 10,
    FLAG_SAMPLE_ID_ALL = 18,
    FLAG_EXCLUDE_CALLCHAIN_USER = 22,
};

enum {
    FORMAT_LOST = 1 << 4, /* older kernel headers lack it */
    FORMAT_TIMES = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    UPDATE_NAME = 2,
    BEFORE_ID = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
    AFTER_ID = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU,
    IN_TRAILER =
        PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER,
};

typedef struct {
    const HlPerfCounter *counter;
    uint32_t tid; /* 0 unless the counter is inherited */
    uint64_t value, enabled, running;
} Reading;

static guint hash_reading(const void *key)
{
    const Reading *reading = key;
    return g_direct_hash(reading->counter) * 31 + reading->tid;
}

static gboolean same_reading(const void *left, const void *right)
{
    const Reading *a = left, *b = right;
    return a->counter == b->counter && a->tid == b->tid;
}

void hl_perf_events_init(HlPerfEvents *events)
{
    *events = (HlPerfEvents){
        .list = g_ptr_array_new_with_free_func(g_free),
        .counters = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .readings = g_hash_table_new_full(hash_reading, same_reading, g_free, NULL),
    };
}

void hl_perf_events_clear(HlPerfEvents *events)
{
    g_ptr_array_unref(events->list);
    g_hash_table_unref(events->counters);
    g_hash_table_unref(events->readings);
}

/* The size of the 8-byte fields that a set of bits selects. */
static uint64_t size_of(uint64_t fields)
{
    uint64_t size = 0;
    for (; fields; fields &= fields - 1)
        size += 8;
    return size;
}

static uint64_t u64_at(HlCursor cursor, uint64_t offset)
{
    hl_cursor_skip(&cursor, offset);
    return hl_cursor_u64(&cursor);
}

static HlPerfCounter *counter_of(const HlPerfEvents *events, uint64_t id)
{
    return g_hash_table_lookup(events->counters, &id);
}

const HlPerfEvent *hl_perf_event_with_id(const HlPerfEvents *events, uint64_t id)
{
    const HlPerfCounter *counter = counter_of(events, id);
    return counter ? counter->event : events->list->len == 1 ? events->list->pdata[0] : NULL;
}

static HlEventKind kind_of(const HlPerfEvent *event)
{
    if (event->type == PERF_TYPE_SOFTWARE &&
        (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK))
        return HL_EVENT_CLOCK;
    const bool cycles = (event->type == PERF_TYPE_HARDWARE &&
                         (uint32_t)event->config == PERF_COUNT_HW_CPU_CYCLES) ||
                        (event->spelling && g_str_equal(hl_event_name(event->spelling), "cycles"));
    return cycles ? HL_EVENT_CYCLES : HL_EVENT_COUNT;
}

/* A big-endian compiler fills bit fields from the top. */
static bool has_flag(HlCursor flags, unsigned position)
{
    return hl_cursor_u64(&flags) >> (flags.big_endian ? 63 - position : position) & 1;
}

static HlPerfEvent parse_attr(HlCursor attr)
{
    HlPerfEvent event = {.type = hl_cursor_u32(&attr)};
    hl_cursor_u32(&attr); /* its size */
    event.config = hl_cursor_u64(&attr);
    event.period = hl_cursor_u64(&attr) ?: 1;
    event.sample_type = hl_cursor_u64(&attr);
    event.read_format = hl_cursor_u64(&attr);
    event.has_trailer = has_flag(attr, FLAG_SAMPLE_ID_ALL);
    event.samples_user_code = !has_flag(attr, FLAG_EXCLUDE_USER);
    event.is_inherited = has_flag(attr, FLAG_INHERIT);
    /* config1 follows the flags and one more word. */
    event.is_fine_clock =
        kind_of(&event) == HL_EVENT_CLOCK && u64_at(attr, 16) == HL_FINE_CLOCK_MARK;
    event.has_user_stacks =
        event.sample_type & PERF_SAMPLE_CALLCHAIN && !has_flag(attr, FLAG_EXCLUDE_CALLCHAIN_USER);
    event.has_nearest_callers =
        event.has_user_stacks && u64_at(attr, 24) == HL_NEAREST_CALLERS_MARK;
    if (has_flag(attr, FLAG_FREQ))
        event.period = kind_of(&event) == HL_EVENT_CLOCK ? 1000000000 / event.period : 1;
    return event;
}

void hl_perf_events_add(HlPerfEvents *events, HlCursor attr, HlCursor ids)
{
    const HlPerfEvent parsed = parse_attr(attr);
    HlPerfEvent *event = g_memdup2(&parsed, sizeof parsed);
    g_ptr_array_add(events->list, event);
    events->untimed |= !event->has_trailer || !(event->sample_type & PERF_SAMPLE_TIME);
    while (ids.left >= 8) {
        HlPerfCounter *counter = g_new(HlPerfCounter, 1);
        *counter = (HlPerfCounter){.id = hl_cursor_u64(&ids), .event = event};
        g_hash_table_replace(events->counters, &counter->id, counter);
    }
}

void hl_perf_events_describe(HlPerfEvents *events, HlCursor feature)
{
    const uint32_t count = hl_cursor_u32(&feature);
    const uint32_t attr_size = hl_cursor_u32(&feature);
    for (uint32_t i = 0; i < MIN(count, events->list->len); i++) {
        hl_cursor_skip(&feature, attr_size);
        const uint64_t id_count = hl_cursor_u32(&feature);
        const char *spelling = hl_cursor_text(&feature, hl_cursor_u32(&feature));
        const HlPerfCounter *counter = counter_of(events, u64_at(feature, 0));
        hl_cursor_skip(&feature, 8 * id_count);
        HlPerfEvent *event = id_count && counter ? counter->event : events->list->pdata[i];
        if (!feature.failed && *spelling)
            event->spelling = spelling;
    }
}

void hl_perf_events_update(HlPerfEvents *events, HlCursor body)
{
    const uint64_t what = hl_cursor_u64(&body);
    const HlPerfCounter *counter = counter_of(events, hl_cursor_u64(&body));
    if (what == UPDATE_NAME && counter && body.left && *body.at)
        counter->event->spelling = hl_cursor_text(&body, body.left);
}

/* What tells apart the core types of a hybrid CPU. */
static uint64_t pmu_of(const HlPerfEvent *event)
{
    const bool generic = event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
    return generic ? event->config >> 32 : event->type;
}

/* An event that one PMU records twice, as in "cycles:u,cycles:k", is "cycles#2" the second time. */
static const char *distinct_name(const HlPerfEvent *event, GHashTable *uses)
{
    const char *name = event->spelling ? hl_event_name(event->spelling)
                                       : hl_event_name_from_config(event->type, event->config);
    if (event->is_fine_clock)
        return hl_event_name_from_config(event->type, event->config);
    char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %s", pmu_of(event), name);
    const guint use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, key)) + 1;
    g_hash_table_insert(uses, key, GUINT_TO_POINTER(use));
    return use == 1 ? name : hl_intern_printf("%s#%u", name, use);
}

void hl_perf_events_bind(HlPerfEvents *events, HlProfile *profile)
{
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* The plain name goes to an event that sees the user's code. */
    for (int user = 1; user >= 0; user--)
        HL_EACH (HlPerfEvent, event, events->list) {
            const bool dummy =
                event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;
            event->kind = kind_of(event);
            if (!dummy && event->samples_user_code == user)
                event->tally = hl_profile_event(profile, distinct_name(event, uses), event->kind);
        }
}

/* All events put their ID in the same place, so the first event's layout finds it. */
static const HlPerfEvent *event_of(const HlPerfEvents *events, HlCursor body, bool in_trailer)
{
    if (!events->list->len)
        return NULL;
    const HlPerfEvent *first = events->list->pdata[0];
    const uint64_t fields = first->sample_type;
    if (events->list->len == 1 || !(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return first;
    const uint64_t between =
        fields & PERF_SAMPLE_IDENTIFIER ? 0 : size_of(fields & (in_trailer ? AFTER_ID : BEFORE_ID));
    const uint64_t id = u64_at(body, in_trailer ? body.left - between - 8 : between);
    const HlPerfCounter *counter = counter_of(events, id);
    /* Records that perf makes up itself have ID 0. */
    return counter ? counter->event : !id || in_trailer ? first : NULL;
}

HlPerfTrailer hl_perf_take_trailer(const HlPerfEvents *events, HlCursor *body)
{
    const HlPerfEvent *event = event_of(events, *body, true);
    if (!event || !event->has_trailer)
        return (HlPerfTrailer){0};
    HlCursor trailer = *body;
    *body = hl_cursor_take(&trailer, trailer.left - size_of(event->sample_type & IN_TRAILER));
    HlPerfTrailer taken = {0};
    if (event->sample_type & PERF_SAMPLE_TID) {
        hl_cursor_u32(&trailer); /* pid */
        taken.tid = hl_cursor_u32(&trailer);
    }
    taken.time = event->sample_type & PERF_SAMPLE_TIME ? hl_cursor_u64(&trailer) : 0;
    return taken;
}

static HlCursor take_array(HlCursor *body, uint64_t count, uint64_t size)
{
    return hl_cursor_take(body, MIN(count, UINT32_MAX) * size);
}

static HlCursor take_readings(HlCursor *body, uint64_t format)
{
    const uint64_t size = 8 + size_of(format & (PERF_FORMAT_ID | FORMAT_LOST));
    if (!(format & PERF_FORMAT_GROUP))
        return hl_cursor_take(body, size + size_of(format & FORMAT_TIMES));
    const uint64_t count = hl_cursor_u64(body);
    hl_cursor_skip(body, size_of(format & FORMAT_TIMES));
    return take_array(body, count, size);
}

bool hl_perf_parse_sample(const HlPerfEvents *events, HlCursor body, HlPerfSample *sample)
{
    const HlPerfEvent *event = event_of(events, body, false);
    if (!event)
        return false;
    const uint64_t fields = event->sample_type;
    *sample = (HlPerfSample){.event = event};
    hl_cursor_skip(&body, size_of(fields & PERF_SAMPLE_IDENTIFIER));
    sample->ip = fields & PERF_SAMPLE_IP ? hl_cursor_u64(&body) : 0;
    sample->pid = fields & PERF_SAMPLE_TID ? hl_cursor_u32(&body) : 0;
    sample->tid = fields & PERF_SAMPLE_TID ? hl_cursor_u32(&body) : 0;
    sample->time = fields & PERF_SAMPLE_TIME ? hl_cursor_u64(&body) : 0;
    hl_cursor_skip(&body, size_of(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | AFTER_ID)));
    sample->period = fields & PERF_SAMPLE_PERIOD ? hl_cursor_u64(&body) : event->period;
    if (fields & PERF_SAMPLE_READ) {
        HlCursor times = body; /* they follow the first word, in a group too */
        hl_cursor_skip(&times, 8);
        if ((event->read_format & FORMAT_TIMES) == FORMAT_TIMES) {
            sample->enabled = hl_cursor_u64(&times);
            sample->running = hl_cursor_u64(&times);
        }
        const HlCursor readings = take_readings(&body, event->read_format);
        if (event->read_format & PERF_FORMAT_ID)
            sample->readings = readings;
    }
    if (fields & PERF_SAMPLE_CALLCHAIN)
        sample->chain = take_array(&body, hl_cursor_u64(&body), 8);
    return !body.failed;
}

/* Returns by how much the counter has advanced. */
static uint64_t note_reading(HlPerfEvents *events, HlPerfCounter *counter,
                             const HlPerfSample *sample, uint64_t value)
{
    const Reading key = {.counter = counter, .tid = counter->event->is_inherited ? sample->tid : 0};
    Reading *last = g_hash_table_lookup(events->readings, &key);
    if (!last) {
        last = g_memdup2(&key, sizeof key);
        g_hash_table_add(events->readings, last);
    }
    if (key.tid && value < last->value) /* a new thread has the ID of one that ended */
        *last = key;
    const uint64_t before = last->value;
    counter->enabled += sample->enabled - last->enabled;
    counter->running += sample->running - last->running;
    *last = (Reading){counter, key.tid, value, sample->enabled, sample->running};
    return value - MIN(value, before);
}

bool hl_perf_next_reading(HlPerfEvents *events, HlPerfSample *sample, uint64_t read_format)
{
    HlCursor *readings = &sample->readings;
    while (readings->left) {
        const uint64_t value = hl_cursor_u64(readings);
        if (!(read_format & PERF_FORMAT_GROUP))
            hl_cursor_skip(readings, size_of(read_format & FORMAT_TIMES));
        HlPerfCounter *counter = counter_of(events, hl_cursor_u64(readings));
        hl_cursor_skip(readings, size_of(read_format & FORMAT_LOST));
        const uint64_t advance = counter ? note_reading(events, counter, sample, value) : 0;
        if (advance) {
            sample->event = counter->event;
            sample->period = advance;
            return true;
        }
    }
    return false;
}

/* A task has a counter for each CPU and core type. All are enabled throughout, and each runs only
 * while the task is there, so one counter's own ratio proves nothing. */
double hl_perf_running_share(const HlPerfEvents *events, const HlPerfEvent *event)
{
    if (event->type == PERF_TYPE_SOFTWARE || event->type == PERF_TYPE_TRACEPOINT || !event->tally)
        return 1;
    double enabled = 0, running = 0;
    GHashTableIter counters;
    g_hash_table_iter_init(&counters, events->counters);
    for (void *value; g_hash_table_iter_next(&counters, NULL, &value);) {
        const HlPerfCounter *counter = value;
        if (counter->event->tally == event->tally) {
            enabled = MAX(enabled, (double)counter->enabled);
            running += (double)counter->running;
        }
    }
    return running < enabled ? running / enabled : 1;
}
