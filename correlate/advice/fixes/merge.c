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

/* while (*it < key) it++; where each iteration of the loop around it goes on from the last. */
static const HlNode *catching_up(const HlBody *around)
{
    HL_EACH_IN (const HlOccurrence, part, around->parts) {
        const HlNode *loop = part->node, *test = hl_child(loop, 1),
                     *step = hl_node_unwrapped(hl_child(loop, 3));
        const HlVariable *cursor = hl_child(step, 0)->variable;
        if (loop->kind != HL_NODE_LOOP || step->kind != HL_NODE_STEP || !cursor ||
            cursor->storage == HL_STORAGE_INNER)
            continue;
        test = hl_node_says(test, "&&") ? hl_child(test, 1) : test;
        bool is_set = false;
        HL_EACH (const HlNode, store, around->stores)
            is_set |=
                store->variable == cursor && hl_node_is_assignment(hl_body_parent(around, store));
        for (uint32_t side = 0; side < 2 && !is_set && hl_node_is_relation(test); side++)
            if (hl_child(test, side)->kind != HL_NODE_NAME &&
                hl_node_is_access(hl_child(test, side)) &&
                hl_node_names(hl_child(test, side), cursor))
                return loop;
    }
    return NULL;
}

/* Two scans of one array stop at elements that then change places, as in Hoare's partition. */
static bool exchanges_elements(const HlBody *around, const HlNode *scan)
{
    const HlNode *test = hl_child(scan, 1);
    bool stores = false;
    unsigned scans = 0;
    HL_EACH_IN (const HlOccurrence, part, around->parts) {
        const HlVariable *array = hl_access_root(part->node)->variable;
        scans += part->node->kind == HL_NODE_LOOP && part->node != around->root;
        stores |= part->node->kind != HL_NODE_NAME && hl_node_is_access(part->node) && array &&
                  !part->in_inner_loop && hl_node_names(test, array) &&
                  (part->is_store || strstr(hl_node_callee(part->parent), "swap"));
    }
    return stores && scans == 2;
}

/* Both loops get the advice, as the time goes to where the inner one ends. */
static bool propose_for_nest(const HlProposal *p)
{
    const HlBody *own = hl_evidence_body(p->e);
    const HlSourceLoop *loop = p->e->loop->source, *around = loop->has_inner ? loop : loop->parent;
    g_autoptr(HlBody) body = own ? hl_body_around(own, around) : NULL;
    const HlNode *inner = body ? catching_up(body) : NULL;
    const bool partitions = inner && exchanges_elements(body, inner);
    if (!inner || (around != loop && inner->loop != loop && !partitions) ||
        around->end_line - around->line > 16)
        return false;
    if (partitions)
        hl_propose_rewrite(p, "partition-without-branch",
                           "the loop at line %u partitions, and where its scans stop is hard to "
                           "predict: go through the elements once, swap each with the one at the "
                           "boundary, and add the outcome of %s to that boundary; keep this form "
                           "if many keys are equal",
                           around->line, hl_body_name(body, hl_child(inner, 1)));
    else
        hl_propose_rewrite(
            p, "merge-without-branch",
            "the loops at lines %u and %u merge two sequences, and the data decides %s: "
            "if one sequence meets many others, mark its elements in a dense array "
            "once, and index that",
            around->line, inner->loop->line, hl_body_name(body, hl_child(inner, 1)));
    hl_proposal_saves(p, 0.5);
    return true;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->for_trial || !e->source_facts || !e->loop->time.own.samples ||
        2 * e->loop->time.self.weight < e->loop->time.own.weight || propose_for_nest(p) ||
        e->source_facts->counted || !HL_MACHINE_FACT(e, BRANCH) ||
        e->loop->measurement.limit == HL_LIMIT_THROUGHPUT)
        return;
    const HlBody *body = hl_evidence_body(e);
    if (!body)
        return;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *test = part->node;
        const HlVariable *a = hl_node_is_relation(test) ? cursor_of(body, hl_child(test, 0)) : NULL,
                         *b = a ? cursor_of(body, hl_child(test, 1)) : NULL;
        if (b && a != b && !part->in_inner_loop) {
            /* Where the tests are predicted, a chain of loads in their place would lose. */
            const char *steps =
                e->loop->measurement.stall == HL_STALL_MISPREDICTION
                    ? hl_intern_printf(
                          "add the tests' outcomes to %s and %s in place of branching. If", a->name,
                          b->name)
                    : "if";
            hl_propose_rewrite(
                p, "merge-without-branch",
                "it merges two sequences, and the data decides %s: %s one sequence meets "
                "many others, spread it into a dense array once, and index that",
                hl_body_name(body, test), steps);
            hl_proposal_saves(p, 0.5);
            return;
        }
    }
}

const HlFixKind hl_fix_merge = {
    .propose = propose, .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(BRANCH) | HL_LIMITS(THROUGHPUT)};
