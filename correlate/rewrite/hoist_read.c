/* Reading before the loop what only some iterations read, so that no load needs a mask. */
#include "correlate/rewrite/rewriter.h"

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_CONDITIONAL_READ) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) reads = hl_conditional_reads(r.body);
    if (!reads->len)
        return;
    r.fix = hl_propose_edit(p, "hoist-read", 1, "copy %s into %s before the loop",
                            hl_spell_list(&r, reads), reads->len > 1 ? "locals" : "a local");
    hl_fix_add_level(r.fix, p);
    HL_EACH (const HlNode, read, reads) {
        hl_rewriter_require_invariant(&r, read);
        hl_local_hoist(&r, read, true);
    }
}

static const HlFixHelp help[] = {
    {HL_CAUSE_CONTROL_FLOW, 0, HL_SAFETY_NEEDS_PROMISE,
     "Copy a value that only the branch reads into a local, before the loop.", NULL},
    {0},
};

const HlFixKind hl_fix_hoist_read = {
    .lifts = HL_CAUSES(CONTROL_FLOW), .propose = propose, .help = help};
