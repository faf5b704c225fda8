/* Packing chosen elements without a branch: each is stored, and the index moves on only for those
 * that stay. The loop remains scalar, but has no branch to mispredict. */
#include "correlate/rewrite/rewriter.h"

static void propose(const HlProposal *p)
{
    static const HlConditionKind has_room = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if the element after the last that is kept in {0} may be overwritten, and "
                 "{1} can be evaluated in every iteration"};
    g_auto(HlRewriter) r = {0};
    HlPacking packing;
    const HlLimit limit = p->e->loop->measurement.limit;
    if (!hl_proposal_is_about(p, HL_BLOCKER_CONDITIONAL_STEP) ||
        (!p->for_trial && (limit == HL_LIMIT_THROUGHPUT || limit == HL_LIMIT_MEMORY)) ||
        (p->e->machine_facts && !HL_MACHINE_FACT(p->e, BRANCH)) || !hl_rewriter_init(&r, p) ||
        !hl_find_packing(r.body, &packing))
        return;
    const HlNode *branch = packing.branch, *test = hl_child(branch, 0),
                 *target = hl_child(packing.store, 0), *value = hl_child(packing.store, 1);
    const char *array = hl_spell(&r, hl_child(target, 0)),
               *next = hl_spell(&r, hl_child(packing.step, 0));
    /* Fortran counts the element, and then stores it. */
    const bool steps_first = packing.step->tokens.begin < packing.store->tokens.begin;
    const char *place = steps_first ? hl_spell_plus(&r, hl_child(packing.step, 0), 1) : next;
    const bool is_fortran = r.body->is_fortran;
    r.fix = hl_propose_edit(p, "branch-free", 2,
                            "%s'%s' is hard to predict%s store to %s in every iteration, and add "
                            "the test's outcome to %s; the loop stays scalar",
                            limit == HL_LIMIT_BRANCH ? "" : "if ", hl_spell(&r, test),
                            limit == HL_LIMIT_BRANCH ? ":" : ",", array, next);
    r.fix->gains_alone = r.fix->stays_scalar = true;
    HL_REQUIRE(r.fix, has_room, array, hl_spell(&r, value));
    const char *kept = hl_local_name(&r, "keep", "");
    const HlNode *counter = hl_child(packing.step, 0);
    const bool is_truth = hl_word_among(test->text, " < <= > >= == != && || ! ");
    hl_local_define(&r, branch, kept, counter,
                    is_fortran ? hl_spell_fortran(&r, "merge(1, 0, %s)", hl_spell(&r, test))
                    : is_truth ? hl_spell(&r, test)
                               : hl_intern_printf("%s != 0", hl_spell_operand(&r, test)),
                    true);
    hl_rewriter_before(&r, branch,
                       hl_intern_printf(is_fortran ? "%s(%s) = %s" : "%s[%s] = %s", array, place,
                                        hl_spell(&r, value)));
    hl_rewriter_replace_tokens(&r, hl_rewriter_extent(&r, branch),
                               is_fortran ? hl_intern_printf("%s = %s + %s", next, next, kept)
                                          : hl_intern_printf("%s += %s;", next, kept));
}

const HlFixKind hl_fix_branch_free = {.lifts = HL_CAUSES(CONTROL_FLOW), .propose = propose};
