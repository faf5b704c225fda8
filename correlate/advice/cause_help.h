/* What each cause means and an example, apart from any one loop. */
#pragma once

#include "ccff/base/vocabulary.h"

/* What an example's work runs as. The tests check it against the machine code. */
typedef enum {
    HL_OUTCOME_SCALAR,
    HL_OUTCOME_VECTOR,
    HL_OUTCOME_VECTOR_UNUSED, /* there is vector code, but the scalar code runs */
    HL_OUTCOME_LIBRARY_CALL,
} HlOutcome;

typedef struct {
    const char *flags;
    HlOutcome gcc, clang; /* with GCC 12 and Clang 19, for x86-64 */
    const char *code;     /* a whole C file; NULL in `after` when only the flags change */
} HlExample;

typedef struct {
    const char *summary; /* one line, in lower case, with no full stop */
    const char *meaning; /* one paragraph */
    /* Part of what each prints for `before`; NULL when no words are typical. */
    const char *gcc_says, *clang_says;
    HlExample before, after; /* after.flags is NULL if nothing is to change */
} HlCauseHelp;

/* Never NULL. */
const HlCauseHelp *hl_cause_help(HlCause cause);
