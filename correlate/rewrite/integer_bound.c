/* One integer bound, worked out before the loop, in place of a real one or of several. */
#include "correlate/rewrite/rewriter.h"

/* The first value that fails a test against a real. The cast cuts towards 0, so it may be 1 short.
 */
static void define_from_real(HlRewriter *r, const char *name, const HlNode *test)
{
    static const HlConditionKind fits = {HL_SAFETY_NEEDS_PROMISE,
                                         .words = "only if {0} is a count that {1} can reach"};
    const HlNode *counter = hl_child(test, 0), *bound = hl_child(test, 1),
                 *start = hl_child(hl_child(r->body->root, 0), 1);
    const char *text = hl_spell_operand(r, bound), *first = hl_spell_operand(r, start),
               *type = counter->variable ? counter->variable->type_name : NULL;
    r->failed |= !type || strstr(type, "auto") || !hl_node_is_pure(start, false);
    if (r->body->has_jumps || bound->type.size < sizeof(double) || counter->type.is_unsigned)
        HL_REQUIRE(r->fix, fits, text, hl_spell(r, counter));
    hl_local_define(r, r->body->root, name, counter,
                    hl_intern_printf("%s %s %s ? (%s)%s : %s", first, test->text, text,
                                     type ?: "int", text, first),
                    false);
    hl_rewriter_before(r, r->body->root,
                       hl_intern_printf("if (%s %s %s) %s++", name, test->text, text, name));
}

static void define_least(HlRewriter *r, const char *name, const GPtrArray *tests)
{
    const HlNode *counter = hl_child(tests->pdata[0], 0);
    HL_EACH (const HlNode, test, tests) {
        const HlNode *bound = hl_child(test, 1);
        const char *text = hl_spell_plus(r, bound, 0),
                   *end = hl_spell_plus(r, bound, test->text[1] == '=');
        r->failed |= bound->type.base != HL_BASE_INTEGER || bound->type.size > counter->type.size ||
                     bound->type.is_unsigned != counter->type.is_unsigned ||
                     (!test_at && test->text[1]) ||
                     (test_at && !hl_body_is_readable(r->body, bound));
        if (test_at)
            hl_rewriter_before(r, r->body->root,
                               hl_intern_printf("if (%s > %s) %s = %s", name, text, name, end));
        else
            hl_local_define(r, r->body->root, name, counter, end, false);
    }
}

/* The bound of a loop may be a call too, which this takes out with it. */
static bool is_about_bound(const HlProposal *p, const HlBody *body)
{
    return hl_proposal_is_about(p, HL_BLOCKER_REAL_BOUND) ||
           hl_proposal_is_about(p, HL_BLOCKER_SEVERAL_BOUNDS) ||
           (hl_proposal_is_about(p, HL_BLOCKER_INVARIANT_CALL) && p->blocker->others[0] &&
            strstr(hl_body_name(body, hl_child(body->root, 1)), p->blocker->others[0]));
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_rewriter_init(&r, p) || !is_about_bound(p, r.body))
        return;
    g_autoptr(GPtrArray) tests = hl_indirect_bounds(r.body);
    if (!tests->len)
        return;
    const HlNode *whole = hl_child(r.body->root, 1);
    const char *counter = hl_spell(&r, hl_child(tests->pdata[0], 0)),
               *name = hl_local_name(&r, counter, "_end");
    r.fix = hl_propose_edit(p, "integer-bound", 1,
                            "work out once where '%s' ends, as an integer, and test %s < %s",
                            hl_body_name(r.body, whole), counter, name);
    hl_fix_add_level(r.fix, p);
    HL_EACH (const HlNode, test, tests)
        hl_rewriter_require_invariant(&r, hl_child(test, 1));
    if (tests->len == 1)
        define_from_real(&r, name, tests->pdata[0]);
    else
        define_least(&r, name, tests);
    hl_rewriter_replace(&r, whole, hl_intern_printf("%s < %s", counter, name));
}

static const HlFixHelp help[] = {
    {HL_CAUSE_UNKNOWN_TRIP_COUNT, 0, HL_SAFETY_SAFE,
     "If the bound is a real, or there are several, work out one integer before the loop.", NULL},
    {0},
};

const HlFixKind hl_fix_integer_bound = {.lifts = HL_CAUSES(UNKNOWN_TRIP_COUNT) | HL_CAUSES(CALL) |
                                                 HL_CAUSES(MATH_ERRNO),
                                        .propose = propose,
                                        .help = help};
