/* For a loop whose whole body is behind a test of its counter, which its header could do. */
#include "correlate/rewrite/rewriter.h"

/* The `if` of `if (c) all`, or of `if (c) continue; all`; else NULL. */
static const HlNode *guard_of(const HlBody *body, bool *skips)
{
    const HlNode *all = hl_child(body->root, 3);
    const HlNode *first = all->kind == HL_NODE_BLOCK ? hl_child(all, 0) : all;
    const HlNode *arm = hl_node_unwrapped(hl_child(first, 1));
    if (first->kind != HL_NODE_IF || hl_child(first, 2)->kind != HL_NODE_EMPTY)
        return NULL;
    *skips = arm->kind == HL_NODE_LEAVE;
    return *skips || all == first || all->count == 1 ? first : NULL;
}

/* (i + j) % 2, with the divisor. */
static int64_t period_of(const HlBody *body, const HlNode *node)
{
    int64_t divisor = 0;
    const bool is_remainder =
        (node->kind == HL_NODE_BINARY && hl_word_among(node->text, " % & ")) ||
        hl_word_among(hl_node_callee(node), " mod modulo ");
    const HlNode *sum = hl_child(node, node->count - 2);
    if (!is_remainder || !hl_build_fold(hl_child(node, node->count - 1), &divisor) ||
        !hl_body_follows_counter(body, sum))
        return 0;
    return !hl_node_says(node, "&") ? divisor : divisor == 1 ? 2 : 0;
}

static void drop_guard(HlRewriter *r, const HlNode *guard, bool skips)
{
    const HlSourceLoop *loop = &r->editor.loop->loop;
    r->failed |= loop->first_line != loop->line || *r->body->header.relation != '<';
    hl_rewriter_require_dead_counter(r);
    hl_rewriter_keep_arm(r, guard, hl_child(guard, skips ? 2 : 1));
}

/* The loop around it, if that has `skipped` as its counter, and the same range. */
static bool has_same_range(const HlBody *body, const HlNode *skipped)
{
    const HlSourceLoop *parent = body->root->loop->parent;
    g_autoptr(HlBody) around = hl_body_around(body, parent);
    const HlLoopHeader *own = &body->header, *outer = around ? &around->header : NULL;
    return outer && outer->counter && outer->counter->name == skipped->variable->name &&
           outer->step == 1 && g_str_equal(outer->relation, own->relation) &&
           outer->counter->type.size == own->counter->type.size &&
           outer->counter->type.is_unsigned == own->counter->type.is_unsigned &&
           own->start->kind == HL_NODE_NUMBER &&
           hl_body_is_named(around, outer->start, hl_body_name(body, own->start)) &&
           hl_body_is_named(around, outer->bound, hl_body_name(body, own->bound)) &&
           hl_body_invariance(around, outer->bound) == HL_INVARIANT;
}

static void split_around(HlRewriter *r, const HlNode *guard, bool skips, const HlNode *skipped)
{
    const HlProposal *p = r->p;
    const HlLoopHeader *header = &r->body->header;
    const bool sums = !p->for_trial && hl_proposal_blocker(p, HL_CAUSE_FP_REDUCTION),
               sets_errno = !p->for_trial && hl_proposal_blocker(p, HL_CAUSE_MATH_ERRNO);
    r->fix = hl_propose_edit(
        p, "split-range", 3, "write one loop below %s and one above it, which need no test%s%s",
        hl_body_name(r->body, skipped),
        sums ? "; let them add into locals under 'omp simd reduction', which changes rounding" : "",
        sets_errno ? "; and add -fno-math-errno" : "");
    const bool is_inclusive = header->relation[1] == '=';
    r->failed |= sums || sets_errno || !has_same_range(r->body, skipped) ||
                 (is_inclusive && header->counter->type.is_unsigned);
    if (r->failed) {
        r->fix->safety = HL_SAFETY_REWRITE;
    } else {
        drop_guard(r, guard, skips);
        hl_rewriter_replace(r, header->bound, hl_spell_plus(r, skipped, -is_inclusive));
        const char *below = hl_loop_copy(r);
        hl_rewriter_make_room(r, r->body->root);
        hl_rewriter_add(r, (HlEdit){r->editor.file, r->editor.loop->loop.line, 0, 0, below});
        drop_guard(r, guard, skips);
        hl_rewriter_replace(r, header->start, hl_spell_plus(r, skipped, 1));
    }
    /* It leads where the test would otherwise take a long list of changes. */
    const HlFix *first = p->fixes->pdata[0];
    hl_proposal_saves(p, first->parts->len > 2 ? 0.5 : 0.4);
}

