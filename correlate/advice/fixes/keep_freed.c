/* For a program that gives memory back and maps it anew, as when each step allocates its arrays.
 * The page faults are spread over all loops that are first to write to those, and may be the limit
 * of none. */
#include "correlate/advice/limits/measure.h"
#include "correlate/advice/proposal.h"
#include "correlate/profile/profile.h"

#define LEAST_PART 0.15 /* of a loop's time */

enum {
    FEWEST_MAPPINGS = 4 /* of each page, on average */
};

static void propose(const HlProposal *p)
{
    const HlProfile *profile = p->e->analysis->profile;
    const HlLoop *loop = p->e->loop;
    const double part =
        (double)loop->time.kernel.weight / (double)MAX(hl_loop_cost(loop).weight, 1);
    if (p->for_trial || part < LEAST_PART || !profile->peak_bytes ||
        profile->faulted_bytes / FEWEST_MAPPINGS < profile->peak_bytes ||
        !hl_faults_explain_system_time(profile) || hl_may_make_system_calls(loop) ||
        hl_proposal_has(p, " keep-freed reuse-buffer reserve "))
        return;
    HlFix *fix =
        hl_propose_rewrite(p, "keep-freed",
                           "the program frees memory and maps it anew, %" G_GUINT64_FORMAT
                           " times over: allocate the arrays of each step once, or " HL_KEEP_FREED,
                           profile->faulted_bytes / profile->peak_bytes);
    fix->gains_alone = fix->is_shared = true;
    fix->saves = part;
}

const HlFixKind hl_fix_keep_freed = {.propose = propose, .relieves = HL_ANY_LIMIT};
