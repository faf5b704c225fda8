/* How much faster a fix makes its own loop: the cycles that an iteration needs now, against those
 * that are left of each bound. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/fix.h"

/* How a kind of fix makes a loop faster. */
typedef enum {
    HL_VECTORIZES,
    HL_WIDENS,
    HL_OPTIMIZES,
    HL_SAVES_LOADS, /* or stores or tests; it and those above may give vector code */
    HL_REORDERS,    /* so that memory is walked in order, or chains run side by side */
    HL_REUSES,      /* what is in registers or in the cache */
    HL_INLINES,
    HL_SAVES_CALLS,
    HL_SAVES_DIVISIONS,
    HL_SAVES_BRANCHES,
    HL_COMPARES_WORDS,
    HL_PREFETCHES,
    HL_SHORTENS_CHAIN,
    HL_NARROWS,
    HL_SAVES_ARITHMETIC,
    HL_SCANS,
    HL_SPARES_RUNTIME, /* the work that OpenMP adds to each iteration */
    HL_RELIEVES,       /* the loop's limit, in a way that is left to the user */
    HL_UNKNOWN_EFFECT,
} HlEffect;

/* Of the loop's own speed; zero if there is no estimate. */
typedef HlGain HlSpeedup;

/* Where a part of the time runs `low` to `high` times as fast. */
static inline HlSpeedup hl_speedup_of_part(double part, double low, double high)
{
    return (HlSpeedup){1 / (1 - part + part / low), 1 / (1 - part + part / high)};
}

/* `is_whole`: the fix is known to lift all the loop's blockers. */
HlSpeedup hl_speedup(const HlEvidence *e, const HlFix *fix, HlEffect effect, bool is_whole);
