/* What went wrong without stopping the work. Each message is one line that names the cause, the
 * file and the remedy. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_PROBLEM_UNREADABLE_INPUT,
    HL_PROBLEM_TRUNCATED_INPUT,
    HL_PROBLEM_BINARY_MISSING,
    HL_PROBLEM_BUILD_ID_MISMATCH,
    HL_PROBLEM_NO_DEBUG_INFO,
    HL_PROBLEM_NO_FEEDBACK,
    HL_PROBLEM_SOURCE_MISSING,
    HL_PROBLEM_SOURCE_CHANGED,
    HL_PROBLEM_AMBIGUOUS_PATH,
    HL_PROBLEM_FEW_SAMPLES,
    HL_PROBLEM_LOST_SAMPLES,
    HL_PROBLEM_MISSED_TIME,
    HL_PROBLEM_THROTTLED,
    HL_PROBLEM_MULTIPLEXED,
    HL_PROBLEM_SHORT_STACKS,
    HL_PROBLEM_MISSING_RANK,
    HL_PROBLEM_NOT_OPTIMIZED,
    HL_PROBLEM_CANNOT_SAMPLE,
} HlProblemCode;

typedef struct {
    HlProblemCode code;
    const char *message;
} HlProblem;

typedef struct HlProblems HlProblems;

HlProblems *hl_problems_new(void);
void hl_problems_free(HlProblems *problems);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlProblems, hl_problems_free)

/* Safe from any thread. A repeated problem is kept once. */
void hl_problem(HlProblems *problems, HlProblemCode code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Records a reader's error as truncated-input or unreadable-input, after the input's name. */
void hl_problem_from_error(HlProblems *problems, const char *input, const GError *error);

/* Each HlProblem, by code and then message. `problems` owns the array. */
const GPtrArray *hl_problems_sorted(HlProblems *problems);

const char *hl_problem_code_name(HlProblemCode code);
