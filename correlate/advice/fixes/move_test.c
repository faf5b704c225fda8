/* For a blocker in code that the run never reached: taking the test that guards it out. */
#include "correlate/advice/execution.h"
#include "correlate/advice/proposal.h"
#include "correlate/model/callee.h"
#include "correlate/source/patterns/body.h"

/* As the test for room in push_back(): the user's line ran, and a part of the library's did not. */
static bool library_guards(const HlEvidence *e, const HlBlocker *blocker)
{
    return hl_evidence_in_library(e, blocker->machine_fact) &&
           hl_execution_of(e, NULL, blocker->site) == HL_EXECUTED;
}

/* As with the best value so far: what seldom changes decides the test, which so cannot move. */
static bool decides_own_test(const HlEvidence *e, const HlBlocker *blocker)
{
    const HlBody *body = blocker->cause == HL_CAUSE_RECURRENCE ? hl_evidence_body(e) : NULL;
    for (guint i = 0; body && i < body->stores->len; i++) {
        const HlNode *store = body->stores->pdata[i];
        if (!store->variable || !hl_body_is_named(body, store, blocker->name))
            continue;
        HL_EACH_IN (const HlOccurrence, part, body->parts)
            if (part->node->kind == HL_NODE_IF && hl_node_holds(part->node, store) &&
                hl_node_names(hl_child(part->node, 0), store->variable))
                return true;
    }
    return false;
}

static void propose(const HlProposal *p)
{
    const HlBlocker *blocker = p->blocker;
    if (p->for_trial || blocker->execution != HL_NEVER_EXECUTED || !blocker->site.line ||
        blocker->cause == HL_CAUSE_EARLY_EXIT || blocker->cause == HL_CAUSE_CONTROL_FLOW ||
        library_guards(p->e, blocker) || decides_own_test(p->e, blocker))
        return;
    /* Such a loop would be left as it is even then. */
    if (hl_evidence_inner_loop(p->e) && p->e->source_facts && !p->e->source_facts->counted)
        return;
    /* The compiler wrote that test, as it does the one that chooses a version of the loop. */
    if ((blocker->cause == HL_CAUSE_STRIDED_ACCESS && p->e->machine &&
         p->e->machine->has_vector_loop) ||
        hl_callee_kind(blocker->name) == HL_CALLEE_COMPLEX)
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (fix->drops_unused_code)
            return;
    /* The line of an inlined call ran, though a part of the function did not. */
    const HlSite inlined = hl_evidence_inlined_site(p->e, blocker->machine_fact).site;
    const char *place =
        inlined.file ? hl_intern_printf("the code at %s:%u", inlined.file->name, inlined.line)
                     : hl_intern_printf("line %u", blocker->site.line);
    HlFix *fix = hl_propose_rewrite(
        p, "move-test",
        "%s never ran, so move the test that guards it out of the loop: make it once before "
        "the loop, or handle those elements in a loop of their own",
        place);
    fix->drops_unused_code = true;
}

static const HlFixHelp help[] = {
    {HL_CAUSE_CALL, 8, HL_SAFETY_REWRITE,
     "If the call hardly ever runs, move the test that guards it out of the loop.", NULL},
    {0},
};

const HlFixKind hl_fix_move_test = {.lifts = ~(HlCauses)0, .propose = propose, .help = help};
