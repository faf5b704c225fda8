/* Where the time of one of a loop's calls goes. */
#pragma once

#include "correlate/advice/blockers.h"

typedef struct {
    double share;             /* of the loop's own time; 0 also where that is not known */
    const HlLoopCallee *most; /* the function that has over half of that; else NULL */
} HlCallTime;

HlCallTime hl_call_time(const HlEvidence *e, const HlBlocker *call);

/* The part of the loop's own time in the calls of a list's symbols that are on the lines of these
 * HlNode of its body. */
double hl_call_share_at(const HlEvidence *e, const char *symbols, const GPtrArray *nodes);

/* The part of the loop's own time in a list's routines, also by way of the user's functions. */
double hl_share_in_routines(const HlEvidence *e, const char *routines);

/* The part of the loop's own time in math functions, of which the notable ones are added to
 * `names`. */
double hl_math_share(const HlEvidence *e, GString *names);

/* The library's routine that the user's own callee mostly waits for; else NULL. */
const char *hl_call_time_routine(HlCallTime time);

/* Whether a math function's arguments cannot be known many iterations ahead. */
bool hl_call_is_sequential(const HlEvidence *e, const GArray *blockers, const HlBlocker *call);
