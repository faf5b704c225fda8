/* What `explain` says of the fixes that are left to the user. */
#include "correlate/advice/proposal.h"

const HlFixHelp hl_manual_help[] = {
    {HL_CAUSE_UNKNOWN, 1, HL_SAFETY_SAFE,
     "Build with -g and remarks, and give hotloop the log with the binary. GCC: "
     "-fopt-info-vec-optimized-missed-internals=FILE. Clang: "
     "-fsave-optimization-record.",
     "gfortran takes GCC's flag."},
    {HL_CAUSE_UNKNOWN, 2, HL_SAFETY_SAFE,
     "Move the loop into a small function of its own, and take statements out until it "
     "vectorizes. The last one out is a blocker.",
     NULL},
    {HL_CAUSE_NONE, 2, HL_SAFETY_REWRITE,
     "If the arrays outgrow the cache, use smaller types, or merge loops that pass over"
     " the same data.",
     NULL},
    {HL_CAUSE_OVERLAP_AT_RUN_TIME, 1, HL_SAFETY_NEEDS_PROMISE,
     "If one pointer leads to a single value, read it before the loop, provided that "
     "later iterations need not see it change.",
     NULL},
    {HL_CAUSE_OVERLAP_AT_RUN_TIME, 2, HL_SAFETY_REWRITE,
     "If the caller passes one buffer twice, give it an in-place version with one "
     "pointer.",
     NULL},
    {HL_CAUSE_OVERLAP_AT_RUN_TIME, 3, HL_SAFETY_REWRITE,
     "Otherwise have the caller write to a separate buffer. If iterations must see "
     "earlier results, this is a recurrence.",
     NULL},
    {HL_CAUSE_SHORT_TRIP_COUNT, 1, HL_SAFETY_NEEDS_PROMISE,
     "If the count is always the same, make it a constant, so that the compiler can "
     "unroll this loop and vectorize the one around it.",
     "make the extent a parameter."},
    {HL_CAUSE_SHORT_TRIP_COUNT, 2, HL_SAFETY_REWRITE,
     "Merge the loop with the one around it, or swap them so that the long one is "
     "inside.",
     NULL},
    {HL_CAUSE_FP_REDUCTION, 3, HL_SAFETY_NEEDS_PROMISE,
     "-ffast-math does that and more: tests for NaN and infinity stop working, and linking "
     "with it flushes subnormal numbers to zero.",
     NULL},
    {HL_CAUSE_CALL, 3, HL_SAFETY_REWRITE,
     "Move logging, allocation and virtual calls out of the loop, or have the function "
     "take a whole array.",
     NULL},
    {HL_CAUSE_RECURRENCE, 1, HL_SAFETY_SAFE,
     "Leave it, if the recurrence is all that the loop does.", NULL},
    {HL_CAUSE_RECURRENCE, 2, HL_SAFETY_REWRITE,
     "Split the loop, so that the work outside the recurrence has a loop of its own.", NULL},
    {HL_CAUSE_RECURRENCE, 3, HL_SAFETY_REWRITE,
     "If there are many independent sequences, step them together: make the loop over "
     "sequences the inner one.",
     NULL},
    {HL_CAUSE_EARLY_EXIT, 1, HL_SAFETY_REWRITE,
     "Use memchr, memcmp or strlen where one fits: the library's are vector code.", NULL},
    {HL_CAUSE_EARLY_EXIT, 2, HL_SAFETY_REWRITE, "Check bounds once, before the loop.", NULL},
    {HL_CAUSE_EARLY_EXIT, 3, HL_SAFETY_NEEDS_PROMISE,
     "Set a flag and go on, if all n elements may be read. When the exit tends to come "
     "early, do so in blocks and test the flag after each.",
     NULL},
    {HL_CAUSE_CONTROL_FLOW, 3, HL_SAFETY_REWRITE,
     "Load first, choose with ?: or arithmetic, and store in every iteration. No other "
     "thread may be using those elements.",
     "merge(a, b, condition)"},

    {HL_CAUSE_UNKNOWN_TRIP_COUNT, 2, HL_SAFETY_REWRITE, "Find the count first, then loop up to it.",
     "use a counted do instead of do while."},
    {HL_CAUSE_POINTER_CHASE, 1, HL_SAFETY_REWRITE,
     "Allocate the nodes from one block, in the order of the walk. The loop stays "
     "scalar, but misses the cache less.",
     NULL},
    {HL_CAUSE_POINTER_CHASE, 2, HL_SAFETY_REWRITE,
     "Keep the values in an array (std::vector in C++).", "use an allocatable array."},
    {HL_CAUSE_INDIRECT_ACCESS, 3, HL_SAFETY_REWRITE,
     "Order the data so that the indices form runs, and loop over each run directly.", NULL},
    {HL_CAUSE_STRIDED_ACCESS, 2, HL_SAFETY_REWRITE, "Keep each hot field in an array of its own.",
     NULL},
    {HL_CAUSE_VOLATILE_OR_ATOMIC, 1, HL_SAFETY_NEEDS_PROMISE,
     "Work in a local variable and publish it once, after the loop, if nothing needs "
     "the values in between.",
     "use reduction(+:total) instead of !$omp atomic."},
    {HL_CAUSE_VOLATILE_OR_ATOMIC, 2, HL_SAFETY_NEEDS_PROMISE,
     "Remove volatile, unless the memory belongs to a device or a signal handler, or "
     "must survive longjmp.",
     NULL},
    {HL_CAUSE_COST_MODEL, 3, HL_SAFETY_REWRITE,
     "Use narrower types, so that a vector holds more of them.", NULL},
    {HL_CAUSE_UNSUPPORTED_OPERATION, 2, HL_SAFETY_CHANGES_ROUNDING,
     "Use double instead of long double.", "real(8) instead of real(10) or real(16)."},
    {HL_CAUSE_UNSUPPORTED_OPERATION, 3, HL_SAFETY_REWRITE,
     "Make a divisor a constant, or divide 32-bit integers as doubles, which gives the "
     "same quotient.",
     NULL},
    {HL_CAUSE_OUTER_LOOP, 1, HL_SAFETY_SAFE, "Leave it, and look at the inner loop's verdict.",
     NULL},
    {HL_CAUSE_LIBRARY_CALL, 1, HL_SAFETY_SAFE, "Leave it.", NULL},
    {HL_CAUSE_LIBRARY_CALL, 2, HL_SAFETY_REWRITE,
     "If it is hot, fill or copy less: swap pointers, or skip clearing what is "
     "overwritten next.",
     "move_alloc hands an array over without a copy."},
    {0},
};
