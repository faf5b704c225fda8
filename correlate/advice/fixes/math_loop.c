/* For a loop whose time is in a math function, and which has too much else to become vector code: a
 * loop for that function alone. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/proposal.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"

enum {
    FEWEST_TRIPS = 16,
    MOST_STEPS = 3,
};

/* Its arguments must be known for many iterations ahead. */
static bool is_sequential(const HlProposal *p)
{
    HL_EACH_IN (const HlBlocker, blocker, p->blockers)
        if (blocker->weight == HL_WEIGHT_INHERENT && blocker->execution != HL_NEVER_EXECUTED &&
            HL_CAUSE_BIT(blocker->cause) &
                (HL_CAUSES(RECURRENCE) | HL_CAUSES(EARLY_EXIT) | HL_CAUSES(UNKNOWN_TRIP_COUNT) |
                 HL_CAUSES(POINTER_CHASE)))
            return true;
    return false;
}

static bool is_impractical(const HlFix *fix)
{
    return hl_fix_is_to_leave(fix) ||
           (fix->is_manual && !fix->gains_alone && fix->parts->len > MOST_STEPS);
}

static const HlBlocker *costly_call(const HlProposal *p)
{
    HL_EACH_IN (const HlBlocker, call, p->blockers)
        if (call->machine_fact &&
            hl_callee_kind(call->machine_fact->name) == HL_CALLEE_VECTOR_MATH &&
            hl_call_time(p->e, call).share >= 0.4 &&
            hl_has_vector_function(p->e, call->machine_fact->name))
            return call;
    return NULL;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlTrips trips = e->loop->measurement.trips;
    const HlBlocker *call = costly_call(p);
    if (p->for_trial || !call || !e->source_facts || is_sequential(p) ||
        (trips.median && trips.median < FEWEST_TRIPS))
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (!is_impractical(fix) && !fix->stays_scalar)
            return;
    const guint before = p->fixes->len;
    HlFix *fix = hl_propose_flags(p, "math-loop", 25, e->compiler_flags->vector_math, NULL);
    if (!fix)
        return;
    const char *name = call->others[0] ?: call->name;
    fix->words = hl_intern_printf("split the loop in three: store the arguments of %s in an array, "
                                  "call it in a loop that does nothing else, and use the results; "
                                  "and %s to use a vector version of it",
                                  name, fix->words);
    fix->edits_source = fix->is_manual = fix->gains_alone = true;
    fix->safety = HL_SAFETY_REWRITE;
    fix->callee = name;
    for (guint i = before; i-- > 0;)
        if (is_impractical(p->fixes->pdata[i]))
            g_ptr_array_remove_index(p->fixes, i);
}

const HlFixKind hl_fix_math_loop = {.propose = propose, .relieves = HL_LIMITS(CALL)};
