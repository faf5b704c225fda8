/* The values that a loop with step 1 runs over, in the user's own terms, for writing new headers.
 */
#pragma once

#include "correlate/source/dependence/nest.h"

#define HL_MAX_LIMIT_TERMS 6
#define HL_MAX_LIMITS 4

typedef struct {
    int factor;
    const char *text;          /* interned, with macros unexpanded */
    const HlNestPart *counter; /* the loop, if it is just its counter */
    unsigned uses;             /* a bit for the depth of each counter in it */
} HlLimitTerm;

/* A sum. */
typedef struct {
    unsigned count;
    HlLimitTerm terms[HL_MAX_LIMIT_TERMS];
    int64_t constant;
    HlPolynomial value;
} HlBound;

typedef struct {
    unsigned count;
    HlBound limits[HL_MAX_LIMITS];
} HlLimits;

/* From the greatest of `lower` up to, not including, the least of `upper`. */
typedef struct {
    HlLimits lower, upper;
} HlLoopRange;

/* False unless the step is 1. */
bool hl_range_of(const HlLoopNest *nest, const HlNestPart *loop, HlLoopRange *range);

bool hl_range_uses(const HlLoopRange *range, const HlNestPart *loop);

/* Gives two perfectly nested loops the ranges that they have when `inner` is outside. */
bool hl_range_swap(const HlNestPart *outer, HlLoopRange *outer_range, const HlNestPart *inner,
                   HlLoopRange *inner_range);

/* Adds limits, either of which may be NULL. False if no value is left. */
bool hl_range_narrow(HlLoopRange *range, const HlBound *lower, const HlBound *upper);

/* An element's fastest subscript, as `step` times the innermost counter plus `rest`. */
bool hl_bound_of_subscript(const HlLoopNest *nest, const HlNestAccess *access, int *step,
                           HlBound *rest);

/* False if the sum has too many terms. */
bool hl_bound_add(HlBound *sum, int factor, const HlBound *other);
void hl_bound_offset(HlBound *limit, int64_t number);

/* Whether it could wrap around in unsigned arithmetic. */
bool hl_bound_subtracts(const HlBound *limit);

/* With `offset` added. Interned. */
const char *hl_bound_text(const HlBound *limit, int64_t offset);
