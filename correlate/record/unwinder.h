/* Turns the registers and the copy of the stack in one of perf's samples into return addresses. */
#pragma once

#include "ccff/base/cursor.h"
#include "correlate/profile/address_space.h"
#include "correlate/record/call_frames.h"

typedef struct HlUnwinder HlUnwinder;

HlUnwinder *hl_unwinder_new(void);
void hl_unwinder_free(HlUnwinder *unwinder);

typedef struct {
    HlFrameState state; /* knows no register if the thread has no user mode */
    HlCursor stack;     /* from the stack pointer on; may be empty */
} HlUserContext;

/* `fields` start with the sample's user registers, which are those of `mask`. */
HlUserContext hl_user_context(uint64_t mask, HlCursor fields);

/* Fills in `chain`, which has room for HL_NEAREST_FRAMES, from the interrupted address on, and
 * returns its length. */
size_t hl_unwind(HlUnwinder *unwinder, const HlAddressSpace *space, const HlUserContext *context,
                 uint64_t *chain);
