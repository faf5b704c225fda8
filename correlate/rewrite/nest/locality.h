/* What an order of the loops costs, from the strides of the accesses and the dependences. */
#pragma once

#include "correlate/source/dependence/nest.h"

typedef enum {
    HL_STRIDE_NONE,
    HL_STRIDE_SHORT, /* to the next element, or nearly */
    HL_STRIDE_LONG,  /* to another cache line */
    HL_STRIDE_IRREGULAR,
} HlStride;

HlStride hl_access_stride(const HlNestAccess *access, const HlNestPart *loop);

/* The first access in `body` with these strides along two loops, or NULL. */
const HlNestAccess *hl_find_access(const HlLoopNest *nest, const HlNestPart *body,
                                   const HlNestPart *a, HlStride along_a, const HlNestPart *b,
                                   HlStride along_b);

/* How many different streams of elements in `body` take long strides along a loop. */
unsigned hl_count_long_strides(const HlLoopNest *nest, const HlNestPart *body,
                               const HlNestPart *loop);

/* A load in `body` that would wait for an earlier iteration if `loop` were innermost, or NULL. */
const HlNestAccess *hl_find_chain(HlLoopNest *nest, const HlNestPart *body, const HlNestPart *loop);

/* Whether an innermost loop walks across rows, and would turn into an ordered sum or a recurrence
 * if it changed places with the loop around it. */
bool hl_swap_makes_chain(HlLoopNest *nest, const HlNestPart *body);

bool hl_part_is_innermost(const HlNestPart *loop);

/* Whether its count is a constant below `count`. */
bool hl_part_is_shorter(const HlNestPart *loop, int64_t count);
