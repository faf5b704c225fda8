/* What each cause means and what to do about it, apart from any one loop. */
#pragma once

#include "ccff/base/vocabulary.h"

enum {
    HL_LESSON_MAX_FIXES = 4
};

typedef struct {
    const char *safety; /* as in the JSON of a hint */
    const char *text;
    const char *fortran; /* NULL where Fortran needs no other words */
} HlLessonFix;

/* What an example's work runs as. The tests check it against the machine code. */
typedef enum {
    HL_OUTCOME_SCALAR,
    HL_OUTCOME_VECTOR,
    HL_OUTCOME_VECTOR_UNUSED, /* there is vector code, but the scalar code runs */
    HL_OUTCOME_LANE_BY_LANE,  /* vector code feeds a scalar sum */
    HL_OUTCOME_LIBRARY_CALL,
} HlOutcome;

typedef struct {
    const char *code; /* a whole C file; NULL in `after` when only the flags change */
    const char *flags;
    HlOutcome gcc, clang;
} HlLessonExample;

typedef struct {
    const char *summary; /* one line, in lower case, with no full stop */
    const char *meaning; /* one paragraph */
    /* Part of what each prints for `before`; NULL when it says nothing of the loop. */
    const char *gcc_says, *clang_says;
    HlLessonFix fixes[HL_LESSON_MAX_FIXES + 1]; /* narrowest first, ended by a NULL text */
    HlLessonExample before, after;              /* after.flags is NULL if nothing is to change */
} HlLesson;

/* Never NULL. */
const HlLesson *hl_lesson(HlCause cause);
