/* The labels at which a jump may enter a stretch of a function. */
#pragma once

#include "correlate/source/scan/tokens.h"

/* The end of the longest start of `range` that can only be entered at its first token. `body` is
 * that of its function. */
uint32_t hl_first_entry(HlSource *source, HlTokenRange body, HlTokenRange range);
