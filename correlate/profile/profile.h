/* The one model that every profile reader fills. Samples are counted per distinct stack as they
 * are read, so memory follows addresses and not samples. */
#pragma once

#include "correlate/model/figures.h"
#include "correlate/profile/filter.h"

#define HL_MISSED_LABEL "[not sampled]"

typedef enum {
    HL_MODULE_FILE,    /* an executable or shared library */
    HL_MODULE_KERNEL,  /* "[kernel]" */
    HL_MODULE_SPECIAL, /* no file behind it: "[vdso]", "[anonymous]" */
    HL_MODULE_UNKNOWN, /* "[unknown]": no mapping holds the address */
    HL_MODULE_NAMED,   /* its frames have names and no addresses; see named.h */
    HL_MODULE_MISSED,  /* HL_MISSED_LABEL: its one frame has weight and no samples */
} HlModuleKind;

typedef struct {
    uint32_t major, minor; /* of its device */
    uint64_t number, generation;
} HlInode;

/* When a file was last written, in nanoseconds since 1970; 0 unless it is a regular file. */
int64_t hl_modified_at(const char *path);

/* One per distinct path, build ID and digest. */
typedef struct HlModule {
    HlModuleKind kind;
    const char *path;
    const char *build_id; /* in lower-case hex; NULL if the profile has none */
    bool is_program;      /* some process's executable, and not a library */
    /* What else can tell a file without a build ID from a later one; each is zero if not known. */
    const char *digest;  /* as hl_binary_digest gives it */
    int64_t recorded_by; /* hl_modified_at, of the oldest input that has it */
    uint64_t mapped_for; /* nanoseconds from its first mapping to the last sample */
    HlInode inode;
    GHashTable *figures; /* of its loops, as in model/figures.h; NULL if no recording has any */
} HlModule;

/* One per distinct address and caller. */
typedef struct HlFrame {
    const struct HlFrame *caller; /* NULL for the outermost, and in a profile without stacks */
    const HlModule *module;
    uint64_t offset; /* in the module's file, else 0; a caller's lies inside its call instruction */
    uint64_t samples; /* taken with this frame innermost */
    uint64_t weight;  /* the sum of their periods */
    bool is_cut;      /* its outermost caller has callers that were not recorded */
} HlFrame;

typedef struct {
    int rank;         /* -1 for none */
    uint32_t number;  /* within its rank, from 0, in the order of process and thread IDs */
    uint32_t process; /* within its rank, from 0 */
    uint32_t tid;
    uint32_t index; /* in `thread_list` */
} HlThread;

enum {
    HL_MOST_BUCKETS = 64
};

/* Samples of one thread at one frame in one stretch of time. */
typedef struct {
    const HlThread *thread;
    const HlFrame *frame;
    const HlFrame *before; /* if `frame` serves calls, where the thread was just before, or NULL */
    uint32_t bucket;
    uint64_t samples, weight;
} HlSlice;

/* The kernel and the C library, whose time is spent on behalf of other code. */
bool hl_module_serves_calls(const HlModule *module);

typedef struct HlProfile {
    GPtrArray *modules;      /* HlModule: those with a frame, and the programs that were sampled */
    GPtrArray *frames;       /* HlFrame, callers before their callees */
    const char *event;       /* the one event that the frames count, as "cpu-clock" */
    GPtrArray *other_events; /* names of those that were recorded too, and left out */
    uint64_t samples, weight, lost;
    double missed_seconds; /* CPU time with no samples; `weight` has it, */
    bool omits_missed;     /* unless a filter leaves it out */
    double seconds;        /* CPU time for a clock event, else from the first sample to the last */
    uint32_t processes, threads; /* that have a sample */
    uint32_t sleeping_threads;   /* that lived long without one */
    bool has_stacks;             /* meant to be whole; frame pointers may skip a caller */
    bool has_nearest_callers;    /* from call-frame information, which skips none */
    bool is_unsampled; /* `samples` are event counts or milliseconds, and have no margin of error */
    bool is_clock;     /* weights are nanoseconds */
    /* Empty unless the filter asks for detail, and the profile tells threads apart. */
    GPtrArray *thread_list; /* HlThread, by rank and number */
    GPtrArray *slices;      /* HlSlice, in no order */
    uint64_t from, step;    /* of the buckets, in nanoseconds into the run; no step without times */
    bool has_registers;     /* the recorder sampled them, so modules may have figures */
    /* Sums over its runs: the bytes that page faults mapped, the most that each run held at once,
     * and the nanoseconds in the kernel. Zero if they are not known. */
    uint64_t faulted_bytes, peak_bytes, system_time;
    HlCaches caches; /* of the machine that it was recorded on; zero if they are not known */
    const struct HlAddressLookup *lookup; /* set while inputs are read, if binaries may be opened */
    struct HlProfileState *state;         /* private */
} HlProfile;

static inline bool hl_profile_has_callers(const HlProfile *profile)
{
    return profile && (profile->has_stacks || profile->has_nearest_callers);
}

/* `event` picks one by name, and leaves `samples` 0 if it was not recorded. With NULL, time is
 * preferred (cycles or a clock). */
HlProfile *hl_profile_new(const char *event);
void hl_profile_free(HlProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlProfile, hl_profile_free)

/* Before the first input. The filter must outlive the profile. */
void hl_profile_filter(HlProfile *profile, const HlFilter *filter);

/* Before the first input, for one who needs single samples. */
typedef void HlSampleVisitor(const HlFrame *frame, uint32_t pid, uint32_t tid, uint64_t time,
                             void *data);
void hl_profile_visit_samples(HlProfile *profile, HlSampleVisitor *visit, void *data);

/* Fails, saying what there is, if the filter left a finished profile no sample. */
bool hl_profile_check_filter(const HlProfile *profile, GError **error);

/* Completes the public fields, once, after the last input was read. Neither they nor their order
 * depend on the order of the inputs. */
void hl_profile_finish(HlProfile *profile);
