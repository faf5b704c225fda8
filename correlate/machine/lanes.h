/* Whether values are vectors or single elements, and how much work of each kind makes them. */
#pragma once

#include "correlate/machine/instruction.h"

enum {
    HL_WIDTHS = 4 /* 64, 128, 256 and 512 bits */
};

typedef enum {
    HL_SHAPE_UNKNOWN, /* a constant, an address, a counter, or anything from before */
    HL_SHAPE_SINGLE,  /* one float or integer of the data */
    HL_SHAPE_LOADED,  /* bits from memory, which may be one element or several */
    HL_SHAPE_TOTAL,   /* a scalar that lanes of a vector were folded into */
    HL_SHAPE_PACKED,  /* several elements. In a general register, bits that came from such */
} HlShapeKind;

typedef struct {
    HlShapeKind kind;
    uint32_t bits;  /* that hold data; 0 if that is not known, or all hold the same */
    uint32_t steps; /* of a float, the lanes added to it; of an integer, the work that made it */
} HlShape;

/* In instructions. Spills, constants and address arithmetic count for nothing. */
typedef struct {
    uint32_t packed;     /* arithmetic on several elements */
    uint32_t elements;   /* that this arithmetic works on, in all */
    uint32_t stores;     /* of vectors, whole or lane by lane */
    uint32_t scalar;     /* arithmetic on one element, stores of one, and calls */
    uint32_t tests;      /* of one integer */
    uint32_t in_order;   /* the most lanes that were added to one scalar, one after the other */
    uint32_t lane_moves; /* elements that went into or out of vectors singly */
    uint32_t scalable;   /* any work on scalable vectors */
    uint32_t bits_at_width[HL_WIDTHS];
} HlLaneCounts;

/* An operation, with the shapes that it reads from general and vector registers and memory. */
typedef struct {
    const HlOperation *operation;
    const HlOperand *sources[HL_MAX_OPERANDS];
    HlShape inputs[HL_MAX_OPERANDS];
    unsigned count;
    HlShape upper_lanes;
    bool stores; /* to memory other than a spill slot */
} HlLaneStep;

/* Counts the operation, and gives the shape of its result. */
HlShape hl_lanes_apply(HlLaneCounts *counts, const HlLaneStep *step);
