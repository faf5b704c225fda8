/* How a reader fills an HlProfile. Every event is counted apart, and hl_profile_finish picks one.
 * Whatever these functions return belongs to the profile. */
#pragma once

#include "correlate/profile/missed.h"
#include "correlate/profile/profile.h"

typedef struct HlEventTally HlEventTally; /* the counts of one event */

/* From the least to the most preferred. */
typedef enum {
    HL_EVENT_COUNT,
    HL_EVENT_CLOCK, /* its weights are nanoseconds */
    HL_EVENT_CYCLES,
} HlEventKind;

typedef struct {
    HlFrame *frame;          /* the innermost, from the same tally */
    const HlModule *program; /* what the process was running; NULL if not known */
    uint64_t count;          /* how many samples this stands for; 0 means 1 */
    uint64_t weight;         /* of them all */
    uint64_t time;           /* in nanoseconds on this input's clock; 0 if not known */
    uint32_t pid, tid;
    bool has_stack;           /* its callers were recorded, though there may be none */
    bool has_nearest_callers; /* or only the nearest of them */
} HlSample;

/* `name` is as hl_event_name gives it. */
HlEventTally *hl_profile_event(HlProfile *profile, const char *name, HlEventKind kind);

/* Both strings are interned. */
const HlModule *hl_profile_module(HlProfile *profile, HlModuleKind kind, const char *path,
                                  const char *build_id);

/* More that is known of one of the module's mappings. */
void hl_profile_mapping(const HlModule *module, HlInode inode, uint64_t mapped_for);

HlFrame *hl_profile_frame(HlEventTally *tally, const HlFrame *caller, const HlModule *module,
                          uint64_t offset);

/* The outermost frame of a stack that is known to go on. */
HlFrame *hl_profile_cut_frame(HlEventTally *tally, const HlModule *module, uint64_t offset);

/* Samples may come in any order. */
void hl_profile_sample(HlEventTally *tally, const HlSample *sample);

/* After an input's last sample, adds the time that a clock event missed. The profile fills in what
 * was used and what was sampled. */
void hl_profile_account(HlEventTally *tally, HlTimeAccount account, const char *input,
                        HlProblems *problems);

/* What this input's run used; zero if it is not known. Else all that its samples miss is in the
 * shares. */
HlCpuTime hl_profile_cpu_time(const HlProfile *profile);

/* Whether this input is known to be shorter than when it was recorded. */
bool hl_profile_is_cut(const HlProfile *profile);

/* When this input was written, as hl_modified_at has it. */
int64_t hl_profile_recorded_by(const HlProfile *profile);

/* A time at which this input's run was under way. The earliest given before the first sample is
 * the start of the run; with none, that sample is. */
void hl_profile_start(HlProfile *profile, uint64_t time);
bool hl_profile_needs_start(const HlProfile *profile);

/* The MPI rank of the inputs that follow; -1 for none. */
void hl_profile_rank(HlProfile *profile, int rank);

/* Process IDs and times mean something only within one input, which lies between these. */
void hl_profile_begin_input(HlProfile *profile, const char *path);
void hl_profile_end_input(HlProfile *profile);
