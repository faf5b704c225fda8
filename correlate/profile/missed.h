/* The CPU time of one input that its samples do not stand for. */
#pragma once

#include "ccff/base/problem.h"
#include "correlate/profile/run_info.h"

enum {
    HL_LEAST_GAP = 10000000 /* nanoseconds; the longest tick of a kernel */
};

/* Times are in nanoseconds. */
typedef struct {
    HlCpuTime used;
    uint64_t sampled, sampled_kernel;
    uint64_t throttled;     /* while the kernel held the event back */
    uint64_t short_lives;   /* the most that can have gone to threads which ended with no sample, */
    uint32_t short_threads; /* and their number */
} HlTimeAccount;

typedef struct {
    uint64_t kernel;   /* in the kernel, by the system time that no sample stands for */
    uint64_t unplaced; /* anywhere else */
} HlMissed;

/* Zero for a gap that rounding to whole samples explains. A large one is also a problem. */
HlMissed hl_missed_time(const HlTimeAccount *account, const char *input, HlProblems *problems);
