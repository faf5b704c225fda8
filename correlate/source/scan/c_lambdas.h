/* Finds C++ lambdas, whose text lies in another function's loops while their code does not. */
#pragma once

#include "correlate/source/scan/tokens.h"

/* The `[` of the innermost lambda within `loop` that holds a position; else NULL. Column 0
 * stands for any part of the line. */
const HlToken *hl_lambda_around(HlSource *source, const HlSourceLoop *loop, uint32_t line,
                                uint32_t column);
