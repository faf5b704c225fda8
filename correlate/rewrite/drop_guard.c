/* Removing the checks of a small function, such as an accessor, that only complain and never did.
 */
#include "ccff/base/pattern.h"
#include "correlate/advice/callees.h"
#include "correlate/model/callee.h"
#include "correlate/rewrite/rewriter.h"

enum {
    MOST_LINES = 20
};

static bool is_stream(const HlBody *body, const HlNode *statement)
{
    const uint32_t at = statement->tokens.begin;
    return hl_token_among(body->tokens, at + (hl_token_is(body->tokens, at, "std") ? 2 : 0),
                          " cout cerr clog ");
}

/* Whether a statement only prints, or ends the program. */
static bool only_complains(const HlBody *body, const HlNode *statement)
{
    for (uint32_t i = 0; statement->kind == HL_NODE_BLOCK && i < statement->count; i++)
        if (!only_complains(body, statement->children[i]))
            return false;
    if (statement->kind == HL_NODE_BLOCK)
        return statement->count;
    return is_stream(body, statement) ||
           hl_word_among(hl_node_callee(statement),
                         " printf fprintf puts fputs perror fflush exit abort ") ||
           (statement->kind >= HL_NODE_LEAVE &&
            hl_word_among(statement->text, " print write stop throw abort ")) ||
           (statement->kind == HL_NODE_LEAVE && !body->is_fortran &&
            hl_node_says(statement, "exit"));
}

/* Progress is printed behind a test too. */
static bool reports_error(const HlBody *body, const HlNode *arm)
{
    static HlPattern words = {
        .source = "(?i)err|abort|^(?:exit|stop|throw)$|invalid|illegal|out of|must|wrong|mismatch"};
    for (uint32_t at = arm->tokens.begin; at < arm->tokens.end; at++)
        if (hl_match_string(&words, hl_token(body->tokens, at)->text, NULL))
            return true;
    return false;
}

/* Output that was made takes far longer than its test, so it would show. */
static bool has_printed(const HlEvidence *e)
{
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (hl_callee_kind(callee->routine ?: callee->name) == HL_CALLEE_OUTPUT ||
            strstr(callee->name, "<<"))
            return true;
    return false;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind never_fails = {HL_SAFETY_NEEDS_PROMISE,
                                                .words = "only if such a check can never fail"};
    const HlSourceLoop *body = p->e->loop->source;
    g_auto(HlRewriter) r = {0};
    if (!hl_evidence_is_callee(p->e) || body->end_line - body->line > MOST_LINES ||
        has_printed(p->e) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) guards = g_ptr_array_new(), tests = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *guard = part->node;
        if (guard->kind == HL_NODE_IF && hl_proposal_covers(p, part) && !part->in_inner_loop &&
            part->parent->kind == HL_NODE_BLOCK && hl_child(guard, 2)->kind == HL_NODE_EMPTY &&
            hl_node_is_pure(hl_child(guard, 0), r.body->is_fortran) &&
            only_complains(r.body, hl_child(guard, 1)) &&
            reports_error(r.body, hl_child(guard, 1))) {
            g_ptr_array_add(guards, (void *)guard);
            g_ptr_array_add(tests, (void *)hl_child(guard, 0));
        }
    }
    const double part = hl_callee_share_at(p->e, guards);
    if (part < hl_proposal_least_share(p))
        return;
    r.fix =
        hl_propose_edit(p, "drop-guard", 2, "remove the check of %s, or keep it for debug builds",
                        hl_spell_list(&r, tests));
    HL_REQUIRE(r.fix, never_fails, NULL);
    HL_EACH (const HlNode, guard, guards)
        hl_rewriter_remove(&r, hl_rewriter_extent(&r, guard));
    /* The test may only be the first to wait for a value that is needed anyway. */
    hl_proposal_saves(p, 0.8 * part);
}

const HlFixKind hl_fix_drop_guard = {
    .propose = propose, .relieves = HL_ANY_LIMIT & ~HL_LIMITS(MEMORY), .reaches_callees = true};
