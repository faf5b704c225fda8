/* For a short sum that is given up as soon as it passes a bound, as a distance in a search is. The
 * exit is mispredicted, which costs more than the remaining terms. */
#include "correlate/rewrite/rewriter.h"

enum {
    MOST_TRIPS = 8
};

static const HlNode *find_exit(const HlBody *body, const HlNode *total)
{
    const HlNode *block = hl_child(body->root, 3), *last = hl_child(block, 1),
                 *test = hl_child(last, 0);
    return block->kind == HL_NODE_BLOCK && block->count == 2 && last->kind == HL_NODE_IF &&
                   hl_node_is_relation(test) && *test->text == '>' &&
                   hl_node_equal(hl_child(test, 0), total) &&
                   hl_body_invariance(body, hl_child(test, 1)) &&
                   hl_child(last, 2)->kind == HL_NODE_EMPTY &&
                   hl_node_unwrapped(hl_child(last, 1))->kind == HL_NODE_LEAVE
               ? last
               : NULL;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind only_grows = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if no term is negative, and nothing needs {0} or "
                                          "the counter as they are at the exit"};
    const HlEvidence *e = p->e;
    const HlTrips trips = e->loop->measurement.trips;
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION) ?: HL_SOURCE_FACT(e, RECURRENCE);
    g_auto(HlRewriter) r = {0};
    if (!sum || !trips.median || trips.high > MOST_TRIPS || trips.low == trips.high ||
        !hl_rewriter_init(&r, p) || r.body->has_effects || !r.body->header.counter)
        return;
    const HlNode *update = hl_find_bounded_sum(r.body, sum->name),
                 *branch = update ? find_exit(r.body, hl_child(update, 0)) : NULL;
    if (!branch)
        return;
    const HlNode *leave = hl_node_unwrapped(hl_child(branch, 1));
    const HlTokenRange whole = hl_rewriter_extent(&r, branch);
    r.fix = hl_propose_edit(p, "late-exit", 2,
                            "where it ends is hard to predict: if its full count is small too, add "
                            "up all terms, and test '%s' only after the loop",
                            hl_spell(&r, hl_child(branch, 0)));
    HL_REQUIRE(r.fix, only_grows, sum->name);
    r.fix->replaces_loop = true;
    hl_rewriter_remove(&r, whole);
    const bool is_plain =
        hl_word_among(leave->text, " break exit ") && leave->tokens.end == leave->tokens.begin + 1;
    /* The test as it stands must fit one line, and mean the same outside. */
    r.failed |= !is_plain && (hl_token(r.editor.tokens, whole.begin)->line !=
                                  hl_token(r.editor.tokens, whole.end - 1)->line ||
                              hl_word_among(leave->text, " break exit ") ||
                              hl_node_names(leave, r.body->header.counter));
    if (!is_plain)
        hl_rewriter_after(
            &r, r.body->root,
            hl_body_spell(
                r.body, (HlTokenRange){whole.begin, whole.end - hl_token_is(r.editor.tokens,
                                                                            whole.end - 1, ";")}));
    hl_proposal_saves(p, 0.5);
}

const HlFixKind hl_fix_late_exit = {.propose = propose, .relieves = HL_ANY_LIMIT};
