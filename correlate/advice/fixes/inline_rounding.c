/* For floor, round and the like that stay calls: computing them in place gains in scalar code too.
 */
#include "correlate/advice/call_time.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/proposal.h"
#include "correlate/advice/prospects.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"
#include "correlate/source/scan/tokens.h"
#include "correlate/source/source_cache.h"

#include <math.h>

#define NOTABLE 0.05 /* of the loop's time */

/* NULL if the build has all that it takes. */
static const char *missing_flags(const HlEvidence *e, const char *function)
{
    const char *target = hl_target_of(e) == HL_TARGET_SSE2 ? hl_wider_target(e) : NULL;
    const bool rounds = !g_str_equal(hl_math_stem(function), "fma");
    if (target && rounds && hl_hotter_ordered_sum(e))
        target = hl_intern_printf("%s -ffp-contract=off", target);
    const char *traps = rounds && hl_evidence_keeps_traps(e) ? e->compiler_flags->no_traps : NULL;
    return target && traps ? hl_intern_printf("%s %s", target, traps) : target ?: traps;
}

/* The function on a line of a callee that GCC pieces together; else NULL. */
static const char *pieced_at(const HlEvidence *e, HlSite site)
{
    HlSource *source = hl_source_cache_source(e->analysis->sources, site.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, site.line) : NULL;
    const HlTokenRange body = function ? hl_function_syntax(function)->body : (HlTokenRange){0};
    for (uint32_t at = body.begin; at + 1 < body.end; at++) {
        const HlToken *token = hl_token(hl_source_syntax(source)->tokens, at);
        if (token->line == site.line && hl_word_among(token->text, " floor floorf ceil ceilf ") &&
            hl_token_is(hl_source_syntax(source)->tokens, at + 1, "("))
            return token->text;
    }
    return NULL;
}

static double share_in_callees(const HlEvidence *e, const char **function)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlInlinedLine, line, e->loop->time.inlined) {
        const char *name = pieced_at(e, line->site);
        weight += name ? line->tally.weight : 0;
        *function = *function ?: name;
    }
    return (double)weight / 2 / (double)MAX(e->loop->time.own.weight, 1);
}

/* GCC pieces it together from conversions and tests. Those are about half of their lines. */
static double share_of_pieces(const HlEvidence *e)
{
    uint64_t weight = 0;
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(e->machine->steps, HlStep, i);
        const HlSite site = hl_evidence_site(e, NULL, &(HlMachineFact){.instruction = step->index});
        bool rounds = false;
        HL_EACH_SOURCE_FACT (call, e, MATH_CALL)
            rounds |= hl_callee_kind(call->name) == HL_CALLEE_ROUNDING && call->line == site.line;
        weight += rounds ? step->tally.weight : 0;
    }
    return (double)weight / 2 / (double)MAX(e->loop->time.own.weight, 1);
}

static const HlBlocker *rounding_blocker(const HlProposal *p)
{
    HL_EACH_IN (const HlBlocker, blocker, p->blockers)
        if (blocker->cause == HL_CAUSE_UNSUPPORTED_OPERATION &&
            hl_callee_kind(blocker->name) == HL_CALLEE_ROUNDING)
            return blocker;
    return NULL;
}

static void propose(const HlProposal *p)
{
    const HlBlocker *call = rounding_blocker(p);
    const bool is_pieced = !(call && call->machine_fact) && hl_target_of(p->e) == HL_TARGET_SSE2;
    const char *function = call ? call->name : NULL;
    double share = !call ? 0 : is_pieced ? share_of_pieces(p->e) : hl_call_time(p->e, call).share;
    if (is_pieced && p->e->compiler == HL_COMPILER_GCC)
        share = fmax(share, share_in_callees(p->e, &function));
    if (share < NOTABLE)
        return;
    HlFix *fix =
        (hl_proposal_blocker(p, HL_CAUSE_CALL) ? hl_propose_scalar_flags : hl_propose_flags)(
            p, "inline-rounding", 20, missing_flags(p->e, function),
            hl_intern_printf(is_pieced ? "so that %s is one instruction, and not a dozen"
                                       : "so that %s is computed in place, without a call",
                             call && call->others[0] ? call->others[0] : function));
    if (!fix)
        return;
    HL_EACH (const HlFix, other, p->fixes)
        if (other != fix && !other->edits_source && hl_flags_imply(fix->flags, other->flags) &&
            hl_flags_imply(other->flags, fix->flags)) {
            hl_proposal_withdraw(p);
            return;
        }
    hl_fix_require_same_rounding(fix, p->e);
    /* Every floating-point register is saved around the call, which costs about as much again. */
    hl_proposal_saves(p, MIN(2 * share, (1 + share) / 2));
}

const HlFixKind hl_fix_inline_rounding = {.propose = propose, .relieves = HL_ANY_LIMIT};
