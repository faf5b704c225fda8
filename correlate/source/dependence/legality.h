/* Whether a schedule computes what the nest does, given that none of its overlaps is real. */
#pragma once

#include "correlate/source/dependence/schedule.h"

#define HL_MAX_EXPANSIONS 12
#define HL_MAX_ASSUMED_NAMES 12

/* A scalar that must become an array, with an element for each iteration in a tile. */
typedef struct {
    const HlVariable *variable;
    const HlSchedule *tiles;
} HlExpansion;

typedef struct {
    unsigned count;
    const char *names[HL_MAX_ASSUMED_NAMES];
} HlAssumedNames;

typedef struct {
    bool is_legal;
    bool rounds;                   /* it regroups a floating-point sum or product */
    HlAssumedNames rows;           /* arrays whose rows are taken not to overlap */
    HlAssumedNames temporaries;    /* variables whose values are taken to last for one iteration */
    const HlNestAccess *planes[2]; /* the first two that are taken never to meet; else NULL */
    unsigned count;
    HlExpansion expansions[HL_MAX_EXPANSIONS];
} HlLegality;

HlLegality hl_schedule_legality(HlLoopNest *nest, const HlSchedule *root);

/* Whether it tears apart the uses of a scalar, so that only tiles and expansion can make it legal.
 */
bool hl_schedule_needs_expansion(const HlLoopNest *nest, const HlSchedule *root);

/* Whether the iterations of a loop would be independent if it were the outermost, but for what the
 * directive reduces. */
bool hl_nest_is_parallel(HlLoopNest *nest, const HlNestPart *loop, const HlPragma *directive);
