#include "correlate/model/operator.h"

static const char *const names[HL_OPERATOR_COUNT] = {
    NULL,
    "+",
    "*",
    "min",
    "max",
    "&",
    "|",
    "^",
    "&&",
    "||",
    "fp-induction",
    "integer division",
    "long double",
    "extended precision",
    "64-bit multiply",
    "128-bit integer",
    "a shift by a varying amount",
    "a signed 64-bit product",
    "comparing 64-bit integers",
    "making narrower integers of a comparison of doubles",
    "putting bytes in another order"};

const char *hl_operator_name(HlOperator operation)
{
    return names[operation];
}

HlOperator hl_operator_named(const char *name)
{
    HlOperator operation = HL_OPERATOR_COUNT - 1;
    while (operation && g_strcmp0(name, names[operation]))
        operation--;
    return operation;
}
