/* Flags that turn the vectorizer on, or change what it may assume of the target and of cost. */
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/inlining.h"
#include "correlate/advice/proposal.h"
#include "correlate/source/scan/tokens.h"

static HlFix *propose_exact(const HlProposal *p, const char *id, unsigned breadth,
                            const char *flags)
{
    HlFix *fix = hl_propose_flags(p, id, breadth, flags, NULL);
    hl_fix_require_same_rounding(fix, p->e);
    return fix;
}

static const char *disabling_flag(const HlEvidence *e)
{
    const char *last = hl_evidence_vectorizer_flag(e);
    return last && g_str_has_prefix(last, "-fno-") ? last : NULL;
}

static void enable_vectorizer(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceFact *pragma = HL_SOURCE_FACT(e, PRAGMA_OFF);
    if (disabling_flag(e))
        propose_exact(p, "remove-flag", 10,
                      e->compiler == HL_COMPILER_GCC ? "-ftree-vectorize -ftree-loop-vectorize"
                                                     : "-fvectorize")
            ->words = hl_intern_printf("remove %s", disabling_flag(e));
    else if (pragma && p->blocker && p->blocker->source_fact == pragma &&
             g_str_has_prefix(pragma->name, "omp"))
        hl_propose_rewrite(
            p, "remove-pragma",
            "remove the clause of '%s' that forbids it, if its iterations are independent",
            pragma->name);
    else if (pragma && p->blocker && p->blocker->source_fact == pragma)
        hl_fix_require_same_rounding(
            hl_propose_edit(p, "remove-pragma", 1, "remove '%s'", pragma->name), e);
}

const HlFixKind hl_fix_enable_vectorizer = {HL_CAUSES(NOT_ENABLED), true, enable_vectorizer};

static void optimize(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const char *enough = e->compiler == HL_COMPILER_GCC ? " -O3 -Ofast " : " -O2 -O3 -Ofast ";
    if (p->for_trial ? !hl_word_among(e->options->level, enough) : !p->fixes->len)
        propose_exact(p, "optimize", 14, e->compiler_flags->optimize)->words =
            hl_intern_printf("compile with %s", e->compiler_flags->optimize);
}

const HlFixKind hl_fix_optimize = {HL_CAUSES(NOT_ENABLED), true, optimize};

static void cost_model(const HlProposal *p)
{
    if (hl_evidence_is_very_cheap(p->e) && !HL_SOURCE_FACT(p->e, PRAGMA_OFF))
        propose_exact(p, "cost-model", 13, "-fvect-cost-model=dynamic")->words =
            "keep -O2, and add -fvect-cost-model=dynamic";
}

const HlFixKind hl_fix_cost_model = {HL_CAUSES(NOT_ENABLED), true, cost_model};

/* As it often loses, it is never advised untried. */
static void no_cost_model(const HlProposal *p)
{
    const HlCauses costly = HL_CAUSES(COST_MODEL) | HL_CAUSES(UNKNOWN) | HL_CAUSES(STRIDED_ACCESS) |
                            HL_CAUSES(INDIRECT_ACCESS);
    if (p->e->compiler == HL_COMPILER_GCC && (costly & HL_CAUSE_BIT(p->e->loop->diagnosis.cause)))
        hl_fix_require_same_rounding(hl_propose_flags(p, "no-cost-model", 30,
                                                      "-fvect-cost-model=unlimited",
                                                      "and measure, as it may be slower"),
                                     p->e);
}

const HlFixKind hl_fix_no_cost_model = {0, true, no_cost_model};

static bool needs_masked_store(const HlProposal *p)
{
    const HlBlocker *blocker = p->blocker;
    return hl_blocker_is_conditional_store(blocker) && !hl_evidence_fears_traps(p->e) &&
           (!blocker->machine_fact || !blocker->machine_fact->size ||
            blocker->machine_fact->size >= 4);
}

static void march(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const char *flags = e->compiler_flags->wide, *purpose = NULL;
    if (p->for_trial) {
        if (!hl_evidence_has_avx(e) && !e->options->march)
            hl_propose_flags(p, "march", 20, flags, NULL);
        return;
    }
    if (hl_proposal_is_for(p, HL_CAUSE_NONE) && hl_evidence_is_narrow_by_default(e)) {
        purpose = "for 256 bits";
    } else if (hl_proposal_is_for(p, HL_CAUSE_COST_MODEL) && hl_evidence_is_baseline(e)) {
        purpose = "to tip the balance, and measure";
    } else if (hl_proposal_is_for(p, HL_CAUSE_CONTROL_FLOW) && hl_evidence_is_baseline(e) &&
               needs_masked_store(p)) {
        purpose = "for masked stores";
    } else if (hl_blocker_lacks_rounding_instruction(e, p->blocker)) {
        purpose = hl_intern_printf("for a vector %s", p->blocker->name);
        if (e->compiler_flags->no_traps && !hl_evidence_has_fast_math(e))
            flags = hl_intern_printf("%s %s", flags, e->compiler_flags->no_traps);
    }
    if (purpose)
        hl_propose_flags(p, "march", 20, flags, purpose);
}

const HlFixKind hl_fix_march = {HL_CAUSES(NONE) | HL_CAUSES(COST_MODEL) | HL_CAUSES(CONTROL_FLOW) |
                                    HL_CAUSES(UNSUPPORTED_OPERATION),
                                true, march};

static void lto(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlInlining inlining = hl_inlining_of(e, p->blocker);
    const HlScope *callee = hl_called_function(e, p->blocker->machine_fact);
    HlFix *fix = inlining.obstacle == HL_INLINING_ELSEWHERE
                     ? hl_propose_flags(p, "lto", 22, e->compiler_flags->lto, NULL)
                     : NULL;
    if (!fix)
        return;
    hl_fix_require_same_rounding(fix, e);
    const char *level = hl_proposal_level(p);
    const char *remedy =
        hl_intern_printf("compile and link with %s%s%s, or %s", level ?: "", level ? " " : "",
                         e->compiler_flags->lto,
                         e->language == HL_LANGUAGE_FORTRAN ? "move it into this file"
                                                            : "define it inline in a header");
    fix->words = inlining.declared.file
                     ? hl_intern_printf("%s is not inlined because it is in %s: %s", inlining.name,
                                        inlining.declared.file->name, remedy)
                     : hl_inlining_if_own(&inlining, remedy);
    fix->partner = callee ? callee->unit : NULL;
    fix->edits_source = !fix->partner; /* without the other unit, it cannot be tried */
}

const HlFixKind hl_fix_lto = {HL_CAUSES(CALL), false, lto};
