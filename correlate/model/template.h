#pragma once

#include "ccff/base/base.h"

/* Words with their operands filled in, interned. {0} is the first operand, and {0?in @} the text
 * with it in place of the @. Where it is NULL, both give nothing, and {0|one} gives "one". */
const char *hl_fill(const char *words, const char *const *operands);
