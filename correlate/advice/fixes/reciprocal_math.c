/* For divisions by one value that no edit of the loop can reach, as those in a function that it
 * calls. With a flag, the compiler shares a reciprocal among them. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/callee_wait.h"
#include "correlate/advice/proposal.h"
#include "correlate/source/scan/tokens.h"
#include "correlate/source/source_cache.h"

enum {
    FEWEST_DIVISIONS = 3, /* for which GCC takes a reciprocal */
};

/* A name with its members and subscripts, or a parenthesis. */
static uint32_t end_of_operand(const GArray *tokens, uint32_t at)
{
    at = hl_token_skip(tokens, at);
    while (hl_token_among(tokens, at, " . -> % ( ["))
        at = hl_token(tokens, at)->kind == HL_TOKEN_OPEN ? hl_token_skip(tokens, at) : at + 2;
    return at;
}

/* What the function around a place divides by again and again; else NULL. */
static const char *repeated_divisor(const HlEvidence *e, HlSite site)
{
    HlSource *source = hl_source_cache_source(e->analysis->sources, site.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, site.line) : NULL;
    if (!function)
        return NULL;
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlTokenRange body = hl_function_syntax(function)->body;
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (uint32_t at = body.begin; at + 1 < body.end; at++) {
        if (!hl_token_among(tokens, at, " / /= ") ||
            hl_token(tokens, at + 1)->kind == HL_TOKEN_NUMBER)
            continue;
        g_autofree char *text = hl_token_spell(
            tokens, (HlTokenRange){at + 1, MIN(end_of_operand(tokens, at + 1), body.end)});
        void *divisor = (void *)hl_intern(text);
        const unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, divisor)) + 1;
        if (count == FEWEST_DIVISIONS)
            return divisor;
        g_hash_table_insert(counts, divisor, GUINT_TO_POINTER(count));
    }
    return NULL;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlMeasurement *m = &e->loop->measurement;
    if (!e->machine || !e->options->has_flags || hl_evidence_has_fast_math(e) ||
        HL_LAST_FLAG(e->options, "-freciprocal-math", "-funsafe-math-optimizations") ||
        hl_proposal_has(p, " reciprocal-math "))
        return;
    const char *flag = e->compiler_flags->reciprocals, *divisor = NULL;
    double part = 0;
    HL_EACH_IN (const HlBlocker, call, p->blockers) {
        const double share =
            call->cause == HL_CAUSE_CALL && call->machine_fact ? hl_call_time(e, call).share : 0;
        const HlScope *callee = share > 0.3 ? hl_called_function(e, call->machine_fact) : NULL;
        const HlCalleeWait wait = callee && callee->unit == e->loop->unit && !divisor
                                      ? hl_callee_wait(e, call)
                                      : (HlCalleeWait){0};
        if (wait.limit == HL_LIMIT_DIVIDE && wait.divides_reals) {
            divisor = repeated_divisor(e, wait.site);
            part = share * wait.share;
        }
    }
    /* Divisions of an inlined function are in the loop's own code. Only a trial shows what the
     * compiler makes of those. */
    const bool may_gain = p->for_trial &&
                          (m->limit == HL_LIMIT_DIVIDE || m->may_wait_for_divider) &&
                          e->loop->time.inlined->len;
    if (!divisor && !may_gain)
        return;
    HlFix *fix = hl_propose_scalar_flags(
        p, "reciprocal-math", 15, flag,
        divisor ? hl_intern_printf("so that the divisions by %s share one reciprocal", divisor)
                : NULL);
    if (fix && divisor)
        hl_proposal_saves(p, part / 2);
    else if (fix)
        fix->gains_alone = fix->stays_scalar = true;
}

const HlFixKind hl_fix_reciprocal_math = {.propose = propose, .relieves = HL_ANY_LIMIT};
