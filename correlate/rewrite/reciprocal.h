/* What the rewrites that multiply in place of dividing share. */
#pragma once

#include "correlate/rewrite/rewriter.h"

/* Whether the loop's code divides, and enough of its time is there. For a callee, `waits` is that
 * part; else 0. */
bool hl_divisions_matter(const HlProposal *p, double *waits);

/* Makes x / d into x * factor, or x /= d into x *= factor. */
void hl_multiply_in_place_of(HlRewriter *r, const HlNode *division, const char *factor);

bool hl_is_division(const HlCode *code, uint32_t index);
