/* The dependences between the statements of one innermost loop. Vector code runs each statement
 * for several iterations before the next, so it needs them all to point forward. */
#pragma once

#include "correlate/source/dependence/schedule.h"

#define HL_MAX_STATEMENTS 64

typedef struct {
    HlSchedule *loop;
    uint64_t
        reaches[HL_MAX_STATEMENTS]; /* for each child of the loop, a bit for each that needs it */
    uint64_t recurrent;             /* those on a cycle that the loop carries */
    const HlNestAccess *backward;   /* of a dependence against the order of the text, or NULL */
    const HlNestAccess *waiting;    /* a load on a cycle, of an earlier result, or NULL */
    uint64_t stalled; /* those on no cycle that load what one above them stored shortly before */
    const HlNestAccess *stalling; /* the first such load */
} HlStatementGraph;

/* Of the nest's root, whose children may include loads. False if that cannot be worked out. */
bool hl_statement_graph(HlLoopNest *nest, HlSchedule *schedule, HlStatementGraph *graph);

/* Orders the children so that each comes after those that it needs, with each cycle together, and
 * otherwise as they were. The graph becomes that of the new order. */
void hl_statement_graph_sort(HlLoopNest *nest, HlStatementGraph *graph);
