/* A loop that is first written in another form, in a copy of its source. Other rewrites then work
 * on that copy, and their edits are taken back to the user's text. */
#pragma once

#include "correlate/rewrite/rewriter.h"

/* The source with the rewriter's edits. It lasts as long as the evidence. */
HlSource *hl_restated_source(HlRewriter *r);

/* Calls `propose` for `loop`, which is in that source. `step` goes before each new fix's words. */
void hl_propose_restated(HlRewriter *r, const HlSourceLoop *loop, const HlSourceFacts *facts,
                         void (*propose)(const HlProposal *p), const char *step);

/* plain_header.c: calls `propose` as it is, or where a header such as `for (sum = 0, i = 0; ...)`
 * sets more than its counter, for a source in which that comes before the loop. With `in_nest`, so
 * it is for all within the loop around it. */
void hl_propose_with_plain_headers(const HlProposal *p, bool in_nest,
                                   void (*propose)(const HlProposal *p));
