/* The one model that every profile reader fills. Samples are counted per distinct stack as they
 * are read, so memory follows addresses and not samples. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_MODULE_FILE,    /* an executable or shared library */
    HL_MODULE_KERNEL,  /* "[kernel]" */
    HL_MODULE_SPECIAL, /* no file behind it: "[vdso]", "[anonymous]" */
    HL_MODULE_UNKNOWN, /* "[unknown]": no mapping holds the address */
    HL_MODULE_NAMED,   /* its frames have names and no addresses; see named.h */
} HlModuleKind;

/* One per distinct path and build ID. */
typedef struct {
    HlModuleKind kind;
    const char *path;
    const char *build_id; /* in lower-case hex; NULL if the profile has none */
    bool is_program;      /* some process's executable, and not a library */
} HlModule;

/* One per distinct address and caller. */
typedef struct HlFrame {
    const struct HlFrame *caller; /* NULL for the outermost, and in a profile without stacks */
    const HlModule *module;
    uint64_t offset; /* in the module's file, else 0; a caller's lies inside its call instruction */
    uint64_t samples; /* taken with this frame innermost */
    uint64_t weight;  /* the sum of their periods */
} HlFrame;

typedef struct {
    GPtrArray *modules;      /* HlModule: those with a frame, and the programs that were sampled */
    GPtrArray *frames;       /* HlFrame, callers before their callees */
    const char *event;       /* the one event that the frames count, as "cpu-clock" */
    GPtrArray *other_events; /* names of those that were recorded too, and left out */
    uint64_t samples, weight, lost;
    double seconds; /* CPU time for a clock event, else from the first sample to the last */
    uint32_t processes, threads; /* that have a sample */
    bool has_stacks;
    bool is_unsampled; /* `samples` are event counts or milliseconds, and have no margin of error */
    struct HlProfileState *state; /* private */
} HlProfile;

/* `event` picks one by name, and leaves `samples` 0 if it was not recorded. With NULL, time is
 * preferred (cycles or a clock). */
HlProfile *hl_profile_new(const char *event);
void hl_profile_free(HlProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlProfile, hl_profile_free)

/* Completes the public fields, once, after the last input was read. Neither they nor their order
 * depend on the order of the inputs. */
void hl_profile_finish(HlProfile *profile);
