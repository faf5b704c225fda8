/* What a called function without loops waits for. No registers are kept of such code, so this rests
 * on the places of its samples alone. */
#pragma once

#include "correlate/advice/blockers.h"

typedef struct {
    HlLimit limit;      /* HL_LIMIT_MEMORY for loads, HL_LIMIT_DIVIDE, or unknown */
    double share;       /* of the function's samples */
    HlSite site;        /* that has the most */
    bool divides_reals; /* there */
} HlCalleeWait;

HlCalleeWait hl_callee_wait(const HlEvidence *e, const HlBlocker *call);
