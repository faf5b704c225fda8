/* For a long walk that each iteration of the loop around it makes again. It is proposed only in
 * place of vector code that would lose. */
#include "correlate/advice/proposal.h"
#include "correlate/advice/prospects.h"
#include "correlate/source/patterns/body.h"

enum {
    LONG_WALK = 64 /* iterations */
};

/* An element that only the loop's own counter selects; else NULL. */
static const HlNode *walked_alike(const HlBody *body)
{
    int64_t offset;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->kind == HL_NODE_INDEX && part->node->count == 2 && !part->node->type.rank &&
            hl_child(part->node, 0)->kind == HL_NODE_NAME &&
            hl_body_offset(body, hl_child(part->node, 1), &offset))
            return part->node;
    return NULL;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceLoop *around = e->loop->source ? e->loop->source->parent : NULL;
    /* Rows of a sparse matrix are short, and each is another part of the array. */
    if (!around || e->loop->measurement.trips.median < LONG_WALK || !hl_count_is_steady(e))
        return;
    const HlBody *body = hl_evidence_body(e);
    const HlNode *shared = body && body->header.counter ? walked_alike(body) : NULL;
    if (shared)
        hl_propose_rewrite(p, "two-per-pass",
                           "if the iterations of the loop at line %u allow it, do two of them in "
                           "each pass, so that %s is loaded half as often",
                           around->line, hl_body_name(body, shared))
            ->gains_alone = true;
}

const HlFixKind hl_fix_shared_walk = {.propose = propose};
