/* The system calls that tell the time or wait for it, changed so that clocks run fast. */
#pragma once

#include "correlate/trial/isolation/tracer.h"

typedef struct {
    double rate;
    int64_t starts[16]; /* by clock, in nanoseconds: where it begins to run fast */
} HlFastClocks;

HlFastClocks hl_fast_clocks(double rate);

/* Adds their numbers. */
void hl_clock_calls_list(GArray *traced);

/* Both leave any other call alone. */
void hl_clock_call_before(const HlFastClocks *clocks, HlSyscall *call);
void hl_clock_call_after(const HlFastClocks *clocks, HlSyscall *call);
