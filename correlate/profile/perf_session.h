/* Turning perf's records into samples. */
#pragma once

#include "ccff/base/problem.h"
#include "correlate/profile/address_space.h"
#include "correlate/profile/perf_events.h"
#include "correlate/profile/perf_stream.h"

/* What a perf.data itself shows of time without samples: throttling, and threads that ended before
 * their first sample. */

typedef struct HlPerfGaps HlPerfGaps;

HlPerfGaps *hl_perf_gaps_new(void);
void hl_perf_gaps_free(HlPerfGaps *gaps);

/* Records may come in any order, but for those of one counter. */
void hl_perf_gaps_record(HlPerfGaps *gaps, const HlPerfEvents *events, HlPerfRecord record);
void hl_perf_gaps_sample(HlPerfGaps *gaps, const HlPerfSample *sample);

/* How many threads lived long, and have no sample. */
uint32_t hl_perf_gaps_sleepers(const HlPerfGaps *gaps);

/* Adds the time that the samples missed to each clock event's tally. */
void hl_perf_gaps_settle(const HlPerfGaps *gaps, const HlPerfEvents *events, const char *input,
                         HlProblems *problems);

/* perf's clock starts anew in each thread, so no sample stands for a thread's tail: its time after
 * the last one, which is all of a short thread. The bursts of the fine clock show where the tails
 * go, and the run's CPU time how long they are. */

typedef struct HlPerfTails HlPerfTails;

HlPerfTails *hl_perf_tails_new(void);
void hl_perf_tails_free(HlPerfTails *tails);

/* Takes each sample record, in any order. */
void hl_perf_tails_note(HlPerfTails *tails, HlPerfEvents *events, const HlPerfRecord *record);

/* After the last. `user_time` is the run's, in nanoseconds; 0 if it is not known. */
void hl_perf_tails_settle(HlPerfTails *tails, uint64_t user_time);

/* The time that a sample of the fine clock stands for; 0 if it is not to be counted. */
uint64_t hl_perf_tails_weight(const HlPerfTails *tails, const HlPerfRecord *record,
                              const HlPerfSample *sample);

/* What the records of one perf.data mean. CPUs write their records out of order, so the streams are
 * walked twice: first for the events and the history of each process, then for the samples. */

enum {
    HL_PERF_FEATURE_BUILD_ID = 2,
    HL_PERF_FEATURE_EVENT_DESC = 12,
    HL_PERF_FEATURE_DIRECTORY = 24,
};

typedef struct {
    HlProfile *profile;
    HlPerfEvents events;
    GHashTable *build_ids; /* path -> build ID, both interned */
    GPtrArray *changes;    /* to address spaces */
    HlProcesses *processes;
    HlPerfTails *tails;
    HlPerfGaps *gaps;
    GHashTable *deferred;  /* the user call chains that were recorded after their samples */
    uint64_t mapped_until; /* the time of the last change that `processes` has */
    uint64_t last_time;    /* of any sample */
    const HlModule *kernel, *unknown;
    struct HlPerfPlace {
        const HlModule *module;
        uint64_t offset;
    } stack[2 * (UINT16_MAX / 8) +
            1]; /* of one sample, innermost first; two records hold no more */
    bool stack_is_cut;
    uint64_t position; /* how many records this walk has seen */
    uint64_t lost_records, lost_samples, unreadable_records;
} HlPerfSession;

HlPerfSession *hl_perf_session_new(HlProfile *profile);
void hl_perf_session_free(HlPerfSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPerfSession, hl_perf_session_free)

/* In this order: features and the first walk, hl_perf_session_settle, the second walk,
 * hl_perf_session_end. The visitors' context is the session. */
void hl_perf_session_feature(HlPerfSession *session, uint64_t feature, HlCursor contents);
void hl_perf_visit_setup(HlPerfRecord *record, void *context);
void hl_perf_session_settle(HlPerfSession *session);
void hl_perf_visit_sample(HlPerfRecord *record, void *context);
void hl_perf_session_end(HlPerfSession *session, const char *input, HlProblems *problems);

/* The part of settling that gives `processes` the changes. A reader of a live stream may repeat it,
 * if it empties `changes` each time. */
void hl_perf_session_map(HlPerfSession *session);

/* The user call chain that a sample's cookie stands for; empty if it was never recorded. */
HlCursor hl_perf_deferred_chain(const HlPerfSession *session, uint32_t tid, uint64_t cookie);
