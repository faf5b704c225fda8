/* Making once, before the loop, a call that returns the same in every iteration. */
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/facts/idioms.h"

static void require(HlRewriter *r, const HlNode *call)
{
    static const HlConditionKind same_result = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if the loop does not change what {0} returns"};
    static const HlConditionKind no_effect = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if {0} returns the same each time, and does nothing else"};
    static const HlConditionKind harmless = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if an error in {0} does not matter when no iteration would have called it"};
    HlSource *source = r->editor.source;
    if (!hl_node_is_pure(call, r->body->is_fortran))
        HL_REQUIRE(r->fix, no_effect, hl_spell(r, call));
    else if (hl_body_invariance(r->body, call) != HL_INVARIANT)
        HL_REQUIRE(r->fix, same_result, hl_spell(r, call));
    if (!hl_node_scans_memory(call) && (hl_source_idiom(source, HL_IDIOM_ERRNO_AFTER_MATH) ||
                                        hl_source_idiom(source, HL_IDIOM_EXCEPTION_FLAGS) ||
                                        HL_LAST_FLAG(r->p->e->options, "-ffpe-trap")))
        HL_REQUIRE(r->fix, harmless, hl_spell(r, call));
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_INVARIANT_CALL) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) calls = hl_invariant_calls(r.body);
    if (!calls->len)
        return;
    r.fix = hl_propose_edit(p, "hoist-call", 1, "compute %s once, before the loop",
                            hl_spell_list(&r, calls));
    r.fix->gains_alone = true;
    HL_EACH (const HlNode, call, calls) {
        require(&r, call);
        hl_local_hoist(&r, call, true);
    }
}

static const HlFixHelp help[] = {
    {HL_CAUSE_CALL, 0, HL_SAFETY_NEEDS_PROMISE,
     "If the call returns the same in every iteration, as strlen does in a bound, make it once "
     "before the loop.",
     NULL},
    {0},
};

const HlFixKind hl_fix_hoist_call = {
    .lifts = HL_CAUSES(CALL) | HL_CAUSES(MATH_ERRNO), .propose = propose, .help = help};
