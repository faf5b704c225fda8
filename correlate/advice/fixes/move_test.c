/* For a blocker in code that the run never reached: taking the test that guards it out. */
#include "correlate/advice/proposal.h"

static void propose(const HlProposal *p)
{
    const HlBlocker *blocker = p->blocker;
    if (p->for_trial || blocker->execution != HL_NEVER_EXECUTED || !blocker->site.line ||
        blocker->cause == HL_CAUSE_EARLY_EXIT || blocker->cause == HL_CAUSE_CONTROL_FLOW)
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (fix->drops_unused_code)
            return;
    HlFix *fix = hl_propose_rewrite(
        p, "move-test",
        "line %u never ran, so move the test that guards it out of the loop: make it once before "
        "the loop, or handle those elements in a loop of their own",
        blocker->site.line);
    fix->drops_unused_code = true;
}

static const HlFixHelp help[] = {
    {HL_CAUSE_CALL, 8, HL_SAFETY_REWRITE,
     "If the call hardly ever runs, move the test that guards it out of the loop.", NULL},
    {0},
};

const HlFixKind hl_fix_move_test = {.lifts = ~(HlCauses)0, .propose = propose, .help = help};
