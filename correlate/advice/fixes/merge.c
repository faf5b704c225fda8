/* For a loop that walks two sorted sequences, where a comparison picks the one to advance. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

/* The variable through which an element is read, if only some iterations step it; else NULL. */
static const HlVariable *cursor_of(const HlBody *body, const HlNode *element)
{
    if (element->kind == HL_NODE_NAME || !hl_node_is_access(element))
        return NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlVariable *stepped = hl_child(part->node, 0)->variable;
        if (part->node->kind == HL_NODE_STEP && part->is_conditional && !part->in_inner_loop &&
            stepped && hl_node_names(element, stepped))
            return stepped;
    }
    return NULL;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->for_trial || !e->source_facts || e->source_facts->counted ||
        !HL_MACHINE_FACT(e, BRANCH) || !e->loop->time.own.samples ||
        2 * e->loop->time.self.weight < e->loop->time.own.weight)
        return;
    const HlBody *body = hl_evidence_body(e);
    if (!body)
        return;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *test = part->node;
        const HlVariable *a = hl_node_is_relation(test) ? cursor_of(body, hl_child(test, 0)) : NULL,
                         *b = a ? cursor_of(body, hl_child(test, 1)) : NULL;
        if (b && a != b && !part->in_inner_loop) {
            hl_propose_rewrite(p, "merge-without-branch",
                               "it merges two sequences, and the data decides %s: add the tests' "
                               "outcomes to %s and %s in place of branching. If one sequence meets "
                               "many others, spread it into a dense array once, and index that",
                               hl_body_name(body, test), a->name, b->name);
            hl_proposal_saves(p, 0.5);
            return;
        }
    }
}

const HlFixKind hl_fix_merge = {.propose = propose,
                                .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(BRANCH)};
