/* The operations that a loop's source and its machine code can both be seen to have. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_OPERATOR_NONE,

    /* By which a value is carried from one iteration to the next. */
    HL_OPERATOR_ADD,
    HL_OPERATOR_MULTIPLY,
    HL_OPERATOR_MIN,
    HL_OPERATOR_MAX,
    HL_OPERATOR_AND,
    HL_OPERATOR_OR,
    HL_OPERATOR_XOR,
    HL_OPERATOR_LOGICAL_AND,
    HL_OPERATOR_LOGICAL_OR,
    HL_OPERATOR_FP_STEP, /* a floating-point value that grows by a fixed amount */

    /* Without a vector instruction. */
    HL_OPERATOR_INTEGER_DIVISION,
    HL_OPERATOR_LONG_DOUBLE,
    HL_OPERATOR_EXTENDED_PRECISION, /* Fortran's */
    HL_OPERATOR_WIDE_MULTIPLY,
    HL_OPERATOR_WIDE_INTEGER,

    /* Without one in SSE2. */
    HL_OPERATOR_VARYING_SHIFT,
    HL_OPERATOR_WIDENING_MULTIPLY, /* of signed 32-bit integers */
    HL_OPERATOR_WIDE_COMPARISON,
    HL_OPERATOR_NARROWED_COMPARISON,
    HL_OPERATOR_BYTE_SHUFFLE,
    HL_OPERATOR_COUNT,
} HlOperator;

/* "+", "min", "integer division"; NULL for none. */
const char *hl_operator_name(HlOperator operation);

/* The one that C writes so, or "min" or "max"; else none. */
HlOperator hl_operator_named(const char *name);

static inline bool hl_operator_compares(HlOperator operation)
{
    return operation == HL_OPERATOR_MIN || operation == HL_OPERATOR_MAX;
}
