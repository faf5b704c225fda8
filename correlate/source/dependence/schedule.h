/* Another order for the statements of a nest, as a tree of loops. The steps here only build one;
 * legality.h says whether it computes the same. It lasts as long as the nest. */
#pragma once

#include "correlate/source/dependence/range.h"

typedef enum {
    HL_SCHEDULE_SEQUENCE, /* the root */
    HL_SCHEDULE_LOOP,
    HL_SCHEDULE_TILES, /* steps over a loop's range; the loop itself, further in, does one tile */
    HL_SCHEDULE_STATEMENT,
    HL_SCHEDULE_LOAD, /* one load of a statement, into a temporary */
} HlScheduleKind;

typedef struct HlSchedule {
    HlScheduleKind kind;
    const HlNestPart *part;
    struct HlSchedule *parent;
    GPtrArray *children;
    const HlLoopRange *range; /* NULL for the header as it is written */
    unsigned size;            /* of a tile; of a loop, how many iterations are jammed, or 0 */
    bool is_whole; /* of tiles: a constant count each, and the rest runs as it is written */
    const HlNestAccess *load;
    bool is_recomputed; /* a statement that has moved into a loop, which does not change its result
                         */
} HlSchedule;

/* The order as written. */
HlSchedule *hl_schedule_new(HlLoopNest *nest);

/* A new node at that index among the children of `parent`. */
HlSchedule *hl_schedule_insert(HlLoopNest *nest, HlSchedule *parent, guint at, HlSchedule model);

/* The first statement or loop for a part, or NULL. */
HlSchedule *hl_schedule_find(const HlSchedule *root, const HlNestPart *part);

/* The loop right around the first statement of a loop. */
HlSchedule *hl_schedule_around(const HlSchedule *root, const HlNestPart *loop);

guint hl_schedule_position(const HlSchedule *node);
bool hl_schedule_range(const HlLoopNest *nest, const HlSchedule *loop, HlLoopRange *range);

/* Fission: the children from `at` on move to a second loop after it, which is returned. */
HlSchedule *hl_schedule_split(HlLoopNest *nest, HlSchedule *loop, guint at);

/* Splits the loop around a node so that the node is alone in it. */
void hl_schedule_isolate(HlLoopNest *nest, HlSchedule *node);

/* The same for a loop, into which the statements move that only work out its indices. */
void hl_schedule_isolate_with_indices(HlLoopNest *nest, HlSchedule *inner);

/* Isolates a loop so, and makes it change places with the loop around it. False if the new bounds
 * cannot be written. */
bool hl_schedule_interchange(HlLoopNest *nest, HlSchedule *inner);

/* Puts a loop over the tiles of `loop` around the `count` siblings that begin with `first`, which
 * hold it. NULL if its bounds cannot be written. */
HlSchedule *hl_schedule_tile(HlLoopNest *nest, const HlSchedule *loop, unsigned size,
                             HlSchedule *first, guint count);

/* Isolates an innermost loop, and unrolls the loop around it into its body. */
bool hl_schedule_jam(HlLoopNest *nest, HlSchedule *inner, unsigned copies);
