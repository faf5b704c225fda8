/* The built-in sampler: a library preloaded into the user's program.
 *
 * It runs in signal handlers, after vfork, and on threads that a sanitizer has not set up yet. So
 * it takes no locks, never calls malloc, and makes system calls through syscall(), which is neither
 * a cancellation point nor intercepted. */
#pragma once

#include "correlate/record/call_frames.h"
#include "correlate/record/protocol.h"
#include "correlate/record/snapshots.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Ignored by default, so it cannot kill a program that gets rid of the handler. */
#define HL_TIMER_SIGNAL SIGURG

#define HL_EXPORT __attribute__((visibility("default")))
#define HL_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* The definition of `name` that this library hides. HL_WRAPS looks it up at load time, because
 * dlsym is not safe in a signal handler; another library's constructor may need it earlier. */
#define HL_NEXT(name) ((__typeof__(&(name)))hl_next(&next_##name, #name))
#define HL_WRAPS(name)                                         \
    static void *next_##name;                                  \
    __attribute__((constructor)) static void find_##name(void) \
    {                                                          \
        hl_next(&next_##name, #name);                          \
    }
void *hl_next(void **cache, const char *name);

/* process.c */

typedef struct {
    uint64_t period, tick; /* nanoseconds: asked for, and between the kernel's timer checks */
    bool stacks;
    const char *path;
    const char *variable; /* the environment entry that these came from */
    const char *library;  /* this library, as LD_PRELOAD spells it */
} HlSamplerSettings;

extern HlSamplerSettings hl_settings;

/* Starts sampling this process, once. False if the environment does not ask for it. */
bool hl_sampler_start(void);

/* False before the start, and in the child of vfork, whose memory is its parent's. */
bool hl_sampler_owns_process(void);

/* Copies this process's memory without risking a fault. Returns how much was readable. */
size_t hl_peek(void *to, uintptr_t from, size_t size);

/* Zeroed pages, or NULL. */
void *hl_pages_new(size_t size);
void hl_pages_free(void *pages, size_t size);

/* output.c */

void hl_control_map(void);
/* False while paused, and once the profile is full. */
bool hl_wants_samples(void);

/* Where to keep the registers of the next sample, or NULL. */
HlSnapshot *hl_next_snapshot(void);

HlSampleId hl_sample_id(void);
void hl_write(const struct perf_event_header *record);
void hl_write_name(bool after_exec);
void hl_write_fork(uint32_t parent_pid, uint32_t parent_tid);

/* maps.c */

bool hl_mapping_is_known(uintptr_t address);
/* Writes the mapping that holds `address`, unless that was done. False if it is not code. */
bool hl_mapping_record(uintptr_t address);
void hl_mappings_forget(void);
/* Makes `frames`, which is empty or from an earlier call, the tables of a known mapping that this
 * thread is running in. They are empty if it has none. */
void hl_mapping_frames(uintptr_t address, HlCallFrames *frames);

/* stack.c */

uintptr_t hl_interrupted_at(const ucontext_t *context);
/* Fills in return addresses, the innermost first, and returns their number. A `snapshot` gets the
 * registers and the top of the stack. */
size_t hl_stack_walk(const ucontext_t *context, HlSnapshot *snapshot, uint64_t *callers,
                     size_t room);

/* sample.c */

/* `routine` is the address at which a new thread starts; 0 in a new process. */
void hl_timer_start(uintptr_t routine);
void hl_timer_stop(void);
bool hl_timer_sent(const siginfo_t *info);
void hl_sample(const siginfo_t *info, const ucontext_t *context);

/* signals.c */

void hl_signal_install(void);
/* Lets the timer's signal reach this thread, while the program sees the mask that it set.
 * `inherited`: it seemed blocked in the creating thread. */
void hl_signal_admit(bool inherited);
bool hl_signal_seems_blocked(void);
