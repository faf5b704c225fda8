/* Why a call in a loop was not inlined. */
#pragma once

#include "correlate/advice/blockers.h"

enum {
    HL_SMALL_FUNCTION = 150
}; /* instructions, of which entry and exit are a fair part */

typedef enum {
    HL_INLINING_UNKNOWN,
    HL_INLINING_NOINLINE,
    HL_INLINING_ELSEWHERE, /* its body is in another file */
    HL_INLINING_LIBRARY,
    HL_INLINING_SYSTEM, /* its body is in a system header, which the user cannot mark */
    HL_INLINING_INTERPOSABLE,
    HL_INLINING_RECURSIVE,
    HL_INLINING_LARGE,
    HL_INLINING_HAS_LOOPS, /* so inlining would not help */
    HL_INLINING_WRAPS,     /* nor here, as its time is in a library's routine */
    HL_INLINING_LONG,   /* nor here, as the call is a small part of it, and the loop stays scalar */
    HL_INLINING_SELDOM, /* nor here, as few iterations call it, and it stores to memory */
    HL_INLINING_NO_MATTER, /* the callee is a routine that has its own remedy, or is not known */
} HlInliningObstacle;

typedef struct {
    HlInliningObstacle obstacle;
    const char *name;      /* of the callee, without template arguments and parameters */
    HlSite declared;       /* zero if it is not known */
    const HlNote *refusal; /* the compiler's; else NULL */
    bool is_long;          /* with loops of its own, so that it may well stay a call */
    bool is_straight;      /* it computes with reals, without a branch or a call */
} HlInlining;

HlInlining hl_inlining_of(const HlEvidence *e, const HlBlocker *call);

/* Whether small functions of other files, which only LTO would inline, have much of its time. */
bool hl_call_spans_files(const HlEvidence *e, const HlBlocker *call);

/* Unless its body is known to be the user's, the callee may as well be memset. */
const char *hl_inlining_if_own(const HlInlining *inlining, const char *remedy);

/* As daxpy(n, a, x, 1, y, 1) on short vectors: after the count, a constant chooses a case of a
 * general routine, whose loops have less time than the rest of it. */
bool hl_call_picks_case(const HlEvidence *e, const HlBlocker *call);
