/* For a loop whose time is in a math function, and which has too much else to become vector code: a
 * loop for that function alone. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/proposal.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"

enum {
    FEWEST_TRIPS = 16,
    MOST_STEPS = 3,
};

static bool is_impractical(const HlFix *fix)
{
    return hl_fix_is_to_leave(fix) || g_str_has_prefix(fix->id, "own-file") ||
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

static HlFix *without_flags(const HlProposal *p, const char *symbol)
{
    const char *stem = hl_math_stem(symbol);
    HlFix *fix =
        p->e->language == HL_LANGUAGE_FORTRAN
            ? hl_propose_edit(p, "math-loop", 3, "keep that array contiguous")
            : hl_propose_edit(p, "math-loop", 3, "declare '%s', and call that",
                              hl_vector_declaration(stem, g_str_equal(stem, symbol) ? "" : "f"));
    hl_fix_add_level(fix, p);
    HL_REQUIRE(fix, hl_uses_vector_math, NULL);
    return fix;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlTrips trips = e->loop->measurement.trips;
    const HlBlocker *call = costly_call(p);
    if (p->for_trial || !call || !e->source_facts ||
        hl_call_is_sequential(p->e, p->blockers, call) ||
        (trips.median && trips.median < FEWEST_TRIPS))
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (!is_impractical(fix) && !fix->stays_scalar && !g_str_equal(fix->id, "split-loop"))
            return;
    const guint before = p->fixes->len;
    HlFix *fix = e->compiler == HL_COMPILER_GCC
                     ? without_flags(p, call->machine_fact->name)
                     : hl_propose_flags(p, "math-loop", 25, hl_vector_math_flags(e), NULL);
    if (!fix)
        return;
    const char *name = call->others[0] ?: call->name;
    fix->words = hl_intern_printf("split the loop in three: store the arguments of %s in an array, "
                                  "call it in a loop that does nothing else, and use the results; "
                                  "for a vector version of it, %s",
                                  name, fix->words);
    fix->edits_source = fix->is_manual = fix->gains_alone = true;
    fix->safety = HL_SAFETY_REWRITE;
    fix->callee = name;
    for (guint i = before; i-- > 0;)
        if (is_impractical(p->fixes->pdata[i]))
            g_ptr_array_remove_index(p->fixes, i);
    hl_proposal_saves(p, HL_VECTOR_MATH_SAVES * hl_call_time(e, call).share);
}

const HlFixKind hl_fix_math_loop = {.propose = propose,
                                    .relieves = HL_LIMITS(CALL) | HL_LIMITS(UNKNOWN)};
