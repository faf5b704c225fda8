/* What the records of one perf.data mean. CPUs write their records out of order, so the streams are
 * walked twice: first for the events and the history of each process, then for the samples. */
#pragma once

#include "correlate/profile/address_space.h"
#include "correlate/profile/perf_gaps.h"
#include "correlate/profile/perf_tails.h"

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
    GHashTable *deferred; /* the user call chains that were recorded after their samples */
    uint64_t last_time;   /* of any sample */
    const HlModule *kernel, *unknown;
    struct HlPerfPlace {
        const HlModule *module;
        uint64_t offset;
    } stack[2 * (UINT16_MAX / 8) +
            1];        /* of one sample, innermost first; two records hold no more */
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

/* The user call chain that a sample's cookie stands for; empty if it was never recorded. */
HlCursor hl_perf_deferred_chain(const HlPerfSession *session, uint32_t tid, uint64_t cookie);
