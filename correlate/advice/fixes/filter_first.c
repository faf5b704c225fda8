/* For a test that most elements fail, and that guards most of the work. */
#include "correlate/advice/execution.h"
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

/* Where both sides of the test do their share of work, there is nothing to filter out. */
static bool has_short_path(const HlEvidence *e)
{
    const HlCodeLoop *loop = e->scalar->loop;
    const guint count = e->machine->code->blocks->len;
    /* In instructions, from each block to the end of the iteration. */
    g_autofree uint32_t *shortest = g_new0(uint32_t, count), *longest = g_new0(uint32_t, count);
    for (guint i = loop->blocks->len; i-- > 0;) {
        const HlBlock *block = loop->blocks->pdata[i];
        uint32_t least = loop->size, most = 0;
        HL_EACH (const HlBlock, next, block->successors)
            if (hl_code_loop_holds(loop, next)) {
                least = MIN(least, shortest[next->index]);
                most = MAX(most, longest[next->index]);
            }
        shortest[block->index] = least + block->end - block->first;
        longest[block->index] = most + block->end - block->first;
    }
    return 2 * shortest[loop->header->index] <= longest[loop->header->index];
}

static void propose(const HlProposal *p)
{
    const HlSourceFact *test = HL_SOURCE_FACT(p->e, BRANCH);
    if (p->for_trial || !test || p->blocker->weight == HL_WEIGHT_INHERENT ||
        p->blocker->execution != HL_EXECUTED || !g_strcmp0(test->name, "switch") ||
        !hl_execution_is_selective(p->e) || !has_short_path(p->e))
        return;
    /* The list costs more than a branch that is predicted. */
    const HlMeasurement *m = &p->e->loop->measurement;
    if (m->has_registers && m->limit != HL_LIMIT_BRANCH)
        return;
    hl_propose_rewrite(p, "filter-first",
                       "filter, then compute: most iterations stop at the test on line %u, so list "
                       "those that pass it in one loop, without a branch, and do the rest for the "
                       "list in another",
                       test->line)
        ->replaces_loop = true;
}

/* As with `if (seen[id]) continue`: the first test needs nothing that an earlier iteration
 * computes, and the rest hangs on it. */
static const HlNode *leading_test(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    const HlNode *block = body && e->source_facts->counted ? hl_child(body->root, 3) : NULL;
    for (uint32_t i = 0; block && block->kind == HL_NODE_BLOCK && i < block->count; i++) {
        const HlNode *branch = block->children[i], *test = hl_child(branch, 0);
        if (branch->kind == HL_NODE_LOOP)
            return NULL;
        if (branch->kind != HL_NODE_IF)
            continue;
        HL_EACH (const HlNode, store, body->stores)
            if (store->variable && store->variable != body->header.counter &&
                store->variable->storage != HL_STORAGE_INNER &&
                hl_node_names(test, store->variable) && store->tokens.begin > test->tokens.begin)
                return NULL;
        const bool guards_rest =
            i + 1 == block->count ||
            hl_word_among(hl_node_unwrapped(hl_child(branch, 1))->text, " continue cycle ");
        return guards_rest && hl_child(branch, 2)->kind == HL_NODE_EMPTY &&
                       hl_body_spans_line(body, test, e->loop->measurement.site.line)
                   ? test
                   : NULL;
    }
    return NULL;
}

/* Where the rest stays scalar, the list still takes the place of a mispredicted branch. */
static void propose_for_branch(const HlProposal *p)
{
    const HlMeasurement *m = &p->e->loop->measurement;
    if (!hl_fixes_are_all_to_leave(p->fixes))
        return;
    if (p->for_trial || m->stall != HL_STALL_MISPREDICTION || !p->e->scalar ||
        !leading_test(p->e) || !(p->e->has_paths || has_short_path(p->e)))
        return;
    hl_propose_rewrite(p, "filter-first",
                       "the test on line %u is mispredicted: if the rest of the body does not "
                       "decide it, list the elements that pass in one loop, without a branch, and "
                       "do the rest for the list in another",
                       m->site.line)
        ->replaces_loop = true;
}

const HlFixKind hl_fix_filter_branch = {.propose = propose_for_branch,
                                        .relieves = HL_LIMITS(BRANCH) | HL_LIMITS(UNKNOWN)};

static const HlFixHelp help[] = {
    {HL_CAUSE_CONTROL_FLOW, 7, HL_SAFETY_REWRITE,
     "If most iterations fail a test that guards most of the work, first list those that pass, "
     "as in list[count] = j; count += test, and then work on the list.",
     "list(count + 1) = j; count = count + merge(1, 0, test)"},
    {0},
};

const HlFixKind hl_fix_filter_first = {
    .lifts = HL_CAUSES(CONTROL_FLOW), .propose = propose, .help = help};
