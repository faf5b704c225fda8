#include "correlate/advice/fixes/manual_branches.h"

#include "correlate/source/patterns/patterns.h"

/* Whether the index that only some iterations advance is that of a store. */
static bool packs_elements(const HlProposal *p)
{
    const HlBody *body = hl_evidence_body(p->e);
    if (!body)
        return !p->e->source_facts || p->e->source_facts->counted;
    HL_EACH (const HlNode, store, body->stores)
        if (store->kind != HL_NODE_NAME && p->blocker->name &&
            hl_token_mentions(body->tokens, store->tokens,
                              hl_intern_printf(" %s ", p->blocker->name)))
            return p->e->source_facts->counted;
    return false;
}

static bool only_sets_constants(const HlNode *node)
{
    int64_t number;
    bool holds = node->kind == HL_NODE_BLOCK || node->kind == HL_NODE_EMPTY ||
                 node->kind == HL_NODE_STEP || hl_node_says(node, "break") ||
                 (node->kind == HL_NODE_ASSIGN && (hl_child(node, 1)->kind == HL_NODE_NUMBER ||
                                                   hl_build_fold(hl_child(node, 1), &number)));
    for (uint32_t i = 0; node->kind == HL_NODE_BLOCK && i < node->count && holds; i++)
        holds = only_sets_constants(node->children[i]);
    return holds;
}

static bool cases_set_constants(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        if (node->kind == HL_NODE_SWITCH)
            return only_sets_constants(hl_child(node, 1));
    }
    return false;
}

void hl_advise_on_branch(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBlocker *blocker = p->blocker;
    const char *select = e->language == HL_LANGUAGE_FORTRAN ? "merge()" : "?:";
    if (hl_proposal_has(p, " split-edges narrow-bounds one-update drop-else ") ||
        (blocker->kind == HL_BLOCKER_MANY_WAYS && p->fixes->len))
        return;
    if (blocker->weight == HL_WEIGHT_INHERENT) {
        hl_propose_leaving(
            p, "%s",
            !packs_elements(p)
                ? "the data decides each next step, so this cannot vectorize"
                : "packing the chosen elements together cannot vectorize as written");
    } else if (blocker->kind == HL_BLOCKER_RANGE_TEST) {
        hl_propose_rewrite(p, "narrow-bounds",
                           "give the loop the bounds within which %s holds, and drop the test",
                           blocker->name)
            ->gains_alone = true;
    } else if (blocker->kind == HL_BLOCKER_INVARIANT_SWITCH) {
        HlFix *fix = hl_propose_rewrite(
            p, "unswitch", "choose by %s once, outside, with a copy of the loop for each case",
            blocker->name);
        fix->drops_unused_code = fix->replaces_loop = true;
    } else if (blocker->kind == HL_BLOCKER_SWITCH && cases_set_constants(e)) {
        hl_propose_rewrite(p, "look-up",
                           "each case only picks a constant or a counter: let the value index a "
                           "table, in place of the switch")
            ->gains_alone = true;
    } else if (blocker->kind != HL_BLOCKER_CONDITIONAL_STORE &&
               blocker->kind != HL_BLOCKER_INVARIANT_BRANCH &&
               blocker->kind != HL_BLOCKER_UNSWITCHED_COPY &&
               blocker->kind != HL_BLOCKER_COMPLEX_DIVISION &&
               blocker->kind != HL_BLOCKER_GUARDED_SUM &&
               blocker->kind != HL_BLOCKER_CONDITIONAL_TOTAL &&
               blocker->kind != HL_BLOCKER_MASKED_LOAD && blocker->kind != HL_BLOCKER_JOINED_LOAD &&
               blocker->kind != HL_BLOCKER_CONDITIONAL_READ) {
        hl_propose_rewrite(
            p, "select", "compute %s, and choose between the results with %s",
            blocker->kind != HL_BLOCKER_SWITCH ? "both sides of the branch" : "each case", select);
    }
}
