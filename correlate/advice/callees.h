/* The user's functions that have time of a loop, by call or inlining. Each gets evidence of its
 * own, in which its body stands for the loop, so that a rewrite of expressions works there too. */
#pragma once

#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

/* Runs a kind on each such function and on the loop itself. Fixes with one id become one. */
void hl_propose_with_callees(const HlProposal *p, const HlFixKind *kind);

/* Whether the hottest line of other files is in another unit. `callee` gets its function. */
bool hl_find_callee_elsewhere(const HlEvidence *e, HlLoop *callee);

static inline bool hl_evidence_is_callee(const HlEvidence *e)
{
    return e->loop->source && e->loop->source->kind == HL_SOURCE_FUNCTION;
}

/* Of the loop's own time, the part on the lines of these HlNode of a callee's body. */
double hl_callee_share_at(const HlEvidence *e, const GPtrArray *nodes);

/* Of the loop's own time, the part in which a callee waits for instructions that pass a test. */
double hl_callee_share_after(const HlEvidence *e, bool (*test)(const HlCode *, uint32_t index));

/* Whether a rewrite of expressions is to consider a part of the body. */
bool hl_proposal_covers(const HlProposal *p, const HlOccurrence *part);

/* Takes out the HlNode of inlined functions, where those are rewritten themselves. */
void hl_proposal_drop_inlined(const HlProposal *p, GPtrArray *nodes);

/* The part of the loop's time from which such a rewrite is worth making. */
double hl_proposal_least_share(const HlProposal *p);
