/* For a loop that walks two sorted sequences, where a comparison picks the one to advance. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

/* The variables of the loop's test that only some iterations step. */
static GPtrArray *cursors_of(const HlBody *body)
{
    GPtrArray *cursors = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlVariable *stepped = hl_child(part->node, 0)->variable;
        if (part->node->kind == HL_NODE_STEP && part->is_conditional && !part->in_inner_loop &&
            stepped && hl_node_names(hl_child(body->root, 1), stepped) &&
            !g_ptr_array_find(cursors, stepped, NULL))
            g_ptr_array_add(cursors, (void *)stepped);
    }
    return cursors;
}

static bool reads_at(const HlNode *node, const HlVariable *cursor)
{
    return node->kind != HL_NODE_NAME && hl_node_is_access(node) && hl_node_names(node, cursor);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->for_trial || !e->source_facts || e->source_facts->counted ||
        !HL_MACHINE_FACT(e, BRANCH) || !e->loop->time.own.samples ||
        2 * e->loop->time.self.weight < e->loop->time.own.weight)
        return;
    const HlBody *body = hl_evidence_body(e);
    g_autoptr(GPtrArray) cursors = body ? cursors_of(body) : NULL;
    if (!cursors || cursors->len != 2)
        return;
    const HlVariable *a = cursors->pdata[0], *b = cursors->pdata[1];
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *test = part->node, *left = hl_child(test, 0), *right = hl_child(test, 1);
        if (test->kind == HL_NODE_BINARY && hl_word_among(test->text, " < > <= >= ") &&
            ((reads_at(left, a) && reads_at(right, b)) ||
             (reads_at(left, b) && reads_at(right, a)))) {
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
