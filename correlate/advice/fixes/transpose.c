/* For a gather whose places are the same in each iteration of the loop around it, which only takes
 * another row: a[f][at[i]]. Stored the other way round, each place is a piece of memory in order.
 */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/patterns.h"

/* The subscript that selects the element within its row, and the one that selects the row. */
static bool split_access(const HlBody *body, const HlNode *node, const HlNode **place,
                         const HlNode **row)
{
    if (node->kind != HL_NODE_INDEX || node->type.rank)
        return false;
    *place = hl_child(node, 1);
    *row = body->is_fortran                           ? hl_child(node, 2)
           : hl_child(node, 0)->kind == HL_NODE_INDEX ? hl_child(hl_child(node, 0), 1)
                                                      : hl_child(node, node->count);
    *row = (*row)->kind == HL_NODE_CAST ? hl_child(*row, 0) : *row;
    return (*row)->variable && !hl_body_is_affine(body, *place);
}

static void propose(const HlProposal *p)
{
    enum {
        SHORT_GATHER = 64 /* iterations; a longer one is more likely to go through most of a row */
    };
    const HlEvidence *e = p->e;
    const HlMeasurement *m = &e->loop->measurement;
    const HlSourceLoop *around = e->loop->source ? e->loop->source->parent : NULL;
    if (p->for_trial || !around || m->stall != HL_STALL_SCATTERED || !m->trips.median ||
        m->trips.median > SHORT_GATHER || !hl_evidence_body(e))
        return;
    const HlBody *body = hl_evidence_body(e);
    g_autoptr(HlBody) outer = hl_body_around(body, around);
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *place, *row;
        if (!outer || !outer->header.counter || !split_access(body, part->node, &place, &row) ||
            row->variable->name != outer->header.counter->name || !hl_is_walked_again(outer, place))
            continue;
        hl_propose_rewrite(p, "layout",
                           "each %s takes the same places of another row in %s: exchange the "
                           "array's subscripts, and make the %s loop the inner one",
                           row->variable->name, hl_body_name(body, part->node), row->variable->name)
            ->replaces_loop = true;
        return;
    }
}

const HlFixKind hl_fix_transpose = {.propose = propose, .relieves = HL_LIMITS(MEMORY)};