static const char *at_start(HlRewriter *r, const HlNode *node, const void *unused)
{
    (void)unused;
    return node->variable == r->body->header.counter ? hl_spell_operand(r, r->body->header.start)
                                                     : NULL;
}

/* The loop starts one later if its first iteration fails the test. */
static void step_by_two(HlRewriter *r, const HlNode *guard, bool skips)
{
    static const HlConditionKind alternates = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if exactly every other iteration passes '{0}'"};
    const HlLoopHeader *header = &r->body->header;
    const HlNode *test = hl_child(guard, 0), *step = hl_child(r->body->root, 2);
    const char *first = hl_spell_with(r, test, at_start, NULL),
               *start = hl_spell_operand(r, header->start);
    HL_REQUIRE(r->fix, alternates, hl_spell(r, test));
    r->failed |= !hl_node_is_pure(header->start, r->body->is_fortran);
    drop_guard(r, guard, skips);
    if (!r->body->is_fortran) {
        hl_rewriter_replace(r, header->start,
                            hl_intern_printf("%s + %s(%s)", start, skips ? "" : "!", first));
        hl_rewriter_replace(r, step, hl_intern_printf("%s += 2", header->counter->name));
        return;
    }
    r->failed |= hl_token_is(r->editor.tokens, header->bound->tokens.end, ",");
    hl_rewriter_replace(r, header->start,
                        hl_spell_fortran(r, "%s + merge(%d, %d, %s)", start, skips, !skips, first));
    hl_rewriter_replace(r, header->bound, hl_intern_printf("%s, 2", hl_spell(r, header->bound)));
}

static void step_over(HlRewriter *r, const HlNode *guard, bool skips, const HlNode *remainder)
{
    const int64_t period = period_of(r->body, remainder);
    r->fix =
        hl_propose_edit(r->p, "step-over", 2,
                        "only one value of %s in %" G_GINT64_FORMAT " passes the test of %s: "
                        "start at the first that does, step by that, and drop the test",
                        r->body->header.counter->name, period, hl_body_name(r->body, remainder));
    r->failed |= period != 2;
    if (period == 2)
        step_by_two(r, guard, skips);
    else
        r->fix->safety = HL_SAFETY_REWRITE;
    hl_proposal_saves(r->p, 0.5);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    g_auto(HlRewriter) r = {0};
    if (!e->loop->time.own.samples || !hl_loop_is_scalar(e->loop) ||
        e->loop->measurement.limit == HL_LIMIT_CALL || hl_evidence_is_outer(e) ||
        !hl_rewriter_init(&r, p))
        return;
    const HlBody *body = r.body;
    bool skips = false;
    const HlNode *guard = body->header.counter && body->header.step == 1 &&
                                  !HL_SOURCE_FACT(e, EARLY_EXIT) && !body->has_effects
                              ? guard_of(body, &skips)
                              : NULL;
    const HlNode *test = guard ? hl_child(guard, 0) : NULL;
    if (!test || !hl_word_among(test->text, " == != "))
        return;
    const bool runs_if_equal = hl_node_says(test, "==") != skips;
    for (uint32_t side = 0; side < 2 && !r.fix; side++) {
        const HlNode *own = hl_child(test, side), *other = hl_child(test, !side);
        const int64_t period = period_of(body, own);
        if (!hl_body_invariance(body, other))
            continue;
        if (period > 1 && (runs_if_equal || period == 2))
            step_over(&r, guard, skips, own);
        else if (own->variable == body->header.counter && !runs_if_equal && other->variable &&
                 !e->loop->source->has_inner && !HL_SOURCE_FACT(e, RECURRENCE))
            split_around(&r, guard, skips, other);
    }
}

const HlFixKind hl_fix_counter_test = {.propose = propose, .relieves = HL_ANY_LIMIT};
