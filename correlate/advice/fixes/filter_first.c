/* For a test that most elements fail, and that guards most of the work. */
#include "correlate/advice/execution.h"
#include "correlate/advice/proposal.h"

static void propose(const HlProposal *p)
{
    const HlSourceFact *test = HL_SOURCE_FACT(p->e, BRANCH);
    if (p->for_trial || !test || p->blocker->weight == HL_WEIGHT_INHERENT ||
        p->blocker->execution != HL_EXECUTED || !g_strcmp0(test->name, "switch") ||
        !hl_execution_is_selective(p->e))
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

static const HlFixHelp help[] = {
    {HL_CAUSE_CONTROL_FLOW, 7, HL_SAFETY_REWRITE,
     "If most iterations fail a test that guards most of the work, first list those that pass, "
     "as in list[count] = j; count += test, and then work on the list.",
     "list(count + 1) = j; count = count + merge(1, 0, test)"},
    {0},
};

const HlFixKind hl_fix_filter_first = {
    .lifts = HL_CAUSES(CONTROL_FLOW), .propose = propose, .help = help};
