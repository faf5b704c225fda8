/* The iterations of a loop in which its tests for the edges of an array all have one outcome. */
#pragma once

#include "correlate/source/dependence/range.h"
#include "correlate/source/patterns/body.h"

/* `left >= right`, or `left < right`. No iteration changes either side. */
typedef struct {
    HlBound left, right;
    bool is_above;
} HlInequality;

typedef struct {
    HlLoopHeader header;
    GArray *lower, *upper; /* HlBound: from the greatest, up to but not including the least. The
                              first of each is the loop's own */
    GArray *conditions;    /* HlInequality; there is no interior unless all hold */
    GPtrArray *invariants; /* HlNode: what all those read */

    GHashTable *choices; /* an `if`, a choice, a `min` and its kin, or `a && b`, to what is left */
    GPtrArray *tests;    /* HlNode: the comparisons in them that rest on the counter */
    GPtrArray *tables;   /* HlNode: arrays that are taken to hold their first values */

    bool is_all_work;               /* the other iterations do nothing */
    bool has_branches, has_choices; /* also in the interior */
} HlInterior;

/* NULL if no test rests on the counter, or the loop does not count up by 1 to its end. */
HlInterior *hl_interior_new(const HlBody *body);
void hl_interior_free(HlInterior *interior);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlInterior, hl_interior_free)
