/* The events of one perf.data, and the record layouts that follow from them. */
#pragma once

#include "ccff/base/cursor.h"
#include "correlate/profile/builder.h"

typedef struct {
    uint32_t type;
    uint64_t config, sample_type, read_format;
    uint64_t period;  /* of a sample that states none */
    bool has_trailer; /* sample_id_all */
    bool samples_user_code, has_user_stacks;
    bool has_nearest_callers; /* see HL_NEAREST_CALLERS_MARK */
    bool is_inherited;        /* by new threads, each of which then has counts of its own */
    bool is_fine_clock;       /* see HL_FINE_CLOCK_MARK */
    const char *spelling;     /* as recorded, or NULL */
    HlEventTally *tally;      /* set by hl_perf_events_bind; NULL for a dummy event */
    HlEventKind kind;         /* set by that too */
} HlPerfEvent;

/* One of an event's counters, of which there is one for each CPU or thread. */
typedef struct {
    uint64_t id;
    HlPerfEvent *event;
    uint64_t enabled, running; /* its times, over all threads, if they were recorded */
} HlPerfCounter;

typedef struct {
    GPtrArray *list;      /* HlPerfEvent */
    GHashTable *counters; /* id -> HlPerfCounter */
    GHashTable *readings; /* the last of each counter, in each thread that inherited it */
    bool untimed;         /* some records lack a time, so only their order can be used */
} HlPerfEvents;

typedef struct {
    const HlPerfEvent *event;
    uint64_t ip, time, period;
    uint32_t pid, tid;
    uint64_t enabled, running;
    HlCursor readings; /* for hl_perf_next_reading */
    HlCursor chain;    /* addresses and context markers, innermost first */
} HlPerfSample;

void hl_perf_events_init(HlPerfEvents *events);
void hl_perf_events_clear(HlPerfEvents *events);

/* From a perf_event_attr and an array of its counters' IDs. */
void hl_perf_events_add(HlPerfEvents *events, HlCursor attr, HlCursor ids);

/* Takes names from an EVENT_DESC feature, or from an EVENT_UPDATE record. */
void hl_perf_events_describe(HlPerfEvents *events, HlCursor feature);
void hl_perf_events_update(HlPerfEvents *events, HlCursor body);

/* Gives each event its tally, once all are named. */
void hl_perf_events_bind(HlPerfEvents *events, HlProfile *profile);

/* NULL if no counter has this ID. */
const HlPerfEvent *hl_perf_event_with_id(const HlPerfEvents *events, uint64_t id);

/* Each is 0 if it was not recorded. */
typedef struct {
    uint32_t tid;
    uint64_t time;
} HlPerfTrailer;

/* Removes the trailer from a kernel record other than a sample. */
HlPerfTrailer hl_perf_take_trailer(const HlPerfEvents *events, HlCursor *body);

/* False if the sample is too short, or is of no known event. */
bool hl_perf_parse_sample(const HlPerfEvents *events, HlCursor body, HlPerfSample *sample);

/* Sets a sample's event and period to those of the next counter that it read and that has
 * advanced. That is how one sample stands for each member of a group. */
bool hl_perf_next_reading(HlPerfEvents *events, HlPerfSample *sample, uint64_t read_format);

/* The part of the time that a hardware event was on a counter, from 0 to 1; 1 if that is not known.
 */
double hl_perf_running_share(const HlPerfEvents *events, const HlPerfEvent *event);
