/* What an instruction that touches a vector register does with its elements. */
#pragma once

#include <Zydis/Zydis.h>

typedef enum {
    HL_OP_PACKED,     /* arithmetic or a comparison on every element */
    HL_OP_CONVERT,    /* every element to another type; compilers use it on one value too */
    HL_OP_BITWISE,    /* blind to elements, so it serves scalars as well */
    HL_OP_SCALAR,     /* arithmetic on the lowest element */
    HL_OP_SCALAR_SUM, /* the same, of a kind that reductions use */
    HL_OP_MOVE,       /* of a whole register */
    HL_OP_MOVE_FLOAT, /* of one float or double */
    HL_OP_MOVE_LOW,   /* of the lowest 32 or 64 bits */
    HL_OP_MOVE_LANE,  /* into or out of any one element */
    HL_OP_MOVE_MASKED,
    HL_OP_GATHER, /* or scatter */
    HL_OP_BROADCAST,
    HL_OP_INTERLEAVE, /* the low halves of two registers */
    HL_OP_SHUFFLE,
} HlOperationKind;

typedef struct {
    HlOperationKind kind;
    uint32_t element; /* the bits of each integer that it reads; 0 where its operands tell */
} HlOperation;

HlOperation hl_operation_of(ZydisMnemonic mnemonic);
