#include "correlate/advice/lesson.h"

static const HlLesson lessons[HL_CAUSE_COUNT] = {
    [HL_CAUSE_UNKNOWN] = {.summary = "the evidence does not say why"},
    [HL_CAUSE_NONE] = {.summary = "the loop was vectorized, and ran so"},
    [HL_CAUSE_ALIASING] = {.summary = "a store may change what the loop reads, or its bound"},
    [HL_CAUSE_OVERLAP_AT_RUN_TIME] = {.summary = "vectorized behind an overlap test that fails"},
    [HL_CAUSE_SHORT_TRIP_COUNT] = {.summary = "vectorized, but too short to fill a vector"},
    [HL_CAUSE_FP_REDUCTION] = {.summary = "a floating-point sum must keep its order"},
    [HL_CAUSE_MATH_ERRNO] = {.summary = "a math call may set errno"},
    [HL_CAUSE_CALL] = {.summary = "a call stays in the loop's body"},
    [HL_CAUSE_RECURRENCE] = {.summary = "an iteration needs the result of an earlier one"},
    [HL_CAUSE_EARLY_EXIT] = {.summary = "the loop can leave in the middle"},
    [HL_CAUSE_CONTROL_FLOW] = {.summary = "a branch could not become a mask"},
    [HL_CAUSE_UNKNOWN_TRIP_COUNT] = {.summary = "the number of iterations is not known on entry"},
    [HL_CAUSE_POINTER_CHASE] = {.summary = "the next element's address is loaded from this one"},
    [HL_CAUSE_INDIRECT_ACCESS] = {.summary = "elements are reached through an index array"},
    [HL_CAUSE_STRIDED_ACCESS] = {.summary = "the elements are not next to each other in memory"},
    [HL_CAUSE_VOLATILE_OR_ATOMIC] = {.summary = "volatile or atomic accesses must stay as written"},
    [HL_CAUSE_COST_MODEL] = {.summary = "the compiler judged vector code to be slower"},
    [HL_CAUSE_UNSUPPORTED_OPERATION] = {.summary = "the target has no vector form of an operation"},
    [HL_CAUSE_NOT_ENABLED] = {.summary = "the flags or a pragma rule vectorization out"},
    [HL_CAUSE_OUTER_LOOP] = {.summary = "the work is in an inner loop"},
    [HL_CAUSE_LIBRARY_CALL] = {.summary = "the loop became a call of memset, memcpy or the like"},
};

const HlLesson *hl_lesson(HlCause cause)
{
    return &lessons[cause];
}
