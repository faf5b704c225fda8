/* The registers and the top of the stack at some of a run's samples. They are the program's data,
 * so they stay in memory that ends with the recorder, which derives counts and sizes from them. */
#pragma once

#include <stdatomic.h>

#include "correlate/record/call_frames.h"

enum {
    HL_SNAPSHOTS = 8192,
    HL_SNAPSHOT_WORDS = 192, /* of the stack, for bounds and steps that were spilled */
};

typedef struct {
    uint64_t time; /* with the thread, it names the sample */
    uint32_t tid;
    uint32_t stack_words;
    uint64_t stack_start;
    HlFrameState state;
    uint64_t stack[HL_SNAPSHOT_WORDS];
} HlSnapshot;

/* An even random choice of all samples. The built-in sampler attaches it as System V memory. */
typedef struct {
    uint64_t cookie; /* tells it from another segment with its ID, as in another namespace */
    _Atomic uint64_t offered;
    HlSnapshot slots[HL_SNAPSHOTS];
} HlSnapshots;

/* Where the next sample goes; NULL if it is not chosen. */
static inline HlSnapshot *hl_snapshots_next(HlSnapshots *snapshots)
{
    const uint64_t number = snapshots->offered++;
    uint64_t random = (number + 1) * 0x9e3779b97f4a7c15;
    random = (random ^ random >> 30) * 0xbf58476d1ce4e5b9;
    const uint64_t slot = number < HL_SNAPSHOTS ? number : (random ^ random >> 27) % (number + 1);
    return slot < HL_SNAPSHOTS ? &snapshots->slots[slot] : NULL;
}

typedef struct {
    HlSnapshots *snapshots; /* NULL if the system gives no such memory */
    int id;
} HlSnapshotMemory;

HlSnapshotMemory hl_snapshot_memory_new(void);
void hl_snapshot_memory_clear(HlSnapshotMemory *memory);

/* Whether a process with the built-in sampler still has it attached. */
bool hl_snapshot_memory_is_in_use(const HlSnapshotMemory *memory);
