/* A look-up in a table with open addressing. Its loop is seldom where the time is: most look-ups
 * end at the first slot, and wait for that. */
#include "correlate/advice/execution.h"
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

#define SELDOM 0.1 /* of the loop's time, in the step to the next slot */

/* The table, if the loop only moves a slot's index around it until an entry ends that. */
static const HlNode *probed_table(const HlBody *body, const HlNode **step)
{
    const HlNode *slot = NULL;
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = store->variable ? hl_body_definition(body, store->variable) : NULL;
        const HlNode *value = update ? hl_child(update, 1) : store, *sum = hl_child(value, 0);
        if (value->kind == HL_NODE_BINARY && hl_word_among(value->text, " % & ") &&
            hl_node_says(sum, "+") && hl_node_equal(hl_child(sum, 0), store)) {
            slot = store;
            *step = update;
        }
    }
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *statement = hl_body_statement(body, part->node);
        if (slot && part->node->kind == HL_NODE_INDEX &&
            hl_node_equal(hl_child(part->node, 1), slot) &&
            (part->in_header ||
             (statement->kind == HL_NODE_IF && hl_node_has_kind(statement, HL_NODE_LEAVE, NULL))))
            return hl_child(part->node, 0);
    }
    return NULL;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBody *body = !p->for_trial && e->loop->time.own.weight && e->source_facts &&
                                 !e->source_facts->counted && !e->loop->source->has_inner
                             ? hl_evidence_body(e)
                             : NULL;
    const HlNode *step = NULL, *table = body ? probed_table(body, &step) : NULL;
    if (!table || hl_execution_share(e, step) > SELDOM || e->loop->measurement.trips.median > 4)
        return;
    for (guint i = p->fixes->len; i-- > 0;)
        if (((const HlFix *)p->fixes->pdata[i])->is_manual)
            g_ptr_array_remove_index(p->fixes, i);
    hl_propose_rewrite(
        p, "smaller-table",
        "the time is in reading the slots of %s%s, and not in stepping to the next: make the table "
        "no larger than twice its entries, so that it stays in the cache%s",
        hl_body_name(body, table), HL_MACHINE_FACT(e, CALL) ? " and their keys" : "",
        HL_MACHINE_FACT(e, CALL) ? ", and keep each key's hash in its slot, to compare that first"
                                 : "")
        ->gains_alone = true;
    hl_proposal_lead(p);
}

const HlFixKind hl_fix_hash_probe = {.propose = propose, .relieves = HL_ANY_LIMIT};
