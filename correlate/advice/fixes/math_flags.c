/* Flags that relax the rules of floating point. flag_risks.c has what each may break. */
#include "correlate/advice/proposal.h"
#include "correlate/model/callee.h"

static void no_math_errno(const HlProposal *p)
{
    const HlCalleeKind kind = hl_callee_kind(p->blocker->name);
    if (kind == HL_CALLEE_ROOT || kind == HL_CALLEE_OTHER)
        hl_propose_flags(p, "no-math-errno", 10, p->e->compiler_flags->no_errno, NULL);
}

const HlFixKind hl_fix_no_math_errno = {HL_CAUSES(MATH_ERRNO), false, no_math_errno};

static void vector_math(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlCalleeKind kind = hl_callee_kind(p->blocker->name);
    const bool has_errno_flag =
        hl_proposal_is_for(p, HL_CAUSE_MATH_ERRNO) && e->compiler_flags->no_errno;
    if ((kind == HL_CALLEE_VECTOR_MATH || (kind == HL_CALLEE_ROOT && !has_errno_flag)) &&
        !(hl_evidence_has_fast_math(e) && e->compiler == HL_COMPILER_GCC))
        hl_propose_flags(p, "vector-math", 25, e->compiler_flags->vector_math,
                         hl_intern_printf("to use a vector version of %s", p->blocker->name));
}

const HlFixKind hl_fix_vector_math = {HL_CAUSES(MATH_ERRNO) | HL_CAUSES(CALL), false, vector_math};

static void complex_range(const HlProposal *p)
{
    if (hl_callee_kind(p->blocker->name) == HL_CALLEE_COMPLEX)
        hl_propose_flags(p, "complex-range", 12, p->e->compiler_flags->plain_complex, NULL);
}

const HlFixKind hl_fix_complex_range = {HL_CAUSES(CALL), false, complex_range};

static void finite_math(const HlProposal *p)
{
    if (hl_proposal_is_for(p, HL_CAUSE_CALL)
            ? p->for_trial && hl_callee_kind(p->blocker->name) == HL_CALLEE_MIN_MAX
            : hl_blocker_is_extremum(p->blocker))
        hl_propose_flags(p, "finite-math", 15, p->e->compiler_flags->finite, NULL);
}

const HlFixKind hl_fix_finite_math = {HL_CAUSES(FP_REDUCTION) | HL_CAUSES(CALL), false,
                                      finite_math};

static void reassociate(const HlProposal *p)
{
    if (!hl_blocker_is_extremum(p->blocker))
        hl_propose_flags(p, "reassociate", 15, p->e->compiler_flags->reassociate, NULL);
}

const HlFixKind hl_fix_reassociate = {HL_CAUSES(FP_REDUCTION), false, reassociate};

static void no_trapping_math(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBlocker *blocker = p->blocker;
    const bool fits =
        hl_proposal_is_for(p, HL_CAUSE_CONTROL_FLOW)
            ? p->for_trial || (blocker->weight < HL_WEIGHT_INHERENT && hl_evidence_fears_traps(e) &&
                               !hl_blocker_is_conditional_store(blocker))
            : hl_callee_kind(blocker->name) == HL_CALLEE_ROUNDING &&
                  !hl_evidence_has_fast_math(e) &&
                  (p->for_trial || !hl_blocker_lacks_rounding_instruction(e, blocker));
    if (fits)
        hl_propose_flags(p, "no-trapping-math", 11, e->compiler_flags->no_traps, NULL);
}

const HlFixKind hl_fix_no_trapping_math = {
    HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(UNSUPPORTED_OPERATION), false, no_trapping_math};
