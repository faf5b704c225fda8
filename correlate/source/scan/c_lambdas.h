/* Finds C++ lambdas, whose text lies in another function's loops while their code does not. */
#pragma once

#include "correlate/source/scan/tokens.h"

typedef struct {
    const HlToken *start; /* its `[`; NULL for none */
    HlTokenRange body;    /* with its braces */
} HlLambda;

/* The innermost among the tokens that holds a position. Column 0 stands for any part of the line.
 */
HlLambda hl_lambda_around(const GArray *tokens, HlTokenRange whole, uint32_t line, uint32_t column);
