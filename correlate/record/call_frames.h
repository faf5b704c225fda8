/* Steps from a frame to its caller by the call-frame information in .eh_frame. The built-in sampler
 * runs this in a signal handler, where libdw cannot run: it calls no library and keeps no state. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* By their DWARF numbers. */
enum {
#if defined(__x86_64__)
    HL_DWARF_FP = 6,
    HL_DWARF_SP = 7,
    HL_DWARF_REGISTERS = 17,
#else
    HL_DWARF_FP = 29,
    HL_DWARF_SP = 31,
    HL_DWARF_REGISTERS = 32,
#endif
};

typedef struct {
    uint64_t pc;
    uint64_t values[HL_DWARF_REGISTERS];
    uint64_t known; /* a bit for each value */
} HlFrameState;

/* A row of .eh_frame_hdr's table: the addresses of a function and of its entry. */
typedef struct {
    int32_t start, entry;
} HlFrameIndexRow;

typedef struct {
    const uint8_t *bytes; /* these hold .eh_frame, */
    size_t size;
    uint64_t address;             /* and are loaded here */
    const HlFrameIndexRow *index; /* by start */
    size_t rows;
    uint64_t base; /* what the rows are relative to */
} HlCallFrames;

typedef struct {
    bool (*read)(void *context, uint64_t address, uint64_t *word);
    void *context;
} HlStackReader;

typedef enum {
    HL_UNWOUND,
    HL_UNWIND_OUTERMOST,
    HL_UNWIND_FAILED, /* no entry, a signal frame, or a part of the stack that cannot be read */
} HlUnwindStep;

/* Makes `state` that of the caller, or leaves it. `address` is the instruction that the frame is
 * at, as `frames` counts addresses. */
HlUnwindStep hl_call_frames_step(const HlCallFrames *frames, uint64_t address,
                                 const HlStackReader *stack, HlFrameState *state);

/* Gives the row of the next function at or after `*offset` in the bytes, and moves that on. */
bool hl_call_frames_next(const HlCallFrames *frames, size_t *offset, HlFrameIndexRow *row);

static inline uint64_t hl_return_address(uint64_t saved)
{
#if defined(__aarch64__)
    return saved & (((uint64_t)1 << 48) - 1); /* without its authentication code */
#else
    return saved;
#endif
}
